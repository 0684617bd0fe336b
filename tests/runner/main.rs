//! The runner against real forge.

#[path = "../support/mod.rs"]
mod support;
