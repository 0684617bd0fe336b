//! Runs tests against one mutant until one fails.
//!
//! The test that has had the least gas for its promise goes next. So cheap tests come before dear
//! ones, and the first cases of every fuzz test before the last cases of any.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    baseline::TestRecord,
    bracket::{self, Ran},
    case_set::CaseSet,
    rejections,
};
use crate::{
    evm::SharedProbe,
    suite::{Cases, Failure, Fixture, Input, Outcome, Runner, TestKind, Usage, Watch},
};

/// A run may take this many times the gas that it took unmutated, and this much more, before it is set aside.
const BUDGET: (u64, u64) = (4, 1_000_000);
/// What is set aside then gets this much on woven code, where only a plain build could prove it endless.
const LAST_WOVEN_BUDGET: (u64, u64) = (16, 64_000_000);
/// Where `gas_limit` is all but unlimited, some loops would never end.
pub const LAST_PLAIN_BUDGET: (u64, u64) = (16, 10_000_000_000);
const FEWEST_TELLING_REJECTIONS: u32 = 200;
/// What it takes to start any run, in gas.
const OVERHEAD: u64 = 2_000;

/// A suite's part in a trial. Places are those of the trial's runner.
pub struct SuiteJob<'a> {
    pub suite: usize,
    /// As the unmutated `setUp` left it, on this same build.
    pub fixture: Option<&'a Fixture>,
    pub needs_set_up: bool,
    pub set_up_gas: u64,
    pub tests: Vec<TestJob<'a>>,
}

pub struct TestJob<'a> {
    pub place: usize,
    /// What the [`Finding`] calls it.
    pub number: usize,
    pub record: &'a TestRecord,
    /// The cases that may end otherwise, as long as the fixture is the same.
    pub differing: Option<&'a CaseSet>,
    /// How likely it is to kill, from 1.
    pub promise: u64,
}

#[derive(Default)]
pub struct Finding {
    pub kill: Option<Kill>,
    /// The tests that this build cannot decide, the likeliest killer first.
    pub undecided: Vec<usize>,
    pub unsupported: Vec<(usize, String)>,
    /// Invariant tests, each with the cases that are left for screening.
    pub deferred: Vec<(usize, CaseSet)>,
    pub usage: Usage,
    /// If the trial was cut short at [`Trial::most_gas`], about how much more it would take. Nothing is decided then.
    pub gas_to_go: Option<u64>,
}

pub struct Kill {
    /// For a failing `setUp`, any test of its suite.
    pub test: usize,
    pub in_set_up: bool,
    pub failure: Failure,
}

pub struct Trial<'a> {
    pub runner: &'a Runner<'a>,
    /// None on a plain build.
    pub switch: Option<SharedProbe>,
    /// Whether to run only the first sequence of an invariant test whose fixture is unchanged.
    pub defers_sequences: bool,
    pub most_gas: Option<u64>,
    /// Whether the unmutated code fails a test on the same input.
    pub fails_anyway: &'a dyn Fn(usize, &Failure) -> bool,
}

enum Step<'a> {
    SetUp(&'a SuiteJob<'a>),
    Test(Box<Pass<'a>>),
}

/// A test that is under way.
struct Pass<'a> {
    job: &'a TestJob<'a>,
    fixture: Fixture,
    limits: Cases,
    /// Of the cases that ran unmutated, only these are run again.
    differing: Option<&'a CaseSet>,
    next: u32,
    passed: u32,
    /// Those of `passed` that were run.
    gained: u32,
    rejected: u32,
    spent: u64,
}

#[derive(Default)]
struct Queue<'a> {
    steps: Vec<Option<Step<'a>>>,
    order: BinaryHeap<Reverse<(u64, usize)>>,
    free: Vec<usize>,
}

/// Why a step did not end well.
enum Stop {
    Failed(Failure),
    OverBudget,
    Disputed,
    Unsupported(String),
    Skipped,
}

