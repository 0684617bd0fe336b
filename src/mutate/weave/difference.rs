//! Decides, from what the original computes, whether a mutant would have done anything else.
//!
//! Every doubt counts as a difference: that costs a run, where the opposite would cost a kill.

use alloy_primitives::{I256, U256};

use crate::{
    mutate::semantics::{
        shapes::{Binary, yul_call},
        typing::UINT256,
    },
    syntax::{Integer, Kind, Node, Type},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Whenever the site is reached.
    Always,
    /// The mutant changes only what is logged: only where a test looks at logs.
    Logged,
    /// The mutant skips code that has no effects: only when that code does not reach its end.
    Unfinished,
    /// The same for a condition, and also when it has the other value.
    Truth(bool),
    /// The mutant lets arithmetic wrap: only when the original overflows before it reaches its end.
    Overflow,
    /// When the two give different results. The mutant may have a constant for an operand.
    Result { original: Operation, mutant: Operation, operands: [Option<U256>; 2] },
}

/// An operator on one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    operator: Operator,
    integer: Integer,
    wraps: bool,
    /// The value is in the word's high bytes, as a `bytesN` is.
    left_aligned: bool,
    /// Assembly's shifts take the amount first.
    reversed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    /// What it says when the left operand is below, at and above the right one.
    Compare([bool; 3]),
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

impl Operation {
    /// `name` applied to the operands of a Solidity operation or a Yul call.
    pub fn at(node: Node, name: &str) -> Option<Self> {
        let operator = match name {
            "+" | "add" => Operator::Add,
            "-" | "sub" => Operator::Sub,
            "*" | "mul" => Operator::Mul,
            "/" | "div" | "sdiv" => Operator::Div,
            "%" | "mod" | "smod" => Operator::Mod,
            "<" | "lt" | "slt" => Operator::Compare([true, false, false]),
            "<=" => Operator::Compare([true, true, false]),
            ">" | "gt" | "sgt" => Operator::Compare([false, false, true]),
            ">=" => Operator::Compare([false, true, true]),
            "==" | "eq" => Operator::Compare([false, true, false]),
            "!=" => Operator::Compare([true, false, true]),
            "&" | "and" => Operator::And,
            "|" | "or" => Operator::Or,
            "^" | "xor" => Operator::Xor,
            "<<" | "shl" => Operator::Shl,
            ">>" | "shr" | "sar" => Operator::Shr,
            _ => return None,
        };
        if node.kind().is_yul() {
            let integer = Integer { signed: ["sdiv", "smod", "slt", "sgt", "sar"].contains(&name), ..UINT256 };
            let reversed = matches!(operator, Operator::Shl | Operator::Shr);
            return Some(Self { operator, integer, wraps: true, left_aligned: false, reversed });
        }
        let (integer, left_aligned) = match node.common_type() {
            Type::Integer(integer) => (integer, false),
            Type::FixedBytes(size) => (Integer { signed: false, bits: 8 * u16::from(size) }, true),
            Type::Address { .. } => (Integer { signed: false, bits: 160 }, false),
            _ => return None,
        };
        Some(Self {
            operator,
            integer,
            wraps: node.enclosing(Kind::UncheckedBlock).is_some(),
            left_aligned,
            reversed: false,
        })
    }

    /// The operation that a node has as written.
    pub fn of(node: Node) -> Option<Self> {
        Self::at(node, Binary::of(node).map(|binary| binary.operator).or_else(|| Some(yul_call(node)?.0))?)
    }

