//! `scx mutate`, end to end.

mod bad_input;
mod cache;
mod choosing;
mod engines;
mod project;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
