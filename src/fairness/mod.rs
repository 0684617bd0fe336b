//! `scx fairness`: model checking of the `@fairness` comments.
//!
//! ```text
//! annotation → spec → instrument, prepare → machine → search ─────────────→ story → results
//!                                      └──→ model → promela → spin → (replayed by search)
//! ```

mod annotation;
mod check;
mod checker;
mod external;
mod guard;
mod instrument;
mod intern;
mod lint;
mod machine;
mod model;
mod prepare;
mod problem;
mod races;
pub mod results;
mod reword;
mod search;
mod solidity;
mod spec;
mod story;
mod verdicts;

pub use annotation::with_custom_tags;
pub use check::{Engine, ModelKind, Options, check};
pub use guard::{Guard, Judgement};
pub use machine::ProbeFactory;
pub use prepare::Selection;
pub use search::Limits;
