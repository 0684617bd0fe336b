//! Which operator may stand for which, in an operation or in a compound assignment.

use crate::{
    mutate::{change::Change, semantics::numbers::has_value},
    syntax::Node,
};

pub const NEUTRAL_OPERAND: &str = "the operand leaves the value as it is under either operator";

/// A change for each replacement. Those in `rest` are subsumed by the `sufficient` ones.
pub fn ranked<'a>(
    sufficient: &[&'static str],
    rest: &[&'static str],
    change: impl Fn(&'static str) -> Option<Change<'a>>,
) -> Vec<Change<'a>> {
    let rest = rest.iter().filter_map(|other| Some(change(other)?.subsumed_if(true)));
    sufficient.iter().filter_map(|other| change(other)).chain(rest).collect()
}

pub fn arithmetic<'a>(
    operator: &str,
    right: Node,
    change: impl Fn(&'static str) -> Option<Change<'a>>,
) -> Option<Vec<Change<'a>>> {
    let (sufficient, rest, neutral): (&[_], &[_], _) = match operator {
        "+" => (&["-", "*"], &["/", "%"], Some(0)),
        "-" => (&["+", "*"], &["/", "%"], Some(0)),
        "*" => (&["/", "+"], &["-", "%"], Some(1)),
        "/" => (&["*", "-"], &["+", "%"], Some(1)),
        "%" => (&["/", "*"], &["+", "-"], None),
        _ => return None,
    };
    let is_neutral = neutral.is_some_and(|neutral| has_value(right, neutral));
    Some(ranked(sufficient, rest, |other| {
        // solc rejects a division by a constant zero.
        let divides_by_zero = matches!(other, "/" | "%") && has_value(right, 0);
        Some(
            change(other)
                .filter(|_| !divides_by_zero)?
                .equivalent_if(is_neutral && other == sufficient[0], NEUTRAL_OPERAND)
                // `x * 1` is NLR's `x + 0`.
                .subsumed_if(matches!(operator, "+" | "-") && other == "*" && has_value(right, 1)),
        )
    }))
}

pub fn bitwise<'a>(
    operator: &str,
    right: Node,
    change: impl Fn(&'static str) -> Option<Change<'a>>,
) -> Option<Vec<Change<'a>>> {
    // `|` and `^` agree on the disjoint bits that packing joins.
    let (sufficient, rest): (&[_], &[_]) = match operator {
        "&" => (&["|"], &["^"]),
        "|" => (&["&"], &["^"]),
        "^" => (&["&"], &["|"]),
        "<<" => (&[">>"], &[]),
        ">>" => (&["<<"], &[]),
        _ => return None,
    };
    let is_neutral = operator != "&" && has_value(right, 0);
    Some(ranked(sufficient, rest, |other| {
        Some(change(other)?.equivalent_if(is_neutral && other != "&", NEUTRAL_OPERAND))
    }))
}
