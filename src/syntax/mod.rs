//! The typed Solidity tree, with spans, comments and text edits.

mod ast;
mod comments;
mod edit;
mod kind;
mod span;
mod types;

pub use ast::{Ast, Node, SourceFile};
pub use comments::{Comment, comments, neutralise_fairness_tags};
pub use edit::{Edit, apply_edits};
pub use kind::Kind;
pub use span::{LineIndex, Position, Span};
pub use types::{Integer, Type};
