//! scx in daily work: reports, changed lines, hooks, the action and the book.

#[path = "../support/mod.rs"]
mod support;

mod changes;
mod command_line;
mod init;
mod reports;
mod repository;
mod sample;
mod shards;
mod tools;
