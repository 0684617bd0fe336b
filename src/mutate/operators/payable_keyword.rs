use super::{Context, Operator, Set, keywords};
use crate::{
    mutate::{change::Change, semantics::shapes::global},
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "PKD",
    summary: "Drops `payable` from a function",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("function g() public payable {}", &[""]), ("function g() public payable { total = msg.value; }", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    if !node.is(Kind::FunctionDefinition) {
        return None;
    }
    let reads_value = || node.descendants().any(|inner| global(inner).as_deref() == Some("msg.value"));
    if node.string("kind") == "receive" || reads_value() {
        return None;
    }
    keywords::replace(node, "stateMutability", |old| if old == "payable" { &[""] } else { &[] })
}
