use super::{Context, Operator, Set, values};
use crate::{
    mutate::change::Change,
    syntax::{Kind, Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "RVR",
    summary: "Replaces a returned value",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("return a + b;", &["0"]),
        ("function g(bool p) public returns (bool, address) { return (p, owner); }", &["true", "false", "address(0)"]),
        ("return 0;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let returned =
        node.parent().filter(|tuple| tuple.is(Kind::TupleExpression) && tuple.ty() == Type::Tuple).unwrap_or(node);
    values::replace(node).filter(|_| returned.parent().is_some_and(|parent| parent.is(Kind::Return)))
}
