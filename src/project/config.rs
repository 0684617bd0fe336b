//! The settings that say where sources are and how they are compiled, with forge's defaults.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result};
use foundry_compilers::{
    ProjectPathsConfig,
    artifacts::{
        BytecodeHash, DebuggingSettings, EvmVersion, Libraries, Optimizer, OptimizerDetails, Remapping, RevertStrings,
        Settings as SolcSettings, SettingsMetadata,
    },
};
use semver::Version;
use serde::{Deserialize, Deserializer};

use super::{
    Settings, remappings,
    restrictions::{CompilerProfile, Restriction},
};

/// Paths are absolute once resolved.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Config {
    pub src: PathBuf,
    pub test: PathBuf,
    pub script: PathBuf,
    pub out: PathBuf,
    pub cache_path: PathBuf,
    pub libs: Vec<PathBuf>,
    pub include_paths: Vec<PathBuf>,
    /// Relative to the root, as solc is given them.
    #[serde(skip)]
    pub remappings: Vec<Remapping>,
    pub skip: Vec<String>,
    /// A version, or the path of a compiler.
    pub solc: Option<String>,
    pub offline: bool,
    #[serde(deserialize_with = "by_name")]
    pub evm_version: EvmVersion,
    pub optimizer: Option<bool>,
    pub optimizer_runs: Option<usize>,
    pub optimizer_details: Option<OptimizerDetails>,
    pub via_ir: bool,
    #[serde(deserialize_with = "by_name")]
    pub bytecode_hash: BytecodeHash,
    pub cbor_metadata: bool,
    pub use_literal_content: bool,
    #[serde(deserialize_with = "some_by_name")]
    pub revert_strings: Option<RevertStrings>,
    pub libraries: Vec<String>,
    pub deny: Deny,
    deny_warnings: bool,
    pub ignored_error_codes: Vec<toml::Value>,
    pub ignored_warnings_from: Vec<PathBuf>,
    pub(super) additional_compiler_profiles: Vec<CompilerProfile>,
    pub(super) compilation_restrictions: Vec<Restriction>,
}

/// Which of solc's remarks fail a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Deny {
    Never,
    Warnings,
}

impl TryFrom<toml::Value> for Deny {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value.as_str().map_or_else(|| value.to_string(), str::to_lowercase).as_str() {
            "never" | "false" | "f" | "0" => Ok(Self::Never),
            "warnings" | "warning" | "w" | "notes" | "note" | "n" | "true" | "1" | "2" => Ok(Self::Warnings),
            _ => Err("expected `never`, `warnings` or `notes`"),
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        let ignored_by_default = [
            "license",
            "code-size",
            "init-code-size",
            "transient-storage",
            "transfer-deprecated",
            "natspec-memory-safe-assembly-deprecated",
        ];
        Self {
            src: "src".into(),
            test: "test".into(),
            script: "script".into(),
            out: "out".into(),
            cache_path: "cache".into(),
            libs: Vec::new(),
            include_paths: Vec::new(),
            remappings: Vec::new(),
            skip: Vec::new(),
            solc: None,
            offline: false,
            evm_version: EvmVersion::Osaka,
            optimizer: None,
            optimizer_runs: None,
            optimizer_details: None,
            via_ir: false,
            bytecode_hash: BytecodeHash::Ipfs,
            cbor_metadata: true,
            use_literal_content: false,
            revert_strings: None,
            libraries: Vec::new(),
            deny: Deny::Never,
            deny_warnings: false,
            ignored_error_codes: ignored_by_default.map(Into::into).into(),
            ignored_warnings_from: Vec::new(),
            additional_compiler_profiles: Vec::new(),
            compilation_restrictions: Vec::new(),
        }
    }
}

impl Config {
    pub(super) fn resolve(root: &Path, settings: &Settings) -> Result<Self> {
        let mut config: Self = settings.get()?;
        let is_set = |key: &str| settings.table().contains_key(key);
        if !is_set("src") {
            config.src = ProjectPathsConfig::find_source_dir(root);
        }
        if !is_set("libs") {
            config.libs =
                ["lib", "node_modules"].map(|name| root.join(name)).into_iter().filter(|path| path.exists()).collect();
            if config.libs.is_empty() {
                config.libs.push("lib".into());
            }
        }
        let folders = [&mut config.src, &mut config.test, &mut config.script, &mut config.out, &mut config.cache_path];
        for path in folders.into_iter().chain(&mut config.libs).chain(&mut config.include_paths) {
            *path = root.join(&*path).components().collect();
        }
        config.remappings = remappings::resolve(root, &config.libs, settings)?;
        config.optimizer = config.optimizer.or(Some(config.optimizer_runs.is_some_and(|runs| runs > 0)));
        config.optimizer_runs = config.optimizer_runs.or(Some(200));
        if config.deny_warnings {
            config.deny = Deny::Warnings;
        }
        if let Some(version) = config.solc_version().filter(|_| !is_set("evm_version")) {
            config.evm_version = config.evm_version.normalize_version_solc(&version).unwrap_or(config.evm_version);
        }
        Ok(config)
    }

    /// The version that `solc` names, unless it is a path.
    pub fn solc_version(&self) -> Option<Version> {
        let solc = self.solc.as_deref()?;
        solc.strip_prefix("solc:").unwrap_or(solc).parse().ok()
    }

    /// What solc is told, less the output selection.
    pub(super) fn solc_settings(&self) -> Result<SolcSettings> {
        let libraries = Libraries::parse(&self.libraries).context("bad entry in `libraries`")?;
        let remapped = |path: PathBuf| {
            let through =
                |remapping: &Remapping| Some(Path::new(&remapping.path).join(path.strip_prefix(&remapping.name).ok()?));
            self.remappings.iter().find_map(through).unwrap_or(path)
        };
        Ok(SolcSettings {
            stop_after: None,
            remappings: self.remappings.clone(),
            optimizer: Optimizer {
                enabled: self.optimizer,
                runs: self.optimizer_runs,
                details: self.optimizer_details.clone(),
            },
            model_checker: None,
            metadata: Some(SettingsMetadata {
                use_literal_content: Some(self.use_literal_content),
                bytecode_hash: Some(self.bytecode_hash),
                cbor_metadata: Some(self.cbor_metadata),
            }),
            output_selection: Default::default(),
            evm_version: Some(self.evm_version),
            via_ir: Some(self.via_ir),
            debug: self
                .revert_strings
                .map(|strings| DebuggingSettings { revert_strings: Some(strings), debug_info: Vec::new() }),
            libraries: Libraries {
                libs: libraries.libs.into_iter().map(|(path, names)| (remapped(path), names)).collect(),
            },
        })
    }
}

fn by_name<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<T, D::Error> {
    let name = String::deserialize(deserializer)?;
    name.parse().or_else(|_| name.to_lowercase().parse()).map_err(serde::de::Error::custom)
}

pub(super) fn some_by_name<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    by_name(deserializer).map(Some)
}
