//! `scx-out/`, the one folder in a project that scx writes to.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::Project;

impl Project {
    /// A folder under `scx-out/`, made if it is missing. `""` is `scx-out/` itself.
    pub fn out_dir(&self, name: &str) -> Result<PathBuf> {
        out_dir(&self.home, name)
    }
}

/// [`Project::out_dir`] for a command that has not opened the project.
pub fn out_dir(home: &Path, name: &str) -> Result<PathBuf> {
    let out = home.join("scx-out");
    let folder = out.join(name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    if !out.join(".gitignore").exists() {
        write_atomically(&out.join(".gitignore"), b"*\n")?;
    }
    Ok(folder)
}

/// Writes a file so that a reader, or a crash, finds all of it or none.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `File::create` gives the usual permissions, where a temporary file is private.
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
