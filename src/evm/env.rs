//! The block and the transaction, as code sees them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, U256};
use foundry_compilers::artifacts::EvmVersion;
pub use revm::primitives::hardfork::SpecId;

/// The defaults are those of `forge test`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Env {
    pub spec: SpecId,
    pub block: Block,
    /// Each transaction sets it to its sender.
    pub origin: Address,
    pub gas_price: u128,
    pub blob_hashes: Vec<B256>,
    /// Hashes that stand in for the chain's.
    pub block_hashes: BTreeMap<u64, B256>,
    /// The gas that each transaction has.
    pub gas_limit: u64,
    pub memory_limit: u64,
    pub code_size_limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub chain_id: u64,
    pub number: U256,
    pub timestamp: U256,
    pub coinbase: Address,
    pub base_fee: u64,
    pub excess_blob_gas: u64,
    pub difficulty: U256,
    pub prevrandao: B256,
    pub gas_limit: u64,
}

const DEFAULT_GAS_LIMIT: u64 = 1 << 30;

impl Default for Env {
    fn default() -> Self {
        Self {
            spec: SpecId::OSAKA,
            block: Block {
                chain_id: 31337,
                number: U256::ONE,
                timestamp: U256::ONE,
                coinbase: Address::ZERO,
                base_fee: 0,
                excess_blob_gas: 0,
                difficulty: U256::ZERO,
                prevrandao: B256::ZERO,
                gas_limit: DEFAULT_GAS_LIMIT,
            },
            origin: Address::ZERO,
            gas_price: 0,
            blob_hashes: Vec::new(),
            block_hashes: BTreeMap::new(),
            gas_limit: DEFAULT_GAS_LIMIT,
            memory_limit: 1 << 27,
            code_size_limit: usize::MAX,
        }
    }
}

/// The rules that code compiled for an EVM version runs under.
pub fn spec_of(version: EvmVersion) -> SpecId {
    match version {
        EvmVersion::Homestead => SpecId::HOMESTEAD,
        EvmVersion::TangerineWhistle => SpecId::TANGERINE,
        EvmVersion::SpuriousDragon => SpecId::SPURIOUS_DRAGON,
        EvmVersion::Byzantium => SpecId::BYZANTIUM,
        EvmVersion::Constantinople | EvmVersion::Petersburg => SpecId::PETERSBURG,
        EvmVersion::Istanbul => SpecId::ISTANBUL,
        EvmVersion::Berlin => SpecId::BERLIN,
        EvmVersion::London => SpecId::LONDON,
        EvmVersion::Paris => SpecId::MERGE,
        EvmVersion::Shanghai => SpecId::SHANGHAI,
        EvmVersion::Cancun => SpecId::CANCUN,
        EvmVersion::Prague => SpecId::PRAGUE,
        // Amsterdam's two kinds of gas are not modelled.
        EvmVersion::Osaka | EvmVersion::Amsterdam => SpecId::OSAKA,
    }
}
