//! Whether a run learns something about code that probes have changed.

use std::sync::LazyLock;

use alloy_primitives::U256;
use regex::bytes::Regex;
use revm::{
    bytecode::{Bytecode, opcode as op},
    interpreter::{Interpreter, interpreter_types::Jumps},
};

use super::{Evm, MARKER};

/// How many opcodes to follow a size through.
const LOOKAHEAD: usize = 48;

impl Evm {
    /// The run has read something of this code. That matters only if it holds a probe.
    pub(super) fn look_at(&mut self, code: &Bytecode) {
        static MARKED: LazyLock<Regex> = LazyLock::new(|| {
            let bytes: String = MARKER.to_be_bytes()[4..].iter().map(|byte| format!(r"\x{byte:02x}")).collect();
            Regex::new(&format!("(?-u){bytes}")).expect("valid pattern")
        });
        self.meter.saw_code = self.meter.saw_code || MARKED.is_match(code.original_byte_slice());
    }
}

/// Whether the first use of the value on top of the stack is to tell it from zero, as before every Solidity call.
pub(super) fn is_only_tested_for_zero(frame: &Interpreter) -> bool {
    let (code, pc) = (frame.bytecode.bytes_slice(), frame.bytecode.pc());
    code.get(pc) == Some(&op::ISZERO) || follow(code, pc, frame.stack.data()).unwrap_or(false)
}

/// Runs ahead through the opcodes that only move values. `None` on the stack is the value in question.
fn follow(code: &[u8], mut pc: usize, stack: &[U256]) -> Option<bool> {
    let below = &stack[stack.len().saturating_sub(24)..stack.len() - 1];
    let mut stack: Vec<_> = below.iter().copied().map(Some).chain([None]).collect();
    for _ in 0..LOOKAHEAD {
        let opcode = *code.get(pc)?;
        pc += 1;
        match opcode {
            op::PUSH0..=op::PUSH32 => {
                let bytes = code.get(pc..pc + usize::from(opcode - op::PUSH0))?;
                stack.push(Some(U256::from_be_slice(bytes)));
                pc += bytes.len();
            }
            op::DUP1..=op::DUP16 => stack.push(stack[stack.len().checked_sub(usize::from(opcode - op::DUP1) + 1)?]),
            op::SWAP1..=op::SWAP16 => {
                let top = stack.len().checked_sub(1)?;
                stack.swap(top, top.checked_sub(usize::from(opcode - op::SWAP1) + 1)?);
            }
            op::POP => _ = stack.pop()?,
            op::JUMPDEST => {}
            op::JUMP => pc = stack.pop()??.try_into().ok()?,
            op::ISZERO => return Some(stack.pop()?.is_none()),
            op::JUMPI => return Some(stack.iter().nth_back(1)?.is_none()),
            op::EQ | op::LT | op::GT | op::SUB | op::XOR => {
                let operands = [stack.pop()?, stack.pop()?];
                // via-IR spells `size != 0` as a jump on `size - 0`.
                let is_arithmetic = matches!(opcode, op::SUB | op::XOR);
                match operands {
                    [None, Some(U256::ZERO)] | [Some(U256::ZERO), None] if is_arithmetic => stack.push(None),
                    [None, Some(other)] | [Some(other), None] => return Some(other <= U256::ONE && !is_arithmetic),
                    _ => return None,
                }
            }
            _ => return None,
        }
    }
    None
}
