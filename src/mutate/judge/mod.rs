//! Gives each open mutant its verdict: on the woven build, or else on a plain one, or else by forge.

mod agenda;
mod baseline;
mod bracket;
mod case;
mod case_set;
mod court;
mod failure;
mod fallback;
mod forge;
mod leads;
mod metadata;
mod plain;
mod queue;
mod rejections;
mod screening;
mod secrets;
mod trial;
mod woven;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::{baseline::Baseline, court::Court, forge::Forge};
pub use self::{failure::BaselineFailure, secrets::withheld};
use super::{
    docket::Docket,
    results::Status,
    suites::{Suites, no_tests},
    verdict::Verdict,
    weave,
};
use crate::{
    interrupt,
    project::Project,
    suite::{Outside, Runner},
};

/// A note names no more tests than this.
const MOST_NAMES: usize = 5;

/// Runs the given test files, which must include all that load an open mutant.
pub fn in_process(project: &Project, suites: &Suites, test_files: &BTreeSet<&str>, docket: &Docket) -> Result<()> {
    let is_loaded = |mutant: &usize| suites.loading(docket.mutants[*mutant].change.path()).next().is_some();
    let (loaded, unloaded): (Vec<_>, Vec<_>) = docket.open().into_iter().partition(is_loaded);
    for mutant in unloaded {
        docket.record(mutant, Verdict::new(Status::NoCoverage), &Outside::default());
    }
    if test_files.is_empty() {
        return Ok(());
    }

    docket.progress.stage("Compiling", None);
    let sources = suites.sources_for(test_files.iter().copied());
    let changes = loaded.iter().map(|&mutant| (mutant, &docket.mutants[mutant].change));
    let (builds, unwoven) = weave::build_with_tests(project, &sources, changes.collect())?;

    docket.progress.stage("Running the tests unmutated", None);
    let runner = Runner::new(project, &suites.sources, &builds[0].build, &suites.filter)?;
    ensure!(!runner.suites().is_empty() || test_files.len() < suites.files().count(), no_tests(&suites.filter));
    let baseline = Baseline::run(runner, Some(&builds[0].switchboard));
    baseline.tests.iter().for_each(|test| (project.trace)(&test.summary()));
    interrupt::check()?;
    let plain_build = court::plain_build(project, suites, &baseline)?;
    let court = Court::convene(project, suites, docket, &baseline, plain_build.as_ref())?;
    court.store_passing_tests(test_files);

    docket.progress.stage("Mutants to judge", Some(loaded.len()));
    let mut cases: Vec<_> = unwoven.into_iter().filter_map(|mutant| court.open_unwoven(mutant).close(&court)).collect();
    cases.extend(woven::judge(&court, &baseline, &builds[0].switchboard)?);
    for woven in &builds[1..] {
        let baseline = Baseline::run(baseline.runner.for_build(&woven.build)?, Some(&woven.switchboard));
        cases.extend(woven::judge(&court, &baseline, &woven.switchboard)?);
    }
    cases.sort_by_key(|case| case.mutant);

    let own_builds = cases.iter().filter(|case| !case.for_plain_build.is_empty()).count();
    docket.progress.stage("Mutants that need a build of their own", Some(own_builds));
    let on_plain_build = |case| Ok(plain::judge(&court, case)?.close(&court));
    let cases: Vec<_> = cases.into_par_iter().with_max_len(1).map(on_plain_build).collect::<Result<_>>()?;
    fallback::judge(&court, cases.into_iter().flatten().collect())
}

/// The reference: every open mutant goes to forge.
pub fn with_forge(project: &Project, suites: &Suites, docket: &Docket) -> Result<()> {
    docket.progress.stage("Running the tests unmutated", None);
    let forge = Forge::new(project, &suites.sources);
    let tests = forge.baseline(&suites.filter)?;
    ensure!(!tests.is_empty(), no_tests(&suites.filter));
    docket.add_tests(tests);
    let open = docket.open();
    docket.progress.stage("Mutants to judge with forge", Some(open.len()));
    open.into_iter().par_bridge().try_for_each(|mutant| {
        docket.record(mutant, forge.judge(&docket.mutants[mutant].change, &suites.filter)?, &Outside::default());
        Ok(())
    })
}

fn some_names(mut names: Vec<String>) -> String {
    let more = names.split_off(names.len().min(MOST_NAMES)).len();
    names.join(", ") + &if more == 0 { String::new() } else { format!(" and {more} more") }
}
