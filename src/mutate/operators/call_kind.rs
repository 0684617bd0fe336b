use super::{Context, Operator};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::shapes::enclosing_callable,
    },
    syntax::{Kind, Node, Span},
};

pub const OPERATOR: Operator = Operator {
    code: "CKR",
    summary: "Swaps `call`, `delegatecall` and `staticcall`",
    sets: &[],
    mutate,
    #[cfg(test)]
    cases: &[
        (r#"(p,) = to.call("");"#, &["delegatecall", "staticcall"]),
        (r#"(p,) = to.delegatecall("");"#, &["call"]),
        (r#"(p,) = to.call{value: a}("");"#, &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let called = node.child("expression").filter(|called| called.is(Kind::MemberAccess))?;
    let others: &[_] = match node.call_kind()? {
        "barecall" => &["delegatecall", "staticcall"],
        "baredelegatecall" => &["call"],
        "barestaticcall" if matches!(enclosing_callable(node)?.string("stateMutability"), "nonpayable" | "payable") => {
            &["call"]
        }
        _ => return None,
    };
    let end = called.span().end;
    let member = Span::new(end - called.string("memberName").len(), end);
    Some(others.iter().map(|other| Change::within(node, member, *other).form(Form::SameType)).collect())
}
