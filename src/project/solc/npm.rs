//! The Solidity team's WebAssembly build of solc, installed with the user's own npm and its registry.

use std::{
    fs,
    io::{Read, Seek},
    path::PathBuf,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use wait_timeout::ChildExt;

const LAUNCHER: &str = include_str!("../../../templates/solc/solc.cjs");
const PROGRAM: &str = if cfg!(windows) { "solc.cmd" } else { "solc.cjs" };
const PATIENCE: Duration = Duration::from_secs(180);

fn home() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("scx").join("solc"))
}

pub(super) fn installed(version: &Version) -> Option<PathBuf> {
    Some(home()?.join(version.to_string()).join(PROGRAM)).filter(|program| program.is_file())
}

pub(super) fn installed_versions() -> Vec<Version> {
    let folders = home().and_then(|home| fs::read_dir(home).ok()).into_iter().flatten().flatten();
    folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect()
}

pub(super) fn releases() -> Result<Vec<Version>> {
    let listing =
        npm(&["view", "solc", "versions", "--json"], &std::env::temp_dir()).context("cannot list solc's versions")?;
    let names: Vec<String> = serde_json::from_str(&listing).context("npm's list of solc versions is not JSON")?;
    Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
}

pub(super) fn install(version: &Version) -> Result<PathBuf> {
    let home = home().context("this user has no cache folder to install solc in")?;
    fs::create_dir_all(&home).with_context(|| format!("cannot create {}", home.display()))?;
    let staging = tempfile::tempdir_in(&home)?;
    let package = format!("solc@{version}");
    npm(&["install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", &package], staging.path())
        .with_context(|| format!("cannot install solc {version}; install it with svm, or pass --use PATH"))?;
    let launcher = staging.path().join("solc.cjs");
    fs::write(&launcher, LAUNCHER)?;
    #[cfg(unix)]
    fs::set_permissions(&launcher, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    #[cfg(windows)]
    fs::write(staging.path().join(PROGRAM), "@node \"%~dp0solc.cjs\" %*\r\n")?;
    let answer =
        Command::new(staging.path().join(PROGRAM)).arg("--version").output().context("cannot run solc with node")?;
    ensure!(answer.status.success(), "node cannot run solc {version}: {}", String::from_utf8_lossy(&answer.stderr));
    fs::write(staging.path().join("version.txt"), answer.stdout)?;
    // Another scx may have installed it meanwhile, and that one is as good.
    let moved = fs::rename(staging.path(), home.join(version.to_string()));
    installed(version).with_context(|| format!("cannot install solc into {}: {moved:?}", home.display()))
}

fn npm(arguments: &[&str], folder: &std::path::Path) -> Result<String> {
    let program = which::which("npm").ok().context("npm is not installed")?;
    let mut log = tempfile::tempfile()?;
    let mut child = Command::new(program)
        .args(arguments)
        .args(["--fetch-retries=0", "--fetch-timeout=30000", "--loglevel=silent", "--no-update-notifier"])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    let Some(status) = child.wait_timeout(PATIENCE)? else {
        child.kill()?;
        child.wait()?;
        bail!("npm did not finish in {} seconds", PATIENCE.as_secs());
    };
    // npm's own message is left out: it can quote a registry URL with its token.
    ensure!(status.success(), "`npm {}` failed; run it to see why", arguments.join(" "));
    let mut output = String::new();
    log.rewind()?;
    log.read_to_string(&mut output)?;
    Ok(output)
}
