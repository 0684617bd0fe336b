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
/// A mutant that takes more gas than this leaves its group, and starts again as a task of its own.
const MOST_GAS_IN_GROUP: u64 = 200_000_000;

struct Panel<'a> {
    court: &'a Court<'a>,
    baseline: &'a Baseline<'a>,
    switchboard: &'a Arc<Switchboard>,
}

/// A mutant that has left its group.
struct Long {
    mutant: usize,
    leads: Leads,
    gas_to_go: u64,
}

/// Returns the cases that are still open.
pub fn judge<'a>(
    court: &'a Court<'a>,
    baseline: &'a Baseline<'a>,
    switchboard: &'a Arc<Switchboard>,
) -> Result<Vec<Case>> {
    let panel = Panel { court, baseline, switchboard };
    let mutants: Vec<_> = switchboard.mutants().collect();
    let home = |mutant: usize| (court.docket.mutants[mutant].change.path(), &court.docket.mutants[mutant].definition);
    let size = (mutants.len() / FEWEST_GROUPS).clamp(1, LARGEST_GROUP);
    let groups = mutants.chunk_by(|&a, &b| home(a) == home(b)).flat_map(|group| group.chunks(size));
    let judged = groups.par_bridge().map(|group| panel.judge_group(group)).collect::<Result<Vec<_>>>()?;
    let (open, long): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
    let judge_long =
        |Long { mutant, leads, .. }| panel.judge_one(mutant, &leads, None).expect("the trial has no limit");
    let mut open = Vec::from_iter(open.into_iter().flatten());
    open.extend(panel.longest_first(long.into_iter().flatten().collect(), |long| long.gas_to_go, judge_long)?);
    panel.finish_sequences(open)
}

impl Panel<'_> {
    fn judge_group(&self, group: &[usize]) -> Result<(Vec<Case>, Vec<Long>)> {
        let docket = self.court.docket;
        let (mut leads, mut open, mut long) = (Leads::new(&docket.mutants[group[0]]), Vec::new(), Vec::new());
        for &mutant in group {
            leads.add_killer(docket.cache.and_then(|cache| cache.last_killer(&docket.mutants[mutant])));
            let judged = self.judge_one(mutant, &leads, Some(MOST_GAS_IN_GROUP));
            interrupt::check()?;
            match judged {
                Ok(case) => {
                    leads.add_killer(case.verdict.killer.clone());
                    open.extend(case.close(self.court));
                }
                Err(gas_to_go) => long.push(Long { mutant, leads: leads.clone(), gas_to_go }),
            }
        }
        Ok((open, long))
    }

    /// In that order, the threads end at about the same time. Returns the cases that are still open.
    fn longest_first<T: Send>(
        &self,
        mut tasks: Vec<T>,
        gas: impl Fn(&T) -> u64,
        judge: impl Fn(T) -> Case + Sync,
    ) -> Result<Vec<Case>> {
        tasks.sort_by_cached_key(|task| Reverse(gas(task)));
        let close = |task| {
            let case = judge(task);
            interrupt::check()?;
            Ok(case.close(self.court))
        };
        tasks.into_iter().par_bridge().map(close).filter_map(Result::transpose).collect()
    }

    /// Runs the rest of the invariant tests, on the mutants that all else has left alive.
    fn finish_sequences(&self, mut cases: Vec<Case>) -> Result<Vec<Case>> {
        let baseline = self.baseline;
        let mut by_test = BTreeMap::<_, Suspects>::new();
        for case in &mut cases {
            for (test, sequences) in case.for_screening.drain(..) {
                by_test.entry(test).or_default().insert(case.mutant, sequences);
            }
        }
        let screened = |(&test, suspects)| (test, screen(baseline, self.switchboard, test, suspects));
        let by_test: Vec<_> = by_test.par_iter().map(screened).collect();
        let with_reach = |case: Case| {
            let tests = by_test.iter().filter_map(|(test, changed)| Some((*test, changed.get(&case.mutant)?.clone())));
            (Reach { set_ups: Vec::new(), tests: tests.collect() }, case)
        };
        let gas = |(reach, _): &(Reach, Case)| {
            reach.tests.iter().map(|(test, cases)| baseline.tests[*test].mean_gas() * u64::from(cases.len())).sum()
        };
        let finish = |(reach, mut case): (Reach, Case)| {
            let jobs = jobs(baseline, &reach, &Leads::new(&self.court.docket.mutants[case.mutant]));
            case.add(self.try_on(case.mutant, &jobs, false, None), &baseline.tests, self.court.project);
            case
        };
        self.longest_first(cases.into_iter().map(with_reach).collect(), gas, finish)
    }

    fn try_on(&self, mutant: usize, jobs: &[SuiteJob], defers_sequences: bool, most_gas: Option<u64>) -> Finding {
        let switch = Some(Rc::new(RefCell::new(self.switchboard.switch(mutant))) as _);
        let fails_anyway = &|test, failure: &_| self.court.fails_unmutated(test, failure);
        Trial { runner: &self.baseline.runner, switch, defers_sequences, most_gas, fails_anyway }.run(jobs)
    }

    /// The error is the gas that a mutant still needs after `most_gas`.
    fn judge_one(&self, mutant: usize, leads: &Leads, most_gas: Option<u64>) -> Result<Case, u64> {
        let Self { court, baseline, .. } = *self;
        let Some(reach) = baseline.reach(mutant) else {
            return Ok(court.open(mutant, Verdict::new(Status::NoCoverage)));
        };
        let jobs = jobs(baseline, reach, leads);
        let finding = self.try_on(mutant, &jobs, true, most_gas);
        finding.gas_to_go.map_or(Ok(()), Err)?;
        let covering = covering(baseline, reach, leads);
        let covered_by = covering.iter().map(|&test| baseline.tests[test].id.clone()).collect();
        let verdict = Verdict { covered_by, differed: !jobs.is_empty(), ..Verdict::new(Status::Survived) };
        let mut case = if finding.kill.is_some() { Case::new(mutant, verdict) } else { court.open(mutant, verdict) };
        case.add(finding, &baseline.tests, court.project);
        Ok(case)
    }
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
