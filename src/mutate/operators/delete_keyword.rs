use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::Change,
        semantics::shapes::{is_discarded, unary},
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "DKD",
    summary: "Drops `delete`",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("delete total;", &["total"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let ("delete", place) = unary(node)? else { return None };
    is_discarded(node).then(|| vec![Change::replace(node, place.text())])
}
