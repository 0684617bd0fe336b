//! A scenario on the compiled contracts: what each call does to a state, and what each term is worth in it.
//! The search, the replay of counterexamples and the search for races all go through here.

mod clock;
mod describe;
mod evaluate;
mod genesis;
mod moments;
mod offers;
mod parties;
mod show;
mod transact;
mod trials;
mod view;

use std::{
    cell::RefCell,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use alloy_primitives::{Address, B256, Bytes, U256};

use clock::Clock;
pub use evaluate::{CallFacts, Scope};
pub use genesis::{Code, FUNDS, Start};
pub use offers::{Offer, Tx, TxId};
pub use parties::{Choice, Event, MAX_REENTRIES, Reaction};
pub use show::{briefly, ether, signed_ether};
pub use transact::{Detail, Run};
pub use trials::with_cost_of_trials;
pub use view::View;

use super::{
    intern::Interner,
    spec::{NameId, On, Spec, TermId},
};
use crate::evm::{Abort, Env, Evm, SharedProbe, World};

/// Makes the probe of woven code, on whichever thread needs one.
pub type ProbeFactory<'a> = &'a (dyn Fn() -> SharedProbe + Sync);

pub struct Machine<'a> {
    pub spec: &'a Spec,
    /// The value of each name.
    names: Vec<B256>,
    placeholders: Vec<Address>,
    /// How the contracts may have been deployed.
    pub starts: Vec<Start>,
    /// The listed values that a constructor refused, each with the place of its deployment.
    refused: Vec<(usize, String)>,
    /// The first start's world. States are kept as differences from it.
    base: World,
    /// What `net` compares with.
    before: World,
    env: Env,
    probe: Option<ProbeFactory<'a>>,
    /// For each term.
    selectors: Vec<Bytes>,
    /// For each term, whether it reads no more of a call than its sender.
    is_of_state: Vec<bool>,
    /// For each function, whether its calls update a ghost or must ensure something.
    is_observed: Vec<bool>,
    observes_every_step: bool,
    /// The `throughout` terms, each with its property.
    throughout: Vec<(usize, TermId)>,
    /// The terms of properties that may read the clock, each with the calls that it is about.
    timed_terms: Vec<(TermId, Option<On>)>,
    /// For each line that has a `times`, where its counts start among a state's notes.
    counters: Vec<Option<usize>>,
    /// For each line and actor, its calls, where they are the same in every state.
    fixed_offers: Vec<OnceLock<Vec<Offer>>>,
    errors: Vec<alloy_json_abi::Error>,
    cells: Interner<view::Cell>,
    codes: Interner<Bytes>,
    pub txs: Interner<Tx>,
    /// For each property, whether it has had anything to say.
    premises_met: Vec<AtomicBool>,
}

/// Why a state or a call has no result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// With the reason.
    Reverted(TermId, String),
    Interrupted,
    /// In words.
    Limit(String),
}

pub type Outcome<T> = Result<T, Fault>;

impl Machine<'_> {
    pub fn address(&self, name: NameId) -> Address {
        Address::from_word(self.names[name])
    }

    /// The first name of an address.
    pub fn name_of(&self, address: Address) -> Option<NameId> {
        (0..self.names.len()).find(|&name| self.spec.names[name].is_address && self.address(name) == address)
    }

    pub fn actor_at(&self, address: Address) -> Option<NameId> {
        (0..self.spec.actors).find(|&actor| self.names[actor][12..] == address[..])
    }

    /// The change in an account's ether since before the deployment.
    pub fn net(&self, view: &View, address: Address) -> U256 {
        balance(self.world(view), address).wrapping_sub(balance(&self.before, address))
    }

    pub fn is_premise_met(&self, property: usize) -> bool {
        self.premises_met[property].load(Ordering::Relaxed)
    }

    /// Notes whether a property's premise is true here. One that has none is met wherever it applies.
    pub fn try_premise(&self, property: usize, premise: Option<TermId>, scope: Scope) {
        if !self.is_premise_met(property) && premise.is_none_or(|premise| self.holds(premise, scope) == Ok(true)) {
            self.premises_met[property].store(true, Ordering::Relaxed);
        }
    }

    pub fn bytes(&self) -> usize {
        self.txs.bytes() + self.cells.bytes()
    }

    /// Lends a machine that has a world loaded. Terms ask for other terms, so a thread may need several at once.
    fn with_evm<T>(&self, world: &World, clock: Clock, work: impl FnOnce(&mut Evm) -> T) -> Outcome<T> {
        thread_local! {
            #[expect(clippy::vec_box, reason = "a machine is moved in and out for every call")]
            static IDLE: RefCell<Vec<Box<Evm>>> = const { RefCell::new(Vec::new()) };
        }
        let mut evm = IDLE.with_borrow_mut(Vec::pop).unwrap_or_default();
        evm.load(world, &self.env);
        (evm.env.block.timestamp, evm.env.block.number) = (U256::from(clock.time), clock.block);
        evm.probe = self.probe.map(|make| make());
        let result = work(&mut evm);
        let aborted = evm.aborted();
        IDLE.with_borrow_mut(|idle| idle.push(evm));
        match aborted {
            None => Ok(result),
            Some(Abort::Interrupted) => Err(Fault::Interrupted),
            Some(Abort::OverBudget) => Err(Fault::Limit("a call used up its budget".into())),
            Some(Abort::Fault(reason)) => Err(Fault::Limit(reason)),
        }
    }
}

pub fn balance(world: &World, address: Address) -> U256 {
    world.account(address).map_or(U256::ZERO, |account| account.balance)
}
