//! Follows the likely path through code, opcode by opcode.

use alloy_primitives::U256;
use revm::bytecode::opcode::{self as op, OpCode};

use super::{Kind, Next, Operand, Program, Trace, builder::Builder};
use crate::evm::{Evm, SpecId, marked_site};

/// Past this many opcodes, a trace ends at the next `JUMPDEST`; past twice as many, anywhere.
const LENGTH: usize = 400;

/// Those that end or start a frame, or that look at the code or the stack beyond their operands.
fn ends_trace(opcode: u8, spec: SpecId) -> bool {
    matches!(opcode, op::STOP | op::PC | op::GAS | op::EXTCODESIZE)
        || opcode > op::LOG4
        || opcode == op::PUSH0 && spec < SpecId::SHANGHAI
}

fn pure_kind(opcode: u8) -> Option<Kind> {
    Some(match opcode {
        op::ADD => Kind::Add,
        op::SUB => Kind::Sub,
        op::MUL => Kind::Mul,
        op::DIV => Kind::Div,
        op::MOD => Kind::Mod,
        op::LT => Kind::Lt,
        op::GT => Kind::Gt,
        op::SLT => Kind::Slt,
        op::SGT => Kind::Sgt,
        op::EQ | op::ISZERO => Kind::Eq,
        op::AND => Kind::And,
        op::OR => Kind::Or,
        op::XOR | op::NOT => Kind::Xor,
        op::SHL => Kind::Shl,
        op::SHR => Kind::Shr,
        _ => return None,
    })
}

impl Program {
    /// None where not even the first opcode can be in a trace.
    #[cold]
    pub(super) fn translate(&self, start: usize, evm: &Evm) -> Option<Trace> {
        let trace = self.follow(start, Builder::new(true), evm)?;
        let general = (!trace.silenced.is_empty()).then(|| self.follow(start, Builder::new(false), evm));
        Some(Trace { general: general.flatten().map(Box::new), ..trace })
    }

    fn follow(&self, start: usize, mut builder: Builder, evm: &Evm) -> Option<Trace> {
        let (code, spec) = (self.code.bytes_slice(), evm.rules.spec);
        let mut offset = start;
        for length in 0..2 * LENGTH {
            let opcode = code[offset];
            let operands = OpCode::new(opcode).map(|known| usize::from(known.inputs()));
            let is_over = opcode == op::JUMPDEST && length > 0 && (offset == start || length > LENGTH);
            let is_unknown_branch = opcode == op::JUMPI && self.leanings[offset] == 0;
            let goes_on = spec >= SpecId::PETERSBURG && !is_over && !is_unknown_branch && !ends_trace(opcode, spec);
            if !operands
                .is_some_and(|operands| goes_on && builder.admit(opcode, operands, evm.rules.table.price(opcode)))
            {
                return (length > 0).then(|| builder.finish(Next::At(offset)));
            }
            if opcode == op::PUSH32 && evm.rules.notes_code {
                builder.effect(Kind::NotePush, opcode, [0; 2], offset as u32 + 1);
            }
            match self.add(&mut builder, offset) {
                Next::At(next) => offset = next,
                jump => return Some(builder.finish(jump)),
            }
        }
        Some(builder.finish(Next::At(offset)))
    }

    /// Returns where the path goes on.
    fn add(&self, builder: &mut Builder, offset: usize) -> Next {
        let code = self.code.bytes_slice();
        let (opcode, mut next, height) = (code[offset], offset + 1, builder.stack.len());
        match opcode {
            op::JUMPDEST => {}
            op::POP => _ = builder.pop(),
            op::PUSH0..=op::PUSH32 => {
                next += usize::from(opcode - op::PUSH0);
                let constant = builder.constant(U256::from_be_slice(&code[offset + 1..next]));
                builder.stack.push(constant);
            }
            op::DUP1..=op::DUP16 => builder.stack.push(builder.stack[height - 1 - usize::from(opcode - op::DUP1)]),
            op::SWAP1..=op::SWAP16 => builder.stack.swap(height - 1, height - 2 - usize::from(opcode - op::SWAP1)),
            op::JUMP => return self.target(builder),
            op::JUMPI => {
                let (target, condition) = (self.target(builder), builder.pop());
                let known = builder.value_of(condition);
                let jumps = known.map_or(self.leanings[offset] > 0, |value| !value.is_zero());
                let (likely, other) = if jumps { (target, Next::At(next)) } else { (Next::At(next), target) };
                if known.is_none() {
                    builder.exit_when(condition, jumps, other);
                }
                return likely;
            }
            _ => add_operation(builder, opcode),
        }
        Next::At(next)
    }

    /// A bad target is left for the run to find.
    fn target(&self, builder: &mut Builder) -> Next {
        let operand = builder.pop();
        builder.value_of(operand).and_then(|value| self.destination(&value)).map_or(Next::Jump(operand), Next::At)
    }

    #[inline(always)]
    pub(super) fn destination(&self, target: &U256) -> Option<usize> {
        usize::try_from(target)
            .ok()
            .filter(|&offset| self.code.legacy_jump_table().is_some_and(|table| table.is_valid(offset)))
    }
}

fn add_operation(builder: &mut Builder, opcode: u8) {
    let known = OpCode::new(opcode).expect("the opcode was admitted");
    let operands: Vec<Operand> = (0..known.inputs()).map(|_| builder.pop()).collect();
    let [a, b] = [0, 1].map(|place| operands.get(place).copied().unwrap_or_default());
    if let Some(kind) = pure_kind(opcode) {
        let b = match opcode {
            op::ISZERO => builder.constant(U256::ZERO),
            op::NOT => builder.constant(U256::MAX),
            _ => b,
        };
        return builder.calculate(kind, a, b);
    }
    let (kind, number) = match (opcode, builder.value_of(a).and_then(|value| marked_site(&value))) {
        (op::CALLDATALOAD, Some(site)) if builder.is_silent => {
            let off = builder.constant(U256::ZERO);
            builder.stack.push(off);
            return builder.silence(site);
        }
        (op::RETURNDATACOPY, Some(site)) if builder.is_silent => return builder.silence(site),
        (op::CALLDATALOAD, Some(site)) => (Kind::ReadProbe, site),
        (op::RETURNDATACOPY, Some(site)) => return builder.effect(Kind::Report, opcode, [b, operands[2]], site),
        (op::MLOAD, _) => (Kind::Load, builder.gas),
        (op::MSTORE, _) => (Kind::Store, builder.gas),
        _ => (Kind::Delegate, builder.gas),
    };
    operands.iter().skip(2).rev().for_each(|&deeper| builder.effect(Kind::Push, 0, [deeper, 0], 0));
    match known.outputs() {
        0 => builder.effect(kind, opcode, [a, b], number),
        _ => builder.result(kind, opcode, [a, b], number),
    }
}
