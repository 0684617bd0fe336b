use super::{Context, Operator};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{grouping, numbers::has_value, shapes::Binary},
    },
    syntax::{Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "OSW",
    summary: "Swaps the operands of `- / %`",
    sets: &[],
    mutate,
    #[cfg(test)]
    cases: &[("total = a - b;", &["b - a"]), ("total = a * 2 / b;", &["b / (a * 2)"]), ("total = a + b;", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let binary =
        Binary::of(node).filter(|binary| matches!(binary.operator, "-" | "/" | "%") && node.ty() != Type::Rational)?;
    let swapped = grouping::rebuilt(binary, binary.right, binary.operator, binary.left);
    (!has_value(binary.left, 0) || binary.operator == "-")
        .then(|| vec![Change::replace(node, swapped).form(Form::SameType)])
}
