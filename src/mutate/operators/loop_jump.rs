use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "BCR",
    summary: "Swaps `break` with `continue`",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("while (a-- > b) { if (p) break; }", &["continue;"]), ("while (a-- > b) continue;", &["break;"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    match node.kind() {
        Kind::Break => Some(vec![Change::replace(node, "continue;")]),
        Kind::Continue => Some(vec![Change::replace(node, "break;")]),
        _ => None,
    }
}
