use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::find_code,
    },
    syntax::{Edit, Node, Span, apply_edits},
};

pub const OPERATOR: Operator = Operator {
    code: "ASR",
    summary: "Replaces a compound assignment",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        (
            "total += a;",
            &["total -= a", "total *= a (subsumed)", "total /= a (subsumed)", "total %= a (subsumed)", "total = a"],
        ),
        ("total >>= 1;", &["total <<= 1"]),
        ("total = a;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let (place, value) = (node.child("leftHandSide")?, node.child("rightHandSide")?);
    let old = node.string("operator");
    let operator = old.strip_suffix('=')?;
    let token = find_code(node, Span::new(place.span().end, value.span().start), old)?;
    let change = |operator: &str| {
        let text = apply_edits(&node.file().text, node.span(), [&Edit::new(token, format!("{operator}="))]);
        Some(Change::replace(node, text).form(Form::SameType).described(format!("replaced `{old}` with `{operator}=`")))
    };
    let mut changes =
        replacements::arithmetic(operator, value, change).or_else(|| replacements::bitwise(operator, value, change))?;
    // One replacement is enough beside the plain assignment, which finds tests that only ever start from zero.
    changes.iter_mut().skip(1).for_each(|change| change.subsumed = true);
    if !matches!(operator, "<<" | ">>") {
        changes.extend(change(""));
    }
    Some(changes)
}
