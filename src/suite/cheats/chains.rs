//! The names of chains.

use alloy_chains::Chain;

use super::table::prelude::*;

pub fn add(vm: &mut Table) {
    vm.on("getChain", |cx, (alias,)| chain(cx, alias));
    vm.on("getChain", |cx, (id,): (U256,)| chain(cx, id.to_string()));
}

fn chain(cx: &mut Cx, alias: String) -> Answer {
    let known = alias.parse::<Chain>().ok().filter(|chain| chain.named().is_some());
    let chain = known.ok_or_else(|| format!("invalid chain alias: {alias}"))?;
    let (name, id) = (chain.to_string(), chain.id());
    match cx.session.rpc_url(&name) {
        Ok(url) => give((name.clone(), id, name, url)),
        Err(_) => give((name, id, alias, "")),
    }
}
