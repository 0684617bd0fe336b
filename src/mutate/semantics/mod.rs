//! What Solidity makes of a piece of code: its grouping, its type, its value and its effects.

pub mod effects;
pub mod grouping;
pub mod numbers;
pub mod shapes;
pub mod typing;
