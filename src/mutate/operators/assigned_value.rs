use super::{Context, Operator, values};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "VSR",
    summary: "Replaces an assigned value",
    sets: &[],
    mutate,
    #[cfg(test)]
    cases: &[("total = a;", &["0"]), ("bool c = p;", &["true", "false"]), ("total += a;", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let is_assigned = match node.field() {
        "rightHandSide" => node.parent()?.string("operator") == "=",
        "initialValue" => true,
        _ => false,
    };
    values::replace(node).filter(|_| is_assigned)
}
