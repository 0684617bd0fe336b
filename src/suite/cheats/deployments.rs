//! What `forge script --broadcast` has left in `broadcast/`.

use serde_json::Value;

use super::table::prelude::*;

/// In the order of `Vm.BroadcastTxType`.
const KINDS: [&str; 3] = ["CALL", "CREATE", "CREATE2"];

/// The hash, the kind, the contract, the block and whether it succeeded.
type Summary = (B256, u16, Address, u64, bool);

pub fn add(vm: &mut Table) {
    let of_kind = |cx: &mut Cx, data: &[u8]| -> Result<Vec<Summary>, Stop> {
        let (name, chain, kind) = <(String, u64, u16)>::abi_decode_params(data)?;
        summaries(cx, &name, chain, |other| other == kind)
    };
    let addresses = |cx: &mut Cx, name: String, chain| -> Result<Vec<Address>, Stop> {
        Ok(summaries(cx, &name, chain, |kind| kind > 0)?.into_iter().map(|summary| summary.2).collect())
    };
    vm.on_raw("getBroadcast(string,uint64,uint8)", move |cx, data| give(of_kind(cx, data)?[0]));
    vm.on_raw("getBroadcasts(string,uint64,uint8)", move |cx, data| give(of_kind(cx, data)?));
    vm.on("getBroadcasts", |cx, (name, chain): (String, _)| give(summaries(cx, &name, chain, |_| true)?));
    vm.on("getDeployment", move |cx, (name,)| give(addresses(cx, name, cx.evm.env.block.chain_id)?[0]));
    vm.on("getDeployment", move |cx, (name, chain)| give(addresses(cx, name, chain)?[0]));
    vm.on("getDeployments", move |cx, (name, chain)| give(addresses(cx, name, chain)?));
}

/// At least one, the latest first.
fn summaries(cx: &mut Cx, contract: &str, chain: u64, wanted: impl Fn(u16) -> bool) -> Result<Vec<Summary>, Stop> {
    let folder = cx.resolve(cx.surroundings().paths.broadcast.as_deref().unwrap_or("broadcast"));
    let mut found = Vec::new();
    for script in cx.list(&folder)? {
        for path in cx.list(&script.join(chain.to_string())).unwrap_or_default() {
            if path.extension().is_none_or(|extension| extension != "json") || path.ends_with("run-latest.json") {
                continue;
            }
            let run: Value = serde_json::from_slice(&cx.read(&path)?)?;
            let transactions =
                run["transactions"].as_array().into_iter().flatten().filter(|it| it["contractName"] == contract);
            let summaries = transactions.filter_map(|it| summary(&run, it)).filter(|summary| wanted(summary.1));
            found.extend(summaries.map(|summary| (run["timestamp"].as_u64(), summary)));
        }
    }
    require!(!found.is_empty(), "no broadcast of {contract} on chain {chain}");
    found.sort_by_key(|&(time, summary)| std::cmp::Reverse((time, summary.3)));
    Ok(found.into_iter().map(|(_, summary)| summary).collect())
}

fn summary(run: &Value, transaction: &Value) -> Option<Summary> {
    let receipt =
        run["receipts"].as_array()?.iter().find(|receipt| receipt["transactionHash"] == transaction["hash"])?;
    Some((
        transaction["hash"].as_str()?.parse().ok()?,
        KINDS.iter().position(|kind| transaction["transactionType"] == *kind)? as u16,
        transaction["contractAddress"].as_str().and_then(|text| text.parse().ok()).unwrap_or_default(),
        receipt["blockNumber"].as_str()?.parse::<U256>().ok()?.saturating_to(),
        receipt["status"] == "0x1",
    ))
}
