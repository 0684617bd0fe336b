//! What receivers do inside a transaction, and which calls in it must be judged.

use alloy_primitives::{Address, Bytes, U256};
use revm::{bytecode::opcode, interpreter::Interpreter};

use super::{Fault, Machine, Offer, Outcome, TxId, View, moments::Moments};
use crate::{
    evm::{Call, CallScheme, Create, Evm, Hooks, Reply, Status, World},
    fairness::spec::{Entry, FunctionId, Habit, NameId},
};

/// In one transaction, by all receivers together. Each multiplies the ways in which it can go.
pub const MAX_REENTRIES: usize = 2;
/// What `transfer` and `send` give a receiver: too little for anything but to accept or revert.
const STIPEND: u64 = 2300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reaction {
    Accept,
    Reject,
    Forward(NameId),
    Reenter(TxId),
    /// Puts 1 wei into the contract with no call, as `selfdestruct` does. The receiver then chooses again.
    Force,
}

/// What a receiver did when it was paid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub actor: NameId,
    pub reaction: Reaction,
    /// The reaction's place among the `options`.
    pub picked: usize,
    pub options: usize,
    pub on_stipend: bool,
}

/// What a chart shows of a transaction's inside.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Paid { from: Address, to: Address, amount: U256 },
    Rejected { from: Address, to: Address, amount: U256 },
    Reentered(TxId),
    Forced { from: Address },
}

/// A nested call that succeeded, of a function that is observed.
pub(super) struct Frame {
    pub function: FunctionId,
    pub call: Call,
    pub output: Bytes,
    pub before: World,
    pub after: World,
    /// How many frames had ended when it began.
    pub began_after: usize,
}

pub(super) struct Parties<'a> {
    machine: &'a Machine<'a>,
    view: &'a View,
    /// The first choices to make. After them, each receiver accepts.
    picks: &'a [usize],
    pub choices: Vec<Choice>,
    pub frames: Vec<Frame>,
    pub moments: Moments,
    /// The line and the actor of each call that is under way or has succeeded.
    pub counted: Vec<(usize, NameId)>,
    pub events: Option<Vec<Event>>,
    /// A call from inside a payment failed, which comes to the same as accepting.
    pub is_void: bool,
    /// The next receiver has its habits too, but passes nothing on, or there would be no end to it.
    is_forwarding: bool,
    pub read_clock: bool,
    pub fault: Option<Fault>,
}

impl<'a> Parties<'a> {
    pub fn new(machine: &'a Machine<'a>, view: &'a View, picks: &'a [usize], narrates: bool) -> Self {
        let (choices, frames, counted, events) = (Vec::new(), Vec::new(), Vec::new(), narrates.then(Vec::new));
        Self {
            machine,
            view,
            picks,
            choices,
            frames,
            moments: Moments::default(),
            counted,
            events,
            is_void: false,
            is_forwarding: false,
            read_clock: false,
            fault: None,
        }
    }

    fn tell(&mut self, event: Event) {
        self.events.iter_mut().for_each(|events| events.push(event));
    }

    fn enter(&mut self, evm: &mut Evm, call: Call) -> Reply {
        self.moments.note_payment(evm, &call);
        let is_message = matches!(call.scheme, CallScheme::Call | CallScheme::StaticCall);
        let function = is_message.then(|| self.machine.function_called(&call)).flatten();
        let Some(function) = function.filter(|&function| self.machine.is_observed[function]) else {
            return evm.run_call(&call, self);
        };
        let (before, began_after) = (evm.state.world(), self.frames.len());
        let reply = evm.run_call(&call, self);
        self.frames.push(Frame {
            function,
            call,
            output: reply.output.clone(),
            before,
            after: evm.state.world(),
            began_after,
        });
        reply
    }

    fn pay(&mut self, evm: &mut Evm, call: &Call, actor: NameId) -> Outcome<Reply> {
        self.moments.note_payment(evm, call);
        let checkpoint = evm.state.checkpoint();
        let reply = evm.run_call(call, self);
        if !reply.is_ok() || self.is_void {
            return Ok(reply);
        }
        let on_stipend = call.gas_limit <= STIPEND;
        let mut reaction = self.choose(evm, actor, call.value, on_stipend)?;
        if reaction == Reaction::Force {
            let this = self.machine.address(self.machine.spec.this());
            self.moments.note(evm);
            self.is_void |= evm.state.transfer(call.target, this, U256::ONE).is_err();
            self.tell(Event::Forced { from: call.target });
            reaction = self.choose(evm, actor, call.value, on_stipend)?;
            self.is_void |= reaction == Reaction::Reject;
        }
        match reaction {
            Reaction::Accept | Reaction::Force => {}
            Reaction::Reject => {
                evm.state.revert_to(checkpoint);
                return Ok(Reply::free(Status::Revert, Bytes::new(), call.gas_limit));
            }
            Reaction::Forward(other) => {
                let onward =
                    evm.plain_call(call.target, self.machine.address(other), call.value, Bytes::new(), call.gas_limit);
                self.is_forwarding = true;
                self.is_void |= !self.call(evm, onward).is_ok();
                self.is_forwarding = false;
            }
            Reaction::Reenter(id) => {
                let tx = self.machine.txs.get(id);
                self.counted.push((tx.line, actor));
                self.tell(Event::Reentered(id));
                let inner =
                    evm.plain_call(call.target, self.machine.target(&tx), tx.value, tx.input.clone(), call.gas_limit);
                self.is_void |= !self.enter(evm, inner).is_ok();
            }
        }
        Ok(reply)
    }

