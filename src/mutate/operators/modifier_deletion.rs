use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "MDL",
    summary: "Takes a modifier off a function",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("function g() public onlyOwner {}", &[""])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let is_modifier = node.child("modifierName")?.declaration()?.is(Kind::ModifierDefinition);
    is_modifier.then(|| vec![Change::delete(node)])
}
