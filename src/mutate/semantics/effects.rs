//! Whether running a piece of code changes anything, apart from gas and the chance that it reverts.

use super::shapes::{callee, is_conversion, written_place, yul_call};
use crate::syntax::{Kind, Node};

/// Deeper calls, and so recursion, count as having effects.
const MAX_CALL_DEPTH: usize = 5;

/// Yul's built-ins that neither touch memory nor change anything.
const INERT_BUILT_INS: &[&str] = &[
    "add",
    "sub",
    "mul",
    "div",
    "sdiv",
    "mod",
    "smod",
    "exp",
    "not",
    "lt",
    "gt",
    "slt",
    "sgt",
    "eq",
    "iszero",
    "and",
    "or",
    "xor",
    "byte",
    "shl",
    "shr",
    "sar",
    "clz",
    "addmod",
    "mulmod",
    "signextend",
    "sload",
    "tload",
    "caller",
    "callvalue",
    "calldataload",
    "calldatasize",
    "codesize",
    "extcodesize",
    "extcodehash",
    "returndatasize",
    "address",
    "balance",
    "selfbalance",
    "chainid",
    "origin",
    "gasprice",
    "basefee",
    "blockhash",
    "coinbase",
    "timestamp",
    "number",
    "gaslimit",
    "gas",
    "pop",
];

/// Whether skipping a node can be seen only when running it would not have reached its end.
/// Logs do not count here: only a test that watches for them can see them.
pub fn is_effect_free(node: Node) -> bool {
    is_effect_free_at(node, 0)
}

fn is_effect_free_at(node: Node, depth: usize) -> bool {
    node.descendants().all(|inner| {
        if let Some(place) = written_place(inner) {
            // A called function's own variables end with it.
            let is_local_word = place.ty().is_word() && place.is(Kind::Identifier) && !super::shapes::is_storage(place);
            return depth > 0 && is_local_word;
        }
        match inner.kind() {
            Kind::FunctionCall => is_conversion(inner) || is_effect_free_call(inner, depth),
            Kind::YulFunctionCall => {
                yul_call(inner).is_some_and(|(name, _)| INERT_BUILT_INS.contains(&name) || name == "revert")
            }
            Kind::YulAssignment => depth > 0,
            Kind::ModifierInvocation | Kind::PlaceholderStatement => false,
            Kind::BinaryOperation | Kind::UnaryOperation => {
                let bound = inner.attribute("function").and_then(|id| inner.ast().node(id.as_i64()?));
                bound.is_none_or(|function| is_effect_free_function(function, depth))
            }
            _ => true,
        }
    })
}

fn is_effect_free_call(call: Node, depth: usize) -> bool {
    match call.call_kind() {
        Some("internal") => {
            callee(call).and_then(Node::declaration).is_some_and(|function| is_effect_free_function(function, depth))
        }
        Some(kind) => {
            kind.starts_with("abiencode")
                || [
                    "require",
                    "assert",
                    "revert",
                    "error",
                    "event",
                    "keccak256",
                    "addmod",
                    "mulmod",
                    "metatype",
                    "wrap",
                    "unwrap",
                ]
                .contains(&kind)
        }
        None => false,
    }
}

/// An override could do more than the body that is seen here, so a virtual function never is.
fn is_effect_free_function(function: Node, depth: usize) -> bool {
    depth < MAX_CALL_DEPTH
        && function.flag("implemented")
        && !function.flag("virtual")
        && is_effect_free_at(function, depth + 1)
}

/// Whether assembly only computes a value: it cannot revert, and changes nothing.
pub fn is_inert_yul(node: Node) -> bool {
    node.descendants().filter_map(yul_call).all(|(name, _)| INERT_BUILT_INS.contains(&name))
}

/// Whether an expression cannot even revert.
pub fn is_inert(node: Node) -> bool {
    node.descendants().all(|inner| match inner.kind() {
        Kind::Identifier
        | Kind::Literal
        | Kind::MemberAccess
        | Kind::ElementaryTypeNameExpression
        | Kind::ElementaryTypeName => true,
        Kind::FunctionCall => is_conversion(inner) && inner.ty() != crate::syntax::Type::Enum,
        Kind::IndexAccess => {
            inner.child("baseExpression").is_some_and(|base| base.ty() == crate::syntax::Type::Mapping)
        }
        _ => false,
    })
}
