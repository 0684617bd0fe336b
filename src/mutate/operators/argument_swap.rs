use super::{Context, Operator, Set};
use crate::{
    mutate::change::{Change, Form, quote},
    syntax::{Node, Span},
};

pub const OPERATOR: Operator = Operator {
    code: "ASW",
    summary: "Swaps two neighbouring arguments of one type",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("move(to, owner, a);", &["owner, to"]),
        ("emit Paid(to, a);", &[]),
        ("total = least(a, b);", &["b, a (subsumed)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let kind = node
        .call_kind()
        .filter(|kind| matches!(*kind, "internal" | "external" | "delegatecall" | "event" | "error" | "creation"))?;
    let arguments: Vec<_> = node.list("arguments").collect();
    let swap = |pair: &[Node]| {
        let (first, second) = (pair[0], pair[1]);
        let between = &node.file().text[first.span().end..second.span().start];
        let span = Span::new(first.span().start, second.span().end);
        let change =
            Change::within(node, span, format!("{}{between}{}", second.text(), first.text())).form(Form::SameType);
        // Many library functions, such as `mulDiv` and `min`, do not mind the order of two numbers.
        let may_commute = kind == "internal" && first.ty().integer().is_some();
        change
            .described(format!("swapped {} and {}", quote(first.text()), quote(second.text())))
            .subsumed_if(may_commute)
    };
    let swappable =
        |pair: &&[Node]| pair[0].type_identifier() == pair[1].type_identifier() && pair[0].text() != pair[1].text();
    Some(arguments.windows(2).filter(swappable).map(swap).collect())
}
