use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::{Binary, full_span, is_loop_header},
    },
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "UCK",
    summary: "Lets checked arithmetic wrap",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total -= a;", &["unchecked { total -= a; }"]),
        ("if (p) total = a + b;", &["{ unchecked { total = a + b; } } (subsumed)"]),
        ("unchecked { total -= a; }", &[]),
        ("total = a - 1;", &["unchecked { total = a - 1; } (subsumed)"]),
        ("total = a / b;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, context: &Context) -> Option<Vec<Change<'a>>> {
    let is_simple = matches!(node.kind(), Kind::ExpressionStatement | Kind::Return) && !is_loop_header(node);
    if !is_simple || !context.solc_is_at_least(8, 0) || node.enclosing(Kind::UncheckedBlock).is_some() {
        return None;
    }
    let uses = |operators: &[&str]| {
        node.descendants().any(|inner| {
            inner.ty().integer().is_some()
                && inner.attribute("function").is_none()
                && operators.contains(&inner.string("operator"))
        })
    };
    // A subtraction's check guards a balance. A sum's or a product's is seldom within reach.
    let subtracts = uses(&["-", "-=", "--"]);
    // So is that of `length - 1`, which follows a test for zero.
    let is_step_back = |binary: Binary| binary.right.text() == "1";
    let mut differences = node.descendants().filter_map(Binary::of).filter(|binary| binary.operator == "-");
    let guards_a_balance = subtracts && (uses(&["-=", "--"]) || !differences.all(is_step_back));
    let block = format!("unchecked {{ {} }}", &node.file().text[full_span(node).range()]);
    let text = if node.field() == "statements" { block } else { format!("{{ {block} }}") };
    let change = Change::replace(node, text)
        .form(Form::Wrapping)
        .described("made the arithmetic `unchecked`")
        .subsumed_if(!guards_a_balance);
    (subtracts || uses(&["+", "+=", "++", "*", "*=", "**"])).then(|| vec![change])
}
