//! Hashes of what a verdict depends on.

use std::{fs, path::Path};

use alloy_primitives::{B256, hex, keccak256};
use anyhow::Result;
use serde::Serialize;

use crate::{
    project::{Project, Sources},
    suite::TestConfig,
};

pub fn of(value: impl Serialize) -> String {
    hex::encode(&keccak256(serde_json::to_vec(&value).expect("plain data serialises"))[..16])
}

/// The version of scx and the settings that tests and the compiler see. It is the same on every machine.
pub fn of_settings(project: &Project) -> String {
    let mut table = project.settings.table().clone();
    // The compiler may be named by a path, so its version goes into each file's digest instead.
    table.retain(|key, _| !["external", "solc", "threads", "offline", "verbosity"].contains(&key));
    let remappings: Vec<_> = project.config.remappings.iter().map(ToString::to_string).collect();
    // Its default is that of the installed forge.
    let isolate = TestConfig::read(project, &project.settings).ok().map(|config| config.isolate);
    of((env!("CARGO_PKG_VERSION"), table, remappings, isolate))
}

/// A file's text with that of all it imports, and its compiler's version.
pub fn of_entry(
    project: &Project,
    sources: &Sources,
    entry: &str,
    text_of: impl Fn(&str) -> Option<B256>,
) -> Result<String> {
    let texts: Vec<_> = sources.closure([entry]).into_iter().map(|path| (path, text_of(path))).collect();
    Ok(of((project.solc_for(sources, entry)?.version.to_string(), texts)))
}

/// The contents of a file, or the names in a folder at any depth.
pub fn of_path(path: &Path) -> Option<String> {
    if path.is_dir() {
        let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().flatten();
        let names = entries.map(|entry| entry.path().strip_prefix(path).unwrap_or(path).to_string_lossy().into_owned());
        return Some(of(names.collect::<Vec<_>>()));
    }
    Some(keccak256(fs::read(path).ok()?).to_string())
}
