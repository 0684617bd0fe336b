//! scx in daily work: reports, changed lines, hooks, the action and the book.

#[path = "../support/mod.rs"]
mod support;

mod action;
mod book;
mod changed_runs;
mod changes;
mod command_line;
mod hooks;
mod init;
mod limits;
mod mishaps;
mod real_reports;
mod reports;
mod repository;
mod sample;
mod shards;
mod tools;
