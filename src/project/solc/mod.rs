//! Finds a solc as forge does, and installs one from npm where forge's download is out of reach.

mod download;
mod npm;
mod process;

use std::{collections::BTreeMap, path::Path, sync::Mutex};

use anyhow::{Context, Result, bail};
pub use download::install_tls_provider;
use foundry_compilers::solc::Solc;
pub(super) use process::answer;
use semver::{Version, VersionReq};

use super::Notify;

/// The first with `assembly ("memory-safe")`.
pub const FIRST_MEMORY_SAFE: Version = Version::new(0, 8, 13);

/// The compilers that one run has found.
pub struct Compilers {
    offline: bool,
    notify: Notify,
    /// Locked during an install, so that it happens once.
    found: Mutex<BTreeMap<String, Solc>>,
}

impl Compilers {
    pub fn new(offline: bool, notify: Notify) -> Self {
        Self { offline, notify, found: Mutex::default() }
    }

    /// The compiler at a path from the root, or of that name on `PATH`.
    pub fn at_path(&self, root: &Path, path: &str) -> Result<Solc> {
        self.remember(path, || {
            let program = which::which_in(path, std::env::var_os("PATH"), root)
                .or_else(|_| which::which(root.join(path)))
                .ok()
                .with_context(|| format!("`solc` is `{path}`, which is neither a version nor a program"))?;
            Solc::new(&program).with_context(|| format!("cannot run the compiler {}", program.display()))
        })
    }

    pub fn version(&self, version: &Version) -> Result<Solc> {
        let version = Version::new(version.major, version.minor, version.patch);
        self.remember(&version.to_string(), || {
            if let Some(solc) = installed(&version) {
                return Ok(solc);
            }
            if self.offline {
                bail!("solc {version} is not installed, and `offline` forbids installing it");
            }
            if download::releases().is_some_and(|releases| releases.contains(&version)) {
                (self.notify)(&format!("Downloading solc {version}"));
                if download::install(&version).is_ok() {
                    return installed(&version).context("the downloaded solc is missing");
                }
            }
            (self.notify)(&format!("solc {version} cannot be downloaded; installing it from the `solc` npm package"));
            Ok(Solc::new_with_version(npm::install(&version)?, version.clone()))
        })
    }

    /// The newest installed version that meets every requirement, or else the newest released.
    pub fn newest_matching(&self, requirements: &[&VersionReq]) -> Result<Option<Version>> {
        let newest = |versions: Vec<Version>| {
            let allowed =
                |version: &Version| version.pre.is_empty() && requirements.iter().all(|needed| needed.matches(version));
            versions.into_iter().filter(allowed).max()
        };
        let present =
            newest(svm::installed_versions().unwrap_or_default()).or_else(|| newest(npm::installed_versions()));
        if present.is_some() || self.offline {
            return Ok(present);
        }
        Ok(newest(download::releases().map_or_else(npm::releases, Ok)?))
    }

    fn remember(&self, key: &str, find: impl FnOnce() -> Result<Solc>) -> Result<Solc> {
        let mut found = self.found.lock().expect("no panic while finding solc");
        if !found.contains_key(key) {
            found.insert(key.to_owned(), find()?);
        }
        Ok(found[key].clone())
    }
}

fn installed(version: &Version) -> Option<Solc> {
    let from_svm = Some(svm::version_binary(&version.to_string())).filter(|program| program.is_file());
    Some(Solc::new_with_version(from_svm.or_else(|| npm::installed(version))?, version.clone()))
}
