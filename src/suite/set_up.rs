//! Deploys a suite's libraries and test contract and calls its `setUp`, as forge does.

use alloy_primitives::{Address, Bytes, U256, bytes};
use revm::bytecode::Bytecode;

use super::{
    Fixture, Outcome, Runner, TestKind, Usage, Watch,
    cheats::{CALLER, CREATE2_FACTORY, Cheats, VM},
    contracts::LIBRARY_DEPLOYER,
    fuzz::Examples,
    invariant::Targets,
    session::Session,
};
use crate::evm::{Evm, World};

static SET_UP: Bytes = bytes!("0a9254e4");
/// The deterministic deployment proxy, as it stands on every chain.
static CREATE2_FACTORY_CODE: Bytes = bytes!(
    "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe03601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3"
);

impl Runner<'_> {
    /// Also reads the suite's `fixture…` values and the targets of its invariants, so that a probe sees those calls.
    /// An error is never `Passed` or `Rejected`.
    pub fn set_up(&self, suite: usize, watch: &Watch) -> (Result<Fixture, Outcome>, Usage) {
        let config = &self.suites()[suite].config;
        let session = Session::new(self, suite, config, config.sender.create(1), Cheats::new(config));
        session.run((&World::default(), &config.env()), watch, |session, evm| {
            session.refuse_outdated_suite()?;
            session.start_on_fork(evm).map_err(Outcome::Unsupported)?;
            session.deploy_suite(evm)?;
            if session.contract().abi.function("setUp").is_some() {
                let reply = session.send(evm, CALLER, session.address, SET_UP.clone());
                session.judge(evm, &reply)?;
            }
            let examples = Examples::read(session, evm);
            let has_invariants = self.suites()[suite].tests.iter().any(|test| test.kind == TestKind::Invariant);
            let targets = has_invariants.then(|| Targets::read(session, evm));
            session.cheats.end_set_up();
            Ok(session.snapshot(evm, examples, targets))
        })
    }
}

impl Session<'_> {
    fn refuse_outdated_suite(&self) -> Result<(), Outcome> {
        for name in ["setUp", "afterInvariant"] {
            if self.contract().abi.functions().filter(|function| function.name.eq_ignore_ascii_case(name)).count() > 1 {
                return Err(Outcome::failed(format!("the contract has more than one `{name}`")));
            }
        }
        let tests = &self.runner.suites()[self.suite].tests;
        match tests.iter().find(|test| test.signature.starts_with("testFail")) {
            Some(test) => Err(Outcome::failed(format!(
                "forge no longer runs a contract with a `testFail…` test, such as {}; use `vm.expectRevert`",
                test.signature
            ))),
            None => Ok(()),
        }
    }

    fn deploy_suite(&mut self, evm: &mut Evm) -> Result<(), Outcome> {
        let (sender, contracts) = (self.config.sender, &self.runner.contracts);
        let funded = [sender, CALLER, LIBRARY_DEPLOYER];
        funded.into_iter().for_each(|account| evm.state.set_balance(account, U256::MAX));
        evm.state.set_nonce(sender, 1);
        evm.state.set_nonce(LIBRARY_DEPLOYER, 0);
        evm.state.set_code(VM, Bytecode::new_legacy(Bytes::from_static(&[0])));
        evm.state.set_balance(self.address, self.config.initial_balance);
        self.cheats.persist([VM, CREATE2_FACTORY, CALLER, self.address]);
        self.cheats.persist(contracts.libraries().map(|(_, address)| address));
        for (library, _) in contracts.libraries() {
            self.deploy(evm, LIBRARY_DEPLOYER, contracts.linked(&library.creation))?;
        }
        let deployed = self.deploy(evm, sender, contracts.linked(&self.contract().creation));
        deployed.map_err(|end| end.amended(|failure| failure.in_constructor = true))?;
        funded.into_iter().for_each(|account| evm.state.set_balance(account, self.config.initial_balance));
        if evm.state.code(CREATE2_FACTORY).is_empty() {
            let code = evm.analyse(&CREATE2_FACTORY_CODE);
            evm.state.set_code(CREATE2_FACTORY, code);
            evm.state.set_nonce(CREATE2_FACTORY, 1);
        }
        evm.state.commit();
        Ok(())
    }

    fn deploy(&mut self, evm: &mut Evm, from: Address, code: Bytes) -> Result<(), Outcome> {
        let reply = self.execute(evm, from, None, U256::ZERO, code);
        evm.state.commit();
        if reply.is_ok() { Ok(()) } else { self.judge(evm, &reply) }
    }
}
