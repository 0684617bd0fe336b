//! Inheritance, and which function a call runs.

use crate::syntax::{Ast, Kind, Node};

pub fn find_contract<'a>(ast: &'a Ast, path: &str, name: &str) -> Option<Node<'a>> {
    ast.root(path)?.children().find(|node| node.is(Kind::ContractDefinition) && node.name() == name)
}

pub fn is_deployable(contract: Node) -> bool {
    contract.string("contractKind") == "contract" && !contract.flag("abstract") && contract.flag("fullyImplemented")
}

/// The contract itself, then its bases, the most derived first.
pub fn bases(contract: Node<'_>) -> Vec<Node<'_>> {
    let ids = contract.attribute("linearizedBaseContracts").and_then(|ids| ids.as_array());
    ids.into_iter().flatten().filter_map(|id| contract.ast().node(id.as_i64()?)).collect()
}

pub fn constructor(contract: Node<'_>) -> Option<Node<'_>> {
    contract.children().find(|member| member.string("kind") == "constructor")
}

pub fn parameters(function: Node<'_>) -> Vec<Node<'_>> {
    function.child("parameters").into_iter().flat_map(Node::children).collect()
}

pub fn returns(function: Node<'_>) -> Vec<Node<'_>> {
    function.child("returnParameters").into_iter().flat_map(Node::children).collect()
}

/// The functions that a message can call: of each, the one that overrides the rest. Those of bases come first.
pub fn entry_points(contract: Node<'_>) -> Vec<Node<'_>> {
    let mut found: Vec<Node> = Vec::new();
    for member in bases(contract).into_iter().flat_map(|base| Vec::from_iter(base.children()).into_iter().rev()) {
        let is_callable = ["public", "external"].contains(&member.string("visibility"));
        let identity = |node: Node| (node.string("kind") == "receive", node.string("functionSelector").to_owned());
        if is_callable
            && member.string("kind") != "constructor"
            && !found.iter().any(|&known| identity(known) == identity(member))
        {
            found.push(member);
        }
    }
    // A public variable hides the function that it overrides.
    found.into_iter().rev().filter(|member| member.is(Kind::FunctionDefinition)).collect()
}

/// The function or modifier that runs in `contract` where `name` stands.
pub fn resolve<'a>(name: Node<'a>, contract: Node<'a>) -> Option<Node<'a>> {
    let declared =
        name.declaration().filter(|node| node.is(Kind::FunctionDefinition) || node.is(Kind::ModifierDefinition))?;
    let mut candidates = bases(contract);
    match name.child("expression") {
        Some(base) if base.name() == "super" => {
            let caller = name.enclosing(Kind::ContractDefinition)?;
            candidates.drain(..=candidates.iter().position(|&base| base == caller)?);
        }
        None if !name.name().contains('.') => {}
        _ => return Some(declared),
    }
    // Not only an heir of `declared` may run in its place, but also a sibling that overrides the same function.
    let roots = roots(declared);
    let runs = |member: &Node| member.child("body").is_some() && roots.iter().any(|&root| overrides(*member, root));
    Some(candidates.into_iter().flat_map(Node::children).find(runs).unwrap_or(declared))
}

fn overridden(function: Node<'_>) -> Vec<Node<'_>> {
    let ids = ["baseFunctions", "baseModifiers"].into_iter().filter_map(|field| function.attribute(field)?.as_array());
    ids.flatten().filter_map(|id| function.ast().node(id.as_i64()?)).collect()
}

fn overrides(function: Node, base: Node) -> bool {
    function == base || overridden(function).into_iter().any(|next| overrides(next, base))
}

fn roots(function: Node<'_>) -> Vec<Node<'_>> {
    match overridden(function) {
        bases if bases.is_empty() => vec![function],
        bases => bases.into_iter().flat_map(roots).collect(),
    }
}

/// The given functions, and the functions and modifiers that they name at any depth.
pub fn reachable<'a>(functions: impl IntoIterator<Item = Node<'a>>, contract: Node<'a>) -> Vec<Node<'a>> {
    let mut found: Vec<_> = functions.into_iter().collect();
    let mut next = 0;
    while let Some(&function) = found.get(next) {
        for named in function.descendants().filter_map(|node| resolve(node, contract)) {
            if !found.contains(&named) {
                found.push(named);
            }
        }
        next += 1;
    }
    found
}