    /// Nothing where it may panic. The constants are numbers, whatever the type's alignment.
    pub fn result(self, words: [U256; 2], constants: [Option<U256>; 2]) -> Option<U256> {
        let is_shift = matches!(self.operator, Operator::Shl | Operator::Shr);
        let [first, second] = if self.reversed { [1, 0] } else { [0, 1] };
        let operand = |place: usize| {
            let unaligned = if self.left_aligned { words[place] >> (256 - self.integer.bits) } else { words[place] };
            self.wrapped(constants[place].unwrap_or(unaligned))
        };
        let (a, b) =
            (operand(first), if is_shift { constants[second].unwrap_or(words[second]) } else { operand(second) });
        let (signed_a, signed_b) = (I256::from_raw(a), I256::from_raw(b));
        let raw = |(value, overflowed): (I256, bool)| (value.into_raw(), overflowed);
        let (value, overflowed) = match (self.operator, self.integer.signed) {
            (Operator::Add, false) => a.overflowing_add(b),
            (Operator::Add, true) => raw(signed_a.overflowing_add(signed_b)),
            (Operator::Sub, false) => a.overflowing_sub(b),
            (Operator::Sub, true) => raw(signed_a.overflowing_sub(signed_b)),
            (Operator::Mul, false) => a.overflowing_mul(b),
            (Operator::Mul, true) => raw(signed_a.overflowing_mul(signed_b)),
            (Operator::Div, false) => (a.checked_div(b)?, false),
            (Operator::Div, true) => (signed_a.checked_div(signed_b)?.into_raw(), false),
            (Operator::Mod, false) => (a.checked_rem(b)?, false),
            (Operator::Mod, true) => (signed_a.checked_rem(signed_b)?.into_raw(), false),
            (Operator::Compare(table), signed) => {
                let order = if signed { signed_a.cmp(&signed_b) } else { a.cmp(&b) };
                return Some(U256::from(table[(order as i8 + 1) as usize]));
            }
            (Operator::And, _) => (a & b, false),
            (Operator::Or, _) => (a | b, false),
            (Operator::Xor, _) => (a ^ b, false),
            (Operator::Shl, _) => return Some(self.wrapped(a << b.saturating_to::<usize>())),
            (Operator::Shr, false) => (a >> b.saturating_to::<usize>(), false),
            (Operator::Shr, true) => (a.arithmetic_shr(b.saturating_to::<usize>().min(255)), false),
        };
        let wrapped = self.wrapped(value);
        (self.wraps || !overflowed && wrapped == value).then_some(wrapped)
    }

    /// Cuts a word to the type's width, and extends its sign.
    fn wrapped(self, word: U256) -> U256 {
        let spare = usize::from(256 - self.integer.bits);
        if self.integer.signed { (word << spare).arithmetic_shr(spare) } else { word << spare >> spare }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2_000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn int8_operations_agree_with_rusts_whatever_the_high_bits_hold(a: i8, b: i8, dirt: u64, wraps: bool) {
            let dirty = |value: i8| U256::from(dirt) << 8 | U256::from(value as u8);
            let result = |operator, right| {
                let operation = Operation { operator, integer: Integer { signed: true, bits: 8 }, wraps, left_aligned: false, reversed: false };
                operation.result([dirty(a), right], [None; 2]).map(|word| I256::from_raw(word).as_i8())
            };
            let expected = |(value, overflowed): (i8, bool)| (wraps || !overflowed).then_some(value);
            prop_assert_eq!(result(Operator::Add, dirty(b)), expected(a.overflowing_add(b)));
            prop_assert_eq!(result(Operator::Sub, dirty(b)), expected(a.overflowing_sub(b)));
            prop_assert_eq!(result(Operator::Mul, dirty(b)), expected(a.overflowing_mul(b)));
            prop_assert_eq!(result(Operator::Div, dirty(b)), (b != 0).then(|| a.overflowing_div(b)).and_then(expected));
            prop_assert_eq!(result(Operator::Mod, dirty(b)), (b != 0).then(|| a.wrapping_rem(b)));
            prop_assert_eq!(result(Operator::Compare([true, false, false]), dirty(b)), Some(i8::from(a < b)));
            let amount = u32::from(b as u8 % 12);
            prop_assert_eq!(result(Operator::Shl, U256::from(amount)), Some(a.unbounded_shl(amount)));
            prop_assert_eq!(result(Operator::Shr, U256::from(amount)), Some(a.unbounded_shr(amount)));
        }
    }
}
