//! Judges the mutants of a woven build.

use std::{
    cell::RefCell,
    cmp::Reverse,
    collections::BTreeMap,
    rc::Rc,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Court,
    agenda::{self, Long},
    baseline::{Baseline, Reach, Standing},
    case::Case,
    case_set::CaseSet,
    leads::Leads,
    plain,
    queue::{SuiteJob, TestJob},
    screening::{Suspects, screen},
    trial::{Hearing, Trial},
};
use crate::{
    interrupt,
    mutate::{results::Status, verdict::Verdict, weave::Switchboard},
};

/// Neighbours are judged in turn, so that each learns from the last. Larger groups would leave threads idle.
const LARGEST_GROUP: usize = 24;
const FEWEST_GROUPS: usize = 64;
/// A mutant that takes more gas than this leaves its group, and goes on as a task of its own.
const MOST_GAS_IN_GROUP: u64 = 50_000_000;

struct Panel<'a> {
    court: &'a Court<'a>,
    baseline: &'a Baseline<'a>,
    switchboard: &'a Arc<Switchboard>,
    /// The cases that this build leaves open.
    open: Mutex<Vec<Case>>,
}

/// A mutant whose trial is under way.
struct Accused<'a> {
    mutant: usize,
    /// As it stands if no test fails.
    verdict: Verdict,
    hearing: Hearing<'a>,
}

/// What is too long to do within a group.
enum Rest<'a> {
    Trial(Box<Accused<'a>>),
    PlainBuild(Box<Case>),
}

/// Returns the cases that are still open.
pub fn judge<'a>(
    court: &'a Court<'a>,
    baseline: &'a Baseline<'a>,
    switchboard: &'a Arc<Switchboard>,
) -> Result<Vec<Case>> {
    let panel = Panel { court, baseline, switchboard, open: Mutex::default() };
    let mutants: Vec<_> = switchboard.mutants().collect();
    let home = |mutant: usize| (court.docket.mutants[mutant].change.path(), &court.docket.mutants[mutant].definition);
    let size = (mutants.len() / FEWEST_GROUPS).clamp(1, LARGEST_GROUP);
    let groups = mutants.chunk_by(|&a, &b| home(a) == home(b)).flat_map(|group| group.chunks(size));
    agenda::work_through(groups.collect(), |group| panel.judge_group(group), |rest| panel.finish(rest))?;
    panel.finish_sequences()?;
    Ok(panel.take_open())
}

impl<'a> Panel<'a> {
    /// Returns those that have left it.
    fn judge_group(&self, group: &[usize]) -> Result<Vec<Long<Rest<'a>>>> {
        let Self { court, baseline, .. } = *self;
        let (mut leads, mut long) = (Leads::new(&court.docket.mutants[group[0]]), Vec::new());
        for &mutant in group {
            leads.add_killer(court.docket.cache.and_then(|cache| cache.last_killer(&court.docket.mutants[mutant])));
            let Some(reach) = baseline.reach(mutant) else {
                long.extend(self.pass_on(court.open(mutant, Verdict::new(Status::NoCoverage)))?);
                continue;
            };
            let jobs = jobs(baseline, reach, &leads);
            let covering = covering(baseline, reach, &leads).into_iter();
            let covered_by = covering.map(|test| baseline.tests[test].id.clone()).collect();
            let verdict = Verdict { covered_by, differed: !jobs.is_empty(), ..Verdict::new(Status::Survived) };
            let (gas_to_go, hearing) = self.with_trial(mutant, true, |trial| {
                let mut hearing = trial.open(jobs);
                (trial.hear(&mut hearing, MOST_GAS_IN_GROUP), hearing)
            });
            let accused = Accused { mutant, verdict, hearing };
            if let Some(gas) = gas_to_go {
                long.push((gas, Rest::Trial(accused.into())));
            } else {
                let case = self.case_of(accused);
                leads.add_killer(case.verdict.killer.clone());
                long.extend(self.pass_on(case)?);
            }
        }
        Ok(long)
    }

    fn case_of(&self, Accused { mutant, verdict, hearing: Hearing { finding, .. } }: Accused) -> Case {
        let mut case =
            if finding.kill.is_some() { Case::new(mutant, verdict) } else { self.court.open(mutant, verdict) };
        case.add(finding, &self.baseline.tests, self.court.project);
        case
    }

    fn finish(&self, rest: Rest<'a>) -> Result<Option<Long<Rest<'a>>>> {
        match rest {
            Rest::Trial(mut accused) => {
                self.with_trial(accused.mutant, true, |trial| trial.hear(&mut accused.hearing, u64::MAX));
                self.pass_on(self.case_of(*accused))
            }
            Rest::PlainBuild(case) => self.close(plain::judge(self.court, *case)?).map(|()| None),
        }
    }

    /// A build that nothing can spare any more starts ahead of all trials, or it would run alone at the end.
    fn pass_on(&self, case: Case) -> Result<Option<Long<Rest<'a>>>> {
        if case.for_screening.is_empty() && !case.for_plain_build.is_empty() {
            return Ok(Some((u64::MAX, Rest::PlainBuild(case.into()))));
        }
        self.close(case).map(|()| None)
    }

    fn close(&self, case: Case) -> Result<()> {
        interrupt::check()?;
        let open = case.close(self.court);
        self.open.lock().expect("no panic while adding").extend(open);
        Ok(())
    }

    fn take_open(&self) -> Vec<Case> {
        std::mem::take(&mut self.open.lock().expect("no panic while adding"))
    }

    /// Runs the rest of the invariant tests, on the mutants that all else has left alive.
    fn finish_sequences(&self) -> Result<()> {
        let (baseline, mut cases) = (self.baseline, self.take_open());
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
        let gas = |(test, cases): &(usize, CaseSet)| baseline.tests[*test].mean_gas() * u64::from(cases.len());
        let mut tasks: Vec<_> = cases.into_iter().map(with_reach).collect();
        tasks.sort_by_cached_key(|(reach, _)| Reverse(reach.tests.iter().map(gas).sum::<u64>()));
        tasks.into_iter().par_bridge().try_for_each(|(reach, mut case)| {
            let jobs = jobs(baseline, &reach, &Leads::new(&self.court.docket.mutants[case.mutant]));
            case.add(self.with_trial(case.mutant, false, |trial| trial.run(jobs)), &baseline.tests, self.court.project);
            self.close(case)
        })
    }

    fn with_trial<T>(&self, mutant: usize, defers_sequences: bool, work: impl FnOnce(&Trial) -> T) -> T {
        let switch = Some(Rc::new(RefCell::new(self.switchboard.switch(mutant))) as _);
        let fails_anyway = &|test, failure: &_| self.court.fails_unmutated(test, failure);
        work(&Trial { runner: &self.baseline.runner, switch, defers_sequences, fails_anyway })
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
