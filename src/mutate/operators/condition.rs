use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "CSC",
    summary: "Fixes a condition at `true` or `false`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("if (a > b) total = a;", &["true", "false"]),
        ("while (a > b) a--;", &["true (subsumed)", "false"]),
        ("total = p ? a : b;", &["true", "false"]),
        ("while (true) break;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let holder = node
        .parent()
        .filter(|_| node.field() == "condition" && node.kind().is_expression() && !node.is(Kind::Literal))?;
    // A loop that never ends is killed by any test that enters it.
    let is_loop = !matches!(holder.kind(), Kind::IfStatement | Kind::Conditional);
    Some(vec![Change::truth(node, true).subsumed_if(is_loop), Change::truth(node, false)])
}
