use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "BLR",
    summary: "Swaps `true` with `false`",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("p = true;", &["false"]), ("p = false;", &["true"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    (node.is(Kind::Literal) && node.ty() == Type::Bool).then(|| vec![Change::truth(node, node.text() == "false")])
}
