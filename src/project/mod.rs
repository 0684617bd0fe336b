//! A Foundry project: its settings, its sources, and compiling them.

mod artifact;
mod build_cache;
mod compile;
mod config;
mod diagnostic;
mod globs;
mod layers;
mod out_dir;
mod remappings;
mod restrictions;
pub mod solc;
mod sources;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};

pub use artifact::{Artifact, Code, LinkReference};
pub use compile::{Analysis, Build, CompileStats};
pub use config::{Config, Deny};
pub use diagnostic::{CompileFailure, Diagnostic};
pub use globs::PathGlobs;
pub use layers::{Environment, Settings, deserialize_number};
pub use out_dir::{out_dir, write_atomically};
pub use sources::Sources;

/// Takes one line that the user should see, such as a compiler being installed.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// What the command line says about the project.
#[derive(Clone)]
pub struct ProjectOptions {
    /// By default the nearest folder with a `foundry.toml`, from the current one upward.
    pub root: Option<PathBuf>,
    /// Settings given as flags, in the shape of a profile. They go before all others.
    pub overrides: toml::Table,
    /// Whether solc's earlier answers to the same input may be used.
    pub reuse_builds: bool,
    pub notify: Notify,
    /// Takes what only `-vv` shows.
    pub trace: Notify,
}

impl ProjectOptions {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self {
            root: Some(root.into()),
            overrides: toml::Table::new(),
            reuse_builds: true,
            notify: Arc::new(|_| {}),
            trace: Arc::new(|_| {}),
        }
    }
}

pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    /// The user's own folder, which holds `scx-out/`. It is `root`, unless that is a copy of what is staged.
    pub home: PathBuf,
    /// Every setting of the selected profile. Each module reads its own from here.
    pub settings: Settings,
    /// The settings about paths and the compiler.
    pub config: Config,
    pub notify: Notify,
    pub trace: Notify,
    compilers: solc::Compilers,
    reuse_builds: bool,
    stats: std::sync::Mutex<CompileStats>,
}

impl Project {
    pub fn open(options: &ProjectOptions) -> Result<Self> {
        let root = find_root(options.root.as_deref())?;
        let settings = Settings::load(&root, Environment::load(&root)?, &options.overrides)?;
        if let Some(profile) = &settings.missing_profile {
            (options.notify)(&format!(
                "foundry.toml has no [profile.{profile}]; using the default profile, as forge does"
            ));
        }
        let config = Config::resolve(&root, &settings)?;
        Ok(Self {
            compilers: solc::Compilers::new(config.offline, options.notify.clone()),
            home: root.clone(),
            root,
            settings,
            config,
            notify: options.notify.clone(),
            trace: options.trace.clone(),
            reuse_builds: options.reuse_builds,
            stats: Default::default(),
        })
    }

    /// A path as solc and the reports name it: from the root, with `/`.
    pub fn relative(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// The folder given, or else the nearest one upward that has a `foundry.toml`.
pub fn find_root(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(root) = given {
        let root = dunce::canonicalize(root).with_context(|| format!("cannot open --root {}", root.display()))?;
        let is_project = ["foundry.toml", "src", "contracts"].iter().any(|name| root.join(name).exists());
        ensure!(is_project, "no Foundry project at {}: it has no foundry.toml", root.display());
        return Ok(root);
    }
    let current = dunce::canonicalize(".").context("cannot open the current folder")?;
    let root = current.ancestors().find(|folder| folder.join("foundry.toml").is_file());
    root.map(Path::to_path_buf).with_context(|| {
        format!("no foundry.toml in {} or above it; run scx in a Foundry project, or pass --root", current.display())
    })
}
