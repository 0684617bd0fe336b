//! The values of constant expressions.

use alloy_primitives::{Signed, U256};

use super::shapes::{Binary, unary};
use crate::syntax::{Integer, Kind, Node, Type};

/// Wide enough for any integer type, with room to see it overflow.
pub type Number = Signed<576, 9>;

pub fn number(value: i64) -> Number {
    Number::try_from(value).expect("small numbers fit")
}

pub fn range(integer: Integer) -> (Number, Number) {
    let limit = Number::ONE << usize::from(integer.bits - u16::from(integer.signed));
    (if integer.signed { -limit } else { Number::ZERO }, limit - Number::ONE)
}

pub fn fits(value: Number, integer: Integer) -> bool {
    let (min, max) = range(integer);
    (min..=max).contains(&value)
}

/// The number as the EVM holds it.
pub fn word(value: Number) -> U256 {
    U256::wrapping_from(value.into_raw())
}

/// The value of an expression of literals, a constant that is one, or a type's `min` or `max`.
pub fn value_of(node: Node) -> Option<Number> {
    if let Some(fraction) = node.type_identifier().strip_prefix("t_rational_") {
        return fraction.strip_suffix("_by_1")?.replace("minus_", "-").parse().ok();
    }
    let node = node.unparenthesised();
    if node.is(Kind::YulLiteral) {
        return node.string("value").parse().ok().filter(|_| node.string("kind") == "number");
    }
    if node.child("expression").is_some_and(|base| base.type_identifier().starts_with("t_magic_meta_type")) {
        let (min, max) = range(node.ty().integer()?);
        return Some(if node.string("memberName") == "min" { min } else { max });
    }
    value_of(node.declaration().filter(|declaration| declaration.flag("constant"))?.child("value")?)
}

pub fn has_value(node: Node, value: i64) -> bool {
    value_of(node) == Some(number(value))
}

/// The outermost expression of literals that holds a node.
pub fn literal_tree(node: Node<'_>) -> Node<'_> {
    node.ancestors()
        .take_while(|node| node.kind().is_expression() && node.ty() == Type::Rational)
        .last()
        .unwrap_or(node)
}

/// The value of a node's [`literal_tree`] when the node has another value, if that is a whole number.
pub fn refold(node: Node, value: Number) -> Option<Number> {
    if node == literal_tree(node) {
        return Some(value);
    }
    let parent = node.parent()?;
    let folded = match (Binary::of(parent), unary(parent)) {
        (Some(binary), _) if binary.left == node => fold(value, binary.operator, value_of(binary.right)?)?,
        (Some(binary), _) => fold(value_of(binary.left)?, binary.operator, value)?,
        (_, Some(("-", _))) => -value,
        (_, Some(("~", _))) => !value,
        _ => value,
    };
    refold(parent, folded)
}

/// Exact arithmetic, as solc does it on literals. Nothing for a fraction or a huge result.
pub fn fold(left: Number, operator: &str, right: Number) -> Option<Number> {
    let small_right = || u32::try_from(right).ok().filter(|&amount| amount < 300);
    let power_of_two = || Some(Number::ONE << small_right()? as usize);
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right).filter(|quotient| *quotient * right == left),
        "%" => left.checked_rem(right),
        "**" => (0..small_right()?).try_fold(Number::ONE, |power, _| power.checked_mul(left)),
        "<<" => left.checked_mul(power_of_two()?),
        ">>" => left.checked_div_euclid(power_of_two()?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        _ => None,
    }
}

/// Whether a number has so many digits, as a hash or a fixed-point constant has, that its last seldom matters.
pub fn is_long(number: Number) -> bool {
    number.unsigned_abs().bit_len() > 72
}
