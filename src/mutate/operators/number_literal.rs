use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            numbers::{Number, fits, is_long, value_of},
            shapes::compared_with_zero,
            typing::literal_type,
        },
    },
    syntax::{Kind, Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "NLR",
    summary: "Changes a number by one",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = a + 10;", &["11"]),
        ("total = a - 1;", &["0"]),
        ("total = a / 1;", &["2"]),
        ("total = 1 ether + 2e18;", &["2 ether", "3e18"]),
        ("total = a & 0x00ff;", &["0x0100"]),
        ("p = a > 0;", &["1 (subsumed)"]),
        ("total = 255738958999603826347141;", &["255738958999603826347142 (subsumed)"]),
        ("uint8 c = 255;", &["254"]),
        ("bytes4 c = 0x0000000f; c = 0;", &["0x00000010"]),
        ("total = 0.5 ether;", &["1.5 ether"]),
        ("uint256[2] memory c; c[1] = a;", &["0"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let old = value_of(node).filter(|_| node.is(Kind::Literal))?;
    let text = node.text();
    let (prefix, radix) = if text.starts_with("0x") { ("0x", 16) } else { ("", 10) };
    let digits = &text[prefix.len()..];
    // What follows the whole part: a fraction, an exponent or a unit.
    let (whole, rest) = digits.split_at(digits.find(|c: char| !c.is_digit(radix) && c != '_').unwrap_or(digits.len()));
    let whole = whole.replace('_', "");
    let written: Number = format!("{prefix}{whole}").parse().ok()?;
    if rest.starts_with('.') {
        let text = format!("{}{rest}", written + Number::ONE);
        return Some(vec![Change::replace(node, text).doubtful()]);
    }
    let unit = old.checked_div(written).unwrap_or(Number::ONE);
    let is_full = radix == 16 && whole.chars().all(|digit| matches!(digit, 'f' | 'F'))
        || literal_type(node).and_then(Type::integer).is_some_and(|integer| !fits(old + unit, integer));
    let is_divisor = node.field() == "rightExpression" && matches!(node.parent()?.string("operator"), "/" | "%");
    let new = if is_full || old == Number::ONE && !is_divisor { written - Number::ONE } else { written + Number::ONE };
    let spelled = match radix {
        16 => format!("0x{:0>width$}", format!("{:x}", new.into_raw()), width = whole.len()),
        _ => format!("{new}{rest}"),
    };
    // `x < 10` is the same as ROR's `x <= 9`, and CSC makes the fault of comparing with 1 for 0.
    let is_bound = matches!(node.parent()?.string("operator"), "<" | ">=")
        && node.field() == "rightExpression"
        && new * unit == old + Number::ONE;
    let is_compared_zero = old.is_zero() && node.parent().and_then(compared_with_zero).is_some();
    let change =
        Change::replace(node, spelled).subsumed_if(is_bound || is_compared_zero || is_long(written) && !is_full);
    Some(vec![if written.is_zero() && !rest.is_empty() {
        change.doubtful()
    } else {
        change.form(Form::Number(new * unit))
    }])
}
