use super::{Context, Operator};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::is_conversion,
    },
    syntax::{Integer, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "CNR",
    summary: "Makes an integer conversion lose its upper half",
    sets: &[],
    mutate,
    #[cfg(test)]
    cases: &[("total = uint128(a);", &["uint128(uint64(uint128(a)))"]), ("total = uint8(a);", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let integer = node.ty().integer().filter(|integer| is_conversion(node) && integer.bits >= 16)?;
    let from = node.child("arguments")?.ty().integer()?;
    let half = Integer { bits: integer.bits / 16 * 8, ..integer };
    let text = format!("{integer}({half}({}))", node.text());
    (from.bits > half.bits).then(|| vec![Change::replace(node, text).form(Form::SameType)])
}
