//! Git repositories in scratch folders.

use std::{env, path::Path, process::Command};

use crate::support::{Ran, Scratch, tool};

impl Scratch {
    /// A command with the built scx on its `PATH`, whose Git and pre-commit know nothing of the user's settings.
    pub fn shell_command(&self, program: &str) -> Command {
        let mut command = self.command(program);
        let first = [Path::new(env!("CARGO_BIN_EXE_scx")).parent().unwrap().to_owned(), tool("bin")];
        let path = env::join_paths(first.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        command.env("PATH", path).env("PRE_COMMIT_HOME", self.root.with_file_name("pre-commit"));
        for (name, _) in env::vars().filter(|(name, _)| name.starts_with("GIT_")) {
            command.env_remove(name);
        }
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Ran::of(self.shell_command("git").args(arguments)).exits(0).stdout
    }

    /// Commits everything, on `main` if it is the first commit.
    pub fn commit(&self) {
        if !self.root.join(".git").exists() {
            self.git(&["init", "--initial-branch=main"]);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message=Work"]);
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}");
        self.write(path, &text.replacen(old, new, 1));
    }
}
