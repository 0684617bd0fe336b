//! `compilation_restrictions` and `additional_compiler_profiles`: other settings for some files.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use foundry_compilers::artifacts::{BytecodeHash, EvmVersion};
use semver::VersionReq;
use serde::Deserialize;

use super::{Config, PathGlobs, config::some_by_name};

#[derive(Clone, Debug, Deserialize)]
pub(super) struct CompilerProfile {
    via_ir: Option<bool>,
    #[serde(default, deserialize_with = "some_by_name")]
    evm_version: Option<EvmVersion>,
    optimizer: Option<bool>,
    optimizer_runs: Option<usize>,
    #[serde(default, deserialize_with = "some_by_name")]
    bytecode_hash: Option<BytecodeHash>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Restriction {
    paths: String,
    pub version: Option<VersionReq>,
    via_ir: Option<bool>,
    #[serde(default, deserialize_with = "some_by_name")]
    bytecode_hash: Option<BytecodeHash>,
    optimizer_runs: Option<usize>,
    min_optimizer_runs: Option<usize>,
    max_optimizer_runs: Option<usize>,
    #[serde(default, deserialize_with = "some_by_name")]
    evm_version: Option<EvmVersion>,
    #[serde(default, deserialize_with = "some_by_name")]
    min_evm_version: Option<EvmVersion>,
    #[serde(default, deserialize_with = "some_by_name")]
    max_evm_version: Option<EvmVersion>,
}

impl Restriction {
    fn allows(&self, config: &Config) -> bool {
        fn within<T: PartialOrd + Copy>(value: T, exact: Option<T>, min: Option<T>, max: Option<T>) -> bool {
            exact.or(min).is_none_or(|min| min <= value) && exact.or(max).is_none_or(|max| value <= max)
        }
        let runs = config.optimizer_runs.unwrap_or_default();
        let needs_optimizer = self.optimizer_runs.or(self.min_optimizer_runs).is_some_and(|runs| runs > 0);
        self.via_ir.is_none_or(|via_ir| via_ir == config.via_ir)
            && self.bytecode_hash.is_none_or(|hash| hash == config.bytecode_hash)
            && (!needs_optimizer || config.optimizer == Some(true))
            && within(runs, self.optimizer_runs, self.min_optimizer_runs, self.max_optimizer_runs)
            && within(config.evm_version, self.evm_version, self.min_evm_version, self.max_evm_version)
    }
}

impl Config {
    /// The restrictions on any of some files.
    pub(super) fn restrictions_on(&self, files: &BTreeSet<&str>) -> Result<Vec<&Restriction>> {
        let mut applying = Vec::new();
        for restriction in &self.compilation_restrictions {
            let globs = PathGlobs::new([&restriction.paths])?;
            if files.iter().any(|path| globs.matches(path)) {
                applying.push(restriction);
            }
        }
        Ok(applying)
    }

    /// The number of the first compiler profile that meets the restrictions. The default one is 0.
    pub(super) fn profile_meeting(&self, restrictions: &[&Restriction]) -> Result<usize> {
        (0..=self.additional_compiler_profiles.len())
            .find(|&number| restrictions.iter().all(|restriction| restriction.allows(&self.with_profile(number))))
            .context("no compiler profile meets its `compilation_restrictions`")
    }

    pub(super) fn with_profile(&self, number: usize) -> Self {
        let mut config = self.clone();
        if let Some(profile) = number.checked_sub(1).map(|index| &self.additional_compiler_profiles[index]) {
            config.via_ir = profile.via_ir.unwrap_or(self.via_ir);
            config.evm_version = profile.evm_version.unwrap_or(self.evm_version);
            config.optimizer = profile.optimizer.or(profile.optimizer_runs.map(|_| true)).or(self.optimizer);
            config.optimizer_runs = profile.optimizer_runs.or(self.optimizer_runs);
            config.bytecode_hash = profile.bytecode_hash.unwrap_or(self.bytecode_hash);
        }
        config
    }
}
