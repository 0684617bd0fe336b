//! The times worth jumping to. A block comes every second, so that every block number is reached.

use alloy_primitives::{Bytes, I256, U256};
use revm::{
    bytecode::opcode,
    interpreter::{Interpreter, interpreter_types::Jumps},
};

use super::{Fault, Machine, Outcome, Scope, Tx, View};
use crate::{
    evm::{Call, Create, Evm, Hooks, Opcodes, Reply, Status},
    fairness::{
        instrument::ORACLE,
        spec::{Claim, On, TermId, Time},
    },
};

pub(super) const CLOCKS: Opcodes = Opcodes::of(&[opcode::TIMESTAMP, opcode::NUMBER]);
/// The optimiser tests for equality by subtracting.
const COMPARISONS: Opcodes = Opcodes::of(&[opcode::LT, opcode::GT, opcode::SLT, opcode::SGT, opcode::EQ, opcode::SUB]);
/// Some eight years: how far ahead a change of behaviour is looked for, where it cannot be calculated.
const HORIZON: u64 = 1 << 28;
const MAX_COMPARISONS: usize = 4096;

/// Each comparison after the first look at the clock: where it is, and the difference of its operands.
type Comparisons = Vec<(usize, I256)>;

#[derive(Clone, Copy)]
pub struct Clock {
    pub time: u64,
    pub block: U256,
}

impl Machine<'_> {
    /// At some time in the run that a state belongs to.
    pub fn clock_at(&self, view: &View, time: u64) -> Clock {
        let block = (self.env.block.number + U256::from(time)).saturating_sub(self.env.block.timestamp + view.lead());
        Clock { time, block }
    }

    pub(super) fn clock(&self, view: &View) -> Clock {
        self.clock_at(view, view.time())
    }

    pub(super) fn has_hidden_deadlines(&self) -> bool {
        matches!(self.spec.time, Time::Deadlines { hidden: Some(_), .. })
    }

    /// The times that may come next, in order. `timed` are the calls that read the clock here.
    pub fn next_times(&self, view: &View, timed: &[&Tx]) -> Outcome<Vec<u64>> {
        let known = match &self.spec.time {
            Time::Jumps(jumps) => return self.jumps(view, jumps),
            Time::Deadlines { known, .. } => known,
        };
        let mut deadlines = Vec::new();
        for deadline in known {
            match self.number(deadline.term, Scope::of(view)) {
                Ok(block) if deadline.is_block => deadlines.extend(
                    block.saturating_add(self.env.block.timestamp + view.lead()).checked_sub(self.env.block.number),
                ),
                Ok(time) => deadlines.push(time),
                Err(Fault::Reverted(..)) => {}
                Err(fault) => return Err(fault),
            }
        }
        if self.has_hidden_deadlines() {
            for tx in timed {
                deadlines.extend(self.deadlines_of_call(view, tx)?);
            }
            for &(term, on) in &self.timed_terms {
                deadlines.extend(self.deadlines_of_term(view, term, on)?);
            }
        }
        Ok(around(deadlines, view.time()))
    }

    /// The times that matter to a call that was signed earlier.
    pub fn times_for(&self, view: &View, tx: &Tx) -> Outcome<Vec<u64>> {
        Ok(around(self.deadlines_of_call(view, tx)?, view.time()))
    }

    fn deadlines_of_call(&self, view: &View, tx: &Tx) -> Outcome<Vec<U256>> {
        self.deadlines_of(view, Scope::of(view), |evm, hooks| {
            evm.execute(self.address(tx.actor), Some(self.target(tx)), tx.value, tx.input.clone(), hooks);
        })
    }

    /// A term about a call is tried with each call that it may be about.
    fn deadlines_of_term(&self, view: &View, term: TermId, on: Option<On>) -> Outcome<Vec<U256>> {
        let of = |scope: Scope| {
            self.deadlines_of(view, scope, |evm, hooks| {
                drop(self.call_term(evm, self.address(self.spec.this()), term, scope, hooks))
            })
        };
        let Some(On::Call(function)) = on else { return of(Scope::of(view)) };
        let mut deadlines = Vec::new();
        for line in (0..self.spec.lines.len()).filter(|&line| self.spec.lines[line].function == function) {
            for actor in 0..self.spec.actors {
                for offer in self.offers(view, line, actor, false)?.iter() {
                    deadlines.extend(of(Scope::before(view, &self.facts(&offer.tx)))?);
                }
            }
        }
        Ok(deadlines)
    }

    /// Runs code now and a second later, and sees when each comparison would turn.
    fn deadlines_of(&self, view: &View, scope: Scope, run: impl Fn(&mut Evm, &mut dyn Hooks)) -> Outcome<Vec<U256>> {
        let compared_at = |time: u64| {
            let mut watcher = Watcher { machine: self, scope, seen: Vec::new() };
            self.with_evm(self.world(view), self.clock_at(view, time), |evm| {
                evm.set_traps(CLOCKS);
                run(evm, &mut watcher);
            })?;
            Ok(watcher.seen)
        };
        let (now, soon) = (view.time(), view.time().saturating_add(1));
        let first: Comparisons = compared_at(now)?;
        if first.is_empty() {
            return Ok(Vec::new());
        }
        let second = compared_at(soon)?;
        let pairs = first.iter().zip(&second).take_while(|(first, second)| first.0 == second.0);
        let mut deadlines: Vec<_> = pairs
            .filter_map(|(first, second)| seconds_to_zero(first.1, second.1))
            .map(|seconds| seconds.saturating_add(U256::from(now)))
            .collect();
        deadlines.retain(|&deadline| is_real(deadline));
        // A count of days, say, does not move in a second.
        let course = |seen: &Comparisons| {
            Vec::from_iter(seen.iter().map(|(place, difference)| (*place, difference.cmp(&I256::ZERO))))
        };
        let (mut same, mut changed) = (soon, soon.saturating_add(HORIZON));
        if deadlines.iter().all(|&deadline| deadline <= U256::from(soon))
            && course(&compared_at(changed)?) != course(&second)
        {
            while changed - same > 1 {
                let middle = same.midpoint(changed);
                *if course(&compared_at(middle)?) == course(&second) { &mut same } else { &mut changed } = middle;
            }
            deadlines.push(U256::from(changed));
        }
        Ok(deadlines)
    }

    /// The terms of properties, each with the calls that it is about.
    pub(super) fn find_timed_terms(&self) -> Vec<(TermId, Option<On>)> {
        let terms = self.spec.properties.iter().flat_map(|property| match &property.claim {
            Claim::Always(term) | Claim::Throughout(term) => vec![(*term, None)],
            Claim::Ensures(cases) | Claim::Outcome { cases, .. } => {
                cases.iter().map(|case| (case.term, Some(case.on))).collect()
            }
            Claim::Can(can) => can.when.into_iter().chain([can.goal]).map(|term| (term, None)).collect(),
            Claim::Temporal { formula, .. } => {
                formula.atoms().into_iter().map(|&atom| (self.spec.atoms[atom], None)).collect()
            }
        });
        terms.filter(|&(term, _)| self.spec.terms[term].may_read_clock).collect()
    }
}

