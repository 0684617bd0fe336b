//! Has tests fetch the code that they deploy with `vm.getCode`, instead of holding it.
//!
//! Via IR, solc optimises a contract again for each contract that holds its code, which is most of a build.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use alloy_primitives::{hex, keccak256};
use anyhow::Result;

use crate::{
    mutate::semantics::shapes::{enclosing_callable, variables},
    project::{Project, Sources, solc::FIRST_MEMORY_SAFE},
    suite::VM,
    syntax::{Edit, Kind, Node, Span, apply_edits},
};

/// Nothing where that would not save time. The `mutated` files only get text at their ends.
pub fn tests_detached(project: &Project, sources: &Sources, mutated: &BTreeSet<&str>) -> Result<Option<Sources>> {
    let pipelines =
        sources.entries().map(|entry| project.pipeline_for(sources, entry)).collect::<Result<BTreeSet<_>>>()?;
    if !matches!(&Vec::from_iter(pipelines)[..], [(solc, true)] if *solc >= FIRST_MEMORY_SAFE) {
        return Ok(None);
    }
    // With several sets of settings, a name could stand for several bytecodes.
    let [analysis] = &project.analyse(sources)?[..] else { return Ok(None) };
    let is_test = |path: &str| path.ends_with(".t.sol") || project.root.join(path).starts_with(&project.config.test);
    let is_unambiguous = |path: &str| {
        !path.contains([':', '"', '\\'])
            && sources.iter().filter(|(other, _)| Path::new(other).ends_with(path)).count() == 1
    };
    let (mut edits, mut endings) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
    let tests = analysis.ast.roots().filter(|root| is_test(&root.file().path) && !mutated.contains(&*root.file().path));
    let mut rendered = BTreeMap::new();
    for node in tests.flat_map(Node::descendants) {
        let Some((contract, replacement)) = deployed_at(node) else { continue };
        let (user, home) = (node.file().path.as_str(), contract.file().path.as_str());
        let id = id_of(contract);
        let render = || functions_for(contract).filter(|_| is_unambiguous(home));
        let Some(functions) = rendered.entry(id.clone()).or_insert_with(render).clone() else { continue };
        edits.entry(user).or_default().push(Edit::new(node.span(), replacement));
        endings.entry(home).or_default().insert(functions);
        if user != home {
            endings.entry(user).or_default().insert(format!("import {{$scxCode{id}, $scxNew{id}}} from \"{home}\";"));
        }
    }
    let mut detached = sources.clone();
    detached.allow_warnings();
    detached.compile_imports_apart();
    for (path, ending) in endings {
        let text = sources.text(path).expect("solc has read it");
        let edited = apply_edits(text, Span::new(0, text.len()), edits.get(path).into_iter().flatten());
        detached.set_text(path, format!("{edited}\n{}", Vec::from_iter(ending).join("\n")));
    }
    Ok(Some(detached))
}

/// The contract of a plain `new C` or of `type(C).creationCode`, and what to write instead.
fn deployed_at(node: Node<'_>) -> Option<(Node<'_>, String)> {
    match node.kind() {
        Kind::NewExpression => {
            let contract = node.child("typeName")?.declaration()?;
            let call = node.parent().filter(|call| call.is(Kind::FunctionCall) && node.field() == "expression")?;
            let is_plain = call.field() != "externalCall" && call.attribute("names")?.as_array()?.is_empty();
            is_plain.then(|| (contract, format!("$scxNew{}", id_of(contract))))
        }
        Kind::MemberAccess if node.string("memberName") == "creationCode" => {
            let of_type = node.child("expression").filter(|call| call.call_kind() == Some("metatype"))?;
            let contract = of_type.list("arguments").next()?.declaration()?;
            let function = enclosing_callable(node).filter(|callable| callable.is(Kind::FunctionDefinition))?;
            (function.string("stateMutability") != "pure").then(|| (contract, format!("$scxCode{}()", id_of(contract))))
        }
        _ => None,
    }
}

fn full_name(contract: Node) -> String {
    format!("{}:{}", contract.file().path, contract.name())
}

fn id_of(contract: Node) -> String {
    hex::encode(&keccak256(full_name(contract))[..8])
}

/// Like `new`, the second function leaves the free memory pointer where it was.
fn functions_for(contract: Node) -> Option<String> {
    if contract.string("contractKind") != "contract" {
        return None;
    }
    let constructor = contract.list("nodes").find(|member| member.string("kind") == "constructor");
    let parameters = constructor.into_iter().flat_map(|constructor| variables(constructor, "parameters"));
    let types = parameters.map(|parameter| type_outside(contract, parameter)).collect::<Option<Vec<_>>>()?;
    let names = Vec::from_iter((0..types.len()).map(|place| format!("$argument{place}")));
    let parameters = Vec::from_iter(types.iter().zip(&names).map(|(ty, name)| format!("{ty} {name}"))).join(", ");
    let (id, name, wanted, names) =
        (id_of(contract), contract.name(), hex::encode(full_name(contract)), names.join(", "));
    Some(format!(
        r#"function $scxCode{id}() view returns (bytes memory) {{
            (, bytes memory $code) = {VM}.staticcall(abi.encodeWithSignature("getCode(string)", hex"{wanted}"));
            return abi.decode($code, (bytes));
        }}
        function $scxNew{id}({parameters}) returns ({name} $made) {{
            uint256 $free;
            assembly ("memory-safe") {{ $free := mload(0x40) }}
            bytes memory $code = bytes.concat($scxCode{id}(), abi.encode({names}));
            assembly ("memory-safe") {{
                $made := create(0, add($code, 0x20), mload($code))
                if iszero($made) {{ returndatacopy($free, 0, returndatasize()) revert($free, returndatasize()) }}
                mstore(0x40, $free)
            }}
        }}"#
    ))
}

/// A parameter's type as it is written outside its contract.
fn type_outside(contract: Node, parameter: Node) -> Option<String> {
    let ty = parameter.child("typeName")?;
    if ty.descendants().any(|part| part.field() == "length" && !part.is(Kind::Literal)) {
        return None;
    }
    let is_member = |name: &Node| {
        let owner = name.declaration().and_then(Node::parent);
        name.is(Kind::UserDefinedTypeName)
            && !name.text().contains('.')
            && owner.is_some_and(|owner| owner.is(Kind::ContractDefinition))
    };
    let qualified = |name: Node| Edit::new(Span::at(name.span().start), format!("{}.", contract.name()));
    let edits = Vec::from_iter(ty.descendants().filter(is_member).map(qualified));
    let location = if parameter.string("storageLocation") == "memory" { " memory" } else { "" };
    Some(apply_edits(&ty.file().text, ty.span(), &edits) + location)
}
