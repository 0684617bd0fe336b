//! What is known of a mutant so far, and which tests have yet to be heard.

use alloy_primitives::hex;

use super::{Court, baseline::TestRecord, case_set::CaseSet, secrets, trial::Finding};
use crate::{
    mutate::{
        results::{FailingCall, Status},
        verdict::Verdict,
    },
    project::Project,
    suite::{Input, Outside, Step, Usage},
};

/// For a detected mutant, a report names no more of the tests that reach it.
const MOST_COVERING_TESTS: usize = 20;

/// Tests are named by their places in the baseline.
pub struct Case {
    pub mutant: usize,
    /// As it stands if no other test fails.
    pub verdict: Verdict,
    /// Invariant tests, each with the sequences in which it may differ.
    pub for_screening: Vec<(usize, CaseSet)>,
    /// Those that need a plain build, the likeliest killer first.
    pub for_plain_build: Vec<usize>,
    /// Those that scx cannot run, each with the reason.
    pub for_forge: Vec<(usize, String)>,
    /// Whether a fork's endpoint may be why, which forge would report as a failing test.
    pub may_lack_endpoint: bool,
    usage: Usage,
}

impl Case {
    pub fn new(mutant: usize, verdict: Verdict) -> Self {
        let (for_screening, for_plain_build, for_forge) = Default::default();
        Self {
            mutant,
            verdict,
            for_screening,
            for_plain_build,
            for_forge,
            may_lack_endpoint: false,
            usage: Usage::default(),
        }
    }

    pub fn depend_on(&mut self, outside: &Outside) {
        self.usage.outside.add(outside);
    }

    pub fn add(&mut self, finding: Finding, tests: &[TestRecord], project: &Project) {
        self.may_lack_endpoint |= finding.usage.outside.fork && !finding.unsupported.is_empty();
        self.usage.add(finding.usage);
        self.for_screening.extend(finding.deferred);
        self.for_plain_build.extend(finding.undecided);
        self.for_forge.extend(finding.unsupported);
        let Some(kill) = finding.kill else { return };
        let test = &tests[kill.test];
        self.depend_on(&test.outside);
        let withheld = secrets::withheld(project, self.usage.outside.variables.iter().map(String::as_str));
        let input = kill.failure.input.as_ref().filter(|_| withheld.is_none());
        let reason = withheld.unwrap_or_else(|| kill.failure.to_string());
        let mut verdict = Verdict::killed(test.blamed(kill.in_set_up), kill.failure.out_of_gas, reason);
        match input {
            Some(Input::Call { calldata, .. }) => verdict.failing_input = Some(hex::encode_prefixed(calldata)),
            Some(Input::Sequence(steps)) => verdict.failing_calls = steps.iter().map(failing_call).collect(),
            None => {}
        }
        self.decide(verdict);
    }

    /// Gives a verdict that no other test can change.
    pub fn decide(&mut self, verdict: Verdict) {
        let mut covered_by = std::mem::take(&mut self.verdict.covered_by);
        covered_by.retain(|id| verdict.status != Status::CompileError && Some(id) != verdict.killer.as_ref());
        covered_by.splice(..0, verdict.killer.clone());
        covered_by.truncate(MOST_COVERING_TESTS);
        self.verdict = Verdict { covered_by, ..verdict };
        self.for_screening.clear();
        self.for_plain_build.clear();
        self.for_forge.clear();
    }

    /// Records the verdict, or gives the case back if it is still open.
    pub fn close(self, Court { docket, project, .. }: &Court) -> Option<Self> {
        if self.for_screening.is_empty() && self.for_plain_build.is_empty() && self.for_forge.is_empty() {
            let (mutant, status, gas) = (&docket.mutants[self.mutant], self.verdict.status, self.usage.gas);
            (project.trace)(&format!("{} {status:?} after {gas} gas: {}", mutant.id, mutant.change.description));
            docket.record(self.mutant, self.verdict, &self.usage.outside);
            return None;
        }
        Some(self)
    }
}

fn failing_call(step: &Step) -> FailingCall {
    let (seconds, blocks) = (step.delay.0.saturating_to(), step.delay.1.saturating_to());
    FailingCall { sender: step.sender, target: step.target, calldata: step.calldata.clone(), seconds, blocks }
}
