//! A suite as its `setUp` left it.

use std::sync::{Arc, OnceLock};

use alloy_primitives::{Address, Bytes, Log, U256};

use super::{
    Outcome, Runner, Usage, Watch,
    cheats::Cheats,
    fuzz::{Examples, StateWords},
    invariant::Targets,
    session::Session,
};
use crate::{
    evm::{Call, Deviation, Env, Evm, Reply, World},
    project::Artifact,
};

/// A snapshot that is cheap to clone and to share between threads. Use it only with the runner that made it.
#[derive(Clone)]
pub struct Fixture(pub(super) Arc<Snapshot>);

#[derive(Clone)]
pub(super) struct Snapshot {
    pub suite: usize,
    pub address: Address,
    pub world: World,
    pub env: Env,
    pub cheats: Cheats,
    pub examples: Examples,
    /// What the suite's invariant tests call, if it has any, or why they cannot run.
    pub targets: Option<Result<Targets, String>>,
    pub words: OnceLock<Arc<StateWords>>,
}

/// The end of [`Runner::transact`].
pub struct Transacted {
    pub reply: Reply,
    /// Also those of frames that reverted.
    pub logs: Vec<Log>,
    pub after: Fixture,
}

impl Fixture {
    pub fn suite(&self) -> usize {
        self.0.suite
    }

    /// The test contract's.
    pub fn address(&self) -> Address {
        self.0.address
    }

    pub fn world(&self) -> &World {
        &self.0.world
    }

    pub fn env(&self) -> &Env {
        &self.0.env
    }

    /// The name that `vm.label` gave an address.
    pub fn label(&self, address: Address) -> Option<&str> {
        self.0.cheats.label(address)
    }

    /// Whether every case is the same from both, and runs alike.
    pub fn same_state(&self, other: &Self) -> bool {
        self.0.world == other.0.world && self.same_but_for_world(other)
    }

    /// How another fixture differs. A case whose footprint on this one does not meet that runs alike on both.
    pub fn deviation(&self, other: &Self) -> Option<Deviation> {
        self.same_but_for_world(other).then(|| Deviation::between(&self.0.world, &other.0.world))?
    }

    fn same_but_for_world(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        a.env == b.env && a.cheats == b.cheats && a.examples == b.examples && a.targets == b.targets
    }

    /// Has the cases that have run from another fixture drawn here just as they were there.
    pub fn drawing_as(&self, other: &Self) -> Self {
        Self(Arc::new(Snapshot { words: other.0.words.clone(), ..Snapshot::clone(&self.0) }))
    }

    /// For a call that is made without cheatcodes: the answer that `setUp` has mocked for it.
    pub fn mocked_reply(&self, evm: &mut Evm, call: &mut Call) -> Option<Reply> {
        self.0.cheats.peek_at_mocks(evm, call)
    }

    pub(super) fn examples(&self) -> &Examples {
        &self.0.examples
    }
}

impl<'a> Runner<'a> {
    /// Sends any call, with cheatcodes at hand. A revert is no error here.
    pub fn transact(
        &self,
        fixture: &Fixture,
        (from, to): (Address, Address),
        value: U256,
        calldata: Bytes,
        watch: &Watch,
    ) -> (Result<Transacted, Outcome>, Usage) {
        Session::resume(self, fixture, &self.suites()[fixture.suite()].config, watch, |session, evm| {
            evm.logs = Some(Vec::new());
            let reply = session.execute(evm, from, Some(to), value, calldata);
            evm.state.commit();
            let after = session.snapshot(evm, fixture.0.examples.clone(), fixture.0.targets.clone());
            Ok(Transacted { reply, logs: evm.logs.take().unwrap_or_default(), after })
        })
    }

    /// The contract of the build that is deployed at an address.
    pub fn contract_at(&self, fixture: &Fixture, address: Address) -> Option<&'a Artifact> {
        let index = self.contracts.identify(fixture.world().account(address)?.code.original_byte_slice())?;
        Some(&self.contracts.artifacts()[index])
    }

    /// With the addresses at which `set_up` deploys the libraries.
    pub fn creation_code(&self, artifact: &Artifact) -> Bytes {
        self.contracts.linked(&artifact.creation)
    }

    /// Revert data in words, with the build's custom errors decoded.
    pub fn describe_revert(&self, reply: &Reply) -> String {
        self.contracts.reasons().describe(&reply.output, reply.status)
    }
}
