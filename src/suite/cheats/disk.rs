//! The disk as one run sees it: the real one, under what the run has written. Nothing is written for real.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use super::table::prelude::*;
use crate::suite::scratch::normalised;

#[derive(Clone, Default, PartialEq)]
pub struct Files {
    pub written: BTreeMap<PathBuf, Entry>,
    /// How far `readLine` has come in each file.
    pub positions: BTreeMap<PathBuf, usize>,
}

#[derive(Clone, PartialEq)]
pub enum Entry {
    File(Bytes),
    /// It holds only what the run has put in it.
    Folder,
    Removed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
}

impl Files {
    pub fn close_all(&mut self) {
        self.positions.clear();
    }

    pub fn put(&mut self, path: &Path, entry: Entry) {
        self.written.retain(|other, _| !other.starts_with(path));
        self.written.insert(path.to_owned(), entry);
    }
}

impl Cx<'_, '_> {
    /// An absolute path with no links in it.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.surroundings().project.root.join(path);
        let real = |start: &Path| Some(dunce::canonicalize(start).ok()?.join(path.strip_prefix(start).ok()?));
        normalised(&path.ancestors().find_map(real).unwrap_or_else(|| path.clone()))
    }

    /// A resolved path, if `fs_permissions` allows its use. The entries that are closest to it decide.
    pub fn allowed(&self, path: &str, purpose: Use) -> Result<PathBuf, Stop> {
        let resolved = self.resolve(path);
        let permissions = self.session.config.fs_permissions.iter().map(|it| (self.resolve(&it.path), it.access));
        let around = permissions.filter(|(folder, _)| resolved.starts_with(folder));
        let grants =
            around.map(|(folder, access)| (folder, if purpose == Use::Read { access.read } else { access.write }));
        let (root, kind) = (&self.surroundings().project.root, if purpose == Use::Read { "read" } else { "write" });
        let shown = resolved.strip_prefix(root).unwrap_or(Path::new(path)).display();
        require!(
            grants.max().is_some_and(|(_, granted)| granted),
            "the path {shown} is not allowed to be accessed for {kind} operations"
        );
        let is_config = resolved.to_string_lossy().eq_ignore_ascii_case(&root.join("foundry.toml").to_string_lossy());
        require!(purpose == Use::Read || !is_config, "access to `foundry.toml` is not allowed");
        Ok(resolved)
    }

    /// What the run has made of a path. With none the disk counts, and the run depends on it.
    pub fn own_entry(&mut self, path: &Path) -> Result<Option<Entry>, Stop> {
        if let Some(files) = self.session.cheats.files.get() {
            let hidden = path.ancestors().any(|above| files.written.contains_key(above));
            if hidden {
                return Ok(Some(files.written.get(path).cloned().unwrap_or(Entry::Removed)));
            }
        }
        let surroundings = self.surroundings();
        if path.starts_with(&surroundings.out) && path.components().any(|part| is_build_output(part.as_os_str())) {
            return Err(Stop::Unsupported(
                "the test reads forge's artifact files, which scx does not write".to_owned(),
            ));
        }
        let name = path.strip_prefix(&surroundings.project.root).unwrap_or(path);
        self.session.outside.files.insert(name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        Ok(None)
    }

    /// None where there is nothing.
    pub fn is_folder(&mut self, path: &Path) -> Result<Option<bool>, Stop> {
        Ok(match self.own_entry(path)? {
            Some(Entry::Removed) => None,
            Some(entry) => Some(entry == Entry::Folder),
            None => path.metadata().ok().map(|metadata| metadata.is_dir()),
        })
    }

    pub fn read(&mut self, path: &Path) -> Answer {
        match self.own_entry(path)? {
            Some(Entry::File(contents)) => Ok(contents),
            Some(_) => Err(format!("there is no file {}", path.display()).into()),
            None => Ok(fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?.into()),
        }
    }

    pub fn write(&mut self, path: &Path, contents: Bytes) -> Answer {
        self.put(path, Entry::File(contents))
    }

    pub fn put(&mut self, path: &Path, entry: Entry) -> Answer {
        let folder = path.parent().unwrap_or(path);
        // forge makes its `out` before any test runs.
        let exists = folder == self.surroundings().out || self.is_folder(folder)? == Some(true);
        require!(exists, "there is no folder {}", folder.display());
        self.cheats().files.edit().put(path, entry);
        done()
    }

    /// What is directly in a folder, sorted.
    pub fn list(&mut self, folder: &Path) -> Result<BTreeSet<PathBuf>, Stop> {
        require!(self.is_folder(folder)? == Some(true), "there is no folder {}", folder.display());
        let mut paths = BTreeSet::new();
        if self.own_entry(folder)?.is_none() {
            paths.extend(fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
        }
        let written = self.session.cheats.files.get().into_iter().flat_map(|files| &files.written);
        for (path, entry) in written.filter(|(path, _)| path.parent() == Some(folder)) {
            _ = if *entry == Entry::Removed { paths.remove(path) } else { paths.insert(path.clone()) };
        }
        Ok(paths)
    }
}

fn is_build_output(name: &std::ffi::OsStr) -> bool {
    name == "build-info" || name.to_string_lossy().ends_with(".sol")
}
