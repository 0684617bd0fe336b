//! Finding a project, resolving its settings and getting its compiler.

#[path = "../support/mod.rs"]
mod support;

mod compilers;
mod settings;
