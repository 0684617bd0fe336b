//! `getCode` and `deployCode`. They serve the build that is being run, never forge's `out`.

use std::path::Path;

use alloy_dyn_abi::DynSolValue;
use alloy_json_abi::ContractObject;

use super::{disk::Use, table::prelude::*};
use crate::{
    evm::{Create, Hooks},
    project::Artifact,
};

pub fn add(vm: &mut Table) {
    vm.on("getCode", |cx, (name,): (String,)| give(code(cx, &name, false)?));
    vm.on("getDeployedCode", |cx, (name,): (String,)| give(code(cx, &name, true)?));
    // Each of the constructor's arguments, a value and a salt may be left out.
    for form in 0..8 {
        let optional = ["bytes", "uint256", "bytes32"].into_iter().enumerate().filter(|(bit, _)| form >> bit & 1 == 1);
        vm.on_values(
            "deployCode",
            &["string"].into_iter().chain(optional.map(|(_, ty)| ty)).collect::<Vec<_>>(),
            deploy,
        );
    }
    vm.on("getArtifactPathByCode", |cx, (code,): (Bytes,)| {
        let contracts = &cx.session.runner.contracts;
        let starts =
            |it: &&Artifact| !it.creation.bytes.is_empty() && code.starts_with(&contracts.linked(&it.creation));
        path_of(cx, contracts.artifacts().iter().find(starts))
    });
    vm.on("getArtifactPathByDeployedCode", |cx, (code,): (Bytes,)| {
        let contracts = &cx.session.runner.contracts;
        path_of(cx, contracts.identify(&code).map(|index| &contracts.artifacts()[index]))
    });
}

fn path_of(cx: &Cx, artifact: Option<&Artifact>) -> Answer {
    let Artifact { path, name, .. } = artifact.ok_or("no matching artifact found")?;
    let file = Path::new(path).file_name().unwrap_or_default();
    give(cx.surroundings().out.join(file).join(format!("{name}.json")).display().to_string())
}

fn deploy(cx: &mut Cx, values: &[DynSolValue]) -> Answer {
    let code = code(cx, values[0].as_str().unwrap_or_default(), false)?;
    let arguments = values.iter().find_map(DynSolValue::as_bytes).unwrap_or_default();
    let create = Create {
        caller: cx.call.caller,
        salt: values.iter().find_map(DynSolValue::as_fixed_bytes).map(|(salt, _)| U256::from_be_slice(salt)),
        value: values.iter().find_map(DynSolValue::as_uint).map(|(value, _)| value).unwrap_or_default(),
        init_code: [&code, arguments].concat().into(),
        gas_limit: cx.call.gas_limit,
    };
    let reply = cx.session.create(cx.evm, create);
    reply.created.filter(|_| reply.is_ok()).map_or(Err(Stop::Data(reply.output)), give)
}

/// `name` is `File.sol`, `Name` or `File.sol:Name`, perhaps with `:version`; or an artifact's path.
fn code(cx: &mut Cx, name: &str, deployed: bool) -> Answer {
    let in_out = name.ends_with(".json").then(|| cx.resolve(name));
    let in_out = in_out.as_ref().and_then(|path| path.strip_prefix(&cx.surroundings().out).ok());
    let in_out = in_out.filter(|path| path.parent().is_some_and(|file| file.extension().is_some_and(|it| it == "sol")));
    let wanted = match in_out {
        Some(path) => {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            format!("{}:{}", path.parent().unwrap_or(path).display(), stem.split('.').next().unwrap_or_default())
        }
        None if name.ends_with(".json") => return code_in_file(cx, name, deployed),
        None => name.to_owned(),
    };
    if wanted.split(':').any(|part| part.ends_with(".vy") || part.ends_with(".yul")) {
        return Err(Stop::Unsupported(format!("scx compiles only Solidity, not {wanted}")));
    }
    let fits = |artifact: &&Artifact| {
        wanted.split(':').all(|part| match part {
            _ if part.ends_with(".sol") => Path::new(&artifact.path).ends_with(part.trim_start_matches("./")),
            _ if part.contains('.') => artifact.solc.to_string() == part,
            _ => artifact.name == part,
        })
    };
    let contracts = &cx.session.runner.contracts;
    let mut found: Vec<_> = contracts.artifacts().iter().filter(fits).collect();
    require!(!found.is_empty(), "no matching artifact found");
    if found.len() > 1 {
        found.retain(|artifact| artifact.solc == cx.session.contract().solc);
        // One contract may have been compiled under several profiles.
        found.dedup_by_key(|artifact| (&artifact.path, &artifact.name));
    }
    require!(found.len() == 1, "multiple matching artifacts found");
    let code = contracts.linked(if deployed { &found[0].runtime } else { &found[0].creation });
    require!(!code.is_empty(), "{name} has no bytecode");
    Ok(code)
}

/// From an artifact that some other tool made.
fn code_in_file(cx: &mut Cx, path: &str, deployed: bool) -> Answer {
    let path = cx.allowed(path, Use::Read)?;
    let artifact: ContractObject = serde_json::from_slice(&cx.read(&path)?)?;
    if deployed { artifact.deployed_bytecode } else { artifact.bytecode }.ok_or("the file has no bytecode".into())
}
