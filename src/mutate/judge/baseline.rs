//! The unmutated run, which shows how each test stands and where each mutant would make a difference.

use std::{cell::RefCell, ops::Range, rc::Rc, sync::Arc};

use alloy_primitives::map::HashMap;
use rayon::prelude::*;

use super::{
    bracket::{self, Bracketed, Ran},
    case_set::CaseSet,
};
use crate::{
    evm::Footprint,
    mutate::weave::{Observation, Recorder, Switchboard},
    suite::{Fixture, Outcome, Outside, Runner, Watch},
};

/// How many cases' observations are held at once.
const BATCH: u32 = 512;

pub struct Baseline<'a> {
    pub runner: Runner<'a>,
    /// As the runner has them.
    pub suites: Vec<SuiteRecord>,
    /// Those of all suites, in order.
    pub tests: Vec<TestRecord>,
    reach: HashMap<usize, Reach>,
}

pub struct SuiteRecord {
    pub tests: Range<usize>,
    pub fixture: Option<Fixture>,
    pub gas: u64,
}

pub struct TestRecord {
    pub id: String,
    pub suite: usize,
    /// Its place in the suite.
    pub place: usize,
    pub standing: Standing,
    /// Whether the price of gas changes how it or its `setUp` ends.
    pub is_disputed: bool,
    /// The cases before this one were run.
    pub drawn: u32,
    pub passed: CaseSet,
    pub rejected: CaseSet,
    pub most_gas: u64,
    pub total_gas: u64,
    /// With its `setUp`'s.
    pub outside: Outside,
    /// What it reads of the fixture, if some mutant may leave another.
    pub footprint: Option<Footprint>,
}

#[derive(Clone, PartialEq)]
pub enum Standing {
    /// Or is skipped.
    Passes,
    Fails {
        reason: String,
        in_set_up: bool,
    },
    Unsupported(String),
}

/// Where tests reach a mutant.
#[derive(Default)]
pub struct Reach {
    /// Suites, each with whether its `setUp` may end otherwise.
    pub set_ups: Vec<(usize, bool)>,
    /// Tests, in order, each with the cases that may end otherwise.
    pub tests: Vec<(usize, CaseSet)>,
}

impl<'a> Baseline<'a> {
    /// A plain build has no switchboard.
    pub fn run(runner: Runner<'a>, switchboard: Option<&Arc<Switchboard>>) -> Self {
        let run_suite = |suite: usize| {
            let (set_up, seen) = Observer::new(switchboard, false).run(|watch| runner.set_up(suite, watch));
            let may_deviate = seen.iter().any(|&(_, differs)| differs);
            let observer = || Observer::new(switchboard, may_deviate);
            let run_test = |place| run_test(&runner, (suite, place), &set_up, observer);
            let places = (0..runner.suites()[suite].tests.len()).into_par_iter().with_max_len(1);
            let tests: Vec<_> = places.map(run_test).collect();
            (set_up, seen, tests)
        };
        let runs: Vec<_> = (0..runner.suites().len()).into_par_iter().with_max_len(1).map(run_suite).collect();

        let (mut suites, mut tests, mut reach) = (Vec::new(), Vec::new(), HashMap::<_, Reach>::default());
        for (set_up, seen, records) in runs {
            for (mutant, differs) in seen {
                reach.entry(mutant as usize).or_default().set_ups.push((suites.len(), differs));
            }
            let range = tests.len()..tests.len() + records.len();
            suites.push(SuiteRecord { tests: range, fixture: set_up.result.ok(), gas: set_up.usage.gas });
            for (record, seen) in records {
                for (mutant, cases) in seen {
                    reach.entry(mutant as usize).or_default().tests.push((tests.len(), cases));
                }
                tests.push(record);
            }
        }
        Self { runner, suites, tests, reach }
    }

    pub fn reach(&self, mutant: usize) -> Option<&Reach> {
        self.reach.get(&mutant)
    }
}

impl TestRecord {
    pub fn mean_gas(&self) -> u64 {
        self.total_gas / u64::from(self.drawn.max(1))
    }

    pub fn summary(&self) -> String {
        let reason = match &self.standing {
            Standing::Passes => String::new(),
            Standing::Fails { reason, .. } | Standing::Unsupported(reason) => format!(", and ends with: {reason}"),
        };
        format!("{} takes {} gas{reason}", self.id, self.total_gas)
    }

    /// The id that a report blames: its own, or its `setUp`'s.
    pub fn blamed(&self, in_set_up: bool) -> String {
        match self.id.rsplit_once(':') {
            Some((suite, _)) if in_set_up => format!("{suite}:setUp()"),
            _ => self.id.clone(),
        }
    }

