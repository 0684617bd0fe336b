use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::callee,
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "MFR",
    summary: "Swaps `addmod` with `mulmod`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("total = mulmod(a, b, 7);", &["addmod"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let other = match node.call_kind()? {
        "addmod" => "mulmod",
        "mulmod" => "addmod",
        _ => return None,
    };
    Some(vec![Change::within(node, callee(node)?.span(), other).form(Form::SameType)])
}
