use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, quote},
        semantics::shapes::{full_span, is_external_call, is_storage, written_place},
    },
    syntax::{Kind, Node, Span},
};

pub const OPERATOR: Operator = Operator {
    code: "CEI",
    summary: "Moves a state write to after the external call that follows it",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[
        (r#"total = 0; (p,) = to.call("");"#, &[r#"(p,) = to.call(""); total = 0;"#]),
        ("total = 0; payable(to).transfer(a);", &[]),
        ("total = 0; this.view1();", &[]),
        (r#"a = 0; (p,) = to.call("");"#, &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let writes_state = |statement: Node| {
        statement.is(Kind::ExpressionStatement)
            && statement.child("expression").and_then(written_place).is_some_and(is_storage)
    };
    let block = node
        .parent()
        .filter(|block| writes_state(node) && matches!(block.kind(), Kind::Block | Kind::UncheckedBlock))?;
    let calls_out = |statement: &Node| statement.descendants().any(|call| is_external_call(call) && can_reenter(call));
    let call = block.children().skip(node.place() + 1).find(calls_out)?;
    let (write, end) = (full_span(node), full_span(call).end);
    let source = &node.file().text;
    let following = &source[write.end..end];
    let spacing = &following[..following.len() - following.trim_start().len()];
    let text = format!("{}{spacing}{}", following.trim_start(), &source[write.range()]);
    let change = Change::within(block, Span::new(write.start, end), text);
    Some(vec![change.described(format!("moved {} to after the external call", quote(node.text())))])
}

/// `transfer` and `send` pass too little gas to do it, and a static call can change nothing.
fn can_reenter(call: Node) -> bool {
    let is_static = call.child("expression").is_some_and(|called| {
        ["_view$", "_pure$"]
            .iter()
            .any(|kind| called.type_identifier().split_inclusive('$').next().is_some_and(|head| head.ends_with(kind)))
    });
    !is_static && !matches!(call.call_kind(), Some("transfer" | "send" | "creation"))
}
