//! States and steps. A state is one of the chain, and the call that each actor has pending.
//!
//! The EVM runs once for each call in each state of the chain; the ways to interleave signing come from tables.

use std::{
    cell::LazyCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::menu::{Action, Arrival, ChainId, Effect, EffectId, Landing, Menu};
use crate::fairness::{
    intern::{Cache, Interner},
    machine::{Machine, Outcome, Reaction, Tx, TxId},
    spec::{Claim, NameId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub chain: ChainId,
    /// The number of a list with an entry for each actor.
    pub pending: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Sign(TxId),
    /// A call that is signed and lands at once.
    Send(EffectId),
    Land(EffectId),
    Wait(EffectId),
    Force(EffectId),
}

/// A step as a model names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Signed or sent: the actor, the line and the combination of its values.
    Call(u16, u32, u16),
    Copy(u16),
    Land(u16),
    /// Until a time.
    Wait(u64),
    /// One of the listed amounts.
    Force(u16),
}

#[derive(Clone, Copy, Debug)]
pub struct Successor {
    pub state: State,
    pub step: Step,
    pub name: Move,
    pub breaks: bool,
}

pub struct Expansion {
    pub menu: Arc<Menu>,
    pub successors: Vec<Successor>,
    /// A bit for each assumption, and a last one for time: set where nothing is being put off.
    pub excused: u32,
}

pub struct Space<'a> {
    pub machine: &'a Machine<'a>,
    pub(super) chains: Interner<[u8]>,
    pub effects: Interner<Effect>,
    pendings: Interner<[Option<TxId>]>,
    /// None where no state of the chain is visited twice.
    pub(super) menus: Option<Cache<ChainId, Menu>>,
    pub(super) landings: Cache<(ChainId, TxId), Landing>,
    /// For each line.
    pub(super) succeeded: Vec<AtomicBool>,
    nobody: u32,
}

impl Step {
    pub fn is_transaction(self) -> bool {
        matches!(self, Self::Send(_) | Self::Land(_) | Self::Force(_))
    }

    pub fn effect(self) -> Option<EffectId> {
        match self {
            Self::Sign(_) => None,
            Self::Send(effect) | Self::Land(effect) | Self::Wait(effect) | Self::Force(effect) => Some(effect),
        }
    }
}

impl Move {
    pub fn actor(self) -> Option<NameId> {
        match self {
            Self::Call(actor, ..) | Self::Copy(actor) | Self::Land(actor) => Some(actor.into()),
            Self::Wait(_) | Self::Force(_) => None,
        }
    }
}

impl<'a> Space<'a> {
    pub fn new(machine: &'a Machine<'a>) -> Self {
        let spec = machine.spec;
        let revisits = spec.lines.iter().any(|line| line.pends)
            || spec.properties.iter().any(|property| matches!(property.claim, Claim::Can(_)));
        let pendings = Interner::default();
        Self {
            machine,
            chains: Interner::default(),
            effects: Interner::default(),
            nobody: pendings.intern(&vec![None; spec.actors][..]),
            pendings,
            menus: revisits.then(Cache::default),
            landings: Cache::default(),
            succeeded: spec.lines.iter().map(|_| false.into()).collect(),
        }
    }

    pub fn starts(&self) -> Vec<State> {
        self.machine
            .starts
            .iter()
            .map(|start| State { chain: self.chain(&start.view()), pending: self.nobody })
            .collect()
    }

    pub fn has_succeeded(&self, line: usize) -> bool {
        self.succeeded[line].load(Ordering::Relaxed)
    }

    pub fn bytes(&self) -> usize {
        let tables = self.chains.bytes() + self.effects.bytes() + self.pendings.bytes() + self.landings.bytes();
        tables + self.menus.as_ref().map_or(0, Cache::bytes) + self.machine.bytes()
    }

    /// The state with no calls pending but those of some actors.
    pub(super) fn keeping(&self, state: State, actors: &[NameId]) -> State {
        let kept = |(actor, tx): (NameId, &Option<TxId>)| tx.filter(|_| actors.contains(&actor));
        let pending: Vec<_> = self.pendings.get(state.pending).iter().enumerate().map(kept).collect();
        State { pending: self.pendings.intern(&pending), ..state }
    }

