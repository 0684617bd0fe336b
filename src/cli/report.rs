//! `scx report`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;

use super::{
    Console, Exit, GlobalArgs,
    outcome::{OutcomeArgs, STORED_REPORT},
};
use crate::{
    project::find_root,
    report::mutation::{Stored, merge, patch},
};

const EXAMPLES: &str = "\
Examples:
  scx report --html                        Turn the last run into scx-out/mutation.html
  scx report shard-*.json --min-score 80   Merge shards, and gate on the whole score
  scx report --patch ID | git apply        Put one mutant into the source";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct ReportArgs {
    /// One JSON report, or every shard of one [default: scx-out/mutation.json]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Print one mutant as a patch, and nothing else
    #[arg(long, value_name = "ID", conflicts_with_all = ["min_score", "html", "markdown", "sarif", "github"])]
    patch: Option<String>,

    #[command(flatten)]
    outcome: OutcomeArgs,
}

pub fn run(arguments: &ReportArgs, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    let home = match find_root(global.root.as_deref()) {
        // A report holds its sources, so a job that only merges needs no project.
        Err(_) if global.root.is_none() && !arguments.files.is_empty() => dunce::canonicalize(".")?,
        root => root?,
    };
    let mut files = arguments.files.clone();
    if files.is_empty() {
        let last = home.join("scx-out").join(STORED_REPORT);
        ensure!(last.exists(), "there is no {}; run `scx mutate` first, or name a report", last.display());
        files.push(last);
    }
    let parts = files.iter().map(|path| Stored::read(path)).collect::<Result<Vec<_>>>()?;
    let Some(id) = &arguments.patch else {
        return arguments.outcome.present(&merge(parts)?, &home, global, console);
    };
    let patch = parts.iter().find_map(|part| patch(&part.report, id));
    let patch =
        patch.with_context(|| format!("the report has no mutant `{id}`; it has only those that its run chose"))?;
    if global.json {
        console.json(&json!({"id": id, "patch": patch}))?;
    } else {
        console.verbatim(&patch)?;
    }
    Ok(Exit::Success)
}
