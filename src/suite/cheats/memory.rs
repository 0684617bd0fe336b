//! `expectSafeMemory`: a frame may touch only some of its memory.

use std::{collections::BTreeMap, ops::Range};

use alloy_primitives::hex;
use revm::{bytecode::opcode as op, interpreter::Interpreter};

use super::table::prelude::*;
use crate::evm::{Opcodes, marked_site};

#[rustfmt::skip]
pub const OPCODES: Opcodes = Opcodes::of(&[
    op::MSTORE, op::MSTORE8, op::MLOAD, op::CALLDATACOPY, op::CODECOPY, op::RETURNDATACOPY, op::EXTCODECOPY, op::CALL,
    op::CALLCODE, op::STATICCALL, op::DELEGATECALL, op::KECCAK256, op::LOG0, op::LOG1, op::LOG2, op::LOG3, op::LOG4,
    op::CREATE, op::CREATE2, op::RETURN, op::REVERT,
]);
/// The selector of `stopExpectSafeMemory()`, which has to be put somewhere.
const STOP: [u8; 4] = hex!("0956441b");
/// Solidity's scratch space and free memory pointer.
const RESERVED: Range<u64> = 0..0x60;

/// The allowed ranges for each depth.
#[derive(Clone, Default, PartialEq)]
pub struct SafeMemory(BTreeMap<usize, Vec<Range<u64>>>);

pub fn add(vm: &mut Table) {
    for (name, deeper) in [("expectSafeMemory", 0), ("expectSafeMemoryCall", 1)] {
        vm.on(name, move |cx, (start, end): (u64, u64)| {
            require!(start < end, "the range from {start} to {end} is empty");
            let depth = cx.depth() + deeper;
            cx.cheats().safe_memory.0.entry(depth).or_insert_with(|| vec![RESERVED]).push(start..end);
            done()
        });
    }
    vm.on("stopExpectSafeMemory", |cx, ()| {
        let depth = cx.depth();
        cx.cheats().safe_memory.0.remove(&depth);
        done()
    });
}

impl SafeMemory {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn check(&self, depth: usize, frame: &Interpreter, opcode: u8) -> Result<(), Bytes> {
        let Some(ranges) = self.0.get(&depth) else { return Ok(()) };
        let word = |place| frame.stack.peek(place).unwrap_or_default();
        let at = |place| word(place).saturating_to::<u64>();
        let memory = frame.memory.context_memory();
        let stops = |offset: u64| memory.get(offset as usize..).is_some_and(|rest| rest.starts_with(&STOP));
        let (start, size, writes) = match opcode {
            op::MSTORE if word(1).to_be_bytes::<32>().starts_with(&STOP) => return Ok(()),
            op::CALL if stops(at(3)) => return Ok(()),
            op::RETURNDATACOPY if marked_site(&word(0)).is_some() => return Ok(()),
            op::MSTORE => (at(0), 32, true),
            op::MSTORE8 => (at(0), 1, true),
            op::MLOAD if at(0) >= memory.len() as u64 => (at(0), 32, true),
            op::CALLDATACOPY | op::CODECOPY | op::RETURNDATACOPY => (at(0), at(2), true),
            op::EXTCODECOPY => (at(1), at(3), true),
            op::CALL | op::CALLCODE => (at(5), at(6), true),
            op::STATICCALL | op::DELEGATECALL => (at(4), at(5), true),
            op::KECCAK256 | op::LOG0..=op::LOG4 | op::RETURN | op::REVERT => (at(0), at(1), false),
            op::CREATE | op::CREATE2 => (at(1), at(2), false),
            _ => return Ok(()),
        };
        let last = start.saturating_add(size.saturating_sub(1));
        if ranges.iter().any(|range| range.contains(&start) && range.contains(&last))
            || !writes && last < memory.len() as u64
        {
            return Ok(());
        }
        Err(format!("{size} bytes of memory at {start:#x} are outside the safe ranges {ranges:x?}").into_bytes().into())
    }
}
