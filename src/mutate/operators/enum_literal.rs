use super::{Context, Operator, Set};
use crate::{
    mutate::change::{Change, Form},
    syntax::{Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "ELR",
    summary: "Replaces an enum member with the next one",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("phase = Phase.Open;", &["Phase.Closed"]), ("phase = Phase.Closed;", &["Phase.Open"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let base = node
        .child("expression")
        .filter(|base| node.ty() == Type::Enum && base.type_identifier().starts_with("t_type"))?;
    let members: Vec<_> = base.declaration()?.list("members").map(Node::name).collect();
    let place = members.iter().position(|member| *member == node.string("memberName"))?;
    let next = members[(place + 1) % members.len()];
    Some(vec![Change::replace(node, format!("{}.{next}", base.text())).form(Form::SameType)])
}
