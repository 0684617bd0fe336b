//! The instruction table: revm's, with a few opcodes replaced. Nothing else runs per opcode.

use std::ops::BitOr;

use alloy_primitives::{Address, U256};
use revm::{
    bytecode::opcode as op,
    interpreter::{
        GasTable, Instruction, InstructionContext, InstructionTable, Interpreter, instruction_table,
        instructions::{control, gas_table_spec, host, stack, system},
        interpreter::EthInterpreter,
        interpreter_types::{Jumps, LegacyBytecode},
    },
};

use super::{Evm, SpecId, Status, marked_site};

type Context<'a> = InstructionContext<'a, Evm, EthInterpreter>;
type Step = Result<(), Status>;

/// A set of opcodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Opcodes([u128; 2]);

impl Opcodes {
    pub const NONE: Self = Self([0; 2]);
    pub const ALL: Self = Self([u128::MAX; 2]);

    pub const fn of(opcodes: &[u8]) -> Self {
        let (mut set, mut index) = (Self::NONE, 0);
        while index < opcodes.len() {
            set.0[opcodes[index] as usize / 128] |= 1 << (opcodes[index] % 128);
            index += 1;
        }
        set
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] != 0
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(half, bits)| {
            let rests = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
            rests.take_while(|&bits| bits != 0).map(move |bits| half * 128 + bits.trailing_zeros() as usize)
        })
    }
}

impl BitOr for Opcodes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

#[derive(Clone)]
pub(super) struct Table {
    instructions: InstructionTable<EthInterpreter, Evm>,
    prices: GasTable,
}

impl Table {
    pub fn new(spec: SpecId, cheap_gas: bool, notes_code: bool) -> Self {
        let (mut instructions, mut prices) = (instruction_table(), gas_table_spec(spec));
        let mut replace = |opcode: u8, run: fn(Context) -> Step| instructions[opcode as usize] = Instruction::new(run);
        replace(op::CALLDATALOAD, calldataload);
        replace(op::RETURNDATACOPY, returndatacopy);
        replace(op::JUMPDEST, jumpdest);
        replace(op::JUMPI, jumpi);
        replace(op::GAS, gas);
        replace(op::KECCAK256, keccak);
        replace(op::EXTCODEHASH, extcodehash);
        if notes_code {
            replace(op::PUSH32, noted_push);
            replace(op::CODECOPY, noted_codecopy);
            replace(op::EXTCODECOPY, noted_extcodecopy);
        }
        if cheap_gas {
            let free = (op::ADD..=op::CLZ).chain(op::PUSH0..=op::SWAP16);
            free.chain([op::POP, op::CALLDATALOAD, op::RETURNDATACOPY]).for_each(|opcode| prices[opcode as usize] = 0);
            [op::JUMP, op::JUMPI].into_iter().for_each(|opcode| prices[opcode as usize] = 1);
        }
        Self { instructions, prices }
    }

    /// A trap suspends its frame with no action, one byte past the opcode.
    pub fn with_traps(&self, traps: Opcodes) -> Self {
        let mut table = self.clone();
        for opcode in traps.iter() {
            (table.instructions[opcode], table.prices[opcode]) = (Instruction::new(|_| Err(Status::Suspend)), 0);
        }
        table
    }

    #[inline(always)]
    pub fn step(&self, frame: &mut Interpreter, evm: &mut Evm) -> Step {
        frame.step(&self.instructions, &self.prices, evm)
    }

    pub fn price(&self, opcode: u8) -> u16 {
        self.prices[usize::from(opcode)]
    }

    /// Runs an opcode whose price has been paid.
    #[inline(always)]
    pub fn execute(&self, opcode: u8, frame: &mut Interpreter, evm: &mut Evm) -> Step {
        self.instructions[usize::from(opcode)].execute(Context { interpreter: frame, host: evm })
    }

    /// The hot loop.
    #[inline(never)]
    pub fn run(&self, frame: &mut Interpreter, evm: &mut Evm) -> Status {
        if let Err(status) = enter_trace(frame, evm, 0) {
            return status;
        }
        loop {
            if let Err(status) = self.step(frame, evm) {
                return status;
            }
        }
    }
}

