//! Storage, lasting and transient.

use std::collections::{BTreeMap, hash_map::Entry};

use alloy_primitives::{Address, U256};
use revm::interpreter::SStoreResult;

use super::{Key, Slot, State, Undo};

impl State {
    fn entry(&mut self, address: Address, key: U256) -> (&mut Slot, &mut Vec<Undo>) {
        let slot = match self.slots.entry(Key(address, key)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let wiped = self.accounts.get(&address).is_some_and(|live| live.wiped);
                let present =
                    if wiped { U256::ZERO } else { Self::fetched(&mut self.fault, || self.world.slot(address, key)) };
                self.footprint.iter_mut().for_each(|footprint| footprint.note_slot(address, key, present));
                let original = present;
                entry.insert(Slot {
                    present,
                    original,
                    original_taken: 0,
                    warmed: 0,
                    used: 0,
                    looked_at: 0,
                    written: false,
                })
            }
        };
        (slot.used, slot.looked_at) = (self.commits, slot.looked_at.max(self.looking));
        (slot, &mut self.journal)
    }

    /// Reads a slot without warming it.
    pub fn slot(&mut self, address: Address, key: U256) -> U256 {
        self.entry(address, key).0.present
    }

    /// Reads a slot as `SLOAD` does. Returns its value and whether it was cold.
    pub fn sload(&mut self, address: Address, key: U256) -> (U256, bool) {
        let clock = self.clock;
        let (slot, journal) = self.entry(address, key);
        let was_cold = slot.warmed < clock.warm_since;
        if was_cold {
            slot.warmed = clock.now;
            journal.push(Undo::WarmedSlot(Key(address, key)));
        }
        (slot.present, was_cold)
    }

    /// Writes a slot as `SSTORE` does. Returns what its price depends on, and whether it was cold.
    pub fn sstore(&mut self, address: Address, key: U256, value: U256) -> (SStoreResult, bool) {
        let clock = self.clock;
        let (slot, journal) = self.entry(address, key);
        let was_cold = slot.warmed < clock.warm_since;
        if was_cold {
            slot.warmed = clock.now;
            journal.push(Undo::WarmedSlot(Key(address, key)));
        }
        if slot.original_taken < clock.transaction_began {
            (slot.original, slot.original_taken) = (slot.present, clock.now);
        }
        let result = SStoreResult { original_value: slot.original, present_value: slot.present, new_value: value };
        if slot.present != value {
            journal.push(Undo::Slot(Key(address, key), slot.present));
            slot.present = value;
            if !std::mem::replace(&mut slot.written, true) {
                self.changed(address);
            }
        }
        (result, was_cold)
    }

    pub fn is_cold_slot(&self, address: Address, key: U256) -> bool {
        self.slots.get(&Key(address, key)).is_none_or(|slot| slot.warmed < self.clock.warm_since)
    }

    /// Makes a slot that has been read cold or warm.
    pub fn set_cold_slot(&mut self, address: Address, key: U256, cold: bool) {
        if let Some(slot) = self.slots.get_mut(&Key(address, key)) {
            slot.warmed = if cold { 0 } else { self.clock.now };
        }
    }

    pub fn cool_slots_of(&mut self, address: Address) {
        self.slots.iter_mut().filter(|(Key(owner, _), _)| *owner == address).for_each(|(_, slot)| slot.warmed = 0);
    }

    /// The slots of an account that were read or written since the last commit. forge's cheatcodes copy only those.
    pub fn slots_in_use(&self, address: Address) -> BTreeMap<U256, U256> {
        let used = self.slots.iter().filter(|(Key(owner, _), slot)| *owner == address && slot.used == self.commits);
        used.map(|(Key(_, key), slot)| (*key, slot.present)).collect()
    }

    /// The slots of an account that were written since the last commit, with their values then.
    pub fn slots_before_writes(&self, address: Address) -> BTreeMap<U256, U256> {
        let written = self.journal.iter().rev().filter_map(|undo| match undo {
            Undo::Slot(Key(owner, key), value) if *owner == address => Some((*key, *value)),
            _ => None,
        });
        written.collect()
    }

    pub(in crate::evm) fn tload(&self, address: Address, key: U256) -> U256 {
        self.transient.get(&Key(address, key)).copied().unwrap_or_default()
    }

    pub(in crate::evm) fn tstore(&mut self, address: Address, key: U256, value: U256) {
        let old = self.transient.insert(Key(address, key), value).unwrap_or_default();
        if old != value {
            self.journal.push(Undo::Transient(Key(address, key), old));
        }
    }
}
