//! Judges a mutant on a build of the patched text.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{
    Court,
    case::Case,
    leads::Leads,
    metadata,
    queue::{SuiteJob, TestJob},
    trial::{LAST_PLAIN_BUDGET, Trial},
};
use crate::{
    interrupt,
    mutate::{
        results::Status,
        typecheck::rejection,
        verdict::{Verdict, split_test_id},
    },
    project::Sources,
};

/// Fails only on Ctrl-C.
pub fn judge(court: &Court, mut case: Case) -> Result<Case> {
    if let Err(error) = build_and_try(court, &mut case) {
        interrupt::check()?;
        case.decide(Verdict::because(Status::RuntimeError, format!("{error:#}")));
    }
    Ok(case)
}

/// The likeliest killer's file is built first, which mostly spares building the others.
fn build_and_try(court: &Court, case: &mut Case) -> Result<()> {
    let mutant = &court.docket.mutants[case.mutant];
    let patched = |mut sources: Sources| {
        sources.set_text(mutant.change.path(), mutant.change.patched_file());
        sources
    };
    let mut tests = std::mem::take(&mut case.for_plain_build);
    let mut seen = BTreeSet::new();
    tests.retain(|&test| seen.insert(test));
    let file_of = |test: usize| split_test_id(&court.baseline.tests[test].id).0;
    let (first, others): (Vec<_>, Vec<_>) = tests.iter().partition(|&&test| file_of(test) == file_of(tests[0]));
    for tests in [first, others].iter().filter(|tests| !tests.is_empty()) {
        let sources = patched(court.suites.sources_for(tests.iter().map(|&test| file_of(test))));
        let mut build = match rejection(court.project.build(&sources))? {
            Ok(build) => build,
            Err(failure) => {
                case.decide(Verdict::because(Status::CompileError, failure.first_message()));
                break;
            }
        };
        court.plain_build.iter().for_each(|original| metadata::restore(&mut build, original));
        let runner = court.baseline.runner.for_build(&build)?;
        let leads = Leads::new(mutant);
        let mut jobs = Vec::new();
        for (suite, record) in court.baseline.suites.iter().enumerate() {
            let known = &court.baseline.runner.suites()[suite];
            let Some(suite) = runner.find_suite(&known.path, &known.name) else { continue };
            let job = |&number: &usize| {
                let record = court.reference(number).1;
                let signature = split_test_id(&record.id).2;
                let place = runner.suites()[suite].tests.iter().position(|test| test.signature == signature)?;
                let promise = leads.promise(record) * if number == tests[0] { 16 } else { 1 };
                Some(TestJob { place, number, record, differing: None, promise })
            };
            let tests: Vec<_> = tests.iter().filter(|test| record.tests.contains(test)).filter_map(job).collect();
            if !tests.is_empty() {
                jobs.push(SuiteJob { suite, fixture: None, needs_set_up: true, set_up_gas: record.gas, tests });
            }
        }
        let fails_anyway = &|test, failure: &_| court.fails_unmutated(test, failure);
        let finding = Trial { runner: &runner, switch: None, defers_sequences: false, fails_anyway }.run(jobs);
        interrupt::check()?;
        case.add(finding, &court.baseline.tests, court.project);
        if case.verdict.status.is_detected() {
            break;
        }
    }
    if let Some(&test) = case.for_plain_build.first() {
        let (id, billions) = (&court.baseline.tests[test].id, LAST_PLAIN_BUDGET.1 / 1_000_000_000);
        let reason = format!("{id} had not ended after {billions} billion gas; a lower `gas_limit` would end it");
        case.decide(Verdict::because(Status::RuntimeError, reason));
    }
    Ok(())
}