    /// Ends the test. Being skipped counts as passing.
    fn end(&mut self, outcome: &Outcome, in_set_up: bool) {
        self.standing = match outcome {
            Outcome::Failed(failure) => Standing::Fails { reason: failure.to_string(), in_set_up },
            Outcome::OverBudget => Standing::Fails { reason: "it does not end under cheap gas".to_owned(), in_set_up },
            Outcome::Unsupported(reason) => Standing::Unsupported(reason.clone()),
            Outcome::Passed | Outcome::Rejected | Outcome::Skipped(_) => Standing::Passes,
        };
    }
}

fn run_test(
    runner: &Runner,
    (suite, place): (usize, usize),
    set_up: &Bracketed<Fixture>,
    observer: impl Fn() -> Observer + Sync,
) -> (TestRecord, HashMap<u32, CaseSet>) {
    let mut record = TestRecord {
        id: format!("{}:{}", runner.suites()[suite].id(), runner.suites()[suite].tests[place].signature),
        suite,
        place,
        standing: Standing::Passes,
        is_disputed: set_up.is_disputed,
        drawn: 0,
        passed: CaseSet::default(),
        rejected: CaseSet::default(),
        most_gas: 0,
        total_gas: 0,
        outside: set_up.usage.outside.clone(),
        footprint: None,
    };
    let mut reached = HashMap::<_, CaseSet>::default();
    let fixture = match &set_up.result {
        Ok(fixture) => fixture,
        Err(outcome) => {
            record.end(outcome, true);
            return (record, reached);
        }
    };
    let cases = runner.cases(fixture, place);
    let (mut passed, mut rejected) = (0, 0);
    'drawing: while passed < cases.wanted {
        // No more are run than are surely needed, and few at first, in case the test fails.
        let batch = record.drawn..record.drawn + (cases.wanted - passed).min(BATCH).min(1 + 8 * record.drawn);
        let run = |observer: &mut Observer, case| {
            observer.run(|watch| bracket::of_case(runner.run_case(fixture, place, case, watch)))
        };
        let runs: Vec<_> = batch.clone().into_par_iter().map_init(&observer, run).collect();
        for (case, (run, seen)) in batch.zip(runs) {
            record.drawn += 1;
            record.most_gas = record.most_gas.max(run.usage.gas);
            record.is_disputed |= run.is_disputed;
            record.total_gas = record.total_gas.saturating_add(run.usage.gas);
            record.outside.add(&run.usage.outside);
            if let Some(footprint) = run.usage.footprint {
                record.footprint.get_or_insert_default().add(*footprint);
            }
            // forge is most unlikely to draw such an input, so the case is left out.
            if matches!(&run.result, Err(Outcome::Failed(failure)) if failure.sharp) {
                continue;
            }
            for (mutant, differs) in seen {
                let cases = reached.entry(mutant).or_default();
                if differs {
                    cases.insert(case);
                }
            }
            match run.result {
                Ok(()) => {
                    passed += 1;
                    record.passed.insert(case);
                }
                Err(Outcome::Rejected) if rejected < cases.max_rejects => {
                    rejected += 1;
                    record.rejected.insert(case);
                }
                Err(outcome) => {
                    record.end(&if outcome == Outcome::Rejected { cases.too_many_rejects() } else { outcome }, false);
                    break 'drawing;
                }
            }
        }
    }
    (record, reached)
}

struct Observer {
    recorder: Option<Rc<RefCell<Recorder>>>,
    watch: Watch,
}

impl Observer {
    fn new(switchboard: Option<&Arc<Switchboard>>, footprint: bool) -> Self {
        let recorder = switchboard.map(|switchboard| Rc::new(RefCell::new(Recorder::new(switchboard.clone()))));
        let probe = recorder.clone().map(|recorder| recorder as _);
        Self { recorder, watch: Watch { probe, footprint, ..Watch::default() } }
    }

    fn run<T>(&self, run: impl Fn(&Watch) -> Ran<T>) -> (Bracketed<T>, Observation) {
        let run = bracket::run(&self.watch, self.recorder.is_some(), run);
        let is_watched = run.usage.saw_gas || run.usage.watched;
        let mut seen =
            self.recorder.as_ref().map(|recorder| recorder.borrow_mut().take(is_watched)).unwrap_or_default();
        // Where gas decides, even a mutant that computes the same may end otherwise.
        seen.iter_mut().for_each(|(_, differs)| *differs |= run.is_disputed);
        (run, seen)
    }
}
