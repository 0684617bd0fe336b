//! Counts the work of a run, gives it up at its budget, and spots loops that cannot end.

use alloy_primitives::U256;
use revm::interpreter::{Interpreter, interpreter_types::Jumps};

use super::Status;
use crate::interrupt;

/// A frame that spends this much without a call is looked at for a loop; then after twice as much, and so on.
const FIRST_LOOK: u64 = 200_000;
const LONGEST_PAUSE: u64 = 20_000_000;
/// A look lasts for this share of the gas spent so far.
const LOOK_SHARE: u64 = 32;
const MAX_COMPARED_MEMORY: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Abort {
    OverBudget,
    Interrupted,
    /// The run needs something that is not there, such as an answer from a fork's endpoint.
    Fault(String),
}

#[derive(Default)]
pub struct Meter {
    /// The most `work` that the run may do.
    pub budget: Option<u64>,
    /// Makes stack, arithmetic and probe opcodes free, and jumps cost 1.
    pub cheap_gas: bool,
    /// The gas of the opcodes that ran. What a failed frame forfeits is no work.
    pub work: u64,
    /// Code read `GAS` for more than to pass it to a call, or ran out of it.
    pub saw_gas: bool,
    /// Code read the hash or the bytes of an account's code, or derived an address from code.
    pub saw_code: bool,
    /// Some frame ran out of gas.
    pub ran_out: bool,
    pub abort: Option<Abort>,
    /// A frame with less gas left than this stops at its next `JUMPDEST` for [`Meter::inspect`].
    pub(super) alarm: u64,
    /// What the running frame had when it last started to run.
    started_with: u64,
    pub(super) look: Option<Look>,
}

/// A frame as it once was. If it is ever just so again, it is in a loop that only gas will end.
pub(super) struct Look {
    pc: usize,
    stack: Vec<U256>,
    memory: Vec<u8>,
    changes: usize,
    ends_below: u64,
}

impl Meter {
    /// A frame starts to run, or goes on. Returns whether it may.
    pub(super) fn start(&mut self, gas_left: u64) -> bool {
        self.started_with = gas_left;
        self.look = None;
        self.set_alarm(gas_left.saturating_sub(FIRST_LOOK));
        self.may_go_on(self.work)
    }

    /// The frame has stopped running. Running out of gas on a fixed price leaves more than it started with.
    pub(super) fn stop(&mut self, gas_left: u64, ran_dry: bool) {
        let left = if ran_dry && gas_left > self.started_with { 0 } else { gas_left };
        self.work = self.work.saturating_add(self.started_with.saturating_sub(left));
    }

    fn set_alarm(&mut self, wanted: u64) {
        let allowed = self.budget.map_or(u64::MAX, |budget| budget.saturating_sub(self.work));
        self.alarm = wanted.max(self.started_with.saturating_sub(allowed));
    }

    fn may_go_on(&mut self, work: u64) -> bool {
        if self.budget.is_some_and(|budget| work > budget) {
            self.abort.get_or_insert(Abort::OverBudget);
        } else if interrupt::requested() {
            self.abort.get_or_insert(Abort::Interrupted);
        }
        self.abort.is_none()
    }

    /// `changes` must differ from its last value if the state does.
    #[cold]
    pub(super) fn inspect(&mut self, frame: &Interpreter, changes: usize) -> Result<(), Status> {
        let (gas_left, pc) = (frame.gas.remaining(), frame.bytecode.pc());
        let spent = self.started_with - gas_left;
        if !self.may_go_on(self.work.saturating_add(spent)) {
            return Err(Status::FatalExternalError);
        }
        let (stack, memory) = (frame.stack.data(), frame.memory.context_memory());
        match &self.look {
            Some(look)
                if (look.pc, look.changes) == (pc, changes) && look.stack == *stack && look.memory == *memory =>
            {
                return Err(Status::OutOfGas);
            }
            Some(look) if gas_left >= look.ends_below && look.changes == changes => {}
            None if self.alarm != u64::MAX && memory.len() <= MAX_COMPARED_MEMORY => {
                let ends_below = gas_left.saturating_sub(spent.min(LONGEST_PAUSE) / LOOK_SHARE);
                self.look = Some(Look { pc, stack: stack.clone(), memory: memory.to_vec(), changes, ends_below });
                self.alarm = u64::MAX;
            }
            _ => {
                self.look = None;
                self.set_alarm(gas_left.saturating_sub(spent.min(LONGEST_PAUSE)));
            }
        }
        Ok(())
    }
}
