//! Beginning, ending and undoing frames and transactions.

use std::mem;

use alloy_primitives::{Address, U256, map::HashMap};
use revm::bytecode::Bytecode;

use super::{Checkpoint, Clock, Key, State, Undo};

/// What an inner transaction hides of the outer one.
pub(in crate::evm) struct Outer {
    clock: Clock,
    transient: HashMap<Key, U256>,
    start: Checkpoint,
}

/// A slot with its value, or an account with its balance and nonce.
#[derive(PartialEq, Eq)]
pub enum Written {
    Slot(Address, U256, U256),
    Account(Address, U256, u64),
}

impl State {
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { journal_id: self.journal_id, length: self.journal.len() }
    }

    pub fn revert_to(&mut self, checkpoint: Checkpoint) {
        while self.journal.len() > self.length_at(checkpoint) {
            let undo = self.journal.pop().expect("the journal is longer than some length");
            self.undo(undo);
        }
    }

    fn length_at(&self, checkpoint: Checkpoint) -> usize {
        if checkpoint.journal_id == self.journal_id { checkpoint.length.min(self.journal.len()) } else { 0 }
    }

    /// Grows with every change, until a frame reverts.
    pub(in crate::evm) fn journal_length(&self) -> usize {
        self.journal.len()
    }

    pub(in crate::evm) fn begin(&mut self) {
        self.clock.now += 1;
        (self.clock.transaction_began, self.clock.warm_since) = (self.clock.now, self.clock.now);
    }

    /// Makes every account and slot cold.
    pub fn cool(&mut self) {
        self.clock.now += 1;
        self.clock.warm_since = self.clock.now;
    }

    pub(in crate::evm) fn begin_inner(&mut self) -> Outer {
        let outer = Outer { clock: self.clock, transient: mem::take(&mut self.transient), start: self.checkpoint() };
        self.begin();
        outer
    }

    pub(in crate::evm) fn end_inner(&mut self, outer: Outer) {
        self.clock = Clock { now: self.clock.now.max(outer.clock.now), ..outer.clock };
        if !mem::replace(&mut self.transient, outer.transient).is_empty() {
            let inner = self.journal.split_off(self.length_at(outer.start));
            self.journal.extend(inner.into_iter().filter(|undo| !matches!(undo, Undo::Transient(..))));
        }
    }

    /// Keeps what has been done since the last commit.
    pub fn commit(&mut self) {
        if mem::take(&mut self.any_destroyed) {
            for (address, live) in self.accounts.iter_mut().filter(|(_, live)| live.destroyed) {
                (live.info.balance, live.info.nonce, live.destroyed, live.wiped) = (U256::ZERO, 0, false, true);
                live.set_code(Bytecode::default());
                self.slots.retain(|Key(owner, _), _| owner != address);
            }
        }
        self.journal.clear();
        self.forced.clear();
        self.transient.clear();
        self.replaced = None;
        self.commits = self.commits.wrapping_add(1);
        self.journal_id = self.journal_id.wrapping_add(1);
    }

    /// Undoes all that has been done since the last commit.
    pub fn roll_back(&mut self) {
        if let Some(replaced) = self.replaced.take() {
            let mut previous = mem::replace(self, *replaced);
            self.carry_on(&mut previous);
        }
        while let Some(undo) = self.journal.pop().or_else(|| self.forced.pop()) {
            self.undo(undo);
        }
        self.commit();
    }

    /// Marks the accounts and slots that are used from now until [`State::end_look`].
    pub fn begin_look(&mut self) {
        self.looks += 1;
        self.looking = self.looks;
    }

    pub fn end_look(&mut self) {
        self.looking = 0;
    }

    /// Whether anything that the last look used may have changed since the last commit.
    pub fn has_changed_in_sight(&self) -> bool {
        let is_in_sight = |undo: &Undo| match undo {
            Undo::Warmed(_) | Undo::WarmedSlot(_) | Undo::Transient(..) => false,
            Undo::Slot(key, _) => self.slots[key].looked_at >= self.looks,
            Undo::Balance(address, _) | Undo::Nonce(address, _) => self.accounts[address].looked_at >= self.looks,
            Undo::Code(..) | Undo::Created(..) | Undo::Destroyed(_) => true,
        };
        self.replaced.is_some() || self.journal.iter().chain(&self.forced).any(is_in_sight)
    }

    /// The slots, balances and nonces written since the last commit, in order, with their values now.
    /// Nothing if more than those has changed.
    pub fn changes(&self) -> Option<Vec<Written>> {
        let mut changes = Vec::new();
        for undo in self.journal.iter().chain(&self.forced) {
            match undo {
                Undo::Slot(key, _) => changes.push(Written::Slot(key.0, key.1, self.slots[key].present)),
                Undo::Balance(address, _) | Undo::Nonce(address, _) => {
                    let info = &self.accounts[address].info;
                    changes.push(Written::Account(*address, info.balance, info.nonce));
                }
                Undo::Code(..) | Undo::Created(..) | Undo::Destroyed(_) => return None,
                Undo::Warmed(_) | Undo::WarmedSlot(_) | Undo::Transient(..) => {}
            }
        }
        self.replaced.is_none().then_some(changes)
    }

    /// The values of the slots written since the last commit, in the order of writing.
    pub fn values_stored(&self) -> impl Iterator<Item = U256> {
        self.journal.iter().filter_map(|undo| match undo {
            Undo::Slot(key, _) => Some(self.slots[key].present),
            _ => None,
        })
    }

    /// The accounts created since the last commit, in order.
    pub fn accounts_created(&self) -> impl Iterator<Item = Address> {
        self.journal.iter().filter_map(|undo| match undo {
            Undo::Created(address, _) => Some(*address),
            _ => None,
        })
    }

    fn undo(&mut self, undo: Undo) {
        match undo {
            Undo::Warmed(address) => self.live(address).warmed = 0,
            Undo::WarmedSlot(Key(address, key)) => self.set_cold_slot(address, key, true),
            Undo::Balance(address, difference) => {
                let info = &mut self.live(address).info;
                info.balance = info.balance.wrapping_sub(difference);
            }
            Undo::Nonce(address, difference) => {
                let info = &mut self.live(address).info;
                info.nonce = info.nonce.wrapping_sub(difference);
            }
            Undo::Code(address, code) => self.live(address).set_code(code),
            Undo::Slot(key, value) => self.slots.get_mut(&key).expect("a written slot is loaded").present = value,
            Undo::Transient(key, value) => drop(self.transient.insert(key, value)),
            Undo::Created(address, was_wiped) => {
                let live = self.live(address);
                (live.created, live.wiped) = (0, was_wiped);
            }
            Undo::Destroyed(address) => self.live(address).destroyed = false,
        }
    }
}
