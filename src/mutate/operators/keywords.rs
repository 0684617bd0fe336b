//! Shared by the operators on the keywords of a function's header.

use crate::{
    mutate::{change::Change, semantics::shapes::find_code},
    syntax::{Kind, Node, Span},
};

/// Replaces the keyword that one of a function's attributes holds with each of those that `others` gives for it.
pub fn replace<'a>(function: Node<'a>, attribute: &str, others: fn(&str) -> &[&str]) -> Option<Vec<Change<'a>>> {
    let body = function.child("body").filter(|_| function.is(Kind::FunctionDefinition))?;
    let old = function.string(attribute);
    let keyword = find_code(function, Span::new(function.child("parameters")?.span().end, body.span().start), old)?;
    Some(others(old).iter().map(|new| Change::within(function, keyword, *new).doubtful()).collect())
}
