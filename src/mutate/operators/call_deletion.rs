use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::Change,
        semantics::shapes::{call_statement, is_loop_header},
    },
    syntax::Node,
};

pub const OPERATOR: Operator = Operator {
    code: "FCD",
    summary: "Deletes a call whose result is unused",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("payable(to).transfer(a);", &[""]), ("list.push(a);", &[""]), ("require(p);", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let is_check = matches!(call_statement(node)?.call_kind(), Some("require" | "assert" | "revert"));
    (!is_check && !is_loop_header(node)).then(|| vec![Change::delete(node)])
}
