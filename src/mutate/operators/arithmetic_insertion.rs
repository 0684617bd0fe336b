use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::Change,
        semantics::{
            grouping,
            shapes::{enclosing_callable, is_written},
        },
    },
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "AOI",
    summary: "Inserts `-`, `++` or `--` at a variable",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("total = a;", &["++a", "--a"]), ("i = 1-i;", &["(-i)", "(++i)", "(--i)"]), ("total = FEE;", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let integer = node.ty().integer().filter(|_| node.is(Kind::Identifier) && !is_written(node))?;
    let variable = node.declaration()?;
    let mut changes = Vec::new();
    let name = node.text();
    if integer.signed {
        changes.push(Change::same_type(node, format!("-{name}"), grouping::PREFIX));
    }
    let may_write_state = enclosing_callable(node)
        .is_some_and(|function| matches!(function.string("stateMutability"), "nonpayable" | "payable"));
    if variable.string("mutability") == "mutable" && (may_write_state || !variable.flag("stateVariable")) {
        changes.extend(["++", "--"].map(|step| Change::same_type(node, format!("{step}{name}"), grouping::PREFIX)));
    }
    Some(changes)
}
