//! The `@fairness` comments, from text to directives. Names are not resolved here.

mod directive;
mod formula;
mod grammar;
mod tags;
mod tokens;

pub use directive::{Call, Choice, Claim, Directive, FunctionName, Habit, Subject, Word};
pub use formula::{Formula, split_implication};
pub use tags::{Tag, read_tags, with_custom_tags};
pub use tokens::{Expression, Tree, span_of, split_at_commas};
