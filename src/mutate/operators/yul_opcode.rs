use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            numbers::has_value,
            shapes::{sizes_an_allocation, yul_call},
        },
    },
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "YOR",
    summary: "Replaces an opcode in assembly",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("assembly { a := add(a, b) }", &["sub", "mul (subsumed)"]),
        ("assembly { a := iszero(b) }", &["b"]),
        ("assembly { a := sub(b, 0) }", &["add (equivalent)", "mul (subsumed)"]),
        (
            "assembly { a := mul(b, lt(a, b)) }",
            &["div (equivalent)", "add (subsumed)", "gt", "slt (subsumed)", "eq (subsumed)"],
        ),
        ("assembly { a := sload(b) }", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let changes = replace(node)?.into_iter();
    Some(changes.map(|change| if sizes_an_allocation(node) { change.subsumed_if(true) } else { change }).collect())
}

fn replace(node: Node<'_>) -> Option<Vec<Change<'_>>> {
    let (name, arguments) = yul_call(node)?;
    if name == "iszero" || name == "not" {
        return Some(vec![
            Change::replace(node, arguments[0].text()).form(Form::Operator("")).described(format!("dropped `{name}`")),
        ]);
    }
    let (sufficient, rest): (&[_], &[_]) = match name {
        "add" => (&["sub"], &["mul"]),
        "sub" => (&["add"], &["mul"]),
        "mul" => (&["div"], &["add"]),
        "div" => (&["mul"], &["sdiv", "mod"]),
        "sdiv" => (&["mul", "div"], &["smod"]),
        "mod" => (&["div"], &["smod"]),
        "smod" => (&["sdiv", "mod"], &[]),
        "lt" => (&["gt"], &["slt", "eq"]),
        "gt" => (&["lt"], &["sgt", "eq"]),
        "slt" => (&["sgt", "lt"], &["eq"]),
        "sgt" => (&["slt", "gt"], &["eq"]),
        "eq" => (&["xor"], &["lt", "gt"]),
        "and" => (&["or"], &["xor"]),
        "or" | "xor" => (&["and"], if name == "or" { &["xor"] } else { &["or"] }),
        "shl" => (&["shr"], &[]),
        "shr" => (&["shl"], &["sar"]),
        // A narrow variable loses the bits in which `shr` differs.
        "sar" if node.parent()?.is(Kind::YulAssignment) => (&["shl"], &["shr"]),
        "sar" => (&["shl", "shr"], &[]),
        "addmod" => (&["mulmod"], &[]),
        "mulmod" => (&["addmod"], &[]),
        _ => return None,
    };
    let opcode = node.child("functionName")?.span();
    let does_nothing = match name {
        "add" | "sub" => has_value(arguments[1], 0),
        "mul" | "div" => has_value(arguments[1], 1) || is_zero_or_one(arguments[1]),
        _ => false,
    };
    Some(replacements::ranked(sufficient, rest, |other| {
        let change = Change::within(node, opcode, other).form(Form::Operator(other));
        Some(change.equivalent_if(does_nothing && other == sufficient[0], replacements::NEUTRAL_OPERAND))
    }))
}

/// Multiplying and dividing by such a value agree, since the EVM's division by zero gives zero.
fn is_zero_or_one(node: Node) -> bool {
    yul_call(node).is_some_and(|(name, arguments)| match name {
        "and" => arguments.iter().any(|&argument| has_value(argument, 1) || is_zero_or_one(argument)),
        _ => ["iszero", "eq", "lt", "gt", "slt", "sgt"].contains(&name),
    })
}
