use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::Change,
        semantics::{
            effects::is_inert,
            numbers::{range, value_of},
            shapes::{Binary, compared_with_zero, guards_a_revert},
        },
    },
    syntax::{Kind, Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "ROR",
    summary: "Replaces `< <= > >= == !=`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("p = a < b;", &["a <= b", "a >= b", "a > b (subsumed)", "a == b (subsumed)", "a != b (subsumed)"]),
        ("p = p == q;", &["p != q"]),
        ("p = a > 0;", &["a >= 0", "a <= 0", "a < 0 (subsumed)", "a == 0 (subsumed)", "a != 0 (equivalent)"]),
        ("p = i > 0;", &["i >= 0 (subsumed)", "i <= 0", "i < 0 (subsumed)", "i == 0 (subsumed)", "i != 0 (subsumed)"]),
        (
            "total = a < b ? a : b;",
            &["a <= b (equivalent)", "a >= b (subsumed)", "a > b (subsumed)", "a == b (subsumed)", "a != b (subsumed)"],
        ),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let binary = Binary::of(node)?;
    // The boundary moved, the opposite, and then the rest.
    let (sufficient, rest): (&[_], &[_]) = match binary.operator {
        "<" => (&["<=", ">="], &[">", "==", "!="]),
        "<=" => (&["<", ">"], &[">=", "==", "!="]),
        ">" => (&[">=", "<="], &["<", "==", "!="]),
        ">=" => (&[">", "<"], &["<=", "==", "!="]),
        "==" => (&["!="], &["<", "<=", ">", ">="]),
        "!=" => (&["=="], &["<", "<=", ">", ">="]),
        _ => return None,
    };
    let is_ordered =
        matches!(node.common_type(), Type::Integer(_) | Type::FixedBytes(_) | Type::Address { .. } | Type::Enum);
    let change = |operator| {
        let change = Change::operator(binary, operator)?
            .equivalent_if(agree_within_type(binary, operator), "the type has no value on which the two differ");
        Some(change.equivalent_if(
            operator == sufficient[0] && is_min_or_max(binary),
            "both branches give the same value when the operands are equal",
        ))
    };
    let mut changes = replacements::ranked(sufficient, if is_ordered { rest } else { &[] }, change);
    // Code that splits on a sign mostly does the same with zero on either side.
    let is_signed =
        compared_with_zero(node).and_then(|value| value.ty().integer()).is_some_and(|integer| integer.signed);
    if is_signed && sufficient.len() > 1 && !guards_a_revert(node) {
        changes.first_mut()?.subsumed = true;
    }
    // A test that kills either of CSC's mutants kills the opposite comparison.
    if node.field() == "condition" && sufficient.len() > 1 {
        changes.get_mut(1)?.subsumed = true;
    }
    Some(changes)
}

/// Whether two comparisons agree because one operand is an end of the other's type, as `x > 0` and `x != 0` do.
fn agree_within_type(binary: Binary, other: &str) -> bool {
    // What each says when the left operand is below, at and above the right one.
    let table = |operator: &str| {
        [
            operator.starts_with(['<', '!']),
            operator.ends_with('=') && operator != "!=",
            operator.starts_with(['>', '!']),
        ]
    };
    let mut possible = [true; 3];
    for (variable, bound, below, above) in [(binary.left, binary.right, 0, 2), (binary.right, binary.left, 2, 0)] {
        if let Some(((min, max), value)) = variable.ty().integer().map(range).zip(value_of(bound)) {
            possible[below] &= value > min;
            possible[above] &= value < max;
        }
    }
    (0..3).all(|order| !possible[order] || table(binary.operator)[order] == table(other)[order])
}

/// `a < b ? a : b` and its mirror images.
fn is_min_or_max(binary: Binary) -> bool {
    let Some(choice) =
        binary.node.parent().filter(|parent| parent.is(Kind::Conditional) && binary.node.field() == "condition")
    else {
        return false;
    };
    let branches: Vec<_> = choice.children().skip(1).map(Node::text).collect();
    let (left, right) = (binary.left.text(), binary.right.text());
    binary.operator.starts_with(['<', '>'])
        && is_inert(binary.left)
        && is_inert(binary.right)
        && (branches == [left, right] || branches == [right, left])
}
