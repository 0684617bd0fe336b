use super::{Context, Operator, Set, units};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "EUR",
    summary: "Replaces an ether unit",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = 2 ether;", &["2 wei (subsumed)", "2 gwei"]),
        ("total = 0.5 ether;", &["0.5 gwei"]),
        ("total = 1 days;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    units::replace(node, &[("wei", 1), ("gwei", 1_000_000_000), ("ether", 1_000_000_000_000_000_000)])
}
