//! The projects that are measured.

use std::{path::PathBuf, process::Command};

use crate::support::{self, SOLC, Scratch, copy_folder, repository, tool};

/// Where forge keeps what it builds, in these projects.
pub const BUILT: [&str; 3] = ["out", "cache", "cache_forge"];

#[derive(Clone)]
pub struct Subject {
    pub name: &'static str,
    pub folder: PathBuf,
    /// In place of the project's own.
    pub solc: Option<&'static str>,
    pub variables: &'static [(&'static str, &'static str)],
    pub paths: &'static [&'static str],
    /// Flags that choose tests, for both tools.
    pub filter: &'static [&'static str],
}

/// A subject in a folder of its own, with no cache of either tool.
pub struct Copy {
    pub subject: Subject,
    pub scratch: Scratch,
}

pub fn solmate() -> Subject {
    Subject {
        name: "solmate",
        folder: tool("v4-core/lib/solmate"),
        solc: Some("0.8.15"),
        variables: &[],
        paths: &["src/tokens", "src/utils", "src/auth", "src/mixins"],
        filter: &[],
    }
}

fn open_zeppelin() -> Subject {
    Subject {
        name: "OpenZeppelin",
        folder: tool("v4-core/lib/openzeppelin-contracts"),
        solc: Some("0.8.28"),
        variables: &[("FOUNDRY_FUZZ_RUNS", "256")],
        // The files that it has Foundry tests for.
        paths: &[
            "contracts/metatx/ERC2771Forwarder.sol",
            "contracts/token/ERC20/extensions/ERC4626.sol",
            "contracts/token/ERC721/extensions/ERC721Consecutive.sol",
            "contracts/utils/ShortStrings.sol",
            "contracts/utils/math/Math.sol",
            "contracts/utils/structs/Checkpoints.sol",
        ],
        filter: &[],
    }
}

fn v4_libraries() -> Subject {
    Subject {
        name: "v4-libraries",
        folder: tool("v4-core"),
        solc: Some("0.8.26"),
        variables: &[("FOUNDRY_PROFILE", "debug")],
        paths: &["src/libraries"],
        filter: &["--match-path", "test/libraries/*"],
    }
}

pub fn small() -> Subject {
    let folder = repository().join("examples/vault");
    Subject { name: "vault", folder, solc: Some(SOLC), variables: &[], paths: &[], filter: &[] }
}

pub fn at(folder: PathBuf) -> Subject {
    Subject { name: "--root", folder, solc: None, ..small() }
}

pub fn real() -> Vec<Subject> {
    vec![solmate(), open_zeppelin(), v4_libraries()]
}

pub fn all() -> Vec<Subject> {
    let via_ir = Subject {
        name: "v4-via-IR",
        variables: &[],
        paths: &["src/PoolManager.sol"],
        filter: &["--match-path", "test/PoolManager.t.sol"],
        ..v4_libraries()
    };
    let invariants = Subject {
        name: "solmate-invariants",
        paths: &["src/tokens/ERC20.sol", "src/tokens/WETH.sol"],
        filter: &["--match-contract", "Invariants"],
        ..solmate()
    };
    [real(), vec![via_ir, invariants, small()]].concat()
}

impl Subject {
    pub fn copy(&self) -> Copy {
        let scratch = Scratch::empty();
        copy_folder(&self.folder, &scratch.root);
        for built in BUILT {
            let _ = std::fs::remove_dir_all(scratch.root.join(built));
        }
        Copy { subject: self.clone(), scratch }
    }
}

impl Copy {
    pub fn scx(&self, command: &str) -> Command {
        let mut scx = self.configured(self.scratch.scx_command());
        scx.args([command, "--json"]).args(self.subject.filter);
        scx.args(self.subject.paths.iter().filter(|_| command == "mutate"));
        scx
    }

    pub fn forge_test(&self) -> Command {
        // forge would first replay the inputs that failed last time.
        for folder in ["cache/fuzz", "cache/invariant"] {
            let _ = std::fs::remove_dir_all(self.scratch.root.join(folder));
        }
        let mut forge = self.forge();
        forge.arg("test").args(self.subject.filter);
        forge
    }

    pub fn forge(&self) -> Command {
        self.configured(self.scratch.command(tool("bin/forge")))
    }

    fn configured(&self, mut command: Command) -> Command {
        command.envs(self.subject.variables.iter().copied());
        command.envs(self.subject.solc.map(|version| ("FOUNDRY_SOLC", support::solc(version))));
        command
    }
}
