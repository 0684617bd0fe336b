//! What a run has read of the world that it started from, and whether another world would have looked the same to it.

use std::ops::Range;

use alloy_primitives::{Address, U256, map::HashSet};
use revm::bytecode::{Bytecode, opcode as op};

use super::World;

/// Slots below this hold plain state variables.
const FIRST_HASHED_SLOT: U256 = U256::from_limbs([1 << 16, 0, 0, 0]);

/// Code is known by its length, which holds wherever a call is redirected to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    slots: HashSet<(Address, U256)>,
    /// What `PUSH32` has pushed, as it does an immutable, and what was copied or hashed.
    code: HashSet<(usize, Range<usize>)>,
}

/// The slots and immutables in which two worlds differ.
#[derive(Default)]
pub struct Deviation {
    slots: Vec<(Address, U256)>,
    /// The code's length, and an offset in it.
    bytes: Vec<(usize, usize)>,
}

/// Fuzz tests read no end of empty entries of mappings.
fn is_noted(key: U256, value: U256) -> bool {
    !value.is_zero() || key < FIRST_HASHED_SLOT
}

impl Footprint {
    pub(super) fn note_slot(&mut self, address: Address, key: U256, value: U256) {
        if is_noted(key, value) {
            self.slots.insert((address, key));
        }
    }

    pub(super) fn note_code(&mut self, length: usize, read: Range<usize>) {
        self.code.insert((length, read));
    }

    pub fn add(&mut self, other: Self) {
        self.slots.extend(other.slots);
        self.code.extend(other.code);
    }

    pub fn meets(&self, deviation: &Deviation) -> bool {
        let has_byte = |(length, offset): &_| self.code.iter().any(|(of, read)| of == length && read.contains(offset));
        deviation.slots.iter().any(|slot| self.slots.contains(slot)) || deviation.bytes.iter().any(has_byte)
    }
}

impl Deviation {
    /// None if they differ in something that a footprint on `original` does not show.
    pub fn between(original: &World, other: &World) -> Option<Self> {
        if original.fork() != other.fork() || original.accounts().count() != other.accounts().count() {
            return None;
        }
        let mut deviation = Self::default();
        for (address, account) in original.accounts() {
            let other = other.account(address)?;
            if account == other {
                continue;
            }
            let is_remote = account.remote.is_some() || other.remote.is_some();
            if is_remote || (account.balance, account.nonce) != (other.balance, other.nonce) {
                return None;
            }
            let added = other.storage.keys().filter(|key| !account.storage.contains_key(*key));
            for key in account.storage.keys().chain(added) {
                let value = account.storage.get(key);
                if value != other.storage.get(key) {
                    is_noted(*key, value.copied().unwrap_or_default()).then_some(())?;
                    deviation.slots.push((address, *key));
                }
            }
            if account.code != other.code {
                deviation.add_immutables(&account.code, &other.code)?;
            }
        }
        Some(deviation)
    }

    fn add_immutables(&mut self, original: &Bytecode, other: &Bytecode) -> Option<()> {
        (original.is_legacy() && other.is_legacy() && original.len() == other.len()).then_some(())?;
        // The last byte of the operand of the latest `PUSH`, and that opcode.
        let (mut operand_end, mut opcode) = (None, op::STOP);
        for (offset, (&byte, &other)) in
            original.original_byte_slice().iter().zip(other.original_byte_slice()).enumerate()
        {
            let is_operand = operand_end.is_some_and(|end| offset <= end);
            if !is_operand {
                opcode = byte;
                operand_end = (op::PUSH1..=op::PUSH32).contains(&byte).then(|| offset + usize::from(byte - op::PUSH0));
            }
            if byte != other {
                (is_operand && opcode == op::PUSH32).then_some(())?;
                self.bytes.push((original.len(), offset));
            }
        }
        Some(())
    }
}
