//! The real `forge test`, in a scratch copy of the project.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, OnceLock},
};

use anyhow::{Context, Result, bail};
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Input, Suite, Test, TestFilter,
    child::output_of,
    config::TestConfig,
    scratch::{Original, Scratch, normalised},
    text::pattern,
};
use crate::{
    project::{Project, Sources},
    syntax::neutralise_fairness_tags,
};

/// It keeps forge's build cache from run to run. Make one for each thread.
pub struct ForgeWorkspace {
    /// Recompiles less after a [`write`](Self::write), but changes gas figures and what `expectRevert` sees of `new`.
    pub dynamic_test_linking: bool,
    forge: PathBuf,
    scratch: Scratch,
    /// scx's own flags and settings, as forge takes them.
    variables: Vec<(&'static str, String)>,
    /// forge takes it only as a flag.
    ffi: bool,
    gas_limit: u64,
    /// Where forge keeps failing inputs.
    failures: PathBuf,
    replays: Mutex<Vec<(PathBuf, String)>>,
}

#[derive(Debug)]
pub enum ForgeRun {
    /// With what forge printed.
    CompileError(String),
    Ran(Vec<ForgeResult>),
}

#[derive(Clone, Debug)]
pub struct ForgeResult {
    /// As [`Suite::id`] gives it.
    pub suite: String,
    /// A signature; `setUp()` or `constructor()` if that failed.
    pub test: String,
    pub status: ForgeStatus,
    pub reason: Option<String>,
    /// The test used up its `gas_limit`. forge does not say so of a fuzz test whose inner call did.
    pub out_of_gas: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ForgeStatus {
    Success,
    Failure,
    Skipped,
}

#[derive(Deserialize)]
struct SuiteJson {
    test_results: BTreeMap<String, TestJson>,
}

#[derive(Deserialize)]
struct TestJson {
    status: ForgeStatus,
    reason: Option<String>,
    kind: serde_json::Value,
}

/// The version of the forge on `PATH`.
pub(super) fn installed_version() -> Option<&'static Version> {
    static VERSION: OnceLock<Option<Version>> = OnceLock::new();
    let ask = || {
        let output = output_of(Command::new(which::which("forge").ok()?).arg("--version")).ok()?;
        String::from_utf8_lossy(&output.stdout).split_whitespace().find_map(|word| word.parse().ok())
    };
    VERSION.get_or_init(ask).as_ref()
}

impl ForgeWorkspace {
    pub fn is_available() -> bool {
        which::which("forge").is_ok()
    }

    /// forge compiles only `sources`, and with the solc that scx gives them where they share one.
    pub fn new(project: &Project, sources: &Sources) -> Result<Self> {
        let forge = which::which("forge").ok().context("forge is not on PATH; see https://getfoundry.sh")?;
        let scratch = Original::of(project).copy()?;
        let config = TestConfig::read(project, &project.settings)?;
        let (gas_limit, failures) = (config.env().gas_limit, scratch.root.join("cache/scx-failures"));
        let mut variables = vec![
            ("FOUNDRY_FUZZ_RUNS", config.fuzz.runs.to_string()),
            ("FOUNDRY_FUZZ_SEED", format!("{:#x}", config.fuzz.seed.unwrap_or_default())),
            ("FOUNDRY_FUZZ_FAILURE_PERSIST_DIR", failures.join("fuzz").display().to_string()),
            ("FOUNDRY_INVARIANT_FAILURE_PERSIST_DIR", failures.join("invariant").display().to_string()),
            ("FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT", "0".to_owned()),
            ("FOUNDRY_ISOLATE", config.isolate.to_string()),
            ("FOUNDRY_EVM_VERSION", project.config.evm_version.to_string()),
            ("FOUNDRY_OFFLINE", project.config.offline.to_string()),
            ("FOUNDRY_OUT", inside(project, &project.config.out, "out")),
            ("FOUNDRY_CACHE_PATH", inside(project, &project.config.cache_path, "cache")),
        ];
        variables.extend(config.chain.eth_rpc_url.map(|url| ("FOUNDRY_ETH_RPC_URL", url)));
        variables.extend(config.chain.fork_block_number.map(|block| ("FOUNDRY_FORK_BLOCK_NUMBER", block.to_string())));
        let compilers = sources.entries().map(|entry| Ok(project.solc_for(sources, entry)?.solc));
        if let [solc] = &Vec::from_iter(compilers.collect::<Result<BTreeSet<_>>>()?)[..] {
            variables.push(("FOUNDRY_SOLC", solc.display().to_string()));
        }
        let (replays, ffi) = (Mutex::default(), config.ffi);
        let workspace =
            Self { dynamic_test_linking: false, forge, scratch, variables, ffi, gas_limit, failures, replays };
        for path in project.input_files()?.iter().filter(|path| sources.text(path).is_none()) {
            workspace.scratch.own(Path::new(path)).and_then(|copy| Ok(fs::remove_file(copy)?)).ok();
        }
        for (path, text) in sources.iter().filter(|(_, text)| text.contains("@fairness")) {
            workspace.write(path, text)?;
        }
        Ok(workspace)
    }

