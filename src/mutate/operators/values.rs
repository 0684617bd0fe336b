//! Shared by the operators that replace a whole value.

use crate::{
    mutate::{
        change::Change,
        semantics::typing::{demanded_type, is_zero, zero_of},
    },
    syntax::{Kind, Node, Type},
};

/// A truth value becomes each of the two, and any other value its type's zero.
pub fn replace(value: Node<'_>) -> Option<Vec<Change<'_>>> {
    let ty = demanded_type(value).filter(|_| value.kind().is_expression() && !is_zero(value))?;
    match ty {
        Type::Bool if value.is(Kind::Literal) => Some(vec![Change::truth(value, false)]),
        Type::Bool => Some(vec![Change::truth(value, true), Change::truth(value, false)]),
        _ => Some(vec![Change::replace(value, zero_of(ty)?)]),
    }
}
