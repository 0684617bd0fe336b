use super::{Context, Operator, Set, checks};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "ASD",
    summary: "Deletes an `assert`",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("assert(a > b);", &[""])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    checks::delete(node, "assert")
}
