//! Mutation testing and fairness checking for Foundry projects.
//!
//! A module uses only those listed before it. The book's architecture page shows the flow.

pub mod interrupt;

pub mod syntax;

pub mod project;

pub mod evm;

pub mod suite;

pub mod mutate;

pub mod fairness;

pub mod report;

pub mod cli;
