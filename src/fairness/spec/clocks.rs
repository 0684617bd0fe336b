//! Finds code that takes a time for a block number. While both count from 1, it would behave as if it were right.

use crate::{
    fairness::solidity::{bases, comparison, is_clock, operands},
    syntax::{Kind, Node},
};

/// A set of the two below.
type Clocks = u8;
const TIME: Clocks = 1;
const BLOCK: Clocks = 2;

pub(super) fn mixes_clocks(contract: Node) -> bool {
    let code: Vec<_> = bases(contract).into_iter().flat_map(Node::descendants).collect();
    let stored = code.iter().filter_map(|&node| match node.kind() {
        Kind::Assignment => Some((variable(node.child("leftHandSide")?)?, node.child("rightHandSide")?)),
        Kind::VariableDeclaration => Some((node, node.child("value")?)),
        Kind::VariableDeclarationStatement => Some((node.list("declarations").next()?, node.child("initialValue")?)),
        _ => None,
    });
    let stored: Vec<_> = stored.map(|(variable, value)| (variable, clocks(value, &[]))).collect();
    let mut compared = code.iter().filter_map(|&node| comparison(node));
    compared.any(|sides| matches!(sides.map(|side| clocks(side, &stored)), [TIME, BLOCK] | [BLOCK, TIME]))
}

/// The clocks that a value is counted on, through sums, conversions and the variables that store them.
fn clocks(node: Node, stored: &[(Node, Clocks)]) -> Clocks {
    let node = node.unparenthesised();
    match operands(node) {
        _ if is_clock(node) => {
            if node.string("memberName") == "number" {
                BLOCK
            } else {
                TIME
            }
        }
        Some([left, right]) if ["+", "-"].contains(&node.string("operator")) => {
            clocks(left, stored) | clocks(right, stored)
        }
        _ if node.string("kind") == "typeConversion" => {
            node.list("arguments").next().map_or(0, |inner| clocks(inner, stored))
        }
        _ => stored.iter().filter(|(known, _)| Some(*known) == variable(node)).fold(0, |all, (_, clocks)| all | clocks),
    }
}

/// The variable or field that an expression names, or is an element of.
fn variable(node: Node<'_>) -> Option<Node<'_>> {
    node.child("baseExpression").map_or_else(|| node.declaration(), variable)
}
