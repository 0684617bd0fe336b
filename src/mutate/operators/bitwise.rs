use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{change::Change, semantics::shapes::Binary},
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "LOR",
    summary: "Replaces `& | ^`; swaps `<<` with `>>`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = a & b;", &["a | b", "a ^ b (subsumed)"]),
        ("total = a << 3;", &["a >> 3"]),
        ("total = a | b & 1;", &["a & (b & 1)", "a ^ b & 1 (subsumed)", "(b | 1)", "b ^ 1 (subsumed)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let binary = Binary::of(node)?;
    replacements::bitwise(binary.operator, binary.right, |operator| Change::operator(binary, operator))
}
