//! The flags that every command takes.

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

use clap::{ArgAction, Args, ColorChoice};

use super::Console;
use crate::project::{Notify, ProjectOptions};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Options of every command")]
pub struct GlobalArgs {
    /// The project's folder [default: the nearest one upward with a foundry.toml]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,

    /// The compiler: a version such as 0.8.28, or a path
    #[arg(long = "use", global = true, value_name = "SOLC")]
    pub solc: Option<String>,

    /// Install no compiler
    #[arg(long, global = true)]
    pub offline: bool,

    /// How many threads to use; 0 is one a core
    #[arg(short, long, visible_alias = "threads", global = true, value_name = "N", default_value_t = 0)]
    pub jobs: usize,

    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,

    /// Say more; may be repeated
    #[arg(short, long = "verbosity", global = true, action = ArgAction::Count)]
    pub verbose: u8,

    /// Print no progress
    #[arg(short, long, global = true)]
    pub quiet: bool,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
}

impl GlobalArgs {
    /// A command adds its own flags to the `overrides` before it opens the project.
    pub fn project_options(&self, console: &Console) -> ProjectOptions {
        let mut overrides = toml::Table::new();
        if let Some(solc) = &self.solc {
            // A path given here is from the current folder, not from the root.
            let path = std::path::absolute(solc).ok().filter(|path| path.is_file());
            overrides.insert("solc".into(), path.map_or(solc.clone(), |path| path.display().to_string()).into());
        }
        if self.offline {
            overrides.insert("offline".into(), true.into());
        }
        let shown_from = |verbosity: u8| -> Notify {
            let console = (self.verbose >= verbosity).then(|| console.clone());
            Arc::new(move |line| console.iter().for_each(|console| console.status(line)))
        };
        ProjectOptions {
            root: self.root.clone(),
            overrides,
            reuse_builds: true,
            notify: shown_from(0),
            trace: shown_from(2),
        }
    }

    pub(super) fn threads(&self) -> usize {
        NonZeroUsize::new(self.jobs).or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}
