//! A remark on a place in the sources: what SARIF and GitHub's annotations are made from.

use crate::syntax::Position;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    /// From the project's root.
    pub path: String,
    pub start: Position,
    /// Exclusive. Without it, the finding is about the rest of the line.
    pub end: Option<Position>,
    pub title: String,
    /// Plain text, which may have several lines.
    pub message: String,
    /// Stays the same when unrelated lines move, so that a viewer can follow the finding across commits.
    pub fingerprint: String,
}

/// A kind of finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: String,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Note,
}
