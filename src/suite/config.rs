//! The settings of a test, with forge's defaults.

use std::{collections::BTreeMap, path::PathBuf};

use alloy_primitives::{Address, B256, U256};
use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer};

use super::{
    cheats::{CALLER, CREATE2_FACTORY},
    forge::installed_version,
};
use crate::{
    evm::{Block, Env, SpecId, spec_of},
    project::{Project, Settings, deserialize_number as number},
};

const CALLS_A_SECOND: u32 = 10_000;

#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct TestConfig {
    pub sender: Address,
    #[serde(deserialize_with = "number")]
    pub initial_balance: U256,
    pub isolate: bool,
    pub ffi: bool,
    pub assertions_revert: bool,
    pub legacy_assertions: bool,
    pub allow_internal_expect_revert: bool,
    pub always_use_create_2_factory: bool,
    pub create2_deployer: Address,
    pub gas_snapshot_check: bool,
    pub extra_output: Vec<String>,
    pub fs_permissions: Vec<Permission>,
    pub labels: BTreeMap<Address, String>,
    pub fuzz: FuzzConfig,
    pub invariant: InvariantConfig,
    #[serde(skip)]
    pub spec: SpecId,
    #[serde(skip)]
    pub chain: ChainConfig,
}

#[derive(Clone, Deserialize)]
pub struct Permission {
    pub access: Access,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Access {
    pub read: bool,
    pub write: bool,
}

#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct FuzzConfig {
    #[serde(deserialize_with = "number")]
    pub runs: u32,
    #[serde(deserialize_with = "number")]
    pub max_test_rejects: u32,
    #[serde(deserialize_with = "some_number")]
    pub seed: Option<U256>,
    pub fail_on_revert: bool,
    #[serde(deserialize_with = "number")]
    pub dictionary_weight: u32,
    timeout: Option<u32>,
}

#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct InvariantConfig {
    #[serde(deserialize_with = "number")]
    pub runs: u32,
    #[serde(deserialize_with = "number")]
    pub depth: u32,
    pub fail_on_revert: bool,
    pub call_override: bool,
    #[serde(deserialize_with = "number")]
    pub dictionary_weight: u32,
    #[serde(deserialize_with = "number")]
    pub max_assume_rejects: u32,
    pub max_time_delay: u32,
    pub max_block_delay: u32,
    pub check_interval: u32,
    #[serde(deserialize_with = "number")]
    pub shrink_run_limit: u32,
    timeout: Option<u32>,
}

/// What is unset keeps its value in [`Env::default`], or the fork's.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ChainConfig {
    #[serde(alias = "chain", deserialize_with = "chain")]
    pub chain_id: Option<u64>,
    #[serde(deserialize_with = "some_number")]
    block_number: Option<U256>,
    #[serde(deserialize_with = "some_number")]
    block_timestamp: Option<U256>,
    block_coinbase: Address,
    #[serde(deserialize_with = "number")]
    block_base_fee_per_gas: u64,
    #[serde(deserialize_with = "number")]
    block_difficulty: U256,
    block_prevrandao: B256,
    #[serde(deserialize_with = "some_number")]
    block_gas_limit: Option<u64>,
    #[serde(deserialize_with = "some_number")]
    gas_limit: Option<u64>,
    #[serde(deserialize_with = "some_number")]
    pub gas_price: Option<u128>,
    #[serde(deserialize_with = "some_number")]
    memory_limit: Option<u64>,
    #[serde(deserialize_with = "some_number")]
    code_size_limit: Option<usize>,
    pub eth_rpc_url: Option<String>,
    #[serde(deserialize_with = "some_number")]
    pub fork_block_number: Option<u64>,
}

