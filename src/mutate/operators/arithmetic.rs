use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            grouping,
            shapes::{Binary, is_discarded, unary},
        },
    },
    syntax::{Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "AOR",
    summary: "Replaces `+ - * / % **`; swaps `++` with `--`, and prefix with postfix",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = a + b;", &["a - b", "a * b", "a / b (subsumed)", "a % b (subsumed)"]),
        (
            "total = a - b * 1;",
            &[
                "a + b * 1",
                "a * (b * 1)",
                "a / (b * 1) (subsumed)",
                "a % (b * 1) (subsumed)",
                "b / 1 (equivalent)",
                "(b + 1)",
                "(b - 1) (subsumed)",
                "b % 1 (subsumed)",
            ],
        ),
        ("total = a + 0;", &["a - 0 (equivalent)", "a * 0"]),
        ("total = a++;", &["a--", "++a"]),
        ("++a;", &["--a", "a++ (equivalent)"]),
        ("total = a ** 2;", &["a * 2"]),
        ("uint8 c = 250 + 5;", &["250 - 5", "250 / 5 (subsumed)", "250 % 5 (subsumed)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    if let Some((step @ ("++" | "--"), place)) = unary(node) {
        return Some(steps(node, step, place));
    }
    let binary = Binary::of(node)?;
    if binary.operator == "**" {
        let change = Change::operator(binary, "*")?;
        // The product may have another type than the power.
        return Some(vec![if node.ty() == Type::Rational { change } else { change.form(Form::Other).doubtful() }]);
    }
    replacements::arithmetic(binary.operator, binary.right, |operator| Change::operator(binary, operator))
}

fn steps<'a>(node: Node<'a>, step: &str, place: Node) -> Vec<Change<'a>> {
    let spelled = |step: &str, prefix: bool| match prefix {
        true => Change::same_type(node, format!("{step}{}", place.text()), grouping::PREFIX),
        false => Change::same_type(node, format!("{}{step}", place.text()), grouping::PREFIX + 1),
    };
    let prefix = node.flag("prefix");
    let moved = spelled(step, !prefix)
        .subsumed_if(is_discarded(node))
        .equivalent_if(is_discarded(node), "the value is not used");
    vec![spelled(if step == "++" { "--" } else { "++" }, prefix), moved]
}