/// How long a difference takes to reach zero, from its values now and in a second.
fn seconds_to_zero(now: I256, soon: I256) -> Option<U256> {
    let slope = soon.wrapping_sub(now);
    // A hash of the time has no slope to speak of.
    let is_steady = !slope.is_zero() && slope.unsigned_abs().bit_len() < 160;
    (is_steady && (now.is_zero() || now.is_negative() != slope.is_negative()))
        .then(|| now.unsigned_abs() / slope.unsigned_abs())
}

/// The end of a type's range stands for "never".
fn is_real(deadline: U256) -> bool {
    u64::try_from(deadline).is_ok_and(|deadline| {
        deadline < 1 << 62 && [32, 40, 48, 56].iter().all(|bits| deadline.abs_diff(1 << bits) > 1)
    })
}

fn around(deadlines: Vec<U256>, now: u64) -> Vec<u64> {
    let deadlines = deadlines.into_iter().filter(|&deadline| is_real(deadline)).map(|deadline| deadline.to::<u64>());
    let mut times: Vec<_> =
        deadlines.flat_map(|deadline| deadline.saturating_sub(1)..=deadline + 1).filter(|&time| time > now).collect();
    times.sort_unstable();
    times.dedup();
    times
}

struct Watcher<'a> {
    machine: &'a Machine<'a>,
    scope: Scope<'a>,
    seen: Comparisons,
}

impl Hooks for Watcher<'_> {
    fn call(&mut self, evm: &mut Evm, call: Call) -> Reply {
        if call.target != ORACLE {
            return evm.run_call(&call, self);
        }
        Reply::free(Status::Return, self.machine.answer(&call.input, self.scope).unwrap_or_default(), call.gas_limit)
    }

    fn create(&mut self, evm: &mut Evm, create: Create) -> Reply {
        evm.run_create(&create, self)
    }

    fn before(&mut self, evm: &mut Evm, frame: &mut Interpreter, opcode: u8) -> Result<(), Bytes> {
        match frame.stack.data()[..] {
            _ if matches!(opcode, opcode::TIMESTAMP | opcode::NUMBER) => evm.set_traps(COMPARISONS),
            [.., b, a] if self.seen.len() < MAX_COMPARISONS => {
                self.seen.push((frame.bytecode.pc(), I256::from_raw(a.wrapping_sub(b))))
            }
            _ => evm.set_traps(Opcodes::NONE),
        }
        Ok(())
    }
}
