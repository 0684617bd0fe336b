//! The lines that `--since` and `--staged` choose.

mod git;
mod staged;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use similar::{Algorithm, capture_diff_slices};

use self::git::Repository;
pub use self::staged::StagedProject;

/// The added and edited lines of a repository's Solidity files.
pub struct Changes {
    home: PathBuf,
    /// By absolute path.
    files: BTreeMap<PathBuf, ChangedLines>,
}

/// Line numbers, from 1.
#[derive(Debug, PartialEq, Eq)]
pub struct ChangedLines(BTreeSet<usize>);

impl Changes {
    /// From the merge base with `revision` to the working tree, untracked files included.
    pub fn since(home: &Path, revision: &str) -> Result<Self> {
        let repository = Repository::around(home)?;
        let mut changes = Self { home: home.to_owned(), files: BTreeMap::new() };
        let (mut deleted, mut added) = (Vec::new(), Vec::new());
        for difference in repository.differences(&repository.merge_base(revision)?)? {
            let path = repository.top.join(difference.path);
            match difference.old.map(|id| repository.blob(&id)).transpose()? {
                Some(old) if difference.is_deleted => deleted.push(old),
                Some(old) => changes.insert(&path, &old, &read(&path)?),
                None => added.push(path),
            }
        }
        let untracked = repository.fields(&["ls-files", "-z", "--others", "--exclude-standard", "--", "*.sol"])?;
        added.extend(untracked.iter().map(|path| repository.top.join(path)));
        let deleted: Vec<_> = deleted.iter().map(|text| (text.as_str(), text.lines().collect())).collect();
        for path in added {
            let new = read(&path)?;
            changes.insert(&path, moved_from(&new, &deleted), &new);
        }
        Ok(changes)
    }

    /// From `HEAD` to the index. The lines are those of the text in a [`StagedProject`].
    pub fn staged(home: &Path) -> Result<Self> {
        let repository = Repository::around(home)?;
        let mut changes = Self { home: home.to_owned(), files: BTreeMap::new() };
        for difference in repository.differences("--cached")? {
            let Some(new) = &difference.new else { continue };
            let old = difference.old.map(|id| repository.blob(&id)).transpose()?.unwrap_or_default();
            changes.insert(&repository.top.join(difference.path), &old, &repository.blob(new)?);
        }
        Ok(changes)
    }

    /// The changed lines of a file named from the project's root, if it has any.
    pub fn of_file(&self, path: &str) -> Option<&ChangedLines> {
        let path = self.home.join(path);
        self.files.get(&dunce::canonicalize(&path).unwrap_or(path))
    }

    fn insert(&mut self, path: &Path, old: &str, new: &str) {
        // Comparing without line breaks, a checkout with CRLF has the same changes as one with LF.
        let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
        let operations = capture_diff_slices(Algorithm::Patience, &old, &new);
        let edits = operations.iter().filter(|operation| operation.tag() != similar::DiffTag::Equal);
        let lines: BTreeSet<_> = edits.flat_map(|edit| edit.new_range()).map(|index| index + 1).collect();
        if !lines.is_empty() {
            self.files.insert(path.to_owned(), ChangedLines(lines));
        }
    }
}

impl ChangedLines {
    /// Whether any line from `first` to `last`, both included, has changed.
    pub fn touch(&self, first: usize, last: usize) -> bool {
        self.0.range(first..).next().is_some_and(|&line| line <= last)
    }
}

/// A dangling link or a folder has no lines.
fn read(path: &Path) -> Result<String> {
    if !path.is_file() {
        return Ok(String::new());
    }
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The deleted text that has most of a new file's lines, or else none. Git sees a move only once it is staged.
fn moved_from<'a>(new: &str, deleted: &[(&'a str, HashSet<&str>)]) -> &'a str {
    let size = |lines: &mut dyn Iterator<Item = &str>| lines.map(str::len).sum::<usize>();
    let kept = deleted.iter().map(|(text, lines)| (size(&mut new.lines().filter(|line| lines.contains(line))), *text));
    kept.max().filter(|&(kept, old)| 2 * kept > new.len().max(old.len())).map_or("", |(_, old)| old)
}
