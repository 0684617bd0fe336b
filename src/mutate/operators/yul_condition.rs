use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "YCC",
    summary: "Fixes the condition of an `if` in assembly",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("assembly { if lt(a, b) { a := b } }", &["1", "0"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let is_condition = node.field() == "condition" && node.parent()?.is(Kind::YulIf) && !node.is(Kind::YulLiteral);
    is_condition.then(|| vec![Change::truth(node, true), Change::truth(node, false)])
}
