//! Judges the mutants of a woven build.

use std::{cell::RefCell, cmp::Reverse, collections::BTreeMap, rc::Rc, sync::Arc};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Court,
    baseline::{Baseline, Reach, Standing},
    case::Case,
    leads::Leads,
    screening::{Suspects, screen},
    trial::{Finding, SuiteJob, TestJob, Trial},
};
use crate::{
    interrupt,
    mutate::{results::Status, verdict::Verdict, weave::Switchboard},
};

/// Neighbours are judged in turn, so that each learns from the last. Larger groups would leave threads idle.
const LARGEST_GROUP: usize = 24;
const FEWEST_GROUPS: usize = 64;

/// Returns the cases that are still open.
pub fn judge(court: &Court, baseline: &Baseline, switchboard: &Arc<Switchboard>) -> Result<Vec<Case>> {
    let mutants: Vec<_> = switchboard.mutants().collect();
    let home = |mutant: usize| (court.docket.mutants[mutant].change.path(), &court.docket.mutants[mutant].definition);
    let size = (mutants.len() / FEWEST_GROUPS).clamp(1, LARGEST_GROUP);
    let mut groups: Vec<_> =
        mutants.chunk_by(|&a, &b| home(a) == home(b)).flat_map(|group| group.chunks(size)).collect();
    groups.sort_by_cached_key(|group| Reverse(group.iter().map(|&mutant| most_gas(baseline, mutant)).max()));
    let judge_group = |group: &[usize]| {
        let (mut leads, mut open) = (Leads::new(&court.docket.mutants[group[0]]), Vec::new());
        for &mutant in group {
            leads.add_killer(court.docket.cache.and_then(|cache| cache.last_killer(&court.docket.mutants[mutant])));
            let case = judge_one(court, baseline, switchboard, mutant, &leads);
            interrupt::check()?;
            leads.add_killer(case.verdict.killer.clone());
            open.extend(case.close(court));
        }
        Ok(open)
    };
    let open = groups.into_iter().par_bridge().map(judge_group).collect::<Result<Vec<_>>>()?;
    finish_sequences(court, baseline, switchboard, open.into_iter().flatten().collect())
}

/// Runs the rest of the invariant tests, on the mutants that all else has left alive.
fn finish_sequences(
    court: &Court,
    baseline: &Baseline,
    switchboard: &Arc<Switchboard>,
    mut cases: Vec<Case>,
) -> Result<Vec<Case>> {
    let mut by_test = BTreeMap::<_, Suspects>::new();
    for case in &mut cases {
        for (test, sequences) in case.for_screening.drain(..) {
            by_test.entry(test).or_default().insert(case.mutant, sequences);
        }
    }
    let screened = |(&test, suspects)| (test, screen(baseline, switchboard, test, suspects));
    let by_test: Vec<_> = by_test.par_iter().map(screened).collect();
    let finish = |mut case: Case| {
        let leads = Leads::new(&court.docket.mutants[case.mutant]);
        let tests = by_test.iter().filter_map(|(test, changed)| Some((*test, changed.get(&case.mutant)?.clone())));
        let reach = Reach { set_ups: Vec::new(), tests: tests.collect() };
        let finding = try_on(court, baseline, switchboard, case.mutant, &jobs(baseline, &reach, &leads), false);
        interrupt::check()?;
        case.add(finding, &baseline.tests, court.project);
        Ok(case.close(court))
    };
    cases.into_iter().par_bridge().map(finish).filter_map(Result::transpose).collect()
}

fn try_on(
    court: &Court,
    baseline: &Baseline,
    switchboard: &Switchboard,
    mutant: usize,
    jobs: &[SuiteJob],
    defers_sequences: bool,
) -> Finding {
    let switch = Some(Rc::new(RefCell::new(switchboard.switch(mutant))) as _);
    let fails_anyway = &|test, failure: &_| court.fails_unmutated(test, failure);
    Trial { runner: &baseline.runner, switch, defers_sequences, fails_anyway }.run(jobs)
}

