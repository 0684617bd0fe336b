use super::{Context, Operator, Set, checks};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "ASC",
    summary: "Negates the condition of an `assert`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("assert(a > b);", &["!(a > b)"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    checks::negate(node, "assert")
}
