//! Text and encodings.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::keccak256;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};

use super::{asserts::TYPES, table::prelude::*};
use crate::suite::reasons::plain;

/// Each of the [`TYPES`] as cheatcodes' names spell it.
pub fn named_types() -> impl Iterator<Item = (&'static str, &'static str, DynSolType)> {
    let names = ["Bool", "Uint", "Int", "Address", "Bytes32", "String", "Bytes"];
    names.into_iter().zip(TYPES).map(|(name, ty)| (name, ty, ty.parse().expect("a valid type")))
}

pub fn add(vm: &mut Table) {
    for (name, spelled, ty) in named_types().filter(|(_, spelled, _)| *spelled != "string") {
        vm.on_values("toString", &[spelled], |_, values| give(plain(&values[0])));
        vm.on(&format!("parse{name}"), move |_, (text,): (String,)| Ok(parse(&text, &ty)?.abi_encode().into()));
    }
    vm.on("toLowercase", |_, (text,): (String,)| give(text.to_lowercase()));
    vm.on("toUppercase", |_, (text,): (String,)| give(text.to_uppercase()));
    vm.on("trim", |_, (text,): (String,)| give(text.trim()));
    vm.on("replace", |_, (text, from, to): (String, String, String)| give(text.replace(&from, &to)));
    vm.on("split", |_, (text, separator): (String, String)| give(text.split(&separator).collect::<Vec<_>>()));
    vm.on("indexOf", |_, (text, part): (String, String)| give(text.find(&part).map_or(U256::MAX, U256::from)));
    vm.on("contains", |_, (text, part): (String, String)| give(text.contains(&part)));
    for (name, engine) in [("toBase64", &BASE64_STANDARD), ("toBase64URL", &BASE64_URL_SAFE)] {
        vm.on(name, |_, (data,): (Bytes,)| give(engine.encode(data)));
        vm.on(name, |_, (text,): (String,)| give(engine.encode(text)));
    }
    vm.on("toRlp", |_, (items,): (Vec<Bytes>,)| give(Bytes::from(alloy_rlp::encode(items))));
    vm.on("fromRlp", |_, (data,): (Bytes,)| give(<Vec<Bytes> as alloy_rlp::Decodable>::decode(&mut &data[..])?));
    vm.on("ensNamehash", |_, (name,): (String,)| {
        let labels = name.rsplit('.').filter(|_| !name.is_empty());
        give(labels.fold(B256::ZERO, |node, label| keccak256([node, keccak256(label)].concat())))
    });
}

pub fn parse(text: &str, ty: &DynSolType) -> Result<DynSolValue, Stop> {
    match (ty, text.to_lowercase().as_str()) {
        (DynSolType::Bool, "true" | "1") => Ok(true.into()),
        (DynSolType::Bool, "false" | "0") => Ok(false.into()),
        _ => ty.coerce_str(text).map_err(|_| format!("failed parsing {text:?} as type `{ty}`").into()),
    }
}
