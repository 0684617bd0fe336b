use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::{Change, quote},
        semantics::shapes::{call_statement, is_external_call},
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "CSI",
    summary: "Ignores whether a call succeeded",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[(r#"require(payable(to).send(a), "unpaid");"#, &["payable(to).send(a);"]), ("require(p);", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let check = call_statement(node).filter(|check| matches!(check.call_kind(), Some("require" | "assert")))?;
    let call = check.child("arguments")?.unparenthesised();
    // A result that is kept in a variable and checked later is RSD's.
    is_external_call(call).then(|| {
        vec![
            Change::replace(node, format!("{};", call.text()))
                .described(format!("ignored the result of {}", quote(call.text()))),
        ]
    })
}
