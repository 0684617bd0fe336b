//! What a trial has yet to run, in order.
//!
//! The test that has had the least gas for its promise goes next. So cheap tests come before dear
//! ones, and the first cases of every fuzz test before the last cases of any.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{baseline::TestRecord, case_set::CaseSet};
use crate::suite::{Cases, Fixture};

/// What it takes to start any run, in gas.
pub const OVERHEAD: u64 = 2_000;

/// A suite's part in a trial. Places are those of the trial's runner.
pub struct SuiteJob<'a> {
    pub suite: usize,
    /// As the unmutated `setUp` left it, on this same build.
    pub fixture: Option<&'a Fixture>,
    pub needs_set_up: bool,
    pub set_up_gas: u64,
    pub tests: Vec<TestJob<'a>>,
}

#[derive(Clone, Copy)]
pub struct TestJob<'a> {
    pub place: usize,
    /// What the finding calls it.
    pub number: usize,
    pub record: &'a TestRecord,
    /// The cases that may end otherwise, as long as the fixture is the same.
    pub differing: Option<&'a CaseSet>,
    /// How likely it is to kill, from 1.
    pub promise: u64,
}

pub enum Step<'a> {
    SetUp(SuiteJob<'a>),
    Test(Box<Pass<'a>>),
}

/// A test that is under way.
pub struct Pass<'a> {
    pub job: TestJob<'a>,
    pub fixture: Fixture,
    pub limits: Cases,
    /// Of the cases that ran unmutated, only these are run again.
    pub differing: Option<&'a CaseSet>,
    pub is_on_unmutated_fixture: bool,
    pub next: u32,
    pub passed: u32,
    /// Those of `passed` that were run.
    pub gained: u32,
    pub rejected: u32,
    pub spent: u64,
}

#[derive(Default)]
pub struct Queue<'a> {
    steps: Vec<Option<Step<'a>>>,
    order: BinaryHeap<Reverse<(u64, usize)>>,
    free: Vec<usize>,
}

impl Step<'_> {
    pub fn tests(&self) -> impl Iterator<Item = usize> {
        let jobs = match self {
            Self::SetUp(suite) => &suite.tests[..],
            Self::Test(pass) => std::slice::from_ref(&pass.job),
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
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn gas_to_go(&self) -> u64 {
        self.steps.iter().flatten().map(Step::gas_to_go).fold(0, u64::saturating_add)
    }

    pub fn push(&mut self, step: Step<'a>) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.steps.push(None);
            self.steps.len() - 1
        });
        self.order.push(Reverse((step.price(), slot)));
        self.steps[slot] = Some(step);
    }

    pub fn pop(&mut self) -> Option<Step<'a>> {
        let Reverse((_, slot)) = self.order.pop()?;
        self.free.push(slot);
        self.steps[slot].take()
    }
}
