//! Runs traces, one after another.

use alloy_primitives::U256;
use revm::{
    bytecode::opcode::OpCode,
    interpreter::{
        Interpreter,
        interpreter_types::{Jumps, LegacyBytecode},
    },
};

use super::{Exit, HOT, INPUTS, Kind, NEVER, Next, Operand, Program, REGISTERS, Step, Trace, compute, is_zero};
use crate::evm::{Evm, Status, opcodes::Table};

pub type Registers = [U256; REGISTERS];

impl Program {
    /// Counts a visit, and returns the trace that starts there once there is one.
    #[inline(always)]
    fn trace_at(&mut self, offset: usize, evm: &Evm) -> Option<usize> {
        let start = &mut self.starts[offset];
        if *start < HOT - 1 {
            *start += 1;
            return None;
        }
        if *start < HOT {
            let trace = self.translate(offset, evm).filter(|_| self.traces.len() < usize::from(NEVER - HOT - 1));
            self.starts[offset] = if trace.is_some() { HOT + self.traces.len() as u16 } else { NEVER };
            self.traces.extend(trace);
        }
        Some(usize::from(self.starts[offset] - HOT)).filter(|&place| place < self.traces.len())
    }

    /// Takes over from revm for as long as there are traces. `paid` is 1 just past a `JUMPDEST`, and else 0.
    #[inline(always)]
    pub fn enter(&mut self, frame: &mut Interpreter, evm: &mut Evm, paid: u32) -> Result<(), Status> {
        match self.trace_at(frame.bytecode.pc() - paid as usize, evm) {
            Some(place) if self.traces[place].for_probe(evm).fits(frame, evm) => self.run_from(place, paid, frame, evm),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn run_from(
        &mut self,
        mut place: usize,
        mut paid: u32,
        frame: &mut Interpreter,
        evm: &mut Evm,
    ) -> Result<(), Status> {
        let mut registers = evm.registers.take().unwrap_or_else(|| Box::new([U256::ZERO; REGISTERS]));
        let table = evm.rules.table.clone();
        let result = loop {
            let trace = self.traces[place].for_probe(evm);
            let mut run = Run { trace, registers: &mut registers, paid };
            let offset = match run.until_exit(frame, evm, &table) {
                Ok(Next::At(offset)) => offset,
                Ok(Next::Jump(target)) => match self.destination(run.value(target)) {
                    Some(offset) => offset,
                    None => break Err(Status::InvalidJump),
                },
                Err(status) => break Err(status),
            };
            match self.trace_at(offset, evm) {
                Some(next)
                    if frame.gas.remaining() >= evm.meter.alarm
                        && self.traces[next].for_probe(evm).fits(frame, evm) =>
                {
                    (place, paid) = (next, 0);
                }
                _ => {
                    frame.bytecode.absolute_jump(offset);
                    break Ok(());
                }
            }
        };
        evm.registers = Some(registers);
        result
    }
}

impl Trace {
    #[inline(always)]
    fn for_probe(&self, evm: &Evm) -> &Self {
        let Some(general) = &self.general else { return self };
        let Some(site) = evm.only_site else { return general };
        let is_silenced = match self.last_sought.get() {
            Some((sought, found)) if sought == site => found,
            _ => self.seek(site),
        };
        if is_silenced { general } else { self }
    }

    #[cold]
    fn seek(&self, site: u32) -> bool {
        let found = self.silenced.contains(&site);
        self.last_sought.set(Some((site, found)));
        found
    }

    #[inline(always)]
    fn fits(&self, frame: &Interpreter, evm: &Evm) -> bool {
        self.heights.contains(&frame.stack.len()) && !self.opcodes.meets(evm.traps)
    }
}

/// The real stack stays as the trace found it until an exit.
struct Run<'a> {
    trace: &'a Trace,
    registers: &'a mut Registers,
    /// The fixed gas that has been taken from the frame. The rest is taken where it can be told.
    paid: u32,
}

impl Run<'_> {
    #[inline(always)]
    fn value(&self, operand: Operand) -> &U256 {
        let operand = usize::from(operand);
        if operand < REGISTERS { &self.registers[operand] } else { &self.trace.constants[operand - REGISTERS] }
    }

