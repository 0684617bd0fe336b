//! `scx test`.

use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use clap::Args;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::{Console, Exit, GlobalArgs};
use crate::{
    interrupt,
    project::Project,
    report::text::{clip_end, count, printable},
    suite::{Input, Outcome, Runner, Test, TestArgs, TestFilter, TestKind, TestRun, Usage, Watch, test_sources},
};

/// A fuzz input may fill pages; `--json` has all of it.
const SHOWN_CHARACTERS: usize = 2000;

const EXAMPLES: &str = "\
Examples:
  scx test                              Run every test
  scx test --match-test withdraw -vv    Run some, and show their logs";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct TestCommand {
    /// Short for --match-path
    #[arg(value_name = "PATH", conflicts_with = "match_path")]
    path: Option<String>,
    #[command(flatten)]
    tests: TestArgs,
}

/// One test's result, or that of a `setUp` that did not pass.
struct Line {
    name: String,
    kind: TestKind,
    run: TestRun,
    logs: Vec<String>,
    time: Duration,
}

pub fn run(command: &TestCommand, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    let mut options = global.project_options(console);
    let match_path = command.path.clone().or_else(|| command.tests.match_path.clone());
    TestArgs { match_path, ..command.tests.clone() }.apply(&mut options.overrides);
    let project = Project::open(&options)?;
    let filter = TestFilter::of(&project)?;
    let spinner = console.spinner("Compiling");
    let sources = test_sources(&project, &filter)?;
    let build = project.build(&sources)?;
    drop(spinner);

    let start = Instant::now();
    let runner = Runner::new(&project, &sources, &build, &filter)?;
    ensure!(!runner.suites().is_empty(), "no tests {}", if filter.flags().is_empty() { "found" } else { "match" });
    let bar = console.progress("Testing", runner.suites().iter().map(|suite| suite.tests.len()).sum());
    let run = |suite| run_suite(&runner, suite, global.verbose, || bar.inc(1));
    let results: Vec<_> = (0..runner.suites().len()).into_par_iter().with_max_len(1).map(run).collect();
    bar.finish_and_clear();
    interrupt::check()?;

    let suites = runner.suites().iter().map(|suite| suite.id()).zip(&results);
    let tally = |is: fn(&Outcome) -> bool| results.iter().flatten().filter(|line| is(&line.run.outcome)).count();
    let failed = tally(|outcome| matches!(outcome, Outcome::Failed(_)));
    let not_run = tally(|outcome| matches!(outcome, Outcome::Unsupported(_)));
    let summary = format!(
        "{} passed, {failed} failed, {} skipped{} in {}; compiled in {:.2?}, ran in {:.2?}",
        tally(|outcome| *outcome == Outcome::Passed),
        tally(|outcome| matches!(outcome, Outcome::Skipped(_))),
        if not_run > 0 { format!(", {not_run} not run") } else { String::new() },
        count(results.len(), "suite"),
        project.compile_stats().time,
        start.elapsed(),
    );
    if global.json {
        let of_suite =
            |lines: &[Line]| lines.iter().map(|line| (line.name.clone(), as_json(line))).collect::<Map<_, _>>();
        console
            .json(&suites.map(|(id, lines)| (id, json!({ "test_results": of_suite(lines) }))).collect::<Map<_, _>>())?;
        console.status(summary);
    } else {
        for (id, lines) in suites {
            console.result(printable(&id))?;
            lines.iter().try_for_each(|line| console.result(as_text(line)))?;
        }
        console.result(format_args!("\n{summary}"))?;
    }
    Ok(match (failed, not_run) {
        (0, 0) => Exit::Success,
        (0, _) => Exit::NoVerdict,
        _ => Exit::GateFailed,
    })
}

fn run_suite(runner: &Runner, suite: usize, verbosity: u8, done: impl Fn() + Sync) -> Vec<Line> {
    let start = Instant::now();
    let fixture = match runner.set_up(suite, &Watch::default()).0 {
        Ok(fixture) => fixture,
        Err(outcome) => {
            let in_constructor = matches!(&outcome, Outcome::Failed(failure) if failure.in_constructor);
            let name = if in_constructor { "constructor()" } else { "setUp()" }.to_owned();
            let run = TestRun { outcome, usage: Usage::default(), passed: 0, rare_failure: None };
            return vec![Line { name, kind: TestKind::Unit, run, logs: Vec::new(), time: start.elapsed() }];
        }
    };
    let run_test = |(index, test): (usize, &Test)| {
        let start = Instant::now();
        let mut run = runner.run_test(&fixture, index, &Watch::default());
        let time = start.elapsed();
        let unit_call = (test.kind == TestKind::Unit).then(|| test.function.selector().into());
        let mut logged = unit_call.clone().filter(|_| verbosity > 1);
        if let Outcome::Failed(failure) = &mut run.outcome {
            match &mut failure.input {
                Some(Input::Sequence(steps)) => {
                    *steps = runner.shrink(&fixture, index, steps.clone(), &Watch::default())
                }
                Some(Input::Call { calldata, .. }) => logged = Some(calldata.clone()),
                None => logged = unit_call,
            }
        }
        let logs = logged.map(|calldata| runner.logs(&fixture, index, calldata)).unwrap_or_default();
        done();
        Line { name: test.signature.clone(), kind: test.kind, run, logs, time }
    };
    runner.suites()[suite].tests.par_iter().enumerate().with_max_len(1).map(run_test).collect()
}

/// `Unsupported` is the one status that forge does not have.
fn as_json(line: &Line) -> Value {
    let (status, reason, input) = match &line.run.outcome {
        Outcome::Failed(failure) => ("Failure", Some(&failure.reason), failure.input.as_ref()),
        Outcome::Skipped(reason) => ("Skipped", reason.as_ref(), None),
        Outcome::Unsupported(why) => ("Unsupported", Some(why), None),
        _ => ("Success", None, None),
    };
    json!({
        "status": status,
        "reason": reason,
        "counterexample": input.map(Input::to_string),
        "decoded_logs": line.logs,
        "runs": line.run.passed,
        "rare_failure": line.run.rare_failure.as_ref().map(ToString::to_string),
        "seconds": line.time.as_secs_f64(),
    })
}

fn as_text(line: &Line) -> String {
    let (colour, label, detail) = match &line.run.outcome {
        Outcome::Failed(failure) => (AnsiColor::Red, "FAIL", format!(": {failure}")),
        Outcome::Skipped(reason) => (AnsiColor::Yellow, "SKIP", reason.iter().map(|why| format!(": {why}")).collect()),
        Outcome::Unsupported(why) => (AnsiColor::Yellow, "NOT RUN", format!(": {why}")),
        _ if line.kind == TestKind::Unit => (AnsiColor::Green, "PASS", String::new()),
        _ => (AnsiColor::Green, "PASS", format!(" ({})", count(line.run.passed as usize, "run"))),
    };
    let style: Style = colour.on_default();
    let shown = |text: &str| printable(&clip_end(text, SHOWN_CHARACTERS));
    let rare = line.run.rare_failure.iter().filter(|_| line.run.outcome == Outcome::Passed);
    let rare = rare.map(|failure| format!("note: it fails on an input that forge would seldom draw: {failure}"));
    let more: String = rare.chain(line.logs.iter().cloned()).map(|text| format!("\n      {}", shown(&text))).collect();
    format!("  {style}[{label}]{style:#} {}{}{more}", line.name, shown(&detail))
}
