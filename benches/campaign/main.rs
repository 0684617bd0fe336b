//! Times `scx mutate` beside forge, and prints the tables of the book's page on speed.
#![allow(clippy::print_stdout, reason = "the tables are its result")]

mod agreement;
mod daily;
mod generated;
mod peer;
mod replay;
mod speed;
mod subjects;
#[path = "../../tests/support/mod.rs"]
mod support;
mod timing;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use subjects::Subject;

#[derive(Parser)]
struct Arguments {
    /// What to measure [default: all but the agreement]
    tables: Vec<Table>,

    /// Only these projects
    #[arg(long, value_delimiter = ',')]
    projects: Vec<String>,

    /// Measure this project instead, as its foundry.toml has it
    #[arg(long, conflicts_with = "projects")]
    root: Option<PathBuf>,

    /// How many mutants forge judges in each project [default: 20, and 100 for the agreement]
    #[arg(long)]
    sample: Option<usize>,

    /// cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Campaigns,
    Tests,
    Jobs,
    Scale,
    Daily,
    Agreement,
}

fn main() {
    let arguments = Arguments::parse();
    let all = [Table::Campaigns, Table::Tests, Table::Jobs, Table::Scale, Table::Daily];
    let chosen = |subjects: Vec<Subject>| {
        if let Some(root) = &arguments.root {
            return vec![subjects::at(root.clone())];
        }
        let is_chosen = |subject: &Subject| arguments.projects.iter().any(|name| name == subject.name);
        subjects.into_iter().filter(|subject| arguments.projects.is_empty() || is_chosen(subject)).collect::<Vec<_>>()
    };
    for table in if arguments.tables.is_empty() { &all[..] } else { &arguments.tables } {
        match table {
            Table::Campaigns => speed::campaigns(&chosen(subjects::all()), arguments.sample.unwrap_or(20)),
            Table::Tests => speed::tests(&chosen(subjects::real())),
            Table::Jobs => speed::jobs(&chosen(subjects::real())),
            Table::Scale => generated::scale(),
            Table::Daily => daily::reruns(),
            Table::Agreement => agreement::table(&chosen(subjects::real()), arguments.sample.unwrap_or(100)),
        }
    }
}

fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

fn in_seconds(seconds: f64) -> String {
    format!("{seconds:.*} s", if seconds < 1.0 { 2 } else { 1 })
}
