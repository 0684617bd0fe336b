//! A trace in the making, with the stack as it would be so far.

use alloy_primitives::U256;
use revm::interpreter::STACK_LIMIT;

use super::{Exit, INPUTS, Kind, Next, Operand, REGISTERS, Step, Trace, compute};
use crate::evm::Opcodes;

/// The most operands that a delegated opcode puts on the real stack.
const DELEGATED_OPERANDS: usize = 8;

pub struct Builder {
    trace: Trace,
    /// It starts as the input registers.
    pub stack: Vec<Operand>,
    /// How many of those no opcode has reached.
    untouched: usize,
    highest: usize,
    /// By register, less `INPUTS`: the place of the step that sets it.
    setters: Vec<usize>,
    pub gas: u32,
    /// Probes read 0 and report nothing.
    pub is_silent: bool,
}

impl Builder {
    pub fn new(is_silent: bool) -> Self {
        Self {
            trace: Trace::default(),
            stack: (0..INPUTS as Operand).collect(),
            untouched: INPUTS,
            highest: INPUTS,
            setters: Vec::new(),
            gas: 0,
            is_silent,
        }
    }

    /// Notes an opcode that is about to be translated. Returns whether there is room for it.
    pub fn admit(&mut self, opcode: u8, operands: usize, price: u16) -> bool {
        if operands > self.stack.len() || INPUTS + self.setters.len() >= REGISTERS {
            return false;
        }
        self.untouched = self.untouched.min(self.stack.len() - operands);
        self.highest = self.highest.max(self.stack.len() + 1);
        self.trace.opcodes = self.trace.opcodes | Opcodes::of(&[opcode]);
        self.gas += u32::from(price);
        true
    }

    pub fn silence(&mut self, site: u32) {
        self.trace.silenced.push(site);
    }

    pub fn pop(&mut self) -> Operand {
        self.stack.pop().expect("the opcode was admitted")
    }

    pub fn constant(&mut self, value: U256) -> Operand {
        self.trace.constants.push(value);
        (REGISTERS + self.trace.constants.len() - 1) as Operand
    }

    pub fn value_of(&self, operand: Operand) -> Option<U256> {
        Some(self.trace.constants[usize::from(operand).checked_sub(REGISTERS)?])
    }

    /// Adds a step with no result.
    pub fn effect(&mut self, kind: Kind, opcode: u8, [a, b]: [Operand; 2], number: u32) {
        self.trace.steps.push(Step { kind, to: 0, a, b, opcode, number });
    }

    /// Adds a step, and pushes its result.
    pub fn result(&mut self, kind: Kind, opcode: u8, [a, b]: [Operand; 2], number: u32) {
        let to = (INPUTS + self.setters.len()) as u8;
        self.setters.push(self.trace.steps.len());
        self.trace.steps.push(Step { kind, to, a, b, opcode, number });
        self.stack.push(to.into());
    }

    /// Pushes the result of a pure operation, which takes no step where it is known already.
    pub fn calculate(&mut self, kind: Kind, a: Operand, b: Operand) {
        let known = match (kind, self.value_of(a), self.value_of(b)) {
            (_, Some(a), Some(b)) => self.constant(compute(kind, &a, &b)),
            (Kind::Add | Kind::Or | Kind::Shl | Kind::Shr, Some(U256::ZERO), _) | (Kind::And, Some(U256::MAX), _) => b,
            (Kind::Add | Kind::Or | Kind::Sub, _, Some(U256::ZERO)) | (Kind::And, _, Some(U256::MAX)) => a,
            _ => {
                let is_same = |step: &&Step| step.kind == kind && self.alike(step.a, a) && self.alike(step.b, b);
                match self.trace.steps.iter().rfind(is_same) {
                    Some(earlier) => earlier.to.into(),
                    None => return self.result(kind, 0, [a, b], 0),
                }
            }
        };
        self.stack.push(known);
    }

    fn alike(&self, a: Operand, b: Operand) -> bool {
        a == b || self.value_of(a).is_some_and(|value| self.value_of(b) == Some(value))
    }

    /// Leaves the trace where the condition is zero, or where it is not.
    pub fn exit_when(&mut self, mut condition: Operand, mut is_zero: bool, next: Next) {
        let setter = |builder: &Self, operand| {
            Some(builder.trace.steps[*builder.setters.get(usize::from(operand).checked_sub(INPUTS)?)?])
        };
        // `ISZERO` is a comparison with 0.
        while let Some(step) =
            setter(self, condition).filter(|it| it.kind == Kind::Eq && self.value_of(it.b) == Some(U256::ZERO))
        {
            (condition, is_zero) = (step.a, !is_zero);
        }
        self.exit(if is_zero { Kind::ExitIfZero } else { Kind::ExitUnlessZero }, condition, next);
    }

    fn exit(&mut self, kind: Kind, condition: Operand, next: Next) {
        let in_place =
            (self.untouched..self.stack.len().min(INPUTS)).take_while(|&at| usize::from(self.stack[at]) == at);
        let kept = self.untouched + in_place.count();
        let start = self.trace.pushes.len();
        self.trace.pushes.extend(&self.stack[kept..]);
        self.effect(kind, 0, [condition, 0], self.trace.exits.len() as u32);
        self.trace.exits.push(Exit {
            gas: self.gas,
            pops: INPUTS - kept,
            pushes: start..self.trace.pushes.len(),
            next,
        });
    }

    pub fn finish(mut self, next: Next) -> Trace {
        self.exit(Kind::Exit, 0, next);
        let mut trace = self.trace;
        trace.heights = INPUTS - self.untouched..STACK_LIMIT.saturating_sub(self.highest - INPUTS + DELEGATED_OPERANDS);
        let mut is_read = vec![false; REGISTERS + trace.constants.len()];
        let targets =
            trace.exits.iter().filter_map(|exit| if let Next::Jump(target) = exit.next { Some(target) } else { None });
        trace.pushes.iter().copied().chain(targets).for_each(|operand| is_read[usize::from(operand)] = true);
        let is_needed = |step: &Step| {
            let is_needed = step.kind as u8 > Kind::Shr as u8 || is_read[usize::from(step.to)];
            [step.a, step.b].into_iter().for_each(|operand| is_read[usize::from(operand)] |= is_needed);
            is_needed
        };
        trace.steps = trace.steps.into_iter().rev().filter(is_needed).collect();
        trace.steps.reverse();
        trace
    }
}
