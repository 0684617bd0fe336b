//! The state of the chain between two transactions, and the few bytes that a search keeps of it.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeSet,
    sync::Arc,
};

use alloy_primitives::{Address, Bytes, U256};
use revm::bytecode::Bytecode;

use super::Machine;
use crate::{
    evm::{Account, State, World},
    fairness::spec::{NameId, TermId},
};

/// Places among a state's notes. The ghosts follow, then what `called` asks about, then the counts of calls.
pub(super) const TIME: usize = 0;
pub(super) const WAITS: usize = 1;
pub(super) const FORCED: usize = 2;
/// How many seconds later than usual the run began, in the same block.
pub(super) const LEAD: usize = 3;
pub(super) const GHOSTS: usize = 4;

/// One word of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Balance(Address),
    Nonce(Address),
    /// Holds 1 more than the code's number, or 0.
    Code(Address),
    Slot(Address, U256),
}

/// Either of `world` and `cells` is worked out from the other when it is needed.
#[derive(Clone)]
pub struct View {
    /// What the scenario keeps beside the world.
    notes: Vec<U256>,
    world: OnceCell<World>,
    /// Where the world differs from the first one, in the order of the cells' numbers.
    cells: OnceCell<Vec<(u32, U256)>>,
    /// Terms that have been evaluated here, each with the sender.
    pub(super) known: RefCell<Vec<(TermId, Address, Bytes)>>,
}

impl View {
    pub(super) fn new(notes: Vec<U256>, world: Option<World>, cells: Option<Vec<(u32, U256)>>) -> Self {
        let (world, cells) = (world.map(Into::into).unwrap_or_default(), cells.map(Into::into).unwrap_or_default());
        Self { notes, world, cells, known: RefCell::default() }
    }

    pub fn time(&self) -> u64 {
        self.notes[TIME].saturating_to()
    }

    pub fn lead(&self) -> U256 {
        self.notes[LEAD]
    }

    pub fn ghost(&self, ghost: usize) -> U256 {
        self.notes[GHOSTS + ghost]
    }

    pub(super) fn notes(&self) -> &[U256] {
        &self.notes
    }

    pub(super) fn note_mut(&mut self, place: usize) -> &mut U256 {
        self.known.get_mut().clear();
        &mut self.notes[place]
    }

    /// The inverse of [`Machine::pack`].
    pub fn unpack(mut bytes: &[u8]) -> Self {
        fn word(bytes: &mut &[u8]) -> U256 {
            let (digits, rest) = bytes[1..].split_at(bytes[0].into());
            *bytes = rest;
            U256::from_le_slice(digits)
        }
        let count: usize = word(&mut bytes).to();
        let notes = (0..count).map(|_| word(&mut bytes)).collect();
        let mut cells = Vec::new();
        while !bytes.is_empty() {
            cells.push((word(&mut bytes).to(), word(&mut bytes)));
        }
        Self::new(notes, None, Some(cells))
    }
}

