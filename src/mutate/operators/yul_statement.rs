use super::{Context, Operator, Set};
use crate::{
    mutate::{change::Change, semantics::shapes::yul_call},
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "YSD",
    summary: "Deletes a statement in assembly",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("assembly { sstore(a, b) }", &[""]),
        ("assembly { let c := a if c { revert(0, 0) } }", &[" (subsumed)"]),
        ("assembly { a := and(a, 0xff) }", &[" (subsumed)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let deletable = matches!(
        node.kind(),
        Kind::YulAssignment | Kind::YulExpressionStatement | Kind::YulBreak | Kind::YulContinue | Kind::YulLeave
    );
    let block = node.parent().filter(|_| deletable)?;
    // YCC's `0` makes that fault, and a loop with no step is killed by any test that enters it.
    let is_whole_branch = block.parent()?.is(Kind::YulIf) && block.children().count() == 1;
    Some(vec![Change::delete(node).subsumed_if(is_whole_branch || block.field() == "post" || cleans_high_bits(node))])
}

/// `x := and(x, 0xff)` and its like guard against dirty bits, which a test in Solidity does not make.
fn cleans_high_bits(statement: Node) -> bool {
    let Some(("and" | "signextend", arguments)) = statement.child("value").and_then(yul_call) else { return false };
    let target = statement.child("variableNames").map(Node::name);
    arguments.iter().any(|argument| Some(argument.name()) == target)
        && arguments.iter().any(|argument| argument.is(Kind::YulLiteral))
}
