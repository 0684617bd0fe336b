use super::{Context, Operator, Set, keywords};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "FSC",
    summary: "Turns `pure` into `view`, and drops `view`",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("function g() public pure {}", &["view"]), ("function g() public view {}", &[""])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    keywords::replace(node, "stateMutability", |old| match old {
        "pure" => &["view"],
        "view" => &[""],
        _ => &[],
    })
}