fn calldataload(context: Context) -> Step {
    if let Some(top) = context.interpreter.stack.top()
        && let Some(site) = marked_site(top)
    {
        *top = context.host.read_probe(site);
        return Ok(());
    }
    system::calldataload(context)
}

fn returndatacopy(context: Context) -> Step {
    let Some(site) = context.interpreter.stack.data().last().and_then(marked_site) else {
        return system::returndatacopy(context);
    };
    let [_, a, b] = context.interpreter.stack.popn().ok_or(Status::StackUnderflow)?;
    context.host.report_to_probe(site, &a, &b);
    Ok(())
}

/// Every loop passes one.
fn jumpdest(Context { interpreter, host }: Context) -> Step {
    if interpreter.gas.remaining() < host.meter.alarm {
        return host.meter.inspect(interpreter, host.state.journal_length());
    }
    enter_trace(interpreter, host, 1)
}

#[inline(always)]
fn enter_trace(frame: &mut Interpreter, evm: &mut Evm, paid: u32) -> Step {
    evm.program.clone().map_or(Ok(()), |program| program.borrow_mut().enter(frame, evm, paid))
}

fn jumpi(context: Context) -> Step {
    if let (Some(program), Ok(condition)) = (&context.host.program, context.interpreter.stack.peek(1)) {
        program.borrow_mut().note_branch(context.interpreter.bytecode.pc() - 1, !condition.is_zero());
    }
    control::jumpi(context)
}

fn gas(context: Context) -> Step {
    let next = context.interpreter.bytecode.opcode();
    context.host.meter.saw_gas |= !matches!(next, op::CALL | op::STATICCALL | op::DELEGATECALL | op::CALLCODE);
    // A loop that reads its gas may end by it.
    context.host.meter.look = None;
    match context.host.meter.frozen_at {
        Some(gas) => context.interpreter.stack.push(U256::from(gas)).then_some(()).ok_or(Status::StackOverflow),
        None => system::gas(context),
    }
}

/// Short inputs are mostly the slots of mappings, which come up again and again.
fn keccak(context: Context) -> Step {
    let Context { interpreter: frame, host } = context;
    let &[.., length, offset] = &frame.stack.data()[..] else { return Err(Status::StackUnderflow) };
    let (Ok(length @ 1..=64), Ok(offset)) = (usize::try_from(length), usize::try_from(offset)) else {
        return system::keccak256(Context { interpreter: frame, host });
    };
    if !frame.gas.record_regular_cost(host.rules.gas.keccak256_cost(length)) {
        return Err(Status::OutOfGas);
    }
    frame.resize_memory(&host.rules.gas, offset, length)?;
    let mut input = [0; 64];
    input[..length].copy_from_slice(&frame.memory.slice_len(offset, length));
    let hash = host.hashes.of(&input, length);
    frame.stack.pop()?;
    frame.stack.set(0, hash.into())
}

/// The state hashes code only when asked.
fn extcodehash(Context { interpreter: frame, host }: Context) -> Step {
    let address = Address::from_word(frame.stack.peek(0)?.into());
    host::extcodehash(Context { interpreter: frame, host })?;
    let code = host.read_code(address);
    if code.is_empty() { Ok(()) } else { frame.stack.set(0, code.hash_slow().into()) }
}

fn noted_push(Context { interpreter: frame, host }: Context) -> Step {
    host.note_code(frame.bytecode.bytecode_len(), frame.bytecode.pc(), 32);
    stack::push::<32, _, _>(Context { interpreter: frame, host })
}

fn noted_codecopy(Context { interpreter: frame, host }: Context) -> Step {
    let (start, count) = (frame.stack.peek(1)?, frame.stack.peek(2)?);
    host.note_code(frame.bytecode.bytecode_len(), start.saturating_to(), count.saturating_to());
    system::codecopy(Context { interpreter: frame, host })
}

fn noted_extcodecopy(Context { interpreter: frame, host }: Context) -> Step {
    let length = host.state.code(Address::from_word(frame.stack.peek(0)?.into())).len();
    host.note_code(length, frame.stack.peek(2)?.saturating_to(), frame.stack.peek(3)?.saturating_to());
    host::extcodecopy(Context { interpreter: frame, host })
}
