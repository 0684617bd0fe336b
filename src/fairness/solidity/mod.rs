//! Questions about solc's tree that several parts of this command ask.

mod calls;
mod constants;
mod types;

pub use calls::{
    bases, constructor, entry_points, find_contract, is_deployable, parameters, reachable, resolve, returns,
};
pub use constants::{constant, limits};
pub use types::{Imports, abi_integer, abi_type, is_word};

use crate::syntax::{Kind, Node};

/// Whether a node is `object.member`, for one of Solidity's built-in objects.
pub fn is_global(node: Node, object: &str, member: &str) -> bool {
    let is_object = |base: Node| base.name() == object && base.declaration().is_none();
    node.string("memberName") == member && node.child("expression").is_some_and(is_object)
}

/// `block.timestamp`, `block.number`, or the `now` of old.
pub fn is_clock(node: Node) -> bool {
    let is_now = node.is(Kind::Identifier) && node.name() == "now" && node.declaration().is_none();
    is_now || is_global(node, "block", "timestamp") || is_global(node, "block", "number")
}

/// The two sides of `<`, `<=`, `==`, `!=`, `>=` or `>`.
pub fn comparison(node: Node<'_>) -> Option<[Node<'_>; 2]> {
    operands(node).filter(|_| ["<", "<=", "==", "!=", ">=", ">"].contains(&node.string("operator")))
}

pub fn operands(node: Node<'_>) -> Option<[Node<'_>; 2]> {
    Some([node.child("leftExpression")?.unparenthesised(), node.child("rightExpression")?.unparenthesised()])
}

/// The nearest node above that is not a pair of parentheses.
pub fn user_of(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().skip(1).find(|above| above.unparenthesised() == *above)
}

/// The state variable that a name refers to, unless that is a constant.
pub fn state_variable(node: Node<'_>) -> Option<Node<'_>> {
    node.declaration().filter(|declaration| declaration.flag("stateVariable") && !declaration.flag("constant"))
}

/// What a call calls, less any `{value: …}`.
pub fn callee(call: Node<'_>) -> Option<Node<'_>> {
    let callee = call.child("expression")?.unparenthesised();
    if callee.is(Kind::FunctionCallOptions) { callee.child("expression") } else { Some(callee) }
}

/// Whether a call is of a function that cannot change the state.
pub fn is_read_only(call: Node) -> bool {
    let kind = callee(call).map_or("", |callee| callee.type_identifier().split('$').next().unwrap_or_default());
    call.string("kind") != "functionCall" || kind.contains("_view") || kind.contains("_pure")
}

/// How far an expression's value depends on the state of the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stability {
    Fixed,
    /// It reads immutables.
    PerDeployment,
    Varies,
}

impl Stability {
    /// Of one node, apart from those below it.
    pub fn of(node: Node) -> Self {
        let is_view_call =
            node.call_kind().is_some_and(|kind| ["internal", "external", "delegatecall"].contains(&kind))
                && !callee(node).is_some_and(|callee| callee.type_identifier().starts_with("t_function_internal_pure"));
        let reads_account = ["balance", "code", "codehash"].contains(&node.string("memberName"));
        match state_variable(node) {
            Some(variable) if variable.string("mutability") == "immutable" => Self::PerDeployment,
            Some(_) => Self::Varies,
            None if is_view_call || reads_account || is_clock(node) => Self::Varies,
            None => Self::Fixed,
        }
    }
}
