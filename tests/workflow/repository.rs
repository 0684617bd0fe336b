//! Git repositories in scratch folders.

use std::process::Command;

use crate::support::{Ran, Scratch};

impl Scratch {
    /// A command whose Git knows nothing of the user's settings.
    pub fn with_plain_git(&self, program: &str) -> Command {
        let mut command = self.command(program);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("GIT_")) {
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
        Ran::of(self.with_plain_git("git").args(arguments)).exits(0).stdout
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
