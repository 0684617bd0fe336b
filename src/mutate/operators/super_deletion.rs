use super::{Context, Operator};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::callee,
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "SKD",
    summary: "Drops a `super.`",
    sets: &[],
    mutate,
    #[cfg(test)]
    cases: &[("super.hook();", &["hook"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let called = callee(node).filter(|called| called.child("expression").is_some_and(|base| base.name() == "super"))?;
    Some(vec![Change::within(node, called.span(), called.string("memberName")).form(Form::SameType).doubtful()])
}
