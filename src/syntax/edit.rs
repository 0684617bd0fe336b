//! Replacing spans of a text.

use super::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

/// The part of `text` under `within`, with the edits made. They must lie in it and not overlap.
pub fn apply_edits<'a>(text: &str, within: Span, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edits: Vec<_> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let mut edited = String::new();
    let mut copied = within.start;
    for edit in edits {
        edited += &text[copied..edit.span.start];
        edited += &edit.text;
        copied = edit.span.end;
    }
    edited + &text[copied..within.end]
}
