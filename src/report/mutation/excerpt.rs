//! A mutant's line before and after the change, each cut down to one short line.

use crate::{
    mutate::results::{Location, MutantResult},
    report::text::{clip_end, clip_start, printable},
    syntax::{LineIndex, Span},
};

const CONTEXT_CHARACTERS: usize = 60;
const CHANGE_CHARACTERS: usize = 120;

/// A file's text, to look mutants up in.
pub(super) struct Source<'a> {
    text: &'a str,
    lines: LineIndex,
}

/// The parts are printable.
#[derive(Default)]
pub(super) struct Excerpt {
    pub before: String,
    pub original: String,
    pub replacement: String,
    pub after: String,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lines: LineIndex::new(text) }
    }

    pub fn span(&self, Location { start, end }: Location) -> Option<Span> {
        let span = Span::new(self.lines.offset(self.text, start)?, self.lines.offset(self.text, end)?);
        (span.start <= span.end).then_some(span)
    }

    pub fn excerpt(&self, mutant: &MutantResult) -> Excerpt {
        let Some(span) = self.span(mutant.location) else { return Excerpt::default() };
        let before = self.text[..span.start].rsplit('\n').next().unwrap_or_default();
        let after = self.text[span.end..].lines().next().unwrap_or_default();
        let changed = |text: &str| {
            let mut lines: Vec<_> = text.lines().collect();
            lines.iter_mut().skip(1).for_each(|line| *line = line.trim_start());
            clip_end(&printable(&lines.join(" ")), CHANGE_CHARACTERS)
        };
        Excerpt {
            before: clip_start(&printable(before.trim_start()), CONTEXT_CHARACTERS),
            original: changed(&self.text[span.range()]),
            replacement: changed(&mutant.replacement),
            after: clip_end(&printable(after.trim_end()), CONTEXT_CHARACTERS),
        }
    }
}

impl Excerpt {
    pub fn original_line(&self) -> String {
        format!("{}{}{}", self.before, self.original, self.after)
    }

    pub fn mutated_line(&self) -> String {
        format!("{}{}{}", self.before, self.replacement, self.after)
    }
}
