//! Mistakes in annotations, shown as a compiler shows them.

use std::{fmt, sync::Arc};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::syntax::Span;

/// One mistake, in a file that the caller knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

pub type Parsed<T> = Result<T, Problem>;

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds the candidate that `word` is likely a slip for.
    pub fn suggest_closest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let help = closest(word, &Vec::from_iter(candidates)).map(|near| format!("did you mean `{near}`?"));
        Self { help, ..self }
    }

    /// Adds the candidate that `word` is likely a slip for, or else lists them.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let candidates: Vec<_> = candidates.into_iter().collect();
        let problem = self.suggest_closest(word, candidates.iter().copied());
        match problem.help.is_none() && (1..=24).contains(&candidates.len()) {
            true => problem.help(format!("expected one of: {}", candidates.join(", "))),
            false => problem,
        }
    }
}

fn closest<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let distance = |candidate: &str| strsim::osa_distance(&word.to_lowercase(), &candidate.to_lowercase());
    let others = candidates.iter().copied().filter(|&candidate| candidate != word);
    others.min_by_key(|candidate| distance(candidate)).filter(|candidate| distance(candidate) <= word.len().div_ceil(3))
}

/// The mistakes of a run, each with its file.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<(String, Arc<str>, Problem)>);

impl Problems {
    /// Keeps the first problem at each place: an inherited or quantified expression is compiled many times.
    pub fn add(&mut self, path: &str, text: &Arc<str>, problem: Problem) {
        if !self.0.iter().any(|(known, _, earlier)| known == path && earlier.span == problem.span) {
            self.0.push((path.to_owned(), text.clone(), problem));
        }
    }

    pub fn into_result(mut self) -> Result<(), Self> {
        self.0.sort_by(|a, b| (&a.0, a.2.span).cmp(&(&b.0, b.2.span)));
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.0.len();
        write!(f, "{count} {} in the fairness annotations", if count == 1 { "mistake" } else { "mistakes" })?;
        for (path, text, problem) in &self.0 {
            let snippet =
                Snippet::source(&**text).path(path).annotation(AnnotationKind::Primary.span(problem.span.range()));
            let help = problem.help.iter().map(|help| Level::HELP.message(help));
            let group = Level::ERROR.primary_title(&problem.message).element(snippet).elements(help);
            write!(f, "\n\n{}", Renderer::styled().render(&[group]))?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}
