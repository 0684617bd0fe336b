//! Mutation testing.

pub mod changes;
pub mod results;
