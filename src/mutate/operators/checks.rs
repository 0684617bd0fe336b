//! Shared by the operators on `require` and `assert`.

use crate::{
    mutate::{
        change::Change,
        semantics::{
            grouping,
            shapes::{call_statement, is_loop_header, unary},
        },
    },
    syntax::Node,
};

pub fn delete<'a>(statement: Node<'a>, check: &str) -> Option<Vec<Change<'a>>> {
    let call =
        call_statement(statement).filter(|call| call.call_kind() == Some(check) && !is_loop_header(statement))?;
    let always_holds = call.list("arguments").map(Node::text).eq(["true"]);
    Some(vec![Change::delete(statement).equivalent_if(always_holds, "the check cannot fail")])
}

pub fn negate<'a>(call: Node<'a>, check: &str) -> Option<Vec<Change<'a>>> {
    let condition = call.child("arguments").filter(|_| call.call_kind() == Some(check))?;
    Some(vec![match unary(condition) {
        Some(("!", operand)) => Change::unwrap(condition, operand),
        _ => Change::same_type(
            condition,
            format!("!{}", grouping::operand(condition, grouping::PREFIX)),
            grouping::PREFIX,
        )
        .described(format!("negated the condition of the `{check}`")),
    }])
}