impl<'a> Trial<'a> {
    pub fn run(&self, suites: &'a [SuiteJob<'a>]) -> Finding {
        let (mut finding, mut queue) = (Finding::default(), Queue::default());
        for suite in suites {
            match suite.fixture.filter(|_| !suite.needs_set_up) {
                Some(fixture) => self.start_tests(suite, fixture, true, &mut queue),
                None => queue.push(Step::SetUp(suite)),
            }
        }
        let (mut budget, mut aside) = (BUDGET, Queue::default());
        loop {
            if self.most_gas.is_some_and(|most| finding.usage.gas > most) && !queue.order.is_empty() {
                let to_go = queue.steps.iter().flatten().map(Step::gas_to_go).fold(0, u64::saturating_add);
                return Finding { gas_to_go: Some(to_go), ..Finding::default() };
            }
            let Some(mut step) = queue.pop() else {
                if aside.order.is_empty() {
                    return finding;
                }
                queue = std::mem::take(&mut aside);
                budget = if self.switch.is_some() { LAST_WOVEN_BUDGET } else { LAST_PLAIN_BUDGET };
                continue;
            };
            let goes_on = match &mut step {
                Step::SetUp(suite) => self.set_up(suite, budget, &mut queue, &mut finding.usage).map(|()| false),
                Step::Test(pass) => self.run_case(pass, budget, &mut finding.usage),
            };
            match goes_on {
                Ok(true) => match self.deferred(&step) {
                    Some(rest) => finding.deferred.push(rest),
                    None => queue.push(step),
                },
                Ok(false) | Err(Stop::Skipped) => {}
                Err(Stop::Failed(failure)) => {
                    let in_set_up = matches!(step, Step::SetUp(_));
                    finding.kill = step.tests().next().map(|test| Kill { test, in_set_up, failure });
                    return finding;
                }
                Err(Stop::OverBudget) if budget == BUDGET => aside.push(step),
                // The others are most likely in the same loop.
                Err(Stop::OverBudget) => {
                    let steps: Vec<_> = std::iter::successors(Some(step), |_| queue.pop()).collect();
                    finding.undecided.splice(..0, steps.iter().flat_map(Step::tests));
                }
                Err(Stop::Disputed) => finding.undecided.extend(step.tests()),
                Err(Stop::Unsupported(why)) => finding.unsupported.extend(step.tests().map(|test| (test, why.clone()))),
            }
        }
    }

    fn deferred(&self, step: &Step) -> Option<(usize, CaseSet)> {
        let Step::Test(pass) = step else { return None };
        let (test, outside) =
            (&self.runner.suites()[pass.fixture.suite()].tests[pass.job.place], &pass.job.record.outside);
        // Screening repeats calls, and what they do outside the EVM is not undone.
        let defers =
            self.defers_sequences && test.kind == TestKind::Invariant && !outside.ffi && outside.files.is_empty();
        Some((pass.job.number, pass.differing.filter(|_| defers)?.from(pass.next)))
    }

    fn start_tests(&self, suite: &'a SuiteJob, fixture: &Fixture, is_unchanged: bool, queue: &mut Queue<'a>) {
        for job in suite.tests.iter().filter(|job| !is_unchanged || job.differing.is_some()) {
            let differing = job.differing.filter(|_| is_unchanged);
            let unaffected =
                |cases: &CaseSet| differing.map_or(0, |differing| cases.len() - cases.shared_with(differing));
            queue.push(Step::Test(Box::new(Pass {
                job,
                fixture: fixture.clone(),
                limits: self.runner.cases(fixture, job.place),
                differing,
                next: 0,
                passed: unaffected(&job.record.passed),
                gained: 0,
                rejected: unaffected(&job.record.rejected),
                spent: 0,
            })));
        }
    }

    fn set_up(
        &self,
        suite: &'a SuiteJob,
        budget: (u64, u64),
        queue: &mut Queue<'a>,
        usage: &mut Usage,
    ) -> Result<(), Stop> {
        let run = |watch: &Watch| self.runner.set_up(suite.suite, watch);
        let fixture = self
            .attempt(&self.watch(suite.set_up_gas, budget), usage, run)
            .map_err(|end| end.unwrap_or(Stop::Skipped))?;
        match suite.fixture.filter(|unmutated| unmutated.same_state(&fixture)) {
            Some(unmutated) => self.start_tests(suite, unmutated, true, queue),
            None => self.start_tests(suite, &fixture, false, queue),
        }
        Ok(())
    }

    /// Returns whether the test has more cases.
    fn run_case(&self, pass: &mut Pass, budget: (u64, u64), usage: &mut Usage) -> Result<bool, Stop> {
        let (job, before) = (pass.job, usage.gas);
        let known = pass.differing.and_then(|cases| cases.first_from(pass.next));
        let case = match known {
            Some(case) => case,
            None if pass.passed >= pass.limits.wanted => return Ok(false),
            None if pass.differing.is_some() => pass.next.max(job.record.drawn),
            None => pass.next,
        };
        let run = |watch: &Watch| bracket::of_case(self.runner.run_case(&pass.fixture, job.place, case, watch));
        match self.attempt(&self.watch(job.record.most_gas, budget), usage, run) {
            Ok(()) => (pass.passed, pass.gained) = (pass.passed + 1, pass.gained + 1),
            Err(None) if pass.rejected < pass.limits.max_rejects => pass.rejected += 1,
            Err(None) => return Err(stop(pass.limits.too_many_rejects()).unwrap_or(Stop::Skipped)),
            Err(Some(Stop::Failed(failure))) if (self.fails_anyway)(job.number, &failure) => pass.passed += 1,
            Err(Some(Stop::Failed(mut failure))) => {
                if let Some(Input::Sequence(steps)) = failure.input.as_mut().filter(|_| !failure.out_of_gas) {
                    let watch = self.watch(job.record.most_gas, BUDGET);
                    *steps = self.runner.shrink(&pass.fixture, job.place, std::mem::take(steps), &watch);
                }
                return Err(Stop::Failed(failure));
            }
            Err(Some(stop)) => return Err(stop),
        }
        pass.next = case + 1;
        let (limits, passed, rejected) = (pass.limits, pass.passed, pass.rejected);
        if known.is_none() && rejections::is_hopeless(limits, passed, rejected) {
            let reason = format!(
                "`vm.assume` let {passed} of {} inputs through, too few to stay within the {} rejections allowed",
                passed + rejected,
                limits.max_rejects
            );
            return Err(Stop::Failed(Failure { reason, ..Failure::default() }));
        }
        // A test that is heading for its limit keeps its turn, or all such tests would share the long way there.
        if known.is_some() || rejected < FEWEST_TELLING_REJECTIONS || !rejections::is_behind(limits, passed, rejected) {
            pass.spent += usage.gas - before + OVERHEAD;
        }
        Ok(true)
    }

    fn watch(&self, unmutated_gas: u64, (times, more): (u64, u64)) -> Watch {
        let gas_budget = Some(unmutated_gas.saturating_mul(times).saturating_add(more));
        Watch { probe: self.switch.clone(), gas_budget, ..Watch::default() }
    }

    /// The error is nothing for a rejected case.
    fn attempt<T>(&self, watch: &Watch, usage: &mut Usage, run: impl Fn(&Watch) -> Ran<T>) -> Result<T, Option<Stop>> {
        let run = bracket::run(watch, self.switch.is_some(), run);
        usage.add(run.usage);
        if run.is_disputed { Err(Some(Stop::Disputed)) } else { run.result.map_err(stop) }
    }
}

