use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{numbers::value_of, shapes::unary},
    },
    syntax::{Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "UOR",
    summary: "Drops a `-` or `~`",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("i = -i;", &["i"]), ("total = ~a;", &["a"]), ("i = -5;", &["5"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let ("-" | "~", operand) = unary(node)? else { return None };
    let change = Change::unwrap(node, operand);
    Some(vec![match node.ty() {
        Type::Rational => Change::replace(node, change.edit.text).form(Form::Number(value_of(operand)?)),
        _ => change,
    }])
}
