//! One run: the transactions that it sends, and how forge judges each.

use std::sync::{Arc, OnceLock};

use alloy_primitives::{Address, Bytes, Selector, U256};
use alloy_sol_types::{SolCall, sol};

use super::{
    Fixture, Outcome, Outside, Runner, Usage, Watch,
    cheats::{CALLER, Cheats, FAILED_SLOT, SKIPPED, VM},
    config::TestConfig,
    fixture::Snapshot,
    fuzz::Examples,
    invariant::{SharedUnderstudies, Targets},
};
use crate::{
    evm::{Abort, Env, Evm, Meter, Reply, World},
    project::Artifact,
};

sol! {
    function failed() returns (bool);
    function beforeTestSetup(bytes4 test) returns (bytes[]);
}

/// It stands between the frames of its transactions: see `cheats::hooks`.
pub struct Session<'a> {
    pub runner: &'a Runner<'a>,
    pub suite: usize,
    pub config: &'a TestConfig,
    /// The test contract's.
    pub address: Address,
    pub cheats: Cheats,
    pub outside: Outside,
    /// A cheatcode was called whose answer may depend on more than its arguments and the accounts that it reads.
    pub consulted_cheats: bool,
    /// The target of the transaction's first call that reverted.
    pub reverter: Option<Address>,
    /// An isolated call is running.
    pub isolated: bool,
    pub understudies: Option<SharedUnderstudies>,
}

impl<'a> Session<'a> {
    pub fn new(runner: &'a Runner<'a>, suite: usize, config: &'a TestConfig, address: Address, cheats: Cheats) -> Self {
        let outside = Outside::default();
        Self {
            runner,
            suite,
            config,
            address,
            cheats,
            outside,
            consulted_cheats: false,
            reverter: None,
            isolated: false,
            understudies: None,
        }
    }

    /// Lends a machine with a world loaded. A run that was given up ends so, whatever `work` made of it.
    pub fn run<T>(
        mut self,
        (world, env): (&World, &Env),
        watch: &Watch,
        work: impl FnOnce(&mut Self, &mut Evm) -> Result<T, Outcome>,
    ) -> (Result<T, Outcome>, Usage) {
        Evm::with_pooled(|evm| {
            evm.load(world, env);
            (evm.meter.budget, evm.meter.cheap_gas) = (watch.gas_budget, watch.cheap_gas);
            evm.state.footprint = watch.footprint.then(Box::default);
            evm.probe.clone_from(&watch.probe);
            self.understudies.clone_from(&watch.understudies);
            let result = work(&mut self, evm);
            let result = match evm.aborted() {
                Some(Abort::OverBudget) => Err(Outcome::OverBudget),
                Some(Abort::Interrupted) => Err(Outcome::Unsupported("interrupted".to_owned())),
                Some(Abort::Fault(why)) => Err(Outcome::Unsupported(why)),
                None => result,
            };
            self.outside.fork |= world.fork().is_some();
            let Meter { work: gas, saw_gas, watched, .. } = evm.meter;
            let result = result.map_err(|end| end.amended(|failure| self.runner.shared.surroundings.redact(failure)));
            (result, Usage { gas, saw_gas, watched, outside: self.outside, footprint: evm.state.footprint.take() })
        })
    }

    /// [`Session::run`] from a fixture.
    pub fn resume<T>(
        runner: &'a Runner<'a>,
        fixture: &Fixture,
        config: &'a TestConfig,
        watch: &Watch,
        work: impl FnOnce(&mut Self, &mut Evm) -> Result<T, Outcome>,
    ) -> (Result<T, Outcome>, Usage) {
        let session = Self::new(runner, fixture.suite(), config, fixture.address(), fixture.0.cheats.clone());
        session.run((fixture.world(), fixture.env()), watch, |session, evm| {
            if config.spec != runner.suites()[fixture.suite()].config.spec {
                evm.env.spec = config.spec;
            }
            work(session, evm)
        })
    }

    pub fn snapshot(&self, evm: &Evm, examples: Examples, targets: Option<Result<Targets, String>>) -> Fixture {
        Fixture(Arc::new(Snapshot {
            suite: self.suite,
            address: self.address,
            world: evm.state.world(),
            env: evm.env.clone(),
            cheats: self.cheats.clone(),
            examples,
            targets,
            words: OnceLock::new(),
        }))
    }

