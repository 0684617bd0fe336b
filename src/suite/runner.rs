//! The tests of one build, and running their cases.

use std::sync::{Arc, OnceLock};

use alloy_primitives::{Bytes, U256};
use anyhow::{Context, Result};

use super::{
    Cases, Fixture, Input, Outcome, Suite, Test, TestFilter, TestKind, Usage, Watch,
    cheats::{self, Surroundings},
    contracts::Contracts,
    fuzz::{self, Draw, Literals, Rng, SourceLiterals},
    inline::InlineConfig,
    invariant,
    session::Session,
};
use crate::{
    evm::Evm,
    project::{Build, Project, Sources},
};

/// Suites and tests are named by their places in [`Runner::suites`] and [`Suite::tests`].
pub struct Runner<'a> {
    pub(super) shared: Arc<Shared>,
    pub(super) contracts: Contracts<'a>,
    suites: Vec<Suite>,
    /// For each suite.
    literals: Vec<OnceLock<Arc<Literals>>>,
}

/// What is the same for every build of a project.
pub(super) struct Shared {
    pub surroundings: Surroundings,
    filter: TestFilter,
    configs: InlineConfig,
    literals: SourceLiterals,
}

/// A whole test's result.
#[derive(Clone, Debug)]
pub struct TestRun {
    /// Never `Rejected`.
    pub outcome: Outcome,
    pub usage: Usage,
    /// How many cases passed.
    pub passed: u32,
    /// A failure that was passed over because it is [`sharp`](super::Failure::sharp).
    pub rare_failure: Option<Box<super::Failure>>,
}

impl<'a> Runner<'a> {
    /// `sources` are as the user wrote them, whatever `build` was made from: fuzz inputs draw on their literals.
    pub fn new(project: &Project, sources: &Sources, build: &'a Build, filter: &TestFilter) -> Result<Self> {
        let shared = Shared {
            surroundings: Surroundings::of(project, sources)?,
            filter: filter.clone(),
            configs: InlineConfig::read(project, sources)?,
            literals: SourceLiterals::new(sources),
        };
        Self::sharing(shared.into(), build)
    }

