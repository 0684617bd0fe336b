//! The project as the next commit will have it.

use std::{ffi::OsString, fs, io, path::Path};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::git::Repository;
use crate::project::{Project, ProjectOptions, find_root};

/// A project with the index's sources, tests and settings. Its `scx-out/` is still the user's.
pub struct StagedProject {
    pub project: Project,
    /// Holds the project's `root`, unless the working tree has just what is staged.
    _copy: Option<TempDir>,
}

impl StagedProject {
    pub fn open(options: &ProjectOptions) -> Result<Self> {
        let home = find_root(options.root.as_deref())?;
        let repository = Repository::around(&home)?;
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching", "--ignore-submodules"];
        let status = repository.fields(&status)?;
        // An entry is a letter for the index, one for the working tree, a space and a path.
        if status.iter().all(|entry| matches!(entry.as_bytes().get(1), Some(b' ' | b'!'))) {
            return Ok(Self { project: Project::open(options)?, _copy: None });
        }

        let copy = tempfile::Builder::new().prefix("scx-staged-").tempdir()?;
        let top = dunce::canonicalize(copy.path())?;
        let mut prefix = OsString::from("--prefix=");
        prefix.extend([top.as_os_str(), "/".as_ref()]);
        repository.run(["checkout-index".into(), "--all".into(), prefix])?;

        // What the index does not hold, but a build needs: submodules, installed packages, `.env`.
        let index = repository.fields(&["ls-files", "-z", "--stage"])?;
        let submodules = index.iter().filter_map(|entry| Some(entry.strip_prefix("160000 ")?.split_once('\t')?.1));
        let ignored = status.iter().filter_map(|entry| entry.strip_prefix("!! "));
        let untracked = status.iter().filter_map(|entry| entry.strip_prefix("?? "));
        for path in submodules.chain(ignored).chain(untracked.filter(|path| Path::new(path).ends_with(".env"))) {
            let path = path.trim_end_matches('/');
            borrow(&repository.top.join(path), &top.join(path)).with_context(|| format!("cannot copy {path}"))?;
        }

        let root = top.join(home.strip_prefix(&repository.top).context("the project is outside Git's working tree")?);
        anyhow::ensure!(
            root.join("foundry.toml").exists() || !home.join("foundry.toml").exists(),
            "foundry.toml is neither committed nor staged, and --staged judges only what is"
        );
        let mut project = Project::open(&ProjectOptions { root: Some(root), ..options.clone() })
            .context("cannot open the project as it is staged")?;
        project.home = home;
        Ok(Self { project, _copy: Some(copy) })
    }
}

/// Links a file or folder, which may be as large as `node_modules`.
fn borrow(from: &Path, to: &Path) -> io::Result<()> {
    if !from.exists() || to.is_file() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    // A submodule's empty folder is there already. And forge reads no `foundry.toml` of a dependency behind a link.
    let needs_real_folder = !from.is_symlink() && (to.exists() || from.join("foundry.toml").exists());
    if !needs_real_folder && link(from, to).is_ok() {
        return Ok(());
    }
    copy_tree(from, to)
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (name, from) = (entry.file_name(), entry.path());
        if name == "node_modules" || from.is_symlink() {
            borrow(&from, &to.join(name))?;
        } else if name != ".git" && (from.is_dir() || from.is_file()) {
            copy_tree(&from, &to.join(name))?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn link(from: &Path, to: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(from, to)
}

#[cfg(windows)]
fn link(from: &Path, to: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if from.is_dir() { symlink_dir(from, to) } else { symlink_file(from, to) }
}
