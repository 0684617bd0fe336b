use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            numbers::{Number, fits, has_value, is_long, value_of},
            shapes::{sizes_an_allocation, yul_call},
            typing::UINT256,
        },
    },
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "YLR",
    summary: "Changes a number in assembly by one",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("assembly { a := shr(96, b) }", &["97"]),
        ("assembly { a := and(b, 0xff) }", &["0xfe"]),
        ("assembly { mstore(0x20, a) }", &["0x21 (subsumed)"]),
        ("assembly { a := signextend(2, sar(255, b)) }", &["3 (subsumed)", "256 (equivalent)"]),
        ("assembly { mstore(0x40, add(a, 32)) }", &["0x41 (subsumed)", "33 (subsumed)"]),
        ("assembly { switch a case 2 { a := b } }", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let old = value_of(node)
        .filter(|_| node.is(Kind::YulLiteral) && !node.parent().is_some_and(|parent| parent.is(Kind::YulCase)))?;
    let is_full =
        node.text().strip_prefix("0x").is_some_and(|digits| digits.chars().all(|digit| matches!(digit, 'f' | 'F')));
    let new = if old == Number::ONE || is_full || !fits(old + Number::ONE, UINT256) {
        old - Number::ONE
    } else {
        old + Number::ONE
    };
    let text = if node.text().starts_with("0x") { format!("{:#x}", new.into_raw()) } else { new.to_string() };
    // Where scratch data is put, and how much a revert or a call's unread output holds, is seldom a fault of its own.
    let is_layout = node.ancestors().filter_map(yul_call).any(|(name, _)| name == "revert") || is_memory_address(node);
    let first_of = node.parent().and_then(yul_call).filter(|_| node.place() == 0).map(|(name, _)| name);
    // A wider `signextend` differs only on dirty bits.
    let seldom_shows = first_of == Some("signextend") || sizes_an_allocation(node) || is_long(old) && !is_full;
    let change = Change::replace(node, text).form(Form::Number(new)).subsumed_if(is_layout || seldom_shows);
    Some(vec![
        change.equivalent_if(first_of == Some("sar") && has_value(node, 255), "either shift leaves only the sign"),
    ])
}

fn is_memory_address(node: Node) -> bool {
    let Some((name, _)) = node.parent().and_then(yul_call) else { return false };
    matches!(name, "add" | "sub") && node.parent().is_some_and(is_memory_address)
        || matches!(
            (name, node.place()),
            ("mload" | "mstore" | "mstore8", 0) | ("call", 3..) | ("staticcall" | "delegatecall", 2..)
        )
}
