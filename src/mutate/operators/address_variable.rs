use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::global,
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "AVR",
    summary: "Swaps `msg.sender`, `tx.origin` and `block.coinbase`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("owner = msg.sender;", &["tx.origin", "block.coinbase (subsumed)"]),
        ("owner = tx.origin;", &["msg.sender", "block.coinbase (subsumed)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let (sufficient, rest): (&[_], &[_]) = match global(node)?.as_str() {
        "msg.sender" => (&["tx.origin"], &["block.coinbase"]),
        "tx.origin" => (&["msg.sender"], &["block.coinbase"]),
        "block.coinbase" => (&["msg.sender"], &["tx.origin"]),
        _ => return None,
    };
    // Only the coinbase is payable, since 0.8.
    let change = |other| Change::replace(node, other);
    Some(replacements::ranked(sufficient, rest, |other| {
        Some(if node.text().ends_with("coinbase") {
            change(other).doubtful()
        } else {
            change(other).form(Form::SameType)
        })
    }))
}