impl TestConfig {
    /// `settings` are the project's, with any inline ones on top.
    pub fn read(project: &Project, settings: &Settings) -> Result<Self> {
        let mut config = Self { chain: settings.get()?, ..settings.get()? };
        config.spec = spec_of(match settings.table().get("evm_version").and_then(toml::Value::as_str) {
            Some(name) => (name.parse().or_else(|_| name.to_lowercase().parse()).ok())
                .with_context(|| format!("{}: `{name}` is no EVM version", settings.origin("evm_version")))?,
            None => project.config.evm_version,
        });
        if !settings.table().contains_key("isolate") {
            config.isolate = installed_version().is_some_and(|version| (version.major, version.minor) >= (1, 8));
        }
        // No result may depend on the clock, so a `timeout` allows about the calls that forge makes in that time.
        let calls = |timeout: Option<u32>| timeout.map_or(u32::MAX, |seconds| seconds.saturating_mul(CALLS_A_SECOND));
        let Self { fuzz, invariant, .. } = &mut config;
        fuzz.runs = fuzz.runs.min(calls(fuzz.timeout));
        if invariant.timeout.is_some() {
            invariant.runs = calls(invariant.timeout).div_ceil(invariant.depth.max(1));
        }
        Ok(config)
    }

    pub fn env(&self) -> Env {
        let (chain, default) = (&self.chain, Env::default());
        let gas_limit = chain.block_gas_limit.or(chain.gas_limit).unwrap_or(default.gas_limit);
        Env {
            spec: self.spec,
            block: Block {
                chain_id: chain.chain_id.unwrap_or(default.block.chain_id),
                number: chain.block_number.unwrap_or(default.block.number),
                timestamp: chain.block_timestamp.unwrap_or(default.block.timestamp),
                coinbase: chain.block_coinbase,
                base_fee: chain.block_base_fee_per_gas,
                difficulty: chain.block_difficulty,
                prevrandao: chain.block_prevrandao,
                gas_limit,
                ..default.block
            },
            gas_price: chain.gas_price.unwrap_or_default(),
            gas_limit,
            memory_limit: chain.memory_limit.unwrap_or(default.memory_limit),
            code_size_limit: chain.code_size_limit.unwrap_or(default.code_size_limit),
            ..default
        }
    }
}

impl Default for TestConfig {
    fn default() -> Self {
        Self {
            sender: CALLER,
            initial_balance: U256::MAX >> 160,
            isolate: false,
            ffi: false,
            assertions_revert: true,
            legacy_assertions: false,
            allow_internal_expect_revert: false,
            always_use_create_2_factory: false,
            create2_deployer: CREATE2_FACTORY,
            gas_snapshot_check: false,
            extra_output: Vec::new(),
            fs_permissions: vec![Permission { access: Access { read: true, write: false }, path: "out".into() }],
            labels: BTreeMap::new(),
            fuzz: FuzzConfig::default(),
            invariant: InvariantConfig::default(),
            spec: SpecId::default(),
            chain: ChainConfig::default(),
        }
    }
}

impl Default for FuzzConfig {
    fn default() -> Self {
        Self {
            runs: 256,
            max_test_rejects: 65536,
            seed: None,
            fail_on_revert: true,
            dictionary_weight: 40,
            timeout: None,
        }
    }
}

impl Default for InvariantConfig {
    fn default() -> Self {
        Self {
            runs: 256,
            depth: 500,
            fail_on_revert: false,
            call_override: false,
            dictionary_weight: 80,
            max_assume_rejects: 65536,
            max_time_delay: 0,
            max_block_delay: 0,
            check_interval: 1,
            shrink_run_limit: 5000,
            timeout: None,
        }
    }
}

impl TryFrom<toml::Value> for Access {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let (read, write) = match value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str() {
            "true" | "read-write" | "readwrite" => (true, true),
            "false" | "none" => (false, false),
            "read" => (true, false),
            "write" => (false, true),
            _ => return Err("expected `read`, `write`, `read-write` or `none`"),
        };
        Ok(Self { read, write })
    }
}

fn some_number<'de, D: Deserializer<'de>, T: TryFrom<U256>>(deserializer: D) -> Result<Option<T>, D::Error> {
    number(deserializer).map(Some)
}

fn chain<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let id =
        value.as_str().and_then(|name| name.parse().map(alloy_chains::Chain::id).ok()).or_else(|| number(value).ok());
    id.map(Some).ok_or_else(|| serde::de::Error::custom("expected a chain's name or id"))
}
