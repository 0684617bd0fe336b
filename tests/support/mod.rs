//! Scratch projects, and the real scx, forge and solc to run on them.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use scx::project::solc::Compilers;

/// The compiler of the fixtures.
pub const SOLC: &str = "0.8.28";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Something that `scripts/install-tools` puts in `.tools/`.
pub fn tool(path: &str) -> PathBuf {
    let path = repository().join(".tools").join(path);
    assert!(path.exists(), "{} is missing: run the tests with scripts/test", path.display());
    path
}

/// A compiler's path, installed if need be.
pub fn solc(version: &str) -> PathBuf {
    Compilers::new(false, Arc::new(|_| {})).version(&version.parse().unwrap()).unwrap().solc
}

/// A project in a temporary folder.
pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Scratch {
    /// An empty folder. Its name has a space, as users' folders do.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("my project");
        fs::create_dir(&root).unwrap();
        Self { _folder: folder, root }
    }

    /// A project with a `foundry.toml` that pins [`SOLC`], and these files.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let scratch = Self::empty();
        scratch.write("foundry.toml", &format!("[profile.default]\nsolc = \"{SOLC}\"\n"));
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    /// A copy of a folder of this repository, such as `tests/fixtures/weaving` or `examples/vault`.
    pub fn copy_of(folder: &str) -> Self {
        let scratch = Self::empty();
        copy_folder(&repository().join(folder), &scratch.root);
        scratch
    }

    /// Adds forge-std 1.9. It takes solc seconds, so most fixtures declare the cheatcodes they use.
    pub fn with_forge_std(self) -> Self {
        copy_folder(&tool("v4-core/lib/forge-std/src"), &self.root.join("lib/forge-std/src"));
        self
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes a shell script that can be run.
    pub fn write_script(&self, path: &str, body: &str) {
        self.write(path, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.root.join(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// A command in the project, with forge on its `PATH` and no Foundry settings from outside.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in
            std::env::vars().filter(|(name, _)| name.starts_with("FOUNDRY_") || name.starts_with("GITHUB_"))
        {
            command.env_remove(name);
        }
        let outer_path = std::env::var_os("PATH").unwrap();
        let path = std::iter::once(tool("bin")).chain(std::env::split_paths(&outer_path));
        command.current_dir(&self.root).env("PATH", std::env::join_paths(path).unwrap());
        command
    }

    pub fn scx_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_scx"))
    }

    pub fn scx(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.scx_command().args(arguments))
    }

    /// Runs forge with [`SOLC`].
    pub fn forge(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(tool("bin/forge")).args(arguments).env("FOUNDRY_SOLC", solc(SOLC)))
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    let entries = walkdir::WalkDir::new(from).into_iter().filter_entry(|entry| entry.file_name() != "scx-out");
    for entry in entries.map(Result::unwrap) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).unwrap();
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in stdout:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}\n{}", self.stdout, self.stderr))
    }
}
