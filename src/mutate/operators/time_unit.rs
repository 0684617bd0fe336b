use super::{Context, Operator, Set, units};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "TUR",
    summary: "Replaces a time unit",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = 3 days;", &["3 seconds (subsumed)", "3 minutes (subsumed)", "3 hours", "3 weeks (subsumed)"]),
        ("total = 0 days;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    units::replace(node, &[("seconds", 1), ("minutes", 60), ("hours", 3_600), ("days", 86_400), ("weeks", 604_800)])
}
