//! `scx mutate`.

use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::ProgressBar;

use super::{
    Console, Exit, GlobalArgs,
    against::{self, Against},
    outcome::{self, OutcomeArgs},
};
use crate::{
    mutate::{
        self, BaselineFailure, Engine, Options, Progress, Selection, Settings,
        changes::{Changes, StagedProject},
        results::{Shard, Status},
    },
    project::Project,
    report::text::printable,
    suite::TestArgs,
};

const EXAMPLES: &str = "\
Examples:
  scx mutate                                Judge the mutants of all of src
  scx mutate src/Vault.sol --html           One file, and a page to browse
  scx mutate --since main --min-score 80    Only changed lines, with a gate
  scx mutate --suggest                      Also write tests that kill the survivors
  scx mutate --against fairness             Judge them by the @fairness properties
  scx mutate --operators ROR,CSC --list     Show some mutants, and run nothing
  scx mutate --only 3f9a0c51d2              Run one mutant again";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct MutateArgs {
    /// Files, folders or globs to mutate [default: src, less the tests, mocks and scripts in it]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,

    /// Show the mutants, and run nothing
    #[arg(long)]
    list: bool,

    /// Operators by code, such as ROR, or the sets default, musc and all [default: default]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    operators: Vec<String>,

    /// Operators to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    exclude_operators: Vec<String>,

    /// Only the mutants with these ids
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,

    /// Only lines changed since the merge base with REF
    #[arg(long, value_name = "REF", conflicts_with = "staged")]
    since: Option<String>,

    /// Only staged lines, judged by the sources and tests as they are staged
    #[arg(long)]
    staged: bool,

    /// Only the K-th of N even parts, from 1
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<Shard>,

    /// Reuse nothing from earlier runs
    #[arg(long)]
    no_cache: bool,

    /// Search for a test that kills each undetected mutant, and write it to scx-out/suggested/
    #[arg(long, conflicts_with = "list")]
    suggest: bool,

    /// How many calls that search may make for one mutant
    #[arg(long, value_name = "CALLS", requires = "suggest", default_value_t = mutate::DEFAULT_BUDGET)]
    suggest_budget: u64,

    /// What a mutant is judged by
    #[arg(long, value_enum, default_value_t)]
    against: Against,

    /// How mutants are run
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,

    #[command(flatten)]
    tests: TestArgs,

    #[command(flatten)]
    outcome: OutcomeArgs,
}

pub fn run(arguments: &MutateArgs, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    ensure!(
        arguments.against == Against::Tests || !arguments.suggest && arguments.engine == Engine::InProcess,
        "`--against fairness` runs no tests, so it takes neither --suggest nor `--engine forge`"
    );
    let mut project_options = global.project_options(console);
    project_options.reuse_builds = !arguments.no_cache;
    arguments.tests.apply(&mut project_options.overrides);
    let (staged, unstaged);
    let project = if arguments.staged {
        staged = StagedProject::open(&project_options)?;
        &staged.project
    } else {
        unstaged = Project::open(&project_options)?;
        &unstaged
    };
    let settings = Settings::of(project)?;
    ensure!(
        settings.min_score.is_none_or(|score| (0.0..=100.0).contains(&score)),
        "{}: `min_score` must be from 0 to 100",
        project.settings.origin("external.scx.min_score")
    );
    let mut outcome = arguments.outcome.clone();
    // A part's score says little, so the project's gate is left to the merged report. It is a gate on tests.
    let is_whole = arguments.shard.is_none() && arguments.only.is_empty() && arguments.against == Against::Tests;
    outcome.min_score = outcome.min_score.or(settings.min_score.filter(|_| is_whole));
    let options = arguments.options(project, settings)?;

    let bars = Bars { console, shown: Mutex::default() };
    let report = match arguments.against {
        _ if arguments.list => mutate::list(project, &options, &bars),
        Against::Tests => mutate::run(project, &options, &bars),
        Against::Fairness => against::fairness(project, &options, &bars),
    };
    drop(bars);
    match report {
        Ok(report) if arguments.list => outcome::list(&report, global, console),
        Ok(report) => outcome.finish(&report, project, global, console),
        Err(error) => {
            let failure = error.downcast::<BaselineFailure>()?.to_string();
            console.error(failure.lines().map(printable).collect::<Vec<_>>().join("\n"));
            Ok(Exit::BaselineFailed)
        }
    }
}

impl MutateArgs {
    fn options(&self, project: &Project, settings: Settings) -> Result<Options> {
        let flag_or = |flag: &Vec<String>, setting: Vec<String>| if flag.is_empty() { setting } else { flag.clone() };
        Selection::new(&settings.operators, &settings.exclude_operators)
            .with_context(|| project.settings.origin("external.scx.operators").to_owned())?;
        let changes = match &self.since {
            Some(revision) => Some(Changes::since(&project.home, revision)?),
            None => self.staged.then(|| Changes::staged(&project.home)).transpose()?,
        };
        Ok(Options {
            exclude_paths: if self.paths.is_empty() { settings.exclude_paths } else { Vec::new() },
            paths: flag_or(&self.paths, settings.paths),
            selection: Selection::new(
                &flag_or(&self.operators, settings.operators),
                &flag_or(&self.exclude_operators, settings.exclude_operators),
            )?,
            ignore: settings.ignore,
            changes,
            only: self.only.clone(),
            shard: self.shard,
            engine: self.engine,
            reuse: !self.no_cache,
            suggest: self.suggest.then_some(self.suggest_budget),
        })
    }
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let shard = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    let shard = shard.filter(|(index, count)| (1..=*count).contains(index));
    shard.map(|(index, count)| Shard { index, count }).ok_or("expected K/N with K from 1 to N, such as 2/4")
}

struct Bars<'a> {
    console: &'a Console,
    /// With how many mutants have gone undetected.
    shown: Mutex<(Option<ProgressBar>, usize)>,
}

impl Progress for Bars<'_> {
    fn stage(&self, label: &str, length: Option<usize>) {
        let bar = length.map_or_else(|| self.console.spinner(label), |length| self.console.progress(label, length));
        // A log has no bar, and would be silent for the whole run.
        if let Some(length) = length.filter(|&length| length > 0 && bar.is_hidden()) {
            self.console.status(format_args!("{label}: {length}"));
        }
        self.shown.lock().expect("no panic while drawing").0 = Some(bar);
    }

    fn judged(&self, status: Status) {
        let (bar, undetected) = &mut *self.shown.lock().expect("no panic while drawing");
        *undetected += usize::from(status.is_undetected());
        if let Some(bar) = bar.as_ref().filter(|bar| bar.length().is_some()) {
            bar.set_message(format!("{undetected} undetected"));
            bar.inc(1);
        }
    }

    fn warning(&self, text: &str) {
        self.console.warning(printable(text));
    }
}
