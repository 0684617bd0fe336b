//! `startDebugTraceRecording`: every opcode that runs, with its operands.

use revm::{
    bytecode::opcode::{self as op, OpCode},
    interpreter::Interpreter,
};

use super::{Cheats, table::prelude::*};

/// The operands, the memory that it reads, the opcode, the depth, whether it ran out of gas, and the account.
pub type DebugStep = (Vec<U256>, Bytes, u16, u64, bool, Address);

pub fn add(vm: &mut Table) {
    vm.on("startDebugTraceRecording", |cx, ()| {
        require!(cx.cheats().debug_steps.is_none(), "debug trace recording was already started");
        set(&mut cx.cheats().debug_steps, Some(Vec::new()))
    });
    vm.on("stopAndReturnDebugTraceRecording", |cx, ()| give(cx.cheats().debug_steps.take().ok_or("nothing recorded")?));
}

impl Cheats {
    pub(super) fn record_debug_step(&mut self, evm: &Evm, frame: &Interpreter, opcode: u8) {
        let Some(steps) = &mut self.debug_steps else { return };
        let count = OpCode::new(opcode).map_or(0, |known| known.inputs().into());
        let operands: Vec<_> = frame.stack.data().iter().rev().take(count).copied().collect();
        let at = |place: usize| operands.get(place).map_or(0, U256::saturating_to::<usize>);
        let (start, size) = match opcode {
            op::MLOAD => (at(0), 32),
            op::KECCAK256 | op::LOG0..=op::LOG4 | op::RETURN | op::REVERT => (at(0), at(1)),
            op::CREATE | op::CREATE2 | op::MCOPY => (at(1), at(2)),
            op::DELEGATECALL | op::STATICCALL => (at(2), at(3)),
            op::CALL | op::CALLCODE => (at(3), at(4)),
            _ => (0, 0),
        };
        let memory = frame.memory.context_memory();
        let read = memory.iter().copied().skip(start).chain(std::iter::repeat(0));
        let read = read.take(size.min(evm.env.memory_limit as usize)).collect();
        steps.push((operands, read, opcode.into(), evm.depth() as u64, false, frame.input.target_address));
    }

    pub(super) fn end_debug_frame(&mut self, reply: &Reply) {
        if let Some(last) = self.debug_steps.as_mut().and_then(|steps| steps.last_mut()) {
            last.4 |= matches!(reply.status, Status::OutOfGas | Status::MemoryOOG | Status::InvalidOperandOOG);
        }
    }
}
