//! Mutation testing.

pub mod results;
