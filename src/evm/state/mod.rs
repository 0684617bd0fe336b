//! What transactions have done to a world since it was loaded, with a journal to undo it.

mod accounts;
mod journal;
mod storage;

use std::{
    hash::{Hash, Hasher},
    mem,
};

use alloy_primitives::{
    Address, U256,
    map::{AddressMap, HashMap},
};
use revm::{bytecode::Bytecode, state::AccountInfo};

use super::{Footprint, World};

/// Clearing a map takes time in proportion to its capacity, so one that has grown past this is dropped.
const KEPT_CAPACITY: usize = 4096;

/// An account and one of its slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key(Address, U256);

/// Slots are small numbers or hashes, so their ends tell them apart.
impl Hash for Key {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (account, [low, .., high]) = (self.0.0.0.last_chunk().expect("20 bytes"), *self.1.as_limbs());
        hasher.write_u128(u128::from(u64::from_le_bytes(*account) ^ high) << 64 | u128::from(low));
    }
}

#[derive(Clone, Debug, Default)]
pub struct State {
    world: World,
    accounts: AddressMap<Live>,
    slots: HashMap<Key, Slot>,
    transient: HashMap<Key, U256>,
    journal: Vec<Undo>,
    /// Changes that only the failure of the whole transaction undoes.
    forced: Vec<Undo>,
    /// Changes with each new journal, which outdates the checkpoints of running frames.
    journal_id: u32,
    /// What to roll back from, where this transaction has replaced the state as a whole.
    replaced: Option<Box<State>>,
    clock: Clock,
    any_destroyed: bool,
    /// Accounts and slots are stamped with it when they are used.
    commits: u32,
    /// How many looks have begun, and the number of the one that is going on, or 0. See [`State::begin_look`].
    looks: u32,
    looking: u32,
    /// Kept where there is one to add to.
    pub footprint: Option<Box<Footprint>>,
    /// The first failure of a fork's endpoint. What was read since is garbage.
    pub(super) fault: Option<String>,
}

/// Accounts and slots are stamped with `now`, so that a new transaction makes all cold without visiting any.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    now: u32,
    transaction_began: u32,
    warm_since: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Live {
    pub info: AccountInfo,
    warmed: u32,
    created: u32,
    used: u32,
    looked_at: u32,
    destroyed: bool,
    /// The world's storage for it no longer counts.
    wiped: bool,
    changed: bool,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    present: U256,
    original: U256,
    original_taken: u32,
    warmed: u32,
    used: u32,
    looked_at: u32,
    written: bool,
}

/// Balances and nonces are undone by difference, since a forced change may come between.
#[derive(Clone, Debug)]
enum Undo {
    Warmed(Address),
    WarmedSlot(Key),
    Balance(Address, U256),
    Nonce(Address, u64),
    Code(Address, Bytecode),
    Slot(Key, U256),
    Transient(Key, U256),
    Created(Address, bool),
    Destroyed(Address),
}

#[derive(Clone, Copy)]
pub struct Checkpoint {
    journal_id: u32,
    length: usize,
}

impl State {
    pub(super) fn load(&mut self, world: &World) {
        self.world.clone_from(world);
        if self.slots.capacity().max(self.accounts.capacity()).max(self.transient.capacity()) > KEPT_CAPACITY {
            (self.slots, self.accounts, self.transient) = Default::default();
        }
        self.accounts.clear();
        self.slots.clear();
        self.any_destroyed = false;
        (self.fault, self.footprint) = (None, None);
        (self.looks, self.looking) = (0, 0);
        self.clock = Clock { now: 1, transaction_began: 1, warm_since: 1 };
        self.commit();
    }

    /// The world that was loaded.
    pub fn loaded(&self) -> &World {
        &self.world
    }

    /// The loaded world with every change since.
    pub fn world(&self) -> World {
        let mut world = self.world.clone();
        for (&address, live) in self.accounts.iter().filter(|(_, live)| live.changed) {
            world.edit(address, |account| {
                (account.balance, account.nonce) = (live.info.balance, live.info.nonce);
                account.code = live.code().clone();
                if live.wiped {
                    (account.storage, account.remote) = Default::default();
                }
            });
        }
        for (address, key, value) in self.written_slots() {
            world.edit(address, |account| account.set_slot(key, value));
        }
        world
    }

    /// Each slot that has been written since the load, with its value now, in no fixed order.
    /// The value may be the world's again.
    pub fn written_slots(&self) -> impl Iterator<Item = (Address, U256, U256)> {
        self.slots
            .iter()
            .filter(|(_, slot)| slot.written)
            .map(|(&Key(address, key), slot)| (address, key, slot.present))
    }

    /// Each account whose balance, nonce, code or storage has been written since the load, in no fixed order.
    pub fn written_accounts(&self) -> impl Iterator<Item = Address> {
        self.accounts.iter().filter(|(_, live)| live.changed).map(|(&address, _)| address)
    }

    /// Goes on, in mid-transaction, from an earlier clone of the state.
    pub fn restore(&mut self, earlier: &Self, same_transaction: bool) {
        let mut next = earlier.clone();
        if !same_transaction {
            next.journal.clear();
            next.forced.clear();
            next.journal_id = self.journal_id.wrapping_add(1);
        }
        self.replace(next);
    }

    /// Goes on, in mid-transaction, in another world.
    pub fn switch(&mut self, world: &World) {
        let mut next = Self { journal_id: self.journal_id, ..Self::default() };
        next.load(world);
        next.transient.clone_from(&self.transient);
        self.replace(next);
    }

    fn replace(&mut self, next: Self) {
        let mut previous = mem::replace(self, next);
        self.carry_on(&mut previous);
        self.replaced = previous.replaced.take().or(Some(Box::new(previous)));
    }

    /// Takes over what belongs to the run, whichever state it is in.
    fn carry_on(&mut self, previous: &mut Self) {
        (self.fault, self.footprint) = (previous.fault.take(), previous.footprint.take());
        (self.looks, self.looking) = (previous.looks, previous.looking);
    }

    /// A value from the world, or a default one and a fault.
    fn fetched<T: Default>(fault: &mut Option<String>, fetch: impl FnOnce() -> Result<T, String>) -> T {
        if fault.is_some() {
            return T::default();
        }
        fetch().unwrap_or_else(|error| {
            *fault = Some(error);
            T::default()
        })
    }
}