    /// A runner for another build of the same project. It is far cheaper than a new one, and sees the same forks.
    /// Its suites are those that the build has, so their places may differ: see [`Runner::find_suite`].
    pub fn for_build<'b>(&self, build: &'b Build) -> Result<Runner<'b>> {
        Runner::sharing(self.shared.clone(), build)
    }

    fn sharing(shared: Arc<Shared>, build: &'a Build) -> Result<Self> {
        let find = |(index, artifact)| Suite::find(index, artifact, &shared.filter, &shared.configs);
        let mut suites: Vec<_> = build.artifacts.iter().enumerate().filter_map(find).collect();
        // A file that several compilers built is one suite.
        suites.dedup_by(|a, b| (&a.path, &a.name) == (&b.path, &b.name));
        let literals = suites.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { contracts: Contracts::link(build)?, shared, suites, literals })
    }

    /// By path, then by name.
    pub fn suites(&self) -> &[Suite] {
        &self.suites
    }

    pub fn find_suite(&self, path: &str, name: &str) -> Option<usize> {
        self.suites.iter().position(|suite| suite.path == path && suite.name == name)
    }

    /// Makes any contract of the build a suite, so that it can be [set up](Runner::set_up) though it has no tests.
    pub fn add_suite(&mut self, path: &str, name: &str) -> Result<usize> {
        if let Some(known) = self.find_suite(path, name) {
            return Ok(known);
        }
        let artifacts = self.contracts.artifacts();
        let index = artifacts.iter().position(|artifact| artifact.path == path && artifact.name == name);
        let index = index.with_context(|| format!("{path} has no contract {name}"))?;
        self.suites.push(Suite::empty(index, &artifacts[index], &self.shared.configs));
        self.literals.push(OnceLock::new());
        Ok(self.suites.len() - 1)
    }

    pub(super) fn literals(&self, suite: usize) -> &Literals {
        self.literals[suite].get_or_init(|| self.shared.literals.of(&self.suites[suite].path))
    }

    pub fn cases(&self, fixture: &Fixture, test: usize) -> Cases {
        let test = &self.suites[fixture.suite()].tests[test];
        let wanted = match test.kind {
            TestKind::Unit => 1,
            TestKind::Fuzz => test.config.fuzz.runs,
            // The first also checks the state after `setUp`, which forge does even with no runs.
            TestKind::Invariant => test.config.invariant.runs.max(1),
            TestKind::Table => fixture.examples().rows(&test.parameters).map_or(1, |rows| rows as u32),
        };
        // Sharp cases are turned down more often, so the others alone get what forge allows.
        let allowed = test.config.fuzz.max_test_rejects;
        Cases { wanted, max_rejects: if allowed == 0 { u32::MAX } else { allowed.saturating_mul(2) } }
    }

    /// Runs a unit test, one input of a fuzz or table test, or one sequence of an invariant test.
    /// What it runs depends only on the seed, the test, `case` and the fixture.
    pub fn run_case(&self, fixture: &Fixture, test: usize, case: u32, watch: &Watch) -> (Outcome, Usage) {
        let test = &self.suites[fixture.suite()].tests[test];
        let mut rng = Rng::new(test.seed.wrapping_add(case.into()));
        let sharp = matches!(test.kind, TestKind::Fuzz | TestKind::Invariant) && fuzz::is_sharp(case);
        let (result, usage) = Session::resume(self, fixture, &test.config, watch, |session, evm| {
            session.cheats.vary_randomness(rng.next());
            let draw = || Draw::new(self, fixture, rng, sharp);
            let calldata = match test.kind {
                TestKind::Unit => test.selector.into(),
                TestKind::Fuzz => draw().calldata(&test.parameters, test.config.fuzz.dictionary_weight),
                TestKind::Table => fixture.examples().row(&test.parameters, case as usize).map_err(Outcome::failed)?,
                TestKind::Invariant => return invariant::run_sequence(session, evm, fixture, test, draw(), case == 0),
            };
            self.run_call(session, evm, test, calldata)
        });
        let result = result.map_err(|end| end.amended(|failure| failure.sharp = sharp));
        (result.err().unwrap_or(Outcome::Passed), usage)
    }

    /// Runs a unit, fuzz or table test on calldata of the caller's choosing, such as a [`Input::Call`]'s.
    pub fn run_input(&self, fixture: &Fixture, test: usize, calldata: Bytes, watch: &Watch) -> (Outcome, Usage) {
        let test = &self.suites[fixture.suite()].tests[test];
        let run = |session: &mut Session, evm: &mut Evm| self.run_call(session, evm, test, calldata);
        let (result, usage) = Session::resume(self, fixture, &test.config, watch, run);
        (result.err().unwrap_or(Outcome::Passed), usage)
    }

    /// What a unit, fuzz or table test logs with `console.log` and ds-test's events, on some calldata.
    pub fn logs(&self, fixture: &Fixture, test: usize, calldata: Bytes) -> Vec<String> {
        let test = &self.suites[fixture.suite()].tests[test];
        let (logs, _) = Session::resume(self, fixture, &test.config, &Watch::default(), |session, evm| {
            evm.logs = Some(Vec::new());
            let _outcome = self.run_call(session, evm, test, calldata);
            Ok(evm.logs.take().unwrap_or_default())
        });
        let lines =
            logs.unwrap_or_default().into_iter().filter_map(|log| cheats::log_line(self.contracts.reasons(), &log));
        lines.map(|line| self.shared.surroundings.redacted(line)).collect()
    }

    fn run_call(&self, session: &mut Session, evm: &mut Evm, test: &Test, calldata: Bytes) -> Result<(), Outcome> {
        session.before_test(evm, test.selector)?;
        let reply = session.execute(evm, test.config.sender, Some(session.address), U256::ZERO, calldata.clone());
        if test.kind == TestKind::Fuzz {
            if reply.output[..] == *cheats::REJECTED {
                return Err(Outcome::Rejected);
            }
            if !test.config.fuzz.fail_on_revert && session.first_revert_was_elsewhere() {
                return Ok(());
            }
        }
        let input = || Input::Call { arguments: test.parameters.describe(&calldata), calldata: calldata.clone() };
        let judged = session.judge(evm, &reply);
        judged.map_err(|end| end.amended(|failure| failure.input = (test.kind != TestKind::Unit).then(input)))
    }

    /// Runs every case of a test, as `forge test` does.
    pub fn run_test(&self, fixture: &Fixture, test: usize, watch: &Watch) -> TestRun {
        let cases = self.cases(fixture, test);
        let mut run = TestRun { outcome: Outcome::Passed, usage: Usage::default(), passed: 0, rare_failure: None };
        let (mut rejects, mut sharp_passes) = (0, 0);
        for case in 0.. {
            // After a sharp failure, the test gets as many cases with forge's odds as forge would give it.
            let doubted = run.rare_failure.is_some();
            if run.passed - if doubted { sharp_passes } else { 0 } >= cases.wanted {
                break;
            }
            if doubted && fuzz::is_sharp(case) {
                continue;
            }
            let (outcome, usage) = self.run_case(fixture, test, case, watch);
            run.usage.add(usage);
            match outcome {
                Outcome::Passed => {
                    run.passed += 1;
                    sharp_passes += u32::from(fuzz::is_sharp(case));
                }
                Outcome::Rejected if rejects < cases.max_rejects => rejects += 1,
                Outcome::Rejected => return TestRun { outcome: cases.too_many_rejects(), ..run },
                Outcome::Failed(failure) if failure.sharp => run.rare_failure = Some(failure),
                outcome => return TestRun { outcome, ..run },
            }
        }
        run
    }
}
