//! Path patterns, matched as forge matches them.

use anyhow::{Context, Result};
use globset::{Glob, GlobSet};

/// Patterns for paths from the project's root. A `*` crosses folders, and a folder matches all in it.
#[derive(Clone, Debug, Default)]
pub struct PathGlobs(GlobSet);

impl PathGlobs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let pattern = pattern.as_ref().trim_start_matches("./").trim_end_matches('/');
            for form in [pattern.to_owned(), format!("{pattern}/**")] {
                set.add(Glob::new(&form).with_context(|| format!("bad pattern `{pattern}`"))?);
            }
        }
        Ok(Self(set.build()?))
    }

    /// A pattern may also name just the file.
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path) || path.rsplit_once('/').is_some_and(|(_, name)| self.0.is_match(name))
    }
}
