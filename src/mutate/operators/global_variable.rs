use super::{Context, Operator, Set, replacements};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::global,
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "GVC",
    summary: "Replaces `block.timestamp`, `block.number`, `msg.value` and their like",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total = block.timestamp;", &["block.number", "block.gaslimit (subsumed)"]),
        ("total = msg.value;", &["tx.gasprice", "block.number (subsumed)"]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let (sufficient, rest): (&[_], &[_]) = match global(node)?.as_str() {
        "block.timestamp" => (&["block.number"], &["block.gaslimit"]),
        "block.number" => (&["block.timestamp"], &["block.gaslimit"]),
        "msg.value" => (&["tx.gasprice"], &["block.number"]),
        "block.chainid" | "block.gaslimit" | "block.basefee" | "block.prevrandao" | "block.difficulty"
        | "tx.gasprice" => (&["block.number"], &["block.timestamp"]),
        _ => return None,
    };
    Some(replacements::ranked(sufficient, rest, |other| Some(Change::replace(node, other).form(Form::SameType))))
}
