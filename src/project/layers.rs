//! Merges the places a setting can come from into one table, in forge's order.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use alloy_primitives::U256;
use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use toml::{Table, Value};

use crate::syntax::LineIndex;

/// Sections that may stand outside `[profile.*]`, and then count for every profile.
const STANDALONE_SECTIONS: [&str; 7] =
    ["fuzz", "invariant", "rpc_endpoints", "labels", "fmt", "dependencies", "external"];

/// The process's variables over those of `.env` files. It has no `Debug`: the values may be secrets.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn load(root: &Path) -> Result<Self> {
        let mut variables = BTreeMap::new();
        for folder in [&std::env::current_dir()?, root] {
            // As in forge, a file is read up to its first bad line.
            let entries = dotenvy::from_path_iter(folder.join(".env")).into_iter().flatten();
            variables.extend(entries.map_while(Result::ok));
        }
        let process =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        variables.extend(process);
        Ok(Self(variables))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// A shorter value is no key or password, and would be found in every message.
    pub fn may_be_secret(value: &str) -> bool {
        value.len() >= 8
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// The selected profile, with everything that overrides it. `[external.scx]` is under `external`.
#[derive(Clone, Default)]
pub struct Settings {
    pub profile: String,
    /// The profile that was asked for, where `default` stands in for it.
    pub(super) missing_profile: Option<String>,
    pub environment: Environment,
    table: Table,
    /// Where each dotted key was last set, for errors.
    origins: BTreeMap<String, String>,
}

impl Settings {
    pub fn load(root: &Path, environment: Environment, overrides: &Table) -> Result<Self> {
        let profile = environment.get("FOUNDRY_PROFILE").unwrap_or("default").to_owned();
        let own_file = root.join(environment.get("FOUNDRY_CONFIG").unwrap_or("foundry.toml"));
        let global_file = dirs::home_dir().map(|home| home.join(".foundry/foundry.toml"));
        let mut settings = Self { profile, environment, ..Self::default() };
        let mut has_profile = settings.profile == "default";
        for path in global_file.into_iter().chain([own_file]).filter(|path| path.is_file()) {
            has_profile |= settings.merge_file(&path)?;
        }
        if !has_profile {
            settings.missing_profile = Some(std::mem::replace(&mut settings.profile, "default".to_owned()));
        }
        settings.merge_variables();
        settings.merge(overrides.clone(), &|_| "the command line".to_owned());
        Ok(settings)
    }

    /// The settings of a dependency's own `foundry.toml`.
    pub(super) fn of_dependency(&self, root: &Path) -> Result<Self> {
        let mut settings = Self { profile: self.profile.clone(), ..Self::default() };
        settings.merge_file(&root.join("foundry.toml"))?;
        Ok(settings)
    }

    /// Reads the keys that `T` names. An error says where the bad value was set.
    pub fn get<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(Value::Table(self.table.clone())).map_err(|error| {
            let key = error.path().to_string();
            anyhow!("{}: bad value for `{key}`: {}", self.origin(&key), error.inner().message())
        })
    }

    /// These settings with more on top, such as those of an inline `forge-config` comment.
    pub fn with(&self, more: Table, origin: &str) -> Self {
        let mut settings = self.clone();
        settings.merge(more, &|_| origin.to_owned());
        settings
    }

    /// Where a dotted key was set: a file and line, or a variable's name.
    pub fn origin(&self, key: &str) -> &str {
        let enclosing = key.rmatch_indices(['.', '[']).map(|(offset, _)| &key[..offset]);
        std::iter::once(key)
            .chain(enclosing)
            .find_map(|key| self.origins.get(key))
            .map_or("foundry.toml", String::as_str)
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Returns whether the file has the selected profile.
    fn merge_file(&mut self, path: &Path) -> Result<bool> {
        let file = TomlFile::read(path)?;
        let mut document = file.table.clone();
        if let Some(base) = file.extended_path(&self.profile) {
            document = TomlFile::read(&base)?.table;
            merge_tables(&mut document, file.table.clone(), file.extends_arrays(&self.profile));
        }
        let profile = self.profile.clone();
        // A profile may also be spelled `[name]`, without `profile.`.
        let section = |name: &str| {
            let nested = document.get("profile").and_then(|profiles| profiles.get(name));
            nested.or_else(|| document.get(name)).and_then(Value::as_table).cloned()
        };
        let merge_profile = |settings: &mut Self, name: &str| {
            settings.merge(section(name).unwrap_or_default(), &|key| file.locate(&format!("profile.{name}.{key}")));
        };
        if profile != "default" {
            merge_profile(self, "default");
        }
        let standalone = document.iter().filter(|(name, _)| STANDALONE_SECTIONS.contains(&name.as_str()));
        self.merge(standalone.map(|(name, value)| (name.clone(), value.clone())).collect(), &|key| file.locate(key));
        merge_profile(self, &profile);
        Ok(section(&profile).is_some())
    }

    fn merge_variables(&mut self) {
        for prefix in ["DAPP_", "DAPP_TEST_", "FOUNDRY_"] {
            for (name, text) in self.environment.clone().iter() {
                let Some(key) = name.strip_prefix(prefix).map(str::to_lowercase) else { continue };
                // As in forge, no variable, and so no `.env` file, changes what tests may do.
                if ["profile", "config", "remappings", "fs_permissions", "ffi"].contains(&key.as_str()) {
                    continue;
                }
                let value = match key.as_str() {
                    "libraries" => text.split(',').collect::<Vec<_>>().into(),
                    _ => variable_value(text),
                };
                let in_section = STANDALONE_SECTIONS.iter().find_map(|section| {
                    Some((section.to_string(), key.strip_prefix(section)?.strip_prefix('_')?.to_owned()))
                });
                let entry = match in_section {
                    Some((section, key)) => (section, Value::Table(Table::from_iter([(key, value)]))),
                    None => (key, value),
                };
                self.merge(Table::from_iter([entry]), &|_| name.to_owned());
            }
        }
    }

    fn merge(&mut self, layer: Table, origin: &dyn Fn(&str) -> String) {
        let mut normal = Table::new();
        for (key, value) in layer {
            let name = match key.replace('-', "_").as_str() {
                "solc_version" => "solc".to_owned(),
                "viaIR" => "via_ir".to_owned(),
                name => name.to_owned(),
            };
            self.note_origins(&name, &key, &value, origin);
            normal.insert(name, value);
        }
        merge_tables(&mut self.table, normal, false);
    }

    fn note_origins(&mut self, key: &str, as_written: &str, value: &Value, origin: &dyn Fn(&str) -> String) {
        self.origins.insert(key.to_owned(), origin(as_written));
        for (name, inner) in value.as_table().into_iter().flatten() {
            self.note_origins(&format!("{key}.{name}"), &format!("{as_written}.{name}"), inner, origin);
        }
    }
}

fn merge_tables(base: &mut Table, layer: Table, extend_arrays: bool) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(layer)) => merge_tables(base, layer, extend_arrays),
            (Some(Value::Array(base)), Value::Array(more)) if extend_arrays => base.extend(more),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// Hexadecimal stays text, so that an address is not read as a number.
