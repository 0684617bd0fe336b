//! What a campaign is asked to do.

use anyhow::Result;
use serde::Deserialize;

use super::{changes::Changes, operators::Selection, results::Shard, switches::IgnoreRule};
use crate::project::Project;

pub struct Options {
    /// Files, folders or globs. With none, the project's `src`.
    pub paths: Vec<String>,
    /// Patterns for files to leave out of those.
    pub exclude_paths: Vec<String>,
    pub selection: Selection,
    pub ignore: Vec<IgnoreRule>,
    /// Only mutants on these lines.
    pub changes: Option<Changes>,
    /// Only the mutants with these ids, unless it is empty.
    pub only: Vec<String>,
    pub shard: Option<Shard>,
    pub engine: Engine,
    /// Whether verdicts of earlier runs may be used.
    pub reuse: bool,
    /// With `--suggest`, how many calls the search may make for one mutant.
    pub suggest: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// One build, run on revm
    #[default]
    InProcess,
    /// Patch the text and run `forge test`, for each mutant: slow, and the reference
    Forge,
}

/// `[external.scx]` of `foundry.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub paths: Vec<String>,
    pub exclude_paths: Vec<String>,
    pub operators: Vec<String>,
    pub exclude_operators: Vec<String>,
    pub min_score: Option<f64>,
    pub ignore: Vec<IgnoreRule>,
}

impl Settings {
    pub fn of(project: &Project) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Profile {
            external: External,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct External {
            scx: Settings,
        }
        Ok(project.settings.get::<Profile>()?.external.scx)
    }
}
