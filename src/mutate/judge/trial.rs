//! Runs tests against one mutant until one fails.

use super::{
    bracket::{self, Ran},
    case_set::CaseSet,
    queue::{OVERHEAD, Pass, Queue, Step, SuiteJob, TestJob},
    rejections,
};
use crate::{
    evm::SharedProbe,
    suite::{Failure, Fixture, Input, Outcome, Runner, TestKind, Usage, Watch},
};

/// A run may take this many times the gas that it took unmutated, and this much more, before it is set aside.
const BUDGET: (u64, u64) = (4, 1_000_000);
/// What is set aside then gets this much on woven code, where only a plain build could prove it endless.
const LAST_WOVEN_BUDGET: (u64, u64) = (16, 64_000_000);
/// Where `gas_limit` is all but unlimited, some loops would never end.
pub const LAST_PLAIN_BUDGET: (u64, u64) = (16, 10_000_000_000);
const FEWEST_TELLING_REJECTIONS: u32 = 200;

#[derive(Default)]
pub struct Finding {
    pub kill: Option<Kill>,
    /// The tests that this build cannot decide, the likeliest killer first.
    pub undecided: Vec<usize>,
    pub unsupported: Vec<(usize, String)>,
    /// Invariant tests, each with the cases that are left for screening.
    pub deferred: Vec<(usize, CaseSet)>,
    pub usage: Usage,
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
    /// Whether the unmutated code fails a test on the same input.
    pub fails_anyway: &'a dyn Fn(usize, &Failure) -> bool,
}

/// How far a trial has come. Any thread can go on with it.
pub struct Hearing<'a> {
    pub finding: Finding,
    queue: Queue<'a>,
    /// Over `BUDGET`.
    aside: Queue<'a>,
    budget: (u64, u64),
}

/// How a test's fixture compares with the unmutated one.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    Same,
    /// In all that the test read of it.
    Alike,
    Other,
}

/// Why a step did not end well.
enum Stop {
    Failed(Failure),
    OverBudget,
    Disputed,
    Unsupported(String),
    Skipped,
}

impl Trial<'_> {
    pub fn run(&self, suites: Vec<SuiteJob>) -> Finding {
        let mut hearing = self.open(suites);
        self.hear(&mut hearing, u64::MAX);
        hearing.finding
    }

    pub fn open<'a>(&self, suites: Vec<SuiteJob<'a>>) -> Hearing<'a> {
        let mut queue = Queue::default();
        for suite in suites {
            match suite.fixture.filter(|_| !suite.needs_set_up) {
                Some(fixture) => {
                    suite.tests.iter().for_each(|job| self.start(*job, fixture, Likeness::Same, &mut queue))
                }
                None => queue.push(Step::SetUp(suite)),
            }
        }
        Hearing { finding: Finding::default(), queue, aside: Queue::default(), budget: BUDGET }
    }

    /// Goes on to the end, or until the trial has taken `most_gas`. Then it returns about how much more it needs.
    pub fn hear(&self, Hearing { finding, queue, aside, budget }: &mut Hearing, most_gas: u64) -> Option<u64> {
        loop {
            if finding.usage.gas > most_gas && !queue.is_empty() {
                return Some(queue.gas_to_go());
            }
            let Some(mut step) = queue.pop() else {
                if aside.is_empty() {
                    return None;
                }
                *queue = std::mem::take(aside);
                *budget = if self.switch.is_some() { LAST_WOVEN_BUDGET } else { LAST_PLAIN_BUDGET };
                continue;
            };
            let goes_on = match &mut step {
                Step::SetUp(suite) => self.set_up(suite, *budget, queue, &mut finding.usage).map(|()| false),
                Step::Test(pass) => self.run_case(pass, *budget, &mut finding.usage),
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
                    return None;
                }
                Err(Stop::OverBudget) if *budget == BUDGET => aside.push(step),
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
        let can_screen = pass.is_on_unmutated_fixture && !outside.ffi && outside.files.is_empty();
        let defers = self.defers_sequences && test.kind == TestKind::Invariant && can_screen;
        Some((pass.job.number, pass.differing.filter(|_| defers)?.from(pass.next)))
    }

    fn start<'a>(&self, job: TestJob<'a>, fixture: &Fixture, likeness: Likeness, queue: &mut Queue<'a>) {
        let differing = job.differing.filter(|_| likeness != Likeness::Other);
        if differing.is_none() && likeness != Likeness::Other {
            return;
        }
        let unaffected = |cases: &CaseSet| differing.map_or(0, |differing| cases.len() - cases.shared_with(differing));
        queue.push(Step::Test(Box::new(Pass {
            job,
            fixture: fixture.clone(),
            limits: self.runner.cases(fixture, job.place),
            differing,
            is_on_unmutated_fixture: likeness == Likeness::Same,
            next: 0,
            passed: unaffected(&job.record.passed),
            gained: 0,
            rejected: unaffected(&job.record.rejected),
            spent: 0,
        })));
    }

    fn set_up<'a>(
        &self,
        suite: &SuiteJob<'a>,
        budget: (u64, u64),
        queue: &mut Queue<'a>,
        usage: &mut Usage,
    ) -> Result<(), Stop> {
        let run = |watch: &Watch| self.runner.set_up(suite.suite, watch);
        let fixture = self
            .attempt(&self.watch(suite.set_up_gas, budget), usage, run)
            .map_err(|end| end.unwrap_or(Stop::Skipped))?;
        let same = suite.fixture.filter(|unmutated| unmutated.same_state(&fixture));
        let deviating = suite.fixture.filter(|_| same.is_none());
        let alike =
            deviating.and_then(|unmutated| Some((unmutated.deviation(&fixture)?, fixture.drawing_as(unmutated))));
        for job in &suite.tests {
            let (fixture, likeness) = match (same, &alike, &job.record.footprint) {
                (Some(unmutated), ..) => (unmutated, Likeness::Same),
                (_, Some((deviation, alike)), Some(read)) if !read.meets(deviation) => (alike, Likeness::Alike),
                _ => (&fixture, Likeness::Other),
            };
            self.start(*job, fixture, likeness, queue);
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
