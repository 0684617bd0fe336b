//! The runner against real forge, solc and anvil.

mod command;
mod forks;
mod library;
mod parity;
mod projects;
#[path = "../support/mod.rs"]
mod support;
mod traces;
