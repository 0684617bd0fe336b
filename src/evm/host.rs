//! Answers the interpreter's questions about the block and the state.

use std::borrow::Cow;

use alloy_primitives::{Address, B256, Log, U256, keccak256};
use revm::{
    context_interface::{block::BlobExcessGasAndPrice, cfg::GasParams, journaled_state::AccountInfoLoad},
    interpreter::{Host, SStoreResult, SelfDestructResult, StateLoad, host::LoadError},
    primitives::eip4844::{BLOB_BASE_FEE_UPDATE_FRACTION_CANCUN, BLOB_BASE_FEE_UPDATE_FRACTION_PRAGUE},
};

use super::{Abort, Evm, Opcodes, SpecId};

impl Evm {
    /// Returns whether the account was cold.
    fn access(&mut self, address: Address) -> bool {
        self.state.warm(address) && self.rules.spec >= SpecId::BERLIN && !self.is_precompile(&address)
    }
}

/// The `skip_cold_load` hints are passed over: the interpreter runs out of gas either way.
impl Host for Evm {
    fn basefee(&self) -> U256 {
        U256::from(self.env.block.base_fee)
    }

    fn blob_gasprice(&self) -> U256 {
        let prague = self.rules.spec >= SpecId::PRAGUE;
        let fraction = if prague { BLOB_BASE_FEE_UPDATE_FRACTION_PRAGUE } else { BLOB_BASE_FEE_UPDATE_FRACTION_CANCUN };
        // The price is exponential in the excess, and past this no longer fits its type.
        let excess = self.env.block.excess_blob_gas.min(48 * fraction);
        U256::from(BlobExcessGasAndPrice::new(excess, fraction).blob_gasprice)
    }

    fn gas_limit(&self) -> U256 {
        U256::from(self.env.block.gas_limit)
    }

    fn difficulty(&self) -> U256 {
        self.env.block.difficulty
    }

    fn prevrandao(&self) -> Option<U256> {
        Some(self.env.block.prevrandao.into())
    }

    fn block_number(&self) -> U256 {
        self.env.block.number
    }

    fn timestamp(&self) -> U256 {
        self.env.block.timestamp
    }

    fn beneficiary(&self) -> Address {
        self.env.block.coinbase
    }

    fn slot_num(&self) -> U256 {
        U256::ZERO
    }

    fn chain_id(&self) -> U256 {
        U256::from(self.env.block.chain_id)
    }

    fn effective_gas_price(&self) -> U256 {
        U256::from(self.env.gas_price)
    }

    fn caller(&self) -> Address {
        self.env.origin
    }

    fn blob_hash(&self, number: usize) -> Option<U256> {
        self.env.blob_hashes.get(number).map(|&hash| hash.into())
    }

    fn max_initcode_size(&self) -> usize {
        self.env.code_size_limit.saturating_mul(2)
    }

    fn gas_params(&self) -> &GasParams {
        &self.rules.gas
    }

    fn is_amsterdam_eip8037_enabled(&self) -> bool {
        false
    }

    fn block_hash(&mut self, number: u64) -> Option<B256> {
        match (self.env.block_hashes.get(&number), self.state.loaded().fork()) {
            (Some(hash), _) => Some(*hash),
            (None, Some(fork)) => {
                fork.block_hash(number).map_err(|why| self.meter.abort = Some(Abort::Fault(why))).ok()
            }
            (None, None) => Some(keccak256(number.to_string())),
        }
    }

    fn selfdestruct(
        &mut self,
        address: Address,
        heir: Address,
        _: bool,
    ) -> Result<StateLoad<SelfDestructResult>, LoadError> {
        let is_cold = self.access(heir);
        Ok(StateLoad::new(self.state.self_destruct(address, heir, self.rules.spec >= SpecId::CANCUN), is_cold))
    }

    fn log(&mut self, log: Log) {
        if self.traps != Opcodes::NONE {
            self.last_log = Some(log.clone());
        }
        if let Some(logs) = &mut self.logs {
            logs.push(log);
        }
    }

    fn sstore_skip_cold_load(
        &mut self,
        address: Address,
        key: U256,
        value: U256,
        _: bool,
    ) -> Result<StateLoad<SStoreResult>, LoadError> {
        let (result, is_cold) = self.state.sstore(address, key, value);
        Ok(StateLoad::new(result, is_cold))
    }

    fn sload_skip_cold_load(&mut self, address: Address, key: U256, _: bool) -> Result<StateLoad<U256>, LoadError> {
        let (value, is_cold) = self.state.sload(address, key);
        Ok(StateLoad::new(value, is_cold))
    }

    fn tstore(&mut self, address: Address, key: U256, value: U256) {
        self.state.tstore(address, key, value);
    }

    fn tload(&mut self, address: Address, key: U256) -> U256 {
        self.state.tload(address, key)
    }

    fn load_account_info_skip_cold_load(
        &mut self,
        address: Address,
        load_code: bool,
        _: bool,
    ) -> Result<AccountInfoLoad<'_>, LoadError> {
        let is_cold = self.access(address);
        let info = &mut self.state.live(address).info;
        if load_code {
            info.code.get_or_insert_default();
        }
        Ok(AccountInfoLoad { is_empty: info.is_empty(), account: Cow::Borrowed(info), is_cold })
    }
}
