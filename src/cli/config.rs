//! `scx config`.

use anyhow::Result;
use serde_json::json;

use super::{Console, Exit, GlobalArgs};
use crate::project::Project;

/// The keys are those of `forge config --json`. Settings that may hold secrets are left out.
pub fn run(global: &GlobalArgs, console: &Console) -> Result<Exit> {
    let project = Project::open(&global.project_options(console))?;
    let config = &project.config;
    let document = json!({
        "src": project.relative(&config.src),
        "test": project.relative(&config.test),
        "script": project.relative(&config.script),
        "libs": config.libs.iter().map(|lib| project.relative(lib)).collect::<Vec<_>>(),
        "remappings": config.remappings,
        "skip": config.skip,
        "solc": config.solc,
        "offline": config.offline,
        "evm_version": config.evm_version.to_string(),
        "optimizer": config.optimizer,
        "optimizer_runs": config.optimizer_runs,
        "optimizer_details": config.optimizer_details,
        "via_ir": config.via_ir,
        "bytecode_hash": config.bytecode_hash.to_string(),
        "cbor_metadata": config.cbor_metadata,
        "revert_strings": config.revert_strings.map(|strings| strings.to_string()),
        "libraries": config.libraries,
    });
    console.result(serde_json::to_string_pretty(&document)?)?;
    Ok(Exit::Success)
}
