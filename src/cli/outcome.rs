//! How `mutate` and `report` end: the report is printed and written, and the gate decides the exit code.

use std::path::Path;

use anyhow::Result;
use clap::Args;

use super::{Console, Exit, GlobalArgs, formats::FormatArgs};
use crate::{
    interrupt,
    mutate::results::{Report, Status, score},
    project::{Project, write_atomically},
    report::{
        mutation::{Tally, terminal},
        text::count,
    },
};

/// Where under `scx-out/` the last campaign's report is kept.
pub const STORED_REPORT: &str = "mutation.json";

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reports")]
pub struct OutcomeArgs {
    /// Exit with 1 if the mutation score is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub min_score: Option<f64>,

    #[command(flatten)]
    formats: FormatArgs,
}

impl OutcomeArgs {
    /// Ends a campaign: stores its report, and presents it even if that fails.
    pub fn finish(&self, report: &Report, project: &Project, global: &GlobalArgs, console: &Console) -> Result<Exit> {
        let store = || write_atomically(&project.out_dir("")?.join(STORED_REPORT), &serde_json::to_vec(report)?);
        let stored = store();
        let exit = self.present(report, &project.home, global, console)?;
        stored.map(|()| exit)
    }

    /// Leaves the stored report as it is. `home` is the project's own folder.
    pub fn present(&self, report: &Report, home: &Path, global: &GlobalArgs, console: &Console) -> Result<Exit> {
        if global.json {
            console.json(report)?;
        } else {
            console.result(terminal::results(report))?;
        }
        self.formats.write(report, home, global, console)?;
        Ok(self.gate(report, console))
    }

    fn gate(&self, report: &Report, console: &Console) -> Exit {
        let tally = Tally::of(report);
        let (pending, unjudged) = (tally.get(Status::Pending), tally.get(Status::RuntimeError));
        if pending > 0 && interrupt::requested() {
            console.error(format_args!("interrupted with {} to go", count(pending, "mutant")));
            return Exit::Interrupted;
        }
        let score = score(report.mutants().map(|(_, mutant)| mutant));
        if let Some(minimum) = self.min_score.filter(|&minimum| score.is_some_and(|score| score < minimum)) {
            console.error(format_args!("the score of {} is under the minimum of {minimum}%", tally.percent()));
            return Exit::GateFailed;
        }
        if pending + unjudged > 0 {
            console.error(format_args!("no verdict for {}", count(pending + unjudged, "mutant")));
            return Exit::NoVerdict;
        }
        Exit::Success
    }
}

/// Ends `--list`, which stores nothing and has no gate.
pub fn list(report: &Report, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    if global.json {
        console.json(report)?;
    } else {
        console.result(terminal::list(report))?;
    }
    Ok(Exit::Success)
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}
