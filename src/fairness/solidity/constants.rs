//! The values of constant integer expressions.

use alloy_primitives::I256;

use super::operands;
use crate::syntax::{Integer, Kind, Node};

/// None for what is not constant, and for what does not fit `int256`.
pub fn constant(node: Node) -> Option<I256> {
    let node = node.unparenthesised();
    if let Some(digits) = node.type_identifier().strip_prefix("t_rational_") {
        return I256::from_dec_str(&digits.strip_suffix("_by_1")?.replace("minus_", "-")).ok();
    }
    let (min, max) = limits(node.ty().integer()?);
    let value = match node.kind() {
        Kind::BinaryOperation => {
            let [left, right] = operands(node)?;
            let (left, right) = (constant(left)?, constant(right)?);
            match node.string("operator") {
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                "*" => left.checked_mul(right),
                "/" => left.checked_div(right),
                "**" if !right.is_negative() => left.checked_pow(right.into_raw()),
                _ => None,
            }
        }
        Kind::FunctionCall if node.string("kind") == "typeConversion" => constant(node.child("arguments")?),
        Kind::MemberAccess if node.child("expression")?.call_kind() == Some("metatype") => {
            match node.string("memberName") {
                "min" => Some(min),
                _ => max,
            }
        }
        _ => constant(node.declaration().filter(|declaration| declaration.flag("constant"))?.child("value")?),
    }?;
    (min <= value && max.is_none_or(|max| value <= max)).then_some(value)
}

/// The least and the greatest value of a type. That of `uint256` does not fit.
pub fn limits(integer: Integer) -> (I256, Option<I256>) {
    let spare = 256 - usize::from(integer.bits);
    match integer.signed {
        true => (I256::MIN.asr(spare), Some(I256::MAX.asr(spare))),
        false => (I256::ZERO, spare.checked_sub(1).map(|spare| I256::MAX.asr(spare))),
    }
}
