use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::Change,
        semantics::shapes::{compared_with_zero, guards_a_revert},
    },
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
        ("if (a != 0) total += a;", &["true (subsumed)", "false"]),
        ("if (a != 0) revert Failed();", &["true", "false"]),
        ("while (true) break;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let holder = node
        .parent()
        .filter(|_| node.field() == "condition" && node.kind().is_expression() && !node.is(Kind::Literal))?;
    // A loop that never ends is killed by any test that enters it.
    let is_loop = !matches!(holder.kind(), Kind::IfStatement | Kind::Conditional);
    // `if (x != 0)` with no `else` mostly skips work that would change nothing.
    let skips_zero = holder.is(Kind::IfStatement)
        && holder.child("falseBody").is_none()
        && compared_with_zero(node).is_some()
        && node.string("operator") == "!="
        && !guards_a_revert(node);
    Some(vec![Change::truth(node, true).subsumed_if(is_loop || skips_zero), Change::truth(node, false)])
}
