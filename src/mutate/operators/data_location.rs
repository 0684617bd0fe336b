use super::{Context, Operator, Set};
use crate::{
    mutate::{change::Change, semantics::shapes::find_code},
    syntax::{Kind, Node, Span, Type},
};

pub const OPERATOR: Operator = Operator {
    code: "DLR",
    summary: "Swaps `storage` with `memory` on a local variable",
    sets: &[Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("uint256[] storage c = list; c[0] = a;", &["memory"]),
        ("uint256[] memory c = list;", &["storage"]),
        ("uint256[] memory c = new uint256[](1);", &[]),
    ],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let statement = node
        .parent()
        .filter(|parent| node.is(Kind::VariableDeclaration) && parent.is(Kind::VariableDeclarationStatement))?;
    let value = statement
        .child("initialValue")
        .filter(|value| value.type_string().contains(" storage") && node.ty() != Type::Mapping)?;
    let old = node.string("storageLocation");
    let keyword = find_code(node, Span::new(node.child("typeName")?.span().end, value.span().start), old)?;
    Some(vec![Change::within(node, keyword, if old == "storage" { "memory" } else { "storage" }).doubtful()])
}
