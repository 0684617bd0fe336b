//! How much an undetected mutant matters, and what test is missing.

use super::{
    change::{Form, quote},
    generate::{Mutant, definition},
    results::{Risk, Status},
    semantics::shapes::{
        callee_name, enclosing_callable, global, is_external_call, is_storage, written_place, yul_call,
    },
};
use crate::syntax::{Kind, Node};

pub fn of(mutant: &Mutant) -> Risk {
    let node = mutant.change.node;
    let scope = scope(node);
    let guard = scope.parent().filter(|_| scope.field() == "condition").unwrap_or(scope);
    let is_check = node.is(Kind::ModifierInvocation) || guard.descendants().any(can_reject);
    let has = |test: fn(Node) -> bool| scope.descendants().any(test);
    if scope.is(Kind::EmitStatement) {
        Risk::Event
    } else if is_check && (has(reads_caller) || has(names_authority)) {
        Risk::AccessControl
    } else if has(moves_value) {
        Risk::ValueTransfer
    } else if is_check {
        Risk::Check
    } else if has(|node| {
        written_place(node).is_some_and(is_storage) || yul_call(node).is_some_and(|(name, _)| name == "sstore")
    }) {
        Risk::StateChange
    } else if enclosing_callable(node).is_some_and(is_getter) {
        Risk::View
    } else {
        Risk::Computation
    }
}

/// The simple statement or the condition that holds a node; for a modifier's use, the modifier.
fn scope(node: Node<'_>) -> Node<'_> {
    let is_scope = |node: &Node| {
        node.kind().is_statement()
            || node.field() == "condition" && !node.parent().is_some_and(|parent| parent.is(Kind::Conditional))
            || node.field() == "statements"
    };
    let modifier = node.child("modifierName").and_then(Node::declaration);
    modifier.or_else(|| node.ancestors().find(is_scope)).unwrap_or(node)
}

fn can_reject(node: Node) -> bool {
    node.is(Kind::RevertStatement)
        || matches!(node.call_kind(), Some("require" | "assert" | "revert"))
        || yul_call(node).is_some_and(|(name, _)| name == "revert")
        || node.call_kind() == Some("internal")
            && ["check", "require", "revert"]
                .iter()
                .any(|verb| callee_name(node).trim_start_matches('_').starts_with(verb))
}

fn reads_caller(node: Node) -> bool {
    matches!(global(node).as_deref(), Some("msg.sender" | "tx.origin"))
        || callee_name(node) == "_msgSender"
        || yul_call(node).is_some_and(|(name, _)| name == "caller")
}

fn names_authority(node: Node) -> bool {
    let name = node.name().to_lowercase();
    name.starts_with("only") || ["auth", "owner", "admin", "role", "signer"].iter().any(|word| name.contains(word))
}

fn moves_value(node: Node) -> bool {
    let name = callee_name(node).to_lowercase();
    let is_named_so = node.call_kind() != Some("event")
        && ["transfer", "mint", "burn", "send"].iter().any(|verb| name.contains(verb));
    let changes_balance =
        written_place(node).is_some_and(|place| is_storage(place) && place.text().to_lowercase().contains("balance"));
    is_named_so && name != "_msgsender"
        || changes_balance
        || is_external_call(node) && node.call_kind() == Some("barecall")
}

fn is_getter(function: Node) -> bool {
    function.string("stateMutability") == "view" && matches!(function.string("visibility"), "public" | "external")
}

/// One sentence on the test that would kill an undetected mutant. `differed` is whether any test made it compute another value.
pub fn advice(mutant: &Mutant, status: Status, differed: bool) -> String {
    let (change, name) = (&mutant.change, &mutant.definition);
    let code = quote(change.node.text());
    if status == Status::NoCoverage {
        return format!("No test runs this part of `{name}`.");
    }
    let operands = change.node.child("leftExpression").zip(change.node.child("rightExpression"));
    match (mutant.operator.code, change.form, operands) {
        _ if !differed && change.node.enclosing(Kind::EmitStatement).is_some() || mutant.operator.code == "EED" => {
            "No test expects this event; add a `vm.expectEmit`.".to_owned()
        }
        ("RSD" | "ASD" | "RVD", ..) if !differed => {
            "No test makes this check fail; add a call that it must stop.".to_owned()
        }
        ("RSD" | "ASD" | "RVD", ..) => "Tests that trip this check pass without it; expect its exact error.".to_owned(),
        ("MDL", ..) => format!("No test calls `{name}` in a way that {code} must stop."),
        ("CEI", ..) => format!("No test calls back into the contract from the external call in `{name}`."),
        ("CSI", ..) => "No test makes this call fail by returning false.".to_owned(),
        ("UCK", ..) => "No test makes this arithmetic overflow or underflow.".to_owned(),
        ("RDR" | "DBM", ..) => {
            format!("No test checks the exact result of `{name}` on values that do not divide evenly.")
        }
        ("ROR", Form::Operator(new), Some((left, right)))
            if !differed && new.starts_with(&change.node.string("operator")[..1]) =>
        {
            format!("No test has {} equal to {}.", quote(left.text()), quote(right.text()))
        }
        (_, Form::Truth(value), _) if !differed => format!("No test makes {code} {}.", !value),
        _ if definition(change.node).is(Kind::VariableDeclaration) => {
            format!("No test depends on the exact value of `{name}`.")
        }
        _ if !differed => format!("No test gives `{name}` values on which the change makes a difference."),
        (_, Form::Deletion, _) => format!("Tests run this, but none checks its effect after `{name}`."),
        _ => format!("Tests run the changed code, but none checks what it does to the outcome of `{name}`."),
    }
}
