use super::{Context, Operator, Set};
use crate::{
    mutate::{change::Change, semantics::shapes::call_statement},
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "RVD",
    summary: "Deletes a `revert`",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("if (p) { total = 1; revert Failed(); }", &[""]), (r#"if (p) revert("no");"#, &["{} (subsumed)"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let reverts = node.is(Kind::RevertStatement) || call_statement(node).and_then(Node::call_kind) == Some("revert");
    // Where it is all that an `if` does, CSC's `false` is the same fault.
    let branch = node.parent().filter(|block| block.is(Kind::Block) && block.children().count() == 1).unwrap_or(node);
    let is_whole_branch = branch.field() == "trueBody" && branch.parent()?.child("falseBody").is_none();
    reverts.then(|| vec![Change::delete(node).subsumed_if(is_whole_branch)])
}