    pub fn expand(&self, state: State) -> Outcome<Expansion> {
        let (machine, spec) = (self.machine, self.machine.spec);
        let (menu, pending) = (self.menu(state.chain)?, self.pendings.get(state.pending));
        let view = LazyCell::new(|| self.view(state.chain));
        let with = |actor: NameId, tx: Option<TxId>| {
            let mut changed = pending.to_vec();
            changed[actor] = tx;
            self.pendings.intern(&changed)
        };
        let signing = |actor: NameId, tx: TxId, name: Move| Successor {
            state: State { pending: with(actor, Some(tx)), ..state },
            step: Step::Sign(tx),
            name,
            breaks: false,
        };
        let arriving = |arrival: &Arrival, pending: u32, step: fn(EffectId) -> Step, name: Move| Successor {
            state: State { chain: arrival.chain, pending },
            step: step(arrival.effect),
            name,
            breaks: arrival.breaks,
        };
        let (mut successors, mut put_off) = (Vec::with_capacity(menu.calls.len() + 4), 0);
        for call in &menu.calls {
            let (actor, line, arrivals) = (usize::from(call.actor), call.line as usize, menu.arrivals(call));
            put_off |= self.assumptions_on(actor, line, arrivals);
            let name = Move::Call(call.actor, call.line, call.combination);
            match pending[actor] {
                Some(_) => {}
                None if spec.lines[line].pends => successors.push(signing(actor, call.tx, name)),
                None => successors.extend(
                    arrivals
                        .iter()
                        .filter(|arrival| arrival.succeeds)
                        .map(|arrival| arriving(arrival, state.pending, Step::Send, name)),
                ),
            }
        }
        let mut waits = menu.waits.clone();
        for (actor, id) in pending.iter().enumerate().filter_map(|(actor, tx)| Some((actor, (*tx)?))) {
            let (landing, rest) = (self.landing(state.chain, id, &view)?, with(actor, None));
            let (succeeding, reverting) = (
                landing.arrivals.iter().filter(|arrival| arrival.succeeds),
                landing.arrivals.iter().find(|arrival| !arrival.succeeds),
            );
            successors.extend(
                succeeding
                    .chain(reverting)
                    .map(|arrival| arriving(arrival, rest, Step::Land, Move::Land(actor as u16))),
            );
            for &time in landing.times.iter().filter(|&&time| !menu.waits.iter().any(|&(known, _)| known == time)) {
                waits.push((time, self.wait(state.chain, &view, time)?));
            }
            if spec.assumptions.is_empty() && spec.frontrunners.is_empty() {
                continue;
            }
            let tx = machine.txs.get(id);
            put_off |= self.assumptions_on(actor, tx.line, &landing.arrivals);
            for &copier in spec
                .frontrunners
                .iter()
                .filter(|&&copier| pending[copier].is_none() && machine.has_turns(&view, tx.line, copier, 0))
            {
                let copy = self.landing(
                    state.chain,
                    machine.txs.intern(&Tx { actor: copier, remembered: Vec::new(), ..(*tx).clone() }),
                    &view,
                )?;
                successors.extend(
                    copy.arrivals
                        .iter()
                        .any(|arrival| arrival.succeeds)
                        .then(|| signing(copier, copy.tx, Move::Copy(copier as u16))),
                );
            }
        }
        if state.pending != self.nobody && spec.has_habits() {
            successors.retain(|successor| self.is_within_times(successor));
        }
        put_off |= u32::from(!waits.is_empty()) << spec.assumptions.len();
        successors.extend(
            waits.iter().map(|(time, arrival)| arriving(arrival, state.pending, Step::Wait, Move::Wait(*time))),
        );
        successors.extend(
            menu.forced
                .iter()
                .enumerate()
                .map(|(place, arrival)| arriving(arrival, state.pending, Step::Force, Move::Force(place as u16))),
        );
        Ok(Expansion { menu, successors, excused: !put_off })
    }

    /// The assumptions that oblige an actor to make a call, if it succeeds whatever the receivers do.
    fn assumptions_on(&self, actor: NameId, line: usize, arrivals: &[Arrival]) -> u32 {
        let spec = self.machine.spec;
        let assumed = spec.assumptions.iter().enumerate().filter(|(_, assumption)| {
            assumption.actor == actor && assumption.functions.contains(&spec.lines[line].function)
        });
        assumed
            .filter(|_| arrivals.iter().all(|arrival| arrival.succeeds))
            .fold(0, |bits, (index, _)| bits | 1 << index)
    }

    /// The assumptions that a step meets, and time's.
    pub(super) fn assumptions_met(&self, step: Step) -> u32 {
        match step.effect().map(|effect| self.effects.get(effect).action) {
            Some(Action::Wait(_)) => 1 << self.machine.spec.assumptions.len(),
            Some(Action::Call(tx)) => {
                let tx = self.machine.txs.get(tx);
                self.assumptions_on(tx.actor, tx.line, &[])
            }
            _ => 0,
        }
    }

    /// Whether each call from inside a payment has left a turn for its actor's pending call.
    fn is_within_times(&self, successor: &Successor) -> bool {
        let Some(effect) = successor.step.effect().map(|effect| self.effects.get(effect)) else { return true };
        let pending = self.pendings.get(successor.state.pending);
        effect.choices.iter().filter(|choice| matches!(choice.reaction, Reaction::Reenter(_))).all(|choice| {
            let has_turn = |tx: TxId| {
                self.machine.has_turns(
                    &self.view(successor.state.chain),
                    self.machine.txs.get(tx).line,
                    choice.actor,
                    0,
                )
            };
            pending[choice.actor].is_none_or(has_turn)
        })
    }
}