    #[inline(always)]
    fn until_exit(&mut self, frame: &mut Interpreter, evm: &mut Evm, table: &Table) -> Result<Next, Status> {
        let (trace, stack) = (self.trace, frame.stack.data());
        let inputs = trace.heights.start;
        self.registers[INPUTS - inputs..INPUTS].copy_from_slice(&stack[stack.len() - inputs..]);
        for step in &trace.steps {
            // One arm for each kind, so that there is one jump for each step.
            macro_rules! dispatch {
                ($($pure:ident),*; $($rest:tt)*) => {
                    match step.kind {
                        $(Kind::$pure => self.set(step, compute(Kind::$pure, self.value(step.a), self.value(step.b))),)*
                        $($rest)*
                    }
                };
            }
            dispatch! {
                Add, Sub, Mul, Div, Mod, Lt, Gt, Slt, Sgt, Eq, And, Or, Xor, Shl, Shr;
                Kind::Load => match self.load(step, frame) {
                    Some(word) => self.set(step, word),
                    None => self.delegate(step, frame, evm, table)?,
                },
                Kind::Store => if self.store(step, frame).is_none() {
                    self.delegate(step, frame, evm, table)?;
                },
                Kind::ReadProbe => self.set(step, evm.read_probe(step.number)),
                Kind::Report => evm.report_to_probe(step.number, self.value(step.a), self.value(step.b)),
                Kind::NotePush => evm.note_code(frame.bytecode.bytecode_len(), step.number as usize, 32),
                Kind::Push => frame.stack.data_mut().push(*self.value(step.a)),
                Kind::Delegate => self.delegate(step, frame, evm, table)?,
                Kind::ExitIfZero => if is_zero(self.value(step.a)) {
                    return self.exit(&trace.exits[step.number as usize], frame);
                },
                Kind::ExitUnlessZero => if !is_zero(self.value(step.a)) {
                    return self.exit(&trace.exits[step.number as usize], frame);
                },
                Kind::Exit => return self.exit(&trace.exits[step.number as usize], frame),
            }
        }
        unreachable!("a trace ends with an exit")
    }

    #[inline(always)]
    fn set(&mut self, step: &Step, value: U256) {
        self.registers[usize::from(step.to)] = value;
    }

    /// None where the memory has to grow.
    #[inline(always)]
    fn load(&self, step: &Step, frame: &Interpreter) -> Option<U256> {
        let offset = usize::try_from(self.value(step.a)).ok()?;
        Some(U256::from_be_bytes(*frame.memory.context_memory().get(offset..)?.first_chunk::<32>()?))
    }

    #[inline(always)]
    fn store(&self, step: &Step, frame: &mut Interpreter) -> Option<()> {
        let offset = usize::try_from(self.value(step.a)).ok()?;
        *frame.memory.context_memory_mut().get_mut(offset..)?.first_chunk_mut()? =
            self.value(step.b).to_be_bytes::<32>();
        Some(())
    }

    #[inline(always)]
    fn pay(&mut self, so_far: u32, frame: &mut Interpreter) -> Result<(), Status> {
        let due = so_far - std::mem::replace(&mut self.paid, so_far);
        if frame.gas.record_cost_unsafe(due.into()) { Err(Status::OutOfGas) } else { Ok(()) }
    }

    #[inline(always)]
    fn delegate(&mut self, step: &Step, frame: &mut Interpreter, evm: &mut Evm, table: &Table) -> Result<(), Status> {
        self.pay(step.number, frame)?;
        let (inputs, outputs) = OpCode::new_or_unknown(step.opcode).input_output();
        let stack = frame.stack.data_mut();
        stack.extend((inputs > 1).then(|| *self.value(step.b)));
        stack.extend((inputs > 0).then(|| *self.value(step.a)));
        table.execute(step.opcode, frame, evm)?;
        if outputs > 0 {
            self.set(step, frame.stack.pop()?);
        }
        Ok(())
    }

    #[inline(always)]
    fn exit(&mut self, exit: &Exit, frame: &mut Interpreter) -> Result<Next, Status> {
        self.pay(exit.gas, frame)?;
        let stack = frame.stack.data_mut();
        stack.truncate(stack.len() - exit.pops);
        stack.extend(self.trace.pushes[exit.pushes.clone()].iter().map(|&operand| *self.value(operand)));
        Ok(exit.next)
    }
}