    pub fn contract(&self) -> &'a Artifact {
        &self.runner.contracts.artifacts()[self.runner.suites()[self.suite].artifact]
    }

    /// Runs a transaction, which the caller then commits or rolls back.
    pub fn execute(&mut self, evm: &mut Evm, from: Address, to: Option<Address>, value: U256, input: Bytes) -> Reply {
        self.reverter = None;
        self.begin_transaction(evm);
        evm.execute(from, to, value, input, self)
    }

    /// Sends a call and keeps its effects. What cheatcodes set in the block outlasts a revert, as in forge.
    pub fn send(&mut self, evm: &mut Evm, from: Address, to: Address, input: Bytes) -> Reply {
        let reply = self.execute(evm, from, Some(to), U256::ZERO, input);
        if reply.is_ok() {
            evm.state.commit();
        } else {
            evm.state.roll_back();
        }
        reply
    }

    /// Calls the test contract, lets `look` see the effects, and undoes them all.
    pub fn try_out<T>(&mut self, evm: &mut Evm, input: Bytes, look: impl FnOnce(&mut Self, &mut Evm, Reply) -> T) -> T {
        let before = (self.cheats.clone(), evm.env.clone());
        let reply = self.execute(evm, CALLER, Some(self.address), U256::ZERO, input);
        let seen = look(self, evm, reply);
        evm.state.roll_back();
        (self.cheats, evm.env) = before;
        seen
    }

    /// The output of a call to the test contract, if it succeeds. It has no effects.
    pub fn ask(&mut self, evm: &mut Evm, input: Bytes) -> Option<Bytes> {
        self.try_out(evm, input, |_, _, reply| reply.is_ok().then_some(reply.output))
    }

    /// Sends the calls that `beforeTestSetup` gives for a test.
    pub fn before_test(&mut self, evm: &mut Evm, test: Selector) -> Result<(), Outcome> {
        if !self.runner.suites()[self.suite].prepares_tests {
            return Ok(());
        }
        let answer = self.ask(evm, beforeTestSetupCall { test }.abi_encode().into());
        for input in answer.and_then(|output| beforeTestSetupCall::abi_decode_returns(&output).ok()).unwrap_or_default()
        {
            let reply = self.send(evm, self.config.sender, self.address, input);
            if !reply.is_ok() {
                return Err(self.failure(evm, &reply));
            }
        }
        Ok(())
    }

    pub fn first_revert_was_elsewhere(&self) -> bool {
        self.reverter.is_some_and(|reverter| reverter != self.address && reverter != VM)
    }

    /// Whether a transaction to the test contract passes.
    pub fn judge(&mut self, evm: &mut Evm, reply: &Reply) -> Result<(), Outcome> {
        if !reply.is_ok() {
            let skip = reply.output.strip_prefix(SKIPPED).filter(|_| self.reverter == Some(VM));
            let reason = |text: &[u8]| (!text.is_empty()).then(|| String::from_utf8_lossy(text).into_owned());
            return Err(skip.map_or_else(|| self.failure(evm, reply), |text| Outcome::Skipped(reason(text))));
        }
        if self.flagged_failure(evm) || self.config.legacy_assertions && self.says_it_failed(evm) {
            return Err(Outcome::failed("assertion failed"));
        }
        Ok(())
    }

    fn says_it_failed(&mut self, evm: &mut Evm) -> bool {
        let start = evm.state.checkpoint();
        let reply = self.execute(evm, CALLER, Some(self.address), U256::ZERO, failedCall::SELECTOR.into());
        evm.state.revert_to(start);
        reply.is_ok() && failedCall::abi_decode_returns(&reply.output) == Ok(true)
    }

    /// Whether an assertion that does not revert has failed.
    pub fn flagged_failure(&self, evm: &mut Evm) -> bool {
        self.cheats.failed_before_restore || !evm.state.slot(VM, FAILED_SLOT).is_zero()
    }

    pub fn failure(&self, evm: &Evm, reply: &Reply) -> Outcome {
        // Each caller of a frame that runs out keeps a 64th.
        let out_of_gas = evm.meter.ran_out && reply.gas_used() > evm.env.gas_limit / 2;
        let reason = match &reply.output[..] {
            [] if out_of_gas => "EvmError: OutOfGas".to_owned(),
            output => self.runner.contracts.reasons().describe(output, reply.status),
        };
        Outcome::failed(reason).amended(|failure| failure.out_of_gas = out_of_gas)
    }
}
