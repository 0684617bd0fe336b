use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "EED",
    summary: "Deletes an `emit`",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("emit Paid(to, a);", &[""])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    node.is(Kind::EmitStatement).then(|| vec![Change::delete(node)])
}
