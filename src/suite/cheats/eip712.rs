//! EIP-712 hashes.

use alloy_dyn_abi::{Resolver, TypedData, eip712_parser::EncodeType};
use alloy_primitives::keccak256;

use super::{disk::Use, table::prelude::*};

pub fn add(vm: &mut Table) {
    vm.on("eip712HashType", |cx, (ty,)| give(keccak256(definition(cx, None, ty)?)));
    vm.on("eip712HashType", |cx, (bindings, name)| give(keccak256(definition(cx, Some(bindings), name)?)));
    vm.on("eip712HashStruct", |cx, (ty, data)| hash_struct(&definition(cx, None, ty)?, data));
    vm.on("eip712HashStruct", |cx, (bindings, name, data)| hash_struct(&definition(cx, Some(bindings), name)?, data));
    vm.on("eip712HashTypedData", |_, (json,): (String,)| {
        give(serde_json::from_str::<TypedData>(&json)?.eip712_signing_hash()?)
    });
}

/// A type's canonical definition, from its own or from its name in what `forge bind-json` wrote.
fn definition(cx: &mut Cx, bindings: Option<String>, ty: String) -> Result<String, Stop> {
    if ty.contains('(') {
        return Ok(EncodeType::parse(&ty)?.canonicalize()?);
    }
    let configured = cx.surroundings().paths.bind_json.get("out").and_then(toml::Value::as_str);
    let path = cx.allowed(bindings.as_deref().or(configured).unwrap_or("utils/JsonBindings.sol"), Use::Read)?;
    let (file, start) = (cx.read(&path)?, format!("schema_{ty} = \""));
    let found = std::str::from_utf8(&file)?.split_once(&start).and_then(|(_, rest)| rest.split('"').next());
    Ok(found.ok_or_else(|| format!("the bindings have no type {ty}"))?.to_owned())
}

fn hash_struct(definition: &str, data: Bytes) -> Answer {
    let name = definition.split('(').next().unwrap_or_default();
    let mut resolver = Resolver::default();
    resolver.ingest_string(definition)?;
    give(resolver.eip712_data_word(&resolver.resolve(name)?.abi_decode(&data)?)?)
}
