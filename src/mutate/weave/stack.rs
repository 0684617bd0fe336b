//! Estimates how deep in the stack a variable lies, to keep woven code from "stack too deep".

use crate::{
    mutate::semantics::shapes::{enclosing_callable, variables},
    syntax::{Kind, Node},
};

/// The EVM reaches no deeper.
const REACH: usize = 16;

/// Whether an operation's variables stay in reach if it, and every operation around it, becomes a call.
pub fn has_room_for_call(operation: Node) -> bool {
    let scope = variables_in_scope(operation);
    let mut uses = operation.descendants().filter(|node| matches!(node.kind(), Kind::Identifier | Kind::YulIdentifier));
    uses.all(|used| {
        let name = used.name().split('.').next().unwrap_or_default();
        let place = scope.iter().rposition(|variable| variable.name() == name);
        place.is_none_or(|place| {
            scope[place..].iter().map(|variable| slots(*variable)).sum::<usize>() + temporaries(used) <= REACH
        })
    })
}

/// Deepest first. The legacy pipeline inlines modifiers, so their variables count too.
fn variables_in_scope(node: Node<'_>) -> Vec<Node<'_>> {
    let path: Vec<_> = node.ancestors().collect();
    let frame = node.enclosing(Kind::YulFunctionDefinition).or_else(|| enclosing_callable(node));
    let Some(frame) = frame else { return Vec::new() };
    let is_variable = |node: &Node| matches!(node.kind(), Kind::VariableDeclaration | Kind::YulTypedName);
    let mut scope: Vec<_> = frame.children().filter(is_variable).collect();
    scope.extend(variables(frame, "parameters").chain(variables(frame, "returnParameters")).filter(is_variable));
    let modifiers = frame.list("modifiers").filter_map(|used| used.child("modifierName")?.declaration());
    scope.extend(
        modifiers
            .filter(|modifier| modifier.is(Kind::ModifierDefinition))
            .flat_map(Node::descendants)
            .filter(is_variable),
    );
    for step in path.iter().rev().skip_while(|step| **step != frame).skip(2) {
        let earlier = step.parent().into_iter().flat_map(Node::children).take_while(|sibling| sibling != step);
        // A Yul `for` declares its counter one block further down.
        let declarations = earlier
            .flat_map(|sibling| if sibling.field() == "pre" { sibling.children().collect() } else { vec![sibling] });
        let declares = |node: &Node| {
            matches!(
                node.kind(),
                Kind::VariableDeclarationStatement | Kind::YulVariableDeclaration | Kind::ParameterList
            )
        };
        scope.extend(declarations.filter(declares).flat_map(Node::children).filter(is_variable));
    }
    scope
}

fn slots(variable: Node) -> usize {
    let ty = variable.type_identifier();
    let is_slice = ty.ends_with("dyn_calldata_ptr") || ty == "t_bytes_calldata_ptr" || ty == "t_string_calldata_ptr";
    1 + usize::from(is_slice || ty.starts_with("t_function_external"))
}

/// An upper bound on what the expressions around a node have pushed when it is evaluated.
fn temporaries(node: Node) -> usize {
    let pushed_by_parent = |child: Node| {
        let parent = child.parent()?;
        Some(match parent.kind() {
            Kind::YulFunctionCall => parent.list("arguments").count().saturating_sub(child.place()),
            Kind::FunctionCall if parent.string("kind") == "typeConversion" => 0,
            Kind::FunctionCall => {
                let earlier: usize = parent.list("arguments").take(child.place()).map(slots).sum();
                earlier + if matches!(parent.call_kind(), Some("internal")) { 2 } else { 4 }
            }
            Kind::TupleExpression => child.place(),
            Kind::BinaryOperation | Kind::IndexAccess | Kind::IndexRangeAccess | Kind::FunctionCallOptions => 2,
            Kind::Assignment if child.field() == "leftHandSide" => 2,
            Kind::VariableDeclarationStatement => parent.list("declarations").map(slots).sum(),
            Kind::YulSwitch => 1,
            _ => 0,
        })
    };
    node.ancestors().filter_map(pushed_by_parent).sum()
}