impl Machine<'_> {
    /// Equal states give equal bytes.
    pub fn pack(&self, view: &View) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(256);
        let mut put = |word: U256| {
            bytes.push(word.byte_len() as u8);
            bytes.extend_from_slice(&word.to_le_bytes::<32>()[..word.byte_len()]);
        };
        put(U256::from(view.notes.len()));
        view.notes.iter().copied().for_each(&mut put);
        for &(cell, value) in self.cells(view) {
            put(U256::from(cell));
            put(value);
        }
        bytes
    }

    pub fn world<'v>(&self, view: &'v View) -> &'v World {
        view.world.get_or_init(|| {
            let mut world = self.base.clone();
            for &(cell, value) in self.cells(view) {
                match *self.cells.get(cell) {
                    Cell::Balance(address) => world.edit(address, |account| account.balance = value),
                    Cell::Nonce(address) => world.edit(address, |account| account.nonce = value.to()),
                    Cell::Slot(address, key) => world.edit(address, |account| account.set_slot(key, value)),
                    Cell::Code(address) => {
                        let code = value
                            .to::<u32>()
                            .checked_sub(1)
                            .map(|code| Bytecode::new_raw((*self.codes.get(code)).clone()));
                        world.edit(address, |account| account.code = code.unwrap_or_default());
                    }
                }
            }
            world
        })
    }

    fn cells<'v>(&self, view: &'v View) -> &'v [(u32, U256)] {
        view.cells.get_or_init(|| {
            let changes = self.differences(&self.base, self.world(view));
            let mut cells: Vec<_> =
                changes.into_iter().map(|(cell, value)| (self.cells.intern(&cell), value)).collect();
            cells.sort_unstable();
            cells
        })
    }

    /// The storage and the balances in which a state differs from an earlier one. A balance has no key.
    pub fn changes(&self, earlier: &View, later: &View) -> Vec<(Address, Option<U256>, U256)> {
        let shown = |(cell, value)| match cell {
            Cell::Balance(address) => Some((address, None, value)),
            Cell::Slot(address, key) => Some((address, Some(key), value)),
            Cell::Nonce(_) | Cell::Code(_) => None,
        };
        self.differences(self.world(earlier), self.world(later)).into_iter().filter_map(shown).collect()
    }

    fn differences(&self, earlier: &World, later: &World) -> Vec<(Cell, U256)> {
        let (blank, mut found) = (Arc::<Account>::default(), Vec::new());
        for address in BTreeSet::from_iter(earlier.accounts().chain(later.accounts()).map(|(address, _)| address)) {
            let [was, is] = [earlier, later].map(|world| world.account(address).unwrap_or(&blank));
            if Arc::ptr_eq(was, is) {
                continue;
            }
            found.extend((was.balance != is.balance).then_some((Cell::Balance(address), is.balance)));
            found.extend((was.nonce != is.nonce).then_some((Cell::Nonce(address), U256::from(is.nonce))));
            if was.code.original_byte_slice() != is.code.original_byte_slice() {
                let number = if is.code.is_empty() { 0 } else { self.codes.intern(&is.code.original_bytes()) + 1 };
                found.push((Cell::Code(address), U256::from(number)));
            }
            let keys = BTreeSet::from_iter(was.storage.keys().chain(is.storage.keys()));
            let changed = keys.into_iter().filter(|&key| was.storage.get(key) != is.storage.get(key));
            found.extend(
                changed.map(|key| (Cell::Slot(address, *key), is.storage.get(key).copied().unwrap_or_default())),
            );
        }
        found
    }

    /// The state that a committed transaction has left. It was loaded with the world of `before`.
    pub(super) fn view_after(&self, before: &View, state: &mut State, wants_world: bool) -> View {
        let mut cells = self.cells(before).to_vec();
        let mut write = |cell: Cell, value: U256, first: U256| {
            let number = self.cells.intern(&cell);
            match (cells.binary_search_by_key(&number, |&(number, _)| number), value == first) {
                (Ok(at), true) => drop(cells.remove(at)),
                (Ok(at), false) => cells[at].1 = value,
                (Err(at), false) => cells.insert(at, (number, value)),
                (Err(_), true) => {}
            }
        };
        let header = |world: &World, address| {
            world
                .account(address)
                .map(|account| (account.balance, account.nonce, account.code.len()))
                .unwrap_or_default()
        };
        for address in Vec::from_iter(state.written_accounts()) {
            let ((balance, nonce, size), first) = (header(self.world(before), address), header(&self.base, address));
            if state.code(address).len() != size {
                return View::new(before.notes.clone(), Some(state.world()), None);
            }
            if state.balance(address) != balance {
                write(Cell::Balance(address), state.balance(address), first.0);
            }
            if state.nonce(address) != nonce {
                write(Cell::Nonce(address), U256::from(state.nonce(address)), U256::from(first.1));
            }
        }
        for (address, key, value) in state.written_slots() {
            write(Cell::Slot(address, key), value, self.base.slot(address, key).unwrap_or_default());
        }
        View::new(before.notes.clone(), wants_world.then(|| state.world()), Some(cells))
    }

    pub(super) fn history_note(&self, history: usize) -> usize {
        GHOSTS + self.spec.ghosts.len() + history
    }

    pub(super) fn counter(&self, line: usize, actor: NameId) -> Option<usize> {
        self.counters[line].map(|first| first + actor)
    }

    /// Whether a line's `times` lets an actor make a call, beside some that are under way.
    pub fn has_turns(&self, view: &View, line: usize, actor: NameId, under_way: usize) -> bool {
        let made = self.counter(line, actor).map_or(0, |counter| view.notes[counter].to());
        self.spec.lines[line].times.is_none_or(|times| made + under_way < times as usize)
    }
}
