use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::{Binary, unary},
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "COR",
    summary: "Swaps `&&` with `||`, drops either operand, or drops a `!`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("p = p && q;", &["p || q", "true", "true"]),
        ("p = !q;", &["q"]),
        ("p = p || q && a > b;", &["p && (q && a > b)", "false", "(q || a > b)", "false", "true", "true"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    if let Some(("!", operand)) = unary(node) {
        return Some(vec![Change::unwrap(node, operand)]);
    }
    let binary = Binary::of(node)?;
    let (swapped, neutral) = match binary.operator {
        "&&" => ("||", true),
        "||" => ("&&", false),
        _ => return None,
    };
    let mut changes = vec![Change::operator(binary, swapped)?.form(Form::SameType)];
    // In a chain such as `a && b && c`, each link is dropped by the operation that holds it.
    let links = [binary.left, binary.right].into_iter().filter(|link| link.string("operator") != binary.operator);
    changes.extend(links.map(|link| Change::truth(link, neutral)));
    Some(changes)
}
