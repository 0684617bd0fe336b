//! Runs hot code several times faster than one opcode at a time, with the same effects and gas.
//!
//! Most of what solc emits only moves values on the stack and jumps to small helpers. A *trace* is the likely path
//! from some place, through those jumps, as operations on registers with no moves left. Where a branch goes the other
//! way, an *exit* builds the stack that the opcodes would have left. Calls, traps and cold code stay with revm.
//!
//! Woven code is mostly probes, of which a mutant's run needs one. So a trace takes them all to be off, and has a
//! *general* twin for the runs in which one of its own is not.

mod builder;
mod run;
mod translate;

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    rc::Rc,
};

use alloy_primitives::{Bytes, U256};
use revm::bytecode::Bytecode;

pub use run::Registers;

use super::{Memo, Opcodes};

/// Translating costs as much as about this many plain runs.
const HOT: u16 = 16;
/// No trace starts here.
const NEVER: u16 = u16::MAX;
/// The first registers hold the top of the stack as the trace found it, the deepest first.
const INPUTS: usize = 48;
const REGISTERS: usize = 256;
const KEPT_CODE_BYTES: usize = 8 << 20;

/// A register, or `REGISTERS` plus the place of a constant.
type Operand = u16;

/// What one machine has learnt about one piece of code.
pub struct Program {
    code: Bytecode,
    /// By offset: how often it was reached, or `HOT` plus the place of its trace.
    starts: Vec<u16>,
    /// By the offset of a `JUMPI`: above 0 if it has mostly jumped, below 0 if not, 0 if it has never run.
    leanings: Vec<i8>,
    traces: Vec<Trace>,
}

pub type SharedProgram = Rc<RefCell<Program>>;

/// The programs of one price list.
pub struct Programs {
    /// By the code's address in memory, which the entry keeps from being reused.
    by_address: Memo<usize, (Bytecode, SharedProgram)>,
    by_content: Memo<Bytes, SharedProgram>,
}

#[derive(Default)]
struct Trace {
    /// The last is an `Exit`.
    steps: Vec<Step>,
    constants: Vec<U256>,
    exits: Vec<Exit>,
    /// What the exits push.
    pushes: Vec<Operand>,
    /// The heights of the stack at which none of its opcodes underflows or overflows it.
    heights: Range<usize>,
    opcodes: Opcodes,
    /// The sites whose probes it has left out.
    silenced: Vec<u32>,
    /// Where there are any.
    general: Option<Box<Trace>>,
    /// The site that was last looked for among them, and whether it is one.
    last_sought: Cell<Option<(u32, bool)>>,
}

#[derive(Clone, Copy)]
struct Step {
    kind: Kind,
    /// The register of its result.
    to: u8,
    /// In the order in which the opcode pops them.
    a: Operand,
    b: Operand,
    opcode: u8,
    /// For an exit, its place; for a probe, its site; for a note, its offset; else the fixed gas of the trace so far.
    number: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Lt,
    Gt,
    Slt,
    Sgt,
    Eq,
    And,
    Or,
    Xor,
    Shl,
    /// The last of those with no effects.
    Shr,
    Load,
    Store,
    ReadProbe,
    /// Its operands are the opcode's last two.
    Report,
    /// Adds the operand of a `PUSH32` to the footprint.
    NotePush,
    /// Hands revm an operand that a `Delegate` has no room for.
    Push,
    /// revm runs the opcode.
    Delegate,
    ExitIfZero,
    ExitUnlessZero,
    Exit,
}

struct Exit {
    /// The fixed gas of the opcodes on the way to it.
    gas: u32,
    pops: usize,
    pushes: Range<usize>,
    next: Next,
}

#[derive(Clone, Copy)]
enum Next {
    At(usize),
    /// A jump to a place that only the run knows.
    Jump(Operand),
}

impl Default for Programs {
    fn default() -> Self {
        Self { by_address: Memo::holding(KEPT_CODE_BYTES), by_content: Memo::holding(KEPT_CODE_BYTES) }
    }
}

impl Programs {
    pub fn of(&mut self, code: &Bytecode) -> SharedProgram {
        let (address, weight) = (code.bytes_slice().as_ptr().addr(), code.len() + 256);
        if let Some((_, program)) = self.by_address.get(&address) {
            return program.clone();
        }
        let content = code.original_bytes();
        let program = self.by_content.get(&content).cloned().unwrap_or_else(|| {
            let length = code.bytes_slice().len();
            let program =
                Program { code: code.clone(), starts: vec![0; length], leanings: vec![0; length], traces: Vec::new() };
            let program = Rc::new(RefCell::new(program));
            self.by_content.insert(content, program.clone(), weight);
            program
        });
        self.by_address.insert(address, (code.clone(), program.clone()), weight);
        program
    }
}

impl Program {
    pub fn note_branch(&mut self, offset: usize, jumped: bool) {
        let leaning = &mut self.leanings[offset];
        let step = if jumped { 1 } else { -1 };
        *leaning = match (*leaning + step).clamp(-8, 8) {
            0 => step,
            next => next,
        };
    }
}

/// The result of a step that depends only on its operands.
#[inline(always)]
fn compute(kind: Kind, a: &U256, b: &U256) -> U256 {
    let signed = |word: &U256| alloy_primitives::I256::from_raw(*word);
    let shift = || usize::try_from(a).unwrap_or(usize::MAX).min(256);
    match kind {
        Kind::Add => a.wrapping_add(*b),
        Kind::Sub => a.wrapping_sub(*b),
        Kind::Mul => a.wrapping_mul(*b),
        Kind::Div => a.checked_div(*b).unwrap_or_default(),
        Kind::Mod => a.checked_rem(*b).unwrap_or_default(),
        Kind::Lt => U256::from(a < b),
        Kind::Gt => U256::from(a > b),
        Kind::Slt => U256::from(signed(a) < signed(b)),
        Kind::Sgt => U256::from(signed(a) > signed(b)),
        Kind::Eq => U256::from(is_zero(&(a ^ b))),
        Kind::And => a & b,
        Kind::Or => a | b,
        Kind::Xor => a ^ b,
        Kind::Shl => b.wrapping_shl(shift()),
        Kind::Shr => b.wrapping_shr(shift()),
        _ => unreachable!("the step has effects"),
    }
}

#[inline(always)]
fn is_zero(word: &U256) -> bool {
    let [a, b, c, d] = *word.as_limbs();
    // Word by word: a wider load would wait for the narrow stores that have just set it.
    a == 0 && b | c | d == 0
}