fn variable_value(text: &str) -> Value {
    match text.parse() {
        Ok(value @ (Value::Boolean(_) | Value::Array(_) | Value::Table(_) | Value::String(_))) => value,
        Ok(value @ Value::Integer(_)) if !text.starts_with("0x") => value,
        _ => match text.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
            Some(list) => Value::Array(list.split(',').map(|item| variable_value(item.trim())).collect()),
            None => text.into(),
        },
    }
}

/// Reads a number as forge does: an integer, a decimal or hexadecimal string, or `"max"`.
pub fn deserialize_number<'de, D: Deserializer<'de>, T: TryFrom<U256>>(deserializer: D) -> Result<T, D::Error> {
    let number = match Value::deserialize(deserializer)? {
        Value::Integer(number) => U256::try_from(number).ok(),
        Value::String(text) if ["max", "u64::max"].contains(&text.to_lowercase().as_str()) => {
            Some(U256::from(u64::MAX))
        }
        Value::String(text) => text.parse().ok(),
        _ => None,
    };
    number
        .and_then(|number| T::try_from(number).ok())
        .ok_or_else(|| serde::de::Error::custom("expected a whole number in range"))
}

struct TomlFile {
    path: PathBuf,
    table: Table,
    document: toml_edit::Document<String>,
}

impl TomlFile {
    fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let table = text.parse().map_err(|error: toml::de::Error| {
            // The line itself is left out: it may hold an RPC key.
            let at = LineIndex::new(&text)
                .position(&text, text.floor_char_boundary(error.span().map_or(0, |span| span.start)));
            anyhow!("{}:{}:{}: invalid TOML: {}", path.display(), at.line, at.column, error.message())
        })?;
        Ok(Self { path: path.to_owned(), table, document: toml_edit::Document::parse(text)? })
    }

    fn extends(&self, profile: &str) -> Option<&Value> {
        self.table.get("profile")?.get(profile)?.get("extends")
    }

    fn extended_path(&self, profile: &str) -> Option<PathBuf> {
        let extends = self.extends(profile)?;
        Some(self.path.parent()?.join(extends.get("path").unwrap_or(extends).as_str()?))
    }

    fn extends_arrays(&self, profile: &str) -> bool {
        self.extends(profile).and_then(|extends| extends.get("strategy")?.as_str()) != Some("replace-arrays")
    }

    fn locate(&self, dotted_key: &str) -> String {
        let item = dotted_key.split('.').try_fold(self.document.as_item(), |item, name| item.get(name));
        match item.and_then(toml_edit::Item::span) {
            Some(span) => format!("{}:{}", self.path.display(), LineIndex::new(self.document.raw()).line(span.start)),
            None => self.path.display().to_string(),
        }
    }
}