fn stop(outcome: Outcome) -> Option<Stop> {
    match outcome {
        Outcome::Passed | Outcome::Rejected => None,
        Outcome::Skipped(_) => Some(Stop::Skipped),
        Outcome::Failed(failure) => Some(Stop::Failed(*failure)),
        Outcome::OverBudget => Some(Stop::OverBudget),
        Outcome::Unsupported(reason) => Some(Stop::Unsupported(reason)),
    }
}

/// For [`Trial::fails_anyway`]. A mutant's state draws other inputs, which may find a fault that was there before.
pub fn fails_unmutated(runner: &Runner, fixture: &Fixture, test: usize, failure: &Failure) -> bool {
    let outcome = match &failure.input {
        Some(Input::Call { calldata, .. }) => runner.run_input(fixture, test, calldata.clone(), &Watch::default()).0,
        Some(Input::Sequence(steps)) => runner.run_steps(fixture, test, steps, &Watch::default()),
        None => return false,
    };
    matches!(outcome, Outcome::Failed(_))
}

impl Step<'_> {
    fn tests(&self) -> impl Iterator<Item = usize> {
        let jobs = match self {
            Self::SetUp(suite) => &suite.tests[..],
            Self::Test(pass) => std::slice::from_ref(pass.job),
        };
        jobs.iter().map(|job| job.number)
    }

    fn gas_to_go(&self) -> u64 {
        match self {
            Self::SetUp(suite) => suite.tests.iter().map(|job| job.record.total_gas).sum(),
            Self::Test(pass) => {
                let per_pass = (pass.spent + pass.job.record.mean_gas()) / u64::from(pass.gained + 1);
                per_pass.saturating_mul(pass.limits.wanted.saturating_sub(pass.passed).into())
            }
        }
    }

    fn price(&self) -> u64 {
        match self {
            Self::SetUp(suite) => suite.set_up_gas / suite.tests.iter().map(|job| job.promise).max().unwrap_or(1),
            Self::Test(pass) => (pass.spent + pass.job.record.mean_gas() + OVERHEAD) / pass.job.promise,
        }
    }
}

impl<'a> Queue<'a> {
    fn push(&mut self, step: Step<'a>) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.steps.push(None);
            self.steps.len() - 1
        });
        self.order.push(Reverse((step.price(), slot)));
        self.steps[slot] = Some(step);
    }

    fn pop(&mut self) -> Option<Step<'a>> {
        let Reverse((_, slot)) = self.order.pop()?;
        self.free.push(slot);
        self.steps[slot].take()
    }
}
