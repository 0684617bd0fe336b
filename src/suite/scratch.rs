//! A copy of the project in the temp folder, for programs that write where they run.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use crate::{interrupt, project::Project};

/// Folders that are linked to, not copied: they are large, and only installers write to them.
const LINKED: [&str; 3] = ["node_modules", ".venv", "venv"];

/// What to copy.
pub struct Original {
    pub root: PathBuf,
    left_out: Vec<PathBuf>,
    /// Paths outside the root that the settings name, such as `../../node_modules`.
    neighbours: Vec<PathBuf>,
}

pub struct Scratch {
    folder: TempDir,
    pub root: PathBuf,
}

impl Original {
    pub fn of(project: &Project) -> Self {
        let (root, config) = (&project.root, &project.config);
        let remapped = config.remappings.iter().map(|remapping| root.join(&remapping.path));
        let named = config.libs.iter().chain(&config.include_paths).cloned().chain(remapped);
        let mut neighbours: Vec<_> =
            named.map(|path| normalised(&path)).filter(|path| !path.starts_with(root)).collect();
        neighbours.retain(|path| path.exists() && !root.starts_with(path));
        neighbours.sort();
        neighbours.dedup_by(|inner, outer| inner.starts_with(outer));
        let left_out = vec![root.join("scx-out"), config.out.clone(), config.cache_path.clone()];
        Self { root: root.clone(), left_out, neighbours }
    }

    /// Links are followed, so that nothing written in the copy reaches the user's files.
    pub fn copy(&self) -> Result<Scratch> {
        let folder = tempfile::Builder::new().prefix("scx-").tempdir().context("cannot make a scratch folder")?;
        let top = self.root.ancestors().find(|top| self.neighbours.iter().all(|path| path.starts_with(top)));
        let top = top.and_then(Path::parent).unwrap_or(Path::new("/"));
        let base = dunce::canonicalize(folder.path())?;
        let moved = |path: &Path| base.join(path.strip_prefix(top).unwrap_or(path));
        for neighbour in &self.neighbours {
            link(neighbour, &moved(neighbour))?;
        }
        let is_left_out = |path: &Path| self.left_out.iter().chain([&base]).any(|other| other == path);
        let wanted = |entry: &DirEntry| entry.file_name() != ".git" && !is_left_out(entry.path());
        let mut walk = WalkDir::new(&self.root).follow_links(true).into_iter().filter_entry(wanted);
        while let Some(entry) = walk.next() {
            interrupt::check()?;
            // A broken link, or one that leads back to a folder above it.
            let Ok(entry) = entry else { continue };
            let target = moved(entry.path());
            let copied = if entry.file_type().is_file() {
                fs::copy(entry.path(), &target).map(drop)
            } else if !entry.file_type().is_dir() {
                Ok(())
            } else if entry.depth() > 0 && LINKED.iter().any(|name| entry.file_name() == *name) {
                walk.skip_current_dir();
                link(entry.path(), &target)
            } else {
                fs::create_dir_all(&target)
            };
            copied.with_context(|| format!("cannot copy {} to a scratch folder", entry.path().display()))?;
        }
        Ok(Scratch { root: moved(&self.root), folder })
    }
}

impl Scratch {
    /// The place of a path from the root. Linked folders on the way become real ones, so it is safe to write to.
    pub fn own(&self, path: &Path) -> Result<PathBuf> {
        let path = normalised(&self.root.join(path));
        let base = dunce::canonicalize(self.folder.path())?;
        ensure!(path.starts_with(&base), "{} is outside the project", path.display());
        let mut steps: Vec<_> = path.ancestors().take_while(|step| *step != base).collect();
        while let Some(step) = steps.pop() {
            let Ok(target) = fs::read_link(step) else { continue };
            fs::remove_file(step).or_else(|_| fs::remove_dir(step))?;
            if target.is_dir() {
                fs::create_dir(step)?;
                for entry in fs::read_dir(&target)?.flatten() {
                    link(&entry.path(), &step.join(entry.file_name()))?;
                }
            }
        }
        fs::create_dir_all(path.parent().unwrap_or(&base))?;
        Ok(path)
    }
}

fn link(original: &Path, link: &Path) -> io::Result<()> {
    link.parent().map_or(Ok(()), fs::create_dir_all)?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, link);
    #[cfg(windows)]
    return match original.is_dir() {
        true => std::os::windows::fs::symlink_dir(original, link),
        false => std::os::windows::fs::symlink_file(original, link),
    };
}

/// Resolves `.` and `..` without looking at the disk.
pub fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut done, part| {
        match part {
            Component::ParentDir => _ = done.pop(),
            part => done.push(part),
        }
        done
    })
}
