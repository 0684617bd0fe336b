use super::{Context, Operator, Set, checks};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "RSD",
    summary: "Deletes a `require`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        (r#"require(a > b, "low");"#, &[""]),
        ("if (p) require(q);", &["{}"]),
        ("assert(p);", &[]),
        ("require(true);", &[" (equivalent)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    checks::delete(node, "require")
}