fn judge_one(court: &Court, baseline: &Baseline, switchboard: &Switchboard, mutant: usize, leads: &Leads) -> Case {
    let Some(reach) = baseline.reach(mutant) else { return court.open(mutant, Verdict::new(Status::NoCoverage)) };
    let jobs = jobs(baseline, reach, leads);
    let finding = try_on(court, baseline, switchboard, mutant, &jobs, true);
    let covering = covering(baseline, reach, leads);
    let covered_by = covering.iter().map(|&test| baseline.tests[test].id.clone()).collect();
    let verdict = Verdict { covered_by, differed: !jobs.is_empty(), ..Verdict::new(Status::Survived) };
    let mut case = if finding.kill.is_some() { Case::new(mutant, verdict) } else { court.open(mutant, verdict) };
    case.add(finding, &baseline.tests, court.project);
    case
}

/// Only what the mutant may change is run again.
fn jobs<'a>(baseline: &'a Baseline, reach: &'a Reach, leads: &Leads) -> Vec<SuiteJob<'a>> {
    let differing = |test: usize| {
        let place = reach.tests.binary_search_by_key(&test, |(test, _)| *test).ok()?;
        Some(&reach.tests[place].1).filter(|cases| !cases.is_empty())
    };
    let mut suites = BTreeMap::new();
    for (test, _) in reach.tests.iter().filter(|(_, cases)| !cases.is_empty()) {
        suites.entry(baseline.tests[*test].suite).or_insert((false, Vec::new())).1.push(*test);
    }
    for &(suite, _) in reach.set_ups.iter().filter(|(_, differs)| *differs) {
        suites.insert(suite, (true, baseline.suites[suite].tests.clone().collect()));
    }
    let test_job = |number: usize| {
        let record = Some(&baseline.tests[number]).filter(|record| record.standing == Standing::Passes)?;
        Some(TestJob {
            place: record.place,
            number,
            record,
            differing: differing(number),
            promise: leads.promise(record),
        })
    };
    let suite_job = |(suite, (needs_set_up, tests)): (usize, (bool, Vec<usize>))| SuiteJob {
        suite,
        fixture: baseline.suites[suite].fixture.as_ref(),
        needs_set_up,
        set_up_gas: baseline.suites[suite].gas,
        tests: tests.into_iter().filter_map(test_job).collect(),
    };
    suites.into_iter().map(suite_job).filter(|job| !job.tests.is_empty()).collect()
}

/// The tests that reach a mutant: first those in which it differs, last those that only its `setUp` reaches.
fn covering(baseline: &Baseline, reach: &Reach, leads: &Leads) -> Vec<usize> {
    let in_set_up = reach.set_ups.iter().flat_map(|&(suite, _)| baseline.suites[suite].tests.clone());
    let mut distances: BTreeMap<_, _> = in_set_up.map(|test| (test, 2)).collect();
    distances.extend(reach.tests.iter().map(|(test, cases)| (*test, u8::from(cases.is_empty()))));
    let mut tests: Vec<_> = distances.keys().copied().collect();
    tests.sort_by_cached_key(|test| (distances[test], Reverse(leads.promise(&baseline.tests[*test]))));
    tests
}

/// What it costs if it survives.
fn most_gas(baseline: &Baseline, mutant: usize) -> u64 {
    let Some(reach) = baseline.reach(mutant) else { return 0 };
    let suites = reach.set_ups.iter().filter(|(_, differs)| *differs).map(|&(suite, _)| &baseline.suites[suite]);
    let of_suites = suites.flat_map(|suite| &baseline.tests[suite.tests.clone()]).map(|test| test.total_gas);
    let of_tests = reach.tests.iter().map(|(test, cases)| baseline.tests[*test].mean_gas() * u64::from(cases.len()));
    of_suites.chain(of_tests).sum()
}
