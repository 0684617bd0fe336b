//! Finding the tags in a file's comments, each with its continuation lines.

use std::sync::LazyLock;

use regex::Regex;

use super::{Directive, Expression, tokens};
use crate::{
    fairness::problem::{Parsed, Problem},
    syntax::{Comment, Edit, Span, apply_edits, comments},
};

const BARE: &str = "@fairness";
const CUSTOM: &str = "@custom:fairness";

#[derive(Clone, Debug)]
pub struct Tag {
    /// Of the tag itself.
    pub span: Span,
    /// The directive's text on each of its lines.
    lines: Vec<Span>,
}

impl Tag {
    pub fn is_bare(&self) -> bool {
        self.span.range().len() == BARE.len()
    }

    /// The directive, and its text on one line.
    pub fn parse(&self, source: &str) -> Parsed<(Directive, String)> {
        let trees = tokens::read(source, &self.lines)?;
        Ok((Directive::parse(&trees, self.span)?, Expression(trees).to_string()))
    }
}

/// The tags of a file, and the mistakes in how they are written.
pub fn read_tags(source: &str) -> (Vec<Tag>, Vec<Problem>) {
    static ANY_TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|\s)(@[\w:-]+)").expect("valid pattern"));
    let (mut tags, mut problems) = (Vec::<Tag>::new(), Vec::new());
    // The column of the tag that the next line may continue, and whether a blank line has come since.
    let mut open: Option<(usize, bool)> = None;
    let mut previous_end = 0;
    for comment in comments(source) {
        let gap = &source[previous_end..comment.span.start];
        previous_end = comment.span.end;
        if !gap.trim().is_empty() || !comment.text.starts_with("///") {
            open = None;
        }
        if !comment.is_doc() {
            continue;
        }
        if gap.matches('\n').count() > 1 {
            open = open.map(|(column, _)| (column, true));
        }
        for line in lines_of(source, comment) {
            let text = &source[line.range()];
            if text.is_empty() {
                open = open.map(|(column, _)| (column, true));
                continue;
            }
            let found = ANY_TAG.captures_iter(text).filter_map(|captures| captures.get(1));
            let ours = found.filter(|tag| is_near_ours(tag.as_str())).map(|tag| (tag.as_str(), tag.range())).next();
            match (ours, open) {
                (Some((name, range)), _) => {
                    let span = Span::new(line.start + range.start, line.start + range.end);
                    open = None;
                    if name != BARE && name != CUSTOM {
                        problems.push(
                            Problem::new(span, format!("unknown tag `{name}`"))
                                .help(format!("did you mean `{CUSTOM}`?")),
                        );
                    } else if range.start > 0 {
                        let help = "start a new line with it, or put it in backticks if it is only mentioned";
                        problems.push(Problem::new(span, "this tag does not begin its line").help(help));
                    } else {
                        tags.push(Tag { span, lines: vec![Span::new(span.end, line.end)] });
                        open = Some((column_of(source, line.start), false));
                    }
                }
                (None, _) if text.starts_with('@') => open = None,
                (None, Some((column, _))) if column_of(source, line.start) > column => {
                    tags.last_mut().expect("a tag is open").lines.push(line);
                }
                (None, Some((_, after_blank))) => {
                    open = None;
                    if !after_blank {
                        let help =
                            "indent it further than the tag to continue the directive, or give it a tag such as `@dev`";
                        problems.push(Problem::new(line, "untagged text straight after a directive").help(help));
                    }
                }
                (None, None) => {}
            }
        }
        if !comment.text.starts_with("///") {
            open = None;
        }
    }
    (tags, problems)
}

/// The source with every bare tag spelled as solc accepts it.
pub fn with_custom_tags(source: &str) -> (String, usize) {
    let bare = read_tags(source).0.into_iter().filter(Tag::is_bare);
    let edits: Vec<_> = bare.map(|tag| Edit::new(tag.span, CUSTOM)).collect();
    (apply_edits(source, Span::new(0, source.len()), &edits), edits.len())
}

fn is_near_ours(tag: &str) -> bool {
    let name = tag.trim_start_matches('@').trim_end_matches(':').rsplit(':').next().unwrap_or_default();
    strsim::osa_distance(&name.to_lowercase(), "fairness") <= 2
}

/// A comment's lines, without its markers and the space around them.
fn lines_of<'a>(source: &'a str, comment: Comment<'a>) -> impl Iterator<Item = Span> + 'a {
    let is_block = comment.text.starts_with("/*");
    let body = &source[comment.span.start + 3..comment.span.end];
    let body = if is_block { body.trim_end_matches('/').trim_end_matches('*') } else { body };
    let mut start = comment.span.start + 3;
    body.split_inclusive('\n').enumerate().map(move |(index, line)| {
        let text = line.trim_start();
        let text = text.strip_prefix('*').filter(|_| index > 0).map_or(text, str::trim_start);
        let text_start = start + line.len() - text.len();
        start += line.len();
        Span::new(text_start, text_start + text.trim_end().len())
    })
}

fn column_of(source: &str, offset: usize) -> usize {
    let line = source[..offset].rsplit('\n').next().unwrap_or_default();
    line.chars().fold(0, |column, character| if character == '\t' { column / 4 * 4 + 4 } else { column + 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn directives(source: &str) -> Vec<String> {
        let (tags, problems) = read_tags(source);
        assert_eq!(problems, []);
        let text = |tag: &Tag| tag.lines.iter().map(|line| source[line.range()].trim()).collect::<Vec<_>>().join(" ");
        tags.iter().map(text).collect()
    }

    #[test]
    fn a_directive_runs_on_over_lines_that_are_indented_further() {
        let line = "/// @fairness always a: x\r\n///\t\t> 1\r\n/// @dev y\r\n/// z\r\n/// @custom:fairness depth 2\r\n";
        let block = "/** é\n * @fairness always a: x\n *   > 1\n *\n * prose\n @custom:fairness depth 2 **/";
        for source in [line, block] {
            assert_eq!(directives(source), ["always a: x > 1", "depth 2"]);
        }
    }

    #[test]
    fn text_that_could_be_half_a_formula_is_a_mistake() {
        for source in ["/// @fairness always a: x\n/// && y", "/// @custom:fairnes depth 2", "/// a @fairness depth 2"]
        {
            assert_eq!(read_tags(source).1.len(), 1, "{source}");
        }
    }

    #[test]
    fn only_tags_are_rewritten() {
        let source = "/// @fairness depth 1\n/// @dev `@fairness`\n// @fairness\nstring s = \"/// @fairness\";";
        assert_eq!(with_custom_tags(source), (source.replacen(BARE, CUSTOM, 1), 1));
    }
}
