//! Comments, which solc's tree leaves out.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comment<'a> {
    pub span: Span,
    /// With its markers, and without the line break that ends it.
    pub text: &'a str,
}

impl Comment<'_> {
    /// Whether solc reads it as NatSpec.
    pub fn is_doc(&self) -> bool {
        let opens = |marker: &str, unless: &[char]| {
            self.text.strip_prefix(marker).is_some_and(|rest| !rest.starts_with(unless))
        };
        opens("///", &['/']) || opens("/**", &['/', '*'])
    }
}

/// Every comment of a source, in order.
pub fn comments(source: &str) -> impl Iterator<Item = Comment<'_>> {
    // Strings are matched too, so that a `//` inside one is passed over.
    static STRING_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//[^\r\n]*|/\*.*?\*/"#).expect("valid pattern")
    });
    STRING_OR_COMMENT
        .find_iter(source)
        .filter(|found| found.as_str().starts_with('/'))
        .map(|found| Comment { span: Span::new(found.start(), found.end()), text: found.as_str() })
}

/// Replaces the bare `@fairness` tag, which solc rejects, with `@dev`. Every offset stays as it is.
pub fn neutralise_fairness_tags(source: &str) -> Cow<'_, str> {
    const TAG: &str = "@fairness";
    let mut neutral = Cow::Borrowed(source);
    if !source.contains(TAG) {
        return neutral;
    }
    for comment in comments(source).filter(Comment::is_doc) {
        for (offset, _) in comment.text.match_indices(TAG) {
            let start = comment.span.start + offset;
            neutral.to_mut().replace_range(start..start + TAG.len(), "@dev     ");
        }
    }
    neutral
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_inside_strings_start_no_comment() {
        let source = "a = \"//\\\"\"; // it's one\r\nb = '/*'; /* two\n */";
        let found: Vec<_> = comments(source).map(|comment| comment.text).collect();
        assert_eq!(found, ["// it's one", "/* two\n */"]);
    }

    #[test]
    fn only_tags_in_doc_comments_are_neutralised() {
        let source = "/// @fairness a\n// @fairness b\nstring s = \"@fairness\";";
        assert_eq!(neutralise_fairness_tags(source), source.replacen("@fairness", "@dev     ", 1));
    }
}
