//! Weaves all mutants into one source text, each behind a switch that the EVM answers.
//!
//! A *site* is a piece of code with numbered variants, of which 0 is the original. Woven code asks
//! which variant is on, and reports what it computes; `evm::probe` has the two opcodes for that.

mod blame;
mod build;
mod constants;
mod detach;
mod difference;
mod helpers;
mod host;
mod plan;
mod probes;
mod render;
mod stack;

pub use build::{Woven, build, build_with, build_with_tests};
pub use probes::{Observation, Recorder, Switch, Switchboard};
