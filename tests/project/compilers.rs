//! Finding solc, for a user whose home is empty and whose network is a proxy on loopback.

use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
};

use crate::support::{Ran, SOLC, Scratch, solc};

/// What a user's mock of npm hands out. The other tests may have a native compiler.
static NPM_MODULES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("npm-solc");
    let flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--prefix"];
    Ran::of(Command::new("npm").args(["install", &format!("solc@{SOLC}")]).args(flags).arg(&folder)).exits(0);
    folder.join("node_modules")
});

struct User {
    scratch: Scratch,
    /// It never answers, as a network that drops packets.
    proxy: TcpListener,
}

impl User {
    fn new(settings: &str) -> Self {
        let scratch = Scratch::empty();
        scratch.write("foundry.toml", &format!("[profile.default]\n{settings}\n"));
        scratch.write("test/A.t.sol", "pragma solidity ^0.8.20; contract A { function test() public {} }");
        let npm = format!(
            "echo \"$@\" >>\"$HOME/npm.log\"
             case $1 in
                 view) echo '[\"0.7.6\", \"{SOLC}\", \"0.8.29-nightly\"]' ;;
                 *) ln -s '{}' . ;;
             esac",
            NPM_MODULES.display()
        );
        scratch.write_script("home/bin/npm", &npm);
        let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
        Self { scratch, proxy }
    }

    /// Makes the proxy hang up at once.
    fn behind_a_firewall(self) -> Self {
        let proxy = self.proxy.try_clone().unwrap();
        thread::spawn(move || proxy.incoming().for_each(drop));
        self
    }

    fn home(&self) -> PathBuf {
        self.scratch.root.join("home")
    }

    /// A working solc that says when it is used.
    fn install(&self, path: &str) {
        let real = solc(SOLC);
        self.scratch.write_script(path, &format!("touch \"$0.used\"; exec '{}' \"$@\"", real.display()));
    }

    fn has_used(&self, path: &str) -> bool {
        self.scratch.root.join(format!("{path}.used")).exists()
    }

    fn test(&self, flags: &[&str]) -> Ran {
        let mut scx = self.scratch.scx_command();
        scx.arg("test").args(flags).env("HOME", self.home());
        scx.env("PATH", format!("{}/bin:{}", self.home().display(), std::env::var("PATH").unwrap()));
        for name in ["XDG_CACHE_HOME", "XDG_DATA_HOME", "NO_PROXY", "no_proxy"] {
            scx.env_remove(name);
        }
        let proxy = format!("http://{}", self.proxy.local_addr().unwrap());
        Ran::of(scx.envs(["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"].map(|name| (name, &proxy))))
    }

    fn asked_the_network(&self) -> bool {
        self.proxy.set_nonblocking(true).unwrap();
        self.proxy.accept().is_ok()
    }

    fn asked_npm(&self) -> bool {
        self.home().join("npm.log").exists()
    }
}

#[test]
fn a_named_compiler_is_a_path_from_the_root_or_a_program_on_the_path() {
    let user = User::new("solc = 'tools/my solc'");
    user.test(&[]).exits(2).says("`tools/my solc`, which is neither a version nor a program");
    for (path, flags) in [("tools/my solc", &[][..]), ("home/bin/solc-next", &["--use=solc-next"])] {
        user.install(path);
        user.test(flags).exits(0);
        assert!(user.has_used(path));
    }
    assert!(!user.asked_the_network() && !user.asked_npm());
}

#[test]
fn a_compiler_that_crashes_is_named_with_its_last_words() {
    let user = User::new("solc = './solc'");
    let crash =
        format!("[ $1 = --version ] && echo 'Version: {SOLC}+commit.7893614a' && exit; echo no memory >&2; exit 7");
    user.scratch.write_script("solc", &crash);
    user.test(&[]).exits(2).says("solc ended with exit status: 7: no memory");
}

#[test]
fn the_newest_install_of_svm_that_meets_the_pragmas_is_used() {
    let user = User::new("");
    let paths = ["0.8.19", "0.8.21", SOLC, "0.9.0"].map(|version| format!("home/.svm/{version}/solc-{version}"));
    paths.iter().for_each(|path| user.install(path));
    assert!(!user.test(&[]).exits(0).stderr.contains("solc"));
    assert_eq!(paths.map(|path| user.has_used(&path)), [false, false, true, false]);
    assert!(!user.asked_the_network() && !user.asked_npm());
}

#[test]
fn offline_forbids_the_download_and_npm() {
    let user = User::new("");
    user.test(&["--offline"]).exits(2).says("no installed solc (`offline` is set) meets the pragmas");
    user.scratch.write("foundry.toml", &format!("[profile.default]\nsolc = '{SOLC}'\noffline = true"));
    user.test(&[]).exits(2).says("`offline` forbids installing it");
    assert!(!user.asked_the_network() && !user.asked_npm());
}

#[test]
fn where_the_download_never_answers_npm_installs_the_version_once_and_one_line_says_so() {
    let user = User::new(&format!("solc = '{SOLC}'"));
    let line = format!("solc {SOLC} cannot be downloaded; installing it from the `solc` npm package\n");
    assert_eq!(user.test(&[]).exits(0).stderr, line);
    assert!(user.asked_the_network());
    assert_eq!(user.test(&["--offline"]).exits(0).stderr, "");
    let log = user.scratch.read("home/npm.log");
    assert!(log.lines().count() == 1 && log.contains(&format!(" solc@{SOLC} ")), "{log}");
}

#[test]
fn with_no_version_named_npm_s_newest_release_that_meets_the_pragmas_is_installed() {
    User::new("").behind_a_firewall().test(&[]).exits(0).says(&format!("solc {SOLC} cannot be downloaded"));
}

#[test]
fn a_failed_install_says_what_to_do_and_leaves_nothing_half_done() {
    let user = User::new(&format!("solc = '{SOLC}'")).behind_a_firewall();
    user.scratch.write_script("home/bin/npm", "touch half; echo https://token@registry.example >&2; exit 1");
    let ran = user.test(&[]).exits(2).says("install it with svm, or pass --use PATH");
    assert!(!ran.stderr.contains("token"));
    assert!(!walkdir::WalkDir::new(user.home()).into_iter().any(|entry| entry.unwrap().file_name() == "half"));
}