    /// The copy's folder.
    pub fn root(&self) -> &Path {
        &self.scratch.root
    }

    /// Replaces or adds a Solidity file, named from the root.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let copy = self.scratch.own(Path::new(path))?;
        // The original may be read-only, and its copy with it.
        fs::remove_file(&copy).ok();
        fs::write(copy, &*neutralise_fairness_tags(text)).with_context(|| format!("cannot write a copy of {path}"))
    }

    /// Has the next run try a fuzz test's input before its own.
    pub fn replay(&self, suite: &Suite, test: &Test, input: &Input) -> Result<()> {
        let Input::Call { calldata, .. } = input else { bail!("forge replays only the inputs of fuzz tests") };
        let path = self.failures.join("fuzz/failures").join(&suite.name).join(&test.function.name);
        self.replays.lock().expect("no panic while queueing").push((path, json!({ "calldata": calldata }).to_string()));
        Ok(())
    }

    pub fn test(&self, filter: &TestFilter, fail_fast: bool) -> Result<ForgeRun> {
        // Or one mutant's failing input would be tried on the next.
        fs::remove_dir_all(&self.failures).ok();
        for (path, text) in self.replays.lock().expect("no panic while queueing").drain(..) {
            fs::write(self.scratch.own(&path)?, text)?;
        }
        let mut command = Command::new(&self.forge);
        command.current_dir(self.root()).args(["test", "--json", "--root"]).arg(self.root()).args(filter.flags());
        command.args(fail_fast.then_some("--fail-fast")).args(self.ffi.then_some("--ffi"));
        command.envs(self.variables.iter().cloned());
        command.env("FOUNDRY_DYNAMIC_TEST_LINKING", self.dynamic_test_linking.to_string());
        let output = output_of(&mut command).context("cannot run forge")?;
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let parse = |line: &str| serde_json::from_str::<BTreeMap<String, SuiteJson>>(line).ok();
        match stdout.lines().rev().find_map(parse) {
            Some(suites) => Ok(ForgeRun::Ran(self.results(suites))),
            None if output.status.success() => Ok(ForgeRun::Ran(Vec::new())),
            None if ["Compiler run failed", "Compilation failed"].iter().any(|sign| stderr.contains(sign)) => {
                Ok(ForgeRun::CompileError(format!("{stdout}{stderr}").trim().to_owned()))
            }
            None => bail!("`forge test` failed: {}", without_urls(stderr.trim())),
        }
    }

    fn results(&self, suites: BTreeMap<String, SuiteJson>) -> Vec<ForgeResult> {
        let mut results = Vec::new();
        for (suite, SuiteJson { test_results }) in suites {
            for (test, TestJson { status, reason, kind }) in test_results {
                let says = |sign| reason.as_ref().is_some_and(|reason| reason.contains(sign));
                let used_up = kind["Unit"]["gas"].as_u64().is_some_and(|gas| gas > self.gas_limit / 2);
                let out_of_gas = says("OutOfGas") || says("MemoryOOG") || used_up && says("EvmError: Revert");
                let reason = reason.map(|reason| without_urls(&reason));
                results.push(ForgeResult { suite: suite.clone(), test, status, reason, out_of_gas });
            }
        }
        results
    }
}

/// A folder's path from the root, so that forge writes to the copy. One that is outside gets a stand-in.
fn inside(project: &Project, folder: &Path, stand_in: &str) -> String {
    let folder = normalised(folder);
    if folder.starts_with(&project.root) { project.relative(&folder) } else { stand_in.to_owned() }
}

/// An endpoint's URL often holds a key.
fn without_urls(text: &str) -> String {
    pattern!(r"(?:https?|wss?)://[^\s)]+").replace_all(text, "<url>").into_owned()
}
