use super::{Context, Operator, Set};
use crate::{
    mutate::change::Change,
    syntax::{Integer, Kind, Node, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "VTR",
    summary: "Changes a variable's sign or width",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[("uint256 c = 1;", &["uint128", "int256"]), ("bytes32 c;", &["bytes16"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let name = node.child("typeName").filter(|_| node.is(Kind::VariableDeclaration))?;
    // A parameter's type is part of a selector or an event's topic, and so of every caller.
    if node.parent()?.is(Kind::ParameterList) || node.flag("constant") {
        return None;
    }
    let others = match node.ty() {
        Type::Integer(integer) => {
            let bits = if integer.bits == 8 { 16 } else { integer.bits / 16 * 8 };
            vec![Integer { bits, ..integer }.to_string(), Integer { signed: !integer.signed, ..integer }.to_string()]
        }
        Type::FixedBytes(size) => vec![format!("bytes{}", if size == 1 { 2 } else { size / 2 })],
        _ => return None,
    };
    Some(others.into_iter().map(|other| Change::within(node, name.span(), other).doubtful()).collect())
}
