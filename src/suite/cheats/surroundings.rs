//! What lies outside the EVM, shared by all the runs of a command.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Mutex, OnceLock},
};

use anyhow::Result;
use serde::Deserialize;

use super::{ffi::Sandbox, table::Cx};
use crate::{
    evm::Endpoints,
    project::{Environment, Project, Sources},
    suite::{
        Failure, Input,
        scratch::Original,
        text::{self, pattern},
    },
};

pub struct Surroundings {
    pub(super) project: Original,
    pub(super) out: PathBuf,
    pub(super) paths: Paths,
    pub(super) environment: Environment,
    pub(super) endpoints: Endpoints,
    /// The copies of the project that `ffi` commands are not running in right now.
    pub(super) sandboxes: Mutex<Vec<Sandbox>>,
    /// What to show in place of each value that a test took from the environment.
    secrets: Mutex<BTreeMap<String, String>>,
    sources: Sources,
    structs: OnceLock<Vec<(String, Vec<String>)>>,
    uses_snapshot_figures: OnceLock<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Paths {
    /// A URL, or a table with one.
    pub rpc_endpoints: BTreeMap<String, toml::Value>,
    pub broadcast: Option<String>,
    pub bind_json: BTreeMap<String, toml::Value>,
}

impl Surroundings {
    pub fn of(project: &Project, sources: &Sources) -> Result<Self> {
        Ok(Self {
            project: Original::of(project),
            out: project.config.out.clone(),
            paths: project.settings.get()?,
            environment: project.settings.environment.clone(),
            endpoints: Endpoints::default(),
            sandboxes: Mutex::default(),
            secrets: Mutex::default(),
            sources: sources.clone(),
            structs: OnceLock::new(),
            uses_snapshot_figures: OnceLock::new(),
        })
    }

    /// Each struct's name and the names of its fields.
    pub(super) fn structs(&self) -> &[(String, Vec<String>)] {
        self.structs.get_or_init(|| text::structs(&self.sources))
    }

    /// Whether some code may use what a gas snapshot returns. Most take one in a statement of its own.
    pub(super) fn uses_snapshot_figures(&self) -> bool {
        *self.uses_snapshot_figures.get_or_init(|| {
            let is_used = |code: String| {
                let all = pattern!(r"\.\s*(?:snapshotGasLastCall|stopSnapshotGas)\s*\(").find_iter(&code).count();
                all > pattern!(r"(?m)^\s*\w+\.(?:snapshotGasLastCall|stopSnapshotGas)\([^;]*\);")
                    .find_iter(&code)
                    .count()
            };
            let texts = self.sources.iter().filter(|(_, text)| text.contains("napshotGas"));
            texts.map(|(_, text)| text::without_comments(text)).any(is_used)
        })
    }

    pub(super) fn keep_secret(&self, value: &str, name: &str) {
        if Environment::may_be_secret(value) {
            self.secrets
                .lock()
                .expect("no panic while noting")
                .entry(value.to_owned())
                .or_insert_with(|| format!("${name}"));
        }
    }

    pub fn redacted(&self, text: String) -> String {
        let secrets = self.secrets.lock().expect("no panic while noting");
        secrets.iter().rev().fold(text, |text, (value, name)| text.replace(value, name))
    }

    pub fn redact(&self, failure: &mut Failure) {
        let mut texts = vec![&mut failure.reason];
        match &mut failure.input {
            Some(Input::Call { arguments, .. }) => texts.push(arguments),
            Some(Input::Sequence(steps)) => texts.extend(steps.iter_mut().map(|step| &mut step.text)),
            None => {}
        }
        texts.into_iter().for_each(|text| *text = self.redacted(std::mem::take(text)));
    }
}

impl<'a> Cx<'_, 'a> {
    pub fn surroundings(&self) -> &'a Surroundings {
        &self.session.runner.shared.surroundings
    }
}
