use super::{Context, Operator, Set, keywords};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "FVC",
    summary: "Changes a function's visibility",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("function g() internal {}", &["public", "private"]),
        ("function g() external {}", &["public", "internal"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    keywords::replace(node, "visibility", |old| match old {
        "external" => &["public", "internal"],
        "public" => &["external", "internal"],
        "internal" => &["public", "private"],
        "private" => &["public", "internal"],
        _ => &[],
    })
    .filter(|_| node.string("kind") == "function")
}
