use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            effects::is_effect_free,
            grouping,
            numbers::has_value,
            shapes::{Binary, callee, callee_name, enclosing_callable, variables},
        },
    },
    syntax::{Kind, Node, Span},
};

pub const OPERATOR: Operator = Operator {
    code: "RDR",
    summary: "Rounds the other way",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = a / b;", &["a / b + uint256(a % b == 0 ? 0 : 1)"]),
        ("total = halfDown(a);", &["halfUp"]),
        ("b = a / b;", &["a / b + uint256(a % b == 0 ? 0 : 1) (subsumed)"]),
        ("i = i / 2;", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    if let Some(division) = Binary::of(node).filter(|binary| binary.operator == "/") {
        return round_up(division).map(|change| vec![change]);
    }
    let called = callee(node).filter(|_| node.call_kind() == Some("internal"))?;
    let (name, function) = (callee_name(node), called.declaration()?);
    let other = SUFFIXES.iter().flat_map(|&(down, up)| [(down, up), (up, down)]).find_map(|(from, to)| {
        let other = format!("{}{to}", name.strip_suffix(from)?);
        let signature = |function: Node<'a>| {
            ["parameters", "returnParameters"]
                .map(|list| variables(function, list).map(Node::type_identifier).collect::<Vec<_>>())
        };
        let is_twin = |twin: Node<'a>| {
            twin.name() == other && signature(twin) == signature(function) && Some(twin) != enclosing_callable(node)
        };
        function.parent()?.children().any(is_twin).then_some(other)
    })?;
    let end = called.span().end;
    Some(vec![Change::within(node, Span::new(end - name.len(), end), other).form(Form::SameType).doubtful()])
}

/// How libraries name the functions that round down and up.
const SUFFIXES: [(&str, &str); 4] = [("Down", "Up"), ("Floor", "Ceil"), ("", "Up"), ("", "RoundingUp")];

fn round_up(division: Binary<'_>) -> Option<Change<'_>> {
    let integer = division.node.ty().integer().filter(|integer| !integer.signed && is_effect_free(division.node))?;
    let precedence = grouping::of_operator("%");
    let remainder = format!(
        "{} % {}",
        grouping::operand(division.left, precedence),
        grouping::operand(division.right, precedence + 1)
    );
    let text = format!("{} + {integer}({remainder} == 0 ? 0 : 1)", division.node.text());
    let change =
        Change::same_type(division.node, text, grouping::of_operator("+")).described("rounded the division up");
    let change = change.subsumed_if(corrects_itself(division));
    Some(change.equivalent_if(has_value(division.right, 1), replacements::NEUTRAL_OPERAND))
}

/// A step of Newton's method, or a check for overflow such as `c / a != b`, ends the same either way.
fn corrects_itself(division: Binary) -> bool {
    let is_checked = division.node.parent().is_some_and(|parent| matches!(parent.string("operator"), "==" | "!="));
    let assigned = division.node.enclosing(Kind::Assignment).and_then(|assignment| assignment.child("leftHandSide"));
    is_checked || assigned.is_some_and(|place| place.text() == division.right.text())
}
