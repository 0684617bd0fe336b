//! `rpc_endpoints`, and the cheatcodes that ask an endpoint something.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U64;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{block::small, json_values::guess, table::prelude::*};
use crate::evm::Endpoint;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RemoteLog {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    block_hash: B256,
    block_number: U64,
    transaction_hash: B256,
    transaction_index: U64,
    log_index: U256,
    #[serde(default)]
    removed: bool,
}

/// In the order of a header's encoding. Those that start with `#` are numbers.
const HEADER_FIELDS: &str = "parentHash sha3Uncles miner stateRoot transactionsRoot receiptsRoot logsBloom #difficulty \
    #number #gasLimit #gasUsed #timestamp extraData mixHash nonce #baseFeePerGas withdrawalsRoot #blobGasUsed \
    #excessBlobGas parentBeaconBlockRoot requestsHash";

pub fn add(vm: &mut Table) {
    // forge-std compares this one's errors, which do not start with its name.
    vm.on("rpcUrl", |cx, (alias,): (String,)| {
        give(cx.session.rpc_url(&alias).map_err(|why| Stop::Data(error_data(why)))?)
    });
    vm.on("rpcUrls", |cx, ()| give(all_urls(cx)?));
    vm.on("rpcUrlStructs", |cx, ()| give(all_urls(cx)?));
    vm.on("rpc", |cx, (method, parameters)| call(&*active(cx)?, method, parameters));
    vm.on("rpc", |cx, (alias, method, parameters): (String, _, _)| {
        let url = cx.session.rpc_url(&alias)?;
        call(&*open(cx, &url)?, method, parameters)
    });
    vm.on("eth_getLogs", |cx, (first, last, address, topics): (U256, U256, Address, Vec<B256>)| {
        let [first, last] = [small(first)?, small(last)?].map(U64::from);
        let filter = json!([{ "fromBlock": first, "toBlock": last, "address": address, "topics": topics }]);
        let fields = |log: RemoteLog| {
            let (number, index) = (log.block_number.to::<u64>(), log.transaction_index.to::<u64>());
            (
                log.address,
                log.topics,
                log.data,
                log.block_hash,
                number,
                log.transaction_hash,
                index,
                log.log_index,
                log.removed,
            )
        };
        give(ask::<Vec<RemoteLog>>(&*active(cx)?, "eth_getLogs", filter)?.into_iter().map(fields).collect::<Vec<_>>())
    });
    vm.on("getRawBlockHeader", |cx, (number,): (U256,)| {
        let block: Value = ask(&*active(cx)?, "eth_getBlockByNumber", json!([number, false]))?;
        require!(block.is_object(), "there is no block {number}");
        let field = |name: &str| match name.strip_prefix('#') {
            Some(name) => U256::deserialize(&block[name]).ok().map(|number| number.to_be_bytes_trimmed_vec().into()),
            None => Bytes::deserialize(&block[name]).ok(),
        };
        give(Bytes::from(alloy_rlp::encode(HEADER_FIELDS.split_whitespace().filter_map(field).collect::<Vec<Bytes>>())))
    });
}

fn all_urls(cx: &mut Cx) -> Result<Vec<(String, String)>, Stop> {
    let aliases = cx.surroundings().paths.rpc_endpoints.keys();
    aliases.map(|alias| Ok((alias.clone(), cx.session.rpc_url(alias)?))).collect()
}

pub fn open(cx: &mut Cx, url: &str) -> Result<std::sync::Arc<Endpoint>, Stop> {
    cx.session.outside.fork = true;
    cx.surroundings().endpoints.endpoint(url).map_err(Stop::Unsupported)
}

fn active(cx: &mut Cx) -> Result<std::sync::Arc<Endpoint>, Stop> {
    let fork = cx.evm.state.loaded().fork().ok_or("no fork is active")?.clone();
    open(cx, fork.url())
}

pub fn ask<T: DeserializeOwned>(endpoint: &Endpoint, method: &str, parameters: Value) -> Result<T, Stop> {
    endpoint.request(method, parameters).map_err(Stop::Unsupported)
}

/// Answers are kept for all runs, so a method that changes the node would not do what it does under forge.
fn call(endpoint: &Endpoint, method: String, parameters: String) -> Answer {
    let reads = ["eth_", "net_", "web3_", "debug_trace", "trace_"].iter().any(|start| method.starts_with(start));
    if !reads || method.starts_with("eth_send") {
        return Err(Stop::Unsupported(format!("scx does not send {method}, which may change the node")));
    }
    give(Bytes::from(match guess(&ask(endpoint, &method, serde_json::from_str(&parameters)?)?, &[])? {
        value @ (DynSolValue::Bytes(_) | DynSolValue::FixedBytes(..) | DynSolValue::Address(_)) => {
            value.abi_encode_packed()
        }
        value => value.abi_encode(),
    }))
}

impl Session<'_> {
    pub(super) fn rpc_url(&mut self, alias: &str) -> Result<String, String> {
        let surroundings = &self.runner.shared.surroundings;
        let entry = surroundings.paths.rpc_endpoints.get(alias);
        let url = entry.and_then(|entry| entry.get("endpoint").or(entry.get("url")).unwrap_or(entry).as_str());
        match url {
            Some(url) => {
                self.interpolate(url).inspect(|url| surroundings.keep_secret(url, &format!("rpc_endpoints.{alias}")))
            }
            None if alias.starts_with("http") || alias.starts_with("ws") || alias.ends_with(".ipc") => {
                self.interpolate(alias)
            }
            None => Err(format!("invalid rpc url: {alias}")),
        }
    }
}
