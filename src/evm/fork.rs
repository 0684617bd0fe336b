//! A remote chain at one block, read on demand and cached for every thread.

use std::{
    collections::BTreeMap,
    fmt,
    hash::Hash,
    sync::{Arc, Mutex, RwLock},
};

use alloy_primitives::{Address, B256, Bytes, U64, U256, map::HashMap};
use revm::bytecode::Bytecode;
use serde::Deserialize;
use serde_json::json;

use super::{Block, Endpoint};

/// The endpoints and forks that one command has opened.
#[derive(Default)]
pub struct Endpoints {
    endpoints: Mutex<BTreeMap<String, Arc<Endpoint>>>,
    forks: Mutex<BTreeMap<(String, u64), Fork>>,
}

#[derive(Clone)]
pub struct Fork(Arc<Remote>);

struct Remote {
    url: String,
    endpoint: Arc<Endpoint>,
    block: Block,
    number: U64,
    headers: RwLock<HashMap<Address, (U256, u64, Bytecode)>>,
    slots: RwLock<HashMap<(Address, U256), U256>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    hash: B256,
    number: U256,
    timestamp: U256,
    miner: Option<Address>,
    gas_limit: U256,
    base_fee_per_gas: Option<U256>,
    excess_blob_gas: Option<U64>,
    difficulty: Option<U256>,
    mix_hash: Option<B256>,
    /// What `block.number` gives on Arbitrum.
    l1_block_number: Option<U256>,
}

impl Endpoints {
    pub fn endpoint(&self, url: &str) -> Result<Arc<Endpoint>, String> {
        let mut endpoints = self.endpoints.lock().expect("no panic while connecting");
        if !endpoints.contains_key(url) {
            endpoints.insert(url.to_owned(), Endpoint::new(url)?.into());
        }
        Ok(endpoints[url].clone())
    }

    /// With no block, the one that was the latest when it was first asked for.
    pub fn fork(&self, url: &str, block: Option<u64>) -> Result<Fork, String> {
        let endpoint = self.endpoint(url)?;
        let number =
            block.map_or_else(|| endpoint.request("eth_blockNumber", json!([])), |block| Ok(U64::from(block)))?;
        let forks = || self.forks.lock().expect("no panic while forking");
        let key = (url.to_owned(), number.to());
        if let Some(fork) = forks().get(&key) {
            return Ok(fork.clone());
        }
        let header = header(&endpoint, number)?.ok_or_else(|| format!("the endpoint has no block {number}"))?;
        let block = Block {
            chain_id: endpoint.request::<U64>("eth_chainId", json!([]))?.to(),
            number: header.l1_block_number.unwrap_or(header.number),
            timestamp: header.timestamp,
            coinbase: header.miner.unwrap_or_default(),
            base_fee: header.base_fee_per_gas.unwrap_or_default().saturating_to(),
            excess_blob_gas: header.excess_blob_gas.unwrap_or_default().to(),
            difficulty: header.difficulty.unwrap_or_default(),
            prevrandao: header.mix_hash.unwrap_or_default(),
            gas_limit: header.gas_limit.saturating_to(),
        };
        let (headers, slots) = Default::default();
        let remote = Remote { url: url.to_owned(), endpoint, block, number, headers, slots };
        Ok(forks().entry(key).or_insert(Fork(remote.into())).clone())
    }
}

fn header(endpoint: &Endpoint, number: U64) -> Result<Option<Header>, String> {
    endpoint.request("eth_getBlockByNumber", json!([number, false]))
}

impl Fork {
    pub fn url(&self) -> &str {
        &self.0.url
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }

    pub fn block(&self) -> Block {
        self.0.block
    }

    pub(super) fn header(&self, address: Address) -> Result<(U256, u64, Bytecode), String> {
        cached(&self.0.headers, address, || {
            let (endpoint, at) = (self.endpoint(), json!([address, self.0.number]));
            let code: Bytes = endpoint.request("eth_getCode", at.clone())?;
            let nonce: U64 = endpoint.request("eth_getTransactionCount", at.clone())?;
            let code = Bytecode::new_raw_checked(code.clone()).unwrap_or_else(|_| Bytecode::new_legacy(code));
            Ok((endpoint.request("eth_getBalance", at)?, nonce.to(), code))
        })
    }

    pub(super) fn slot(&self, address: Address, key: U256) -> Result<U256, String> {
        let fetch = || self.endpoint().request("eth_getStorageAt", json!([address, key, self.0.number]));
        cached(&self.0.slots, (address, key), fetch)
    }

    /// A block that the chain does not have yet has the hash of nothing, as in forge.
    pub(super) fn block_hash(&self, number: u64) -> Result<B256, String> {
        Ok(header(self.endpoint(), U64::from(number))?.map_or(alloy_primitives::KECCAK256_EMPTY, |header| header.hash))
    }
}

fn cached<K: Hash + Eq, V: Clone>(
    cache: &RwLock<HashMap<K, V>>,
    key: K,
    fetch: impl FnOnce() -> Result<V, String>,
) -> Result<V, String> {
    if let Some(value) = cache.read().expect("no panic while caching").get(&key) {
        return Ok(value.clone());
    }
    let value = fetch()?;
    Ok(cache.write().expect("no panic while caching").entry(key).or_insert(value).clone())
}

impl PartialEq for Fork {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Fork {}

/// Leaves out the URL.
impl fmt::Debug for Fork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "chain {} at block {}", self.0.block.chain_id, self.0.number)
    }
}
