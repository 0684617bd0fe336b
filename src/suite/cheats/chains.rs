//! The names of chains.

use super::table::prelude::*;

#[rustfmt::skip]
const CHAINS: [(&str, u64); 28] = [
    ("mainnet", 1), ("goerli", 5), ("optimism", 10), ("bsc", 56), ("bsc-testnet", 97), ("xdai", 100), ("gnosis", 100),
    ("unichain", 130), ("polygon", 137), ("sonic", 146), ("fantom", 250), ("zksync", 324), ("mantle", 5000),
    ("base", 8453), ("holesky", 17000), ("anvil-hardhat", 31337), ("anvil", 31337), ("arbitrum", 42161), ("celo", 42220),
    ("avalanche", 43114), ("linea", 59144), ("blast", 81457), ("base-sepolia", 84532), ("arbitrum-sepolia", 421614),
    ("scroll", 534352), ("hoodi", 560048), ("sepolia", 11155111), ("optimism-sepolia", 11155420),
];

pub fn chain_id_of(name: &str) -> Option<u64> {
    CHAINS.iter().find(|(known, _)| *known == name.replace('_', "-")).map(|(_, id)| *id)
}

pub fn add(vm: &mut Table) {
    vm.on("getChain", |cx, (alias,)| chain(cx, alias));
    vm.on("getChain", |cx, (id,): (U256,)| chain(cx, id.to_string()));
}

fn chain(cx: &mut Cx, alias: String) -> Answer {
    let id = chain_id_of(&alias).or_else(|| alias.parse().ok());
    let known = CHAINS.iter().find(|(_, known)| Some(*known) == id);
    let &(name, id) = known.ok_or_else(|| Stop::Unsupported(format!("scx does not know the chain `{alias}`")))?;
    match cx.session.rpc_url(name) {
        Ok(url) => give((name, id, name, url)),
        Err(_) => give((name, id, alias, "")),
    }
}
