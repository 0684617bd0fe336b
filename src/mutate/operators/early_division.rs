use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{grouping, shapes::Binary},
    },
    syntax::{Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "DBM",
    summary: "Divides before multiplying",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = a * b / FEE;", &["a / FEE * b"]),
        ("total = (3 * (a + b)) / 100;", &["(a + b) / 100 * 3"]),
        ("total = a / b;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let quotient = Binary::of(node).filter(|binary| binary.operator == "/" && node.ty() != Type::Rational)?;
    let product = Binary::of(quotient.left.unparenthesised()).filter(|binary| binary.operator == "*")?;
    let precedence = grouping::of_operator("*");
    let (dividend, factor) =
        if product.left.ty() == Type::Rational { (product.right, product.left) } else { (product.left, product.right) };
    let text = format!(
        "{} / {} * {}",
        grouping::operand(dividend, precedence),
        grouping::operand(quotient.right, precedence + 1),
        grouping::operand(factor, precedence + 1)
    );
    let change = Change::same_type(node, text, precedence).described("divided before multiplying");
    Some(vec![if dividend.ty() == node.ty() { change } else { change.form(Form::Other).doubtful() }])
}
