//! Mutation testing: [`run`] is the whole campaign, and the book's architecture page shows its flow.

pub mod against;
mod cache;
mod campaign;
mod change;
pub mod changes;
mod choice;
mod docket;
mod generate;
mod identical;
mod judge;
mod operators;
mod options;
pub mod results;
mod risk;
mod semantics;
mod suggest;
mod suites;
mod summary;
mod switches;
mod typecheck;
mod verdict;
mod weave;

pub use campaign::{list, run};
pub use docket::Progress;
pub use judge::BaselineFailure;
pub use operators::Selection;
pub use options::{Engine, Options, Settings};
pub use suggest::DEFAULT_BUDGET;
