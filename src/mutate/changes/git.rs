//! Asking Git. Nothing here writes to the repository.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use anyhow::{Context, Result, bail, ensure};

pub(super) struct Repository {
    /// The top of the working tree, with links resolved.
    pub top: PathBuf,
}

/// A Solidity file that differs between two trees.
pub(super) struct Difference {
    /// From the top. For a renamed file, the new one.
    pub path: String,
    /// Blob ids. A file that is missing has none, nor has one that is only in the working tree.
    pub old: Option<String>,
    pub new: Option<String>,
    pub is_deleted: bool,
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Self> {
        let top = Self { top: folder.to_owned() }.line(["rev-parse", "--show-toplevel"]);
        let top = top.with_context(|| format!("changed lines need a Git repository at {}", folder.display()))?;
        Ok(Self { top: dunce::canonicalize(top)? })
    }

    /// The last commit that `HEAD` shares with a revision.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let advice = |otherwise| match self.line(["rev-parse", "--is-shallow-repository"]).as_deref() {
            Ok("true") => {
                "this is a shallow clone: fetch its branches and history \
                 (`git fetch --unshallow`; in actions/checkout, `fetch-depth: 0`)"
            }
            _ => otherwise,
        };
        let Ok(commit) = self.line(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
        else {
            bail!("Git knows no commit `{revision}`; {}", advice("check its spelling, or fetch it"));
        };
        let base = self.line(["merge-base", &commit, "HEAD"]).ok();
        base.with_context(|| {
            format!("`{revision}` and HEAD share no commit; {}", advice("their histories are unrelated"))
        })
    }

    /// `against` is a commit to compare the working tree with, or `--cached` for `HEAD` and the index.
    pub fn differences(&self, against: &str) -> Result<Vec<Difference>> {
        let arguments = ["diff", "--raw", "-z", "--no-abbrev", "--no-color", "-M", "-l0", against, "--", "*.sol"];
        let mut fields = self.fields(&arguments)?.into_iter();
        let mut differences = Vec::new();
        while let Some(header) = fields.next() {
            let [old_mode, new_mode, old, new, status] = header.split(' ').collect::<Vec<_>>()[..] else {
                bail!("cannot understand `{header}` from git diff");
            };
            let path = fields.nth(status.starts_with('R').into()).context("git diff named no file")?;
            ensure!(status != "U", "{path} has a merge conflict; resolve it first");
            // A submodule's id is a commit, and its name may end in `.sol` too.
            if old_mode != ":160000" && new_mode != "160000" {
                let blob = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
                differences.push(Difference { path, old: blob(old), new: blob(new), is_deleted: status == "D" });
            }
        }
        Ok(differences)
    }

    pub fn blob(&self, id: &str) -> Result<String> {
        self.run(["cat-file", "blob", id])
    }

    /// The output of a command that was given `-z`.
    pub fn fields(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(arguments)?.split_terminator('\0').map(str::to_owned).collect())
    }

    fn line<const N: usize>(&self, arguments: [&str; N]) -> Result<String> {
        Ok(self.run(arguments)?.trim_end_matches('\n').to_owned())
    }

    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        let mut git = Command::new("git");
        git.current_dir(&self.top).args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false"]).args(arguments);
        // A hook gets `GIT_DIR`, with which Git takes the current folder for the top. Its `GIT_INDEX_FILE` has to stay.
        if std::env::var_os("GIT_WORK_TREE").is_none() {
            git.env_remove("GIT_DIR");
        }
        git.env_remove("GIT_LITERAL_PATHSPECS").env_remove("GIT_GLOB_PATHSPECS").env_remove("GIT_NOGLOB_PATHSPECS");
        let Output { status, stdout, stderr } = git.output().context("cannot run git")?;
        ensure!(status.success(), "git failed: {}", String::from_utf8_lossy(&stderr).trim_end());
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }
}