    fn choose(&mut self, evm: &Evm, actor: NameId, amount: U256, on_stipend: bool) -> Outcome<Reaction> {
        let reactions = self.reactions(evm, actor, amount, on_stipend)?;
        let picked = self.picks.get(self.choices.len()).copied().unwrap_or(0);
        let reaction = reactions.get(picked).copied().unwrap_or(Reaction::Accept);
        self.choices.push(Choice { actor, reaction, picked, options: reactions.len(), on_stipend });
        Ok(reaction)
    }

    fn reactions(&self, evm: &Evm, actor: NameId, amount: U256, on_stipend: bool) -> Outcome<Vec<Reaction>> {
        let (machine, mut reactions) = (self.machine, vec![Reaction::Accept]);
        let reentries = self.choices.iter().filter(|choice| matches!(choice.reaction, Reaction::Reenter(_))).count();
        for habit in &machine.spec.habits[actor] {
            match habit {
                Habit::Rejects => reactions.push(Reaction::Reject),
                Habit::Forwards if !on_stipend && !self.is_forwarding && !amount.is_zero() => {
                    reactions.extend((0..machine.spec.actors).filter(|&other| other != actor).map(Reaction::Forward));
                }
                Habit::Reenters if !on_stipend && reentries < MAX_REENTRIES => {
                    let midway = View::new(self.view.notes().to_vec(), Some(evm.state.world()), None);
                    let under_way =
                        |line: usize| self.counted.iter().filter(|&&counted| counted == (line, actor)).count();
                    for line in machine
                        .lines_open_to(&midway, actor)
                        .filter(|&line| machine.has_turns(&midway, line, actor, under_way(line)))
                    {
                        reactions.extend(
                            machine
                                .offers(&midway, line, actor, false)?
                                .iter()
                                .map(|Offer { id, .. }| Reaction::Reenter(*id)),
                        );
                    }
                }
                Habit::Forces
                    if !on_stipend && self.choices.iter().all(|choice| choice.reaction != Reaction::Force) =>
                {
                    reactions.push(Reaction::Force)
                }
                Habit::Forwards | Habit::Reenters | Habit::Forces => {}
            }
        }
        Ok(reactions)
    }
}

impl Hooks for Parties<'_> {
    fn call(&mut self, evm: &mut Evm, call: Call) -> Reply {
        if evm.depth() == 0 {
            return evm.run_call(&call, self);
        }
        let (frames, moments, counted, events) = (
            self.frames.len(),
            self.moments.worlds.len(),
            self.counted.len(),
            self.events.as_ref().map_or(0, Vec::len),
        );
        let (from, to, amount) = (call.caller, call.target, call.transfer().unwrap_or_default());
        if !amount.is_zero() {
            self.tell(Event::Paid { from, to, amount });
        }
        let is_payment =
            call.scheme == CallScheme::Call && !call.is_static && (call.input.is_empty() || !amount.is_zero());
        let receiver =
            self.machine.actor_at(to).filter(|&actor| is_payment && !self.machine.spec.habits[actor].is_empty());
        let reply = match receiver {
            Some(actor) => self.pay(evm, &call, actor).unwrap_or_else(|fault| {
                self.fault = Some(fault);
                Reply::free(Status::Revert, Bytes::new(), call.gas_limit)
            }),
            None => self.enter(evm, call),
        };
        if !reply.is_ok() {
            self.frames.truncate(frames);
            self.moments.worlds.truncate(moments);
            self.counted.truncate(counted);
            self.events.iter_mut().for_each(|told| told.truncate(events));
            if receiver.is_some() && reply.status == Status::Revert {
                self.tell(Event::Rejected { from, to, amount });
            }
        }
        reply
    }

    fn create(&mut self, evm: &mut Evm, create: Create) -> Reply {
        let (frames, moments, counted) = (self.frames.len(), self.moments.worlds.len(), self.counted.len());
        self.moments.note(evm);
        let reply = evm.run_create(&create, self);
        if !reply.is_ok() {
            self.frames.truncate(frames);
            self.moments.worlds.truncate(moments);
            self.counted.truncate(counted);
        }
        reply
    }

    fn before(&mut self, evm: &mut Evm, _: &mut Interpreter, trapped: u8) -> Result<(), Bytes> {
        match trapped {
            opcode::TIMESTAMP | opcode::NUMBER => self.read_clock = true,
            _ => self.moments.note(evm),
        }
        Ok(())
    }
}

impl Machine<'_> {
    fn function_called(&self, call: &Call) -> Option<FunctionId> {
        let of_target = || {
            self.spec.functions.iter().enumerate().filter(|(_, function)| self.address(function.target) == call.target)
        };
        let wanted = match call.input.get(..4) {
            Some(selector) => Entry::Selector(selector.try_into().ok()?),
            None if call.input.is_empty() => Entry::Receive,
            None => Entry::Fallback,
        };
        // A static call that no function takes is one to a public variable.
        let fallback = Some(Entry::Fallback).filter(|_| !call.is_static);
        [Some(wanted), fallback]
            .into_iter()
            .flatten()
            .find_map(|entry| of_target().find(|(_, function)| function.entry == entry))
            .map(|(id, _)| id)
    }
}
