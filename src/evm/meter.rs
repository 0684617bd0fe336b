//! Counts the work of a run, gives it up at its budget, and spots loops that cannot end.

use alloy_primitives::U256;
use revm::interpreter::{FrameInput, Gas, Interpreter, InterpreterAction, interpreter_types::Jumps};

use super::Status;
use crate::interrupt;

/// A frame that spends this much without a call is looked at for a loop; then after twice as much, and so on.
const FIRST_LOOK: u64 = 200_000;
const LONGEST_PAUSE: u64 = 20_000_000;
/// A look lasts for this share of the gas spent so far.
const LOOK_SHARE: u64 = 32;
/// What a frame has while the meter is paused, and the most that a run may spend so: forge would never stop.
const UNMETERED_GAS: u64 = 1 << 35;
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
    /// Some frame ran out of gas.
    pub ran_out: bool,
    /// The hooks look at single opcodes, such as logs, in a way that the code can see.
    pub watched: bool,
    pub abort: Option<Abort>,
    /// Frames keep the gas they have.
    pub paused: bool,
    /// The next frame to run gets back all that it has spent.
    pub refill: bool,
    /// What the frame that made the latest call had then, with what it passed on.
    pub caller_gas: u64,
    /// What the running frame really has, while it runs paused.
    pub(super) frozen_at: Option<u64>,
    unmetered: u64,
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
    pub(super) fn start(&mut self, gas: &mut Gas) -> bool {
        if std::mem::take(&mut self.refill) {
            gas.set_remaining(gas.limit());
            gas.set_refund(0);
        }
        self.frozen_at = self.paused.then_some(gas.remaining());
        if self.paused {
            gas.set_remaining(UNMETERED_GAS);
        }
        let gas_left = gas.remaining();
        self.started_with = gas_left;
        self.look = None;
        self.set_alarm(gas_left.saturating_sub(FIRST_LOOK));
        self.may_go_on(self.work)
    }

    /// The frame has stopped running. Running out of gas on a fixed price leaves more than it started with.
    pub(super) fn stop(&mut self, gas: &mut Gas, action: &mut Option<InterpreterAction>, ran_dry: bool) {
        let passed_on = match action {
            Some(InterpreterAction::NewFrame(FrameInput::Call(call))) => call.gas_limit,
            Some(InterpreterAction::NewFrame(FrameInput::Create(create))) => create.gas_limit(),
            _ => 0,
        };
        self.caller_gas = gas.remaining().saturating_add(passed_on);
        let left = if ran_dry && self.caller_gas > self.started_with { 0 } else { self.caller_gas };
        let spent = self.started_with.saturating_sub(left);
        self.work = self.work.saturating_add(spent);
        let Some(real) = self.frozen_at else { return };
        let passed_on = passed_on.min(real - real / 64);
        match action {
            Some(InterpreterAction::NewFrame(FrameInput::Call(call))) => call.gas_limit = passed_on,
            Some(InterpreterAction::NewFrame(FrameInput::Create(create))) => create.set_gas_limit(passed_on),
            _ => {}
        }
        gas.set_remaining(real - passed_on);
        (self.caller_gas, self.unmetered) = (real, self.unmetered + spent);
        if self.unmetered >= UNMETERED_GAS - FIRST_LOOK {
            self.abort.get_or_insert(Abort::Fault("the test does not end, with gas metering paused".to_owned()));
        }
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
