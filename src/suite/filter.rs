//! Which tests to run: forge's flags, and the settings of the same names.

use alloy_primitives::U256;
use anyhow::{Context, Result};
use clap::Args;
use regex::Regex;
use serde::Deserialize;
use toml::{Table, Value};

use crate::project::{PathGlobs, Project};

/// The flags that scx shares with `forge test`.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Tests, as in `forge test`")]
pub struct TestArgs {
    /// Only tests whose signature matches
    #[arg(long, visible_alias = "mt", value_name = "REGEX")]
    pub match_test: Option<Regex>,

    /// No tests whose signature matches
    #[arg(long, visible_alias = "nmt", value_name = "REGEX")]
    pub no_match_test: Option<Regex>,

    /// Only test contracts whose name matches
    #[arg(long, visible_alias = "mc", value_name = "REGEX")]
    pub match_contract: Option<Regex>,

    /// No test contracts whose name matches
    #[arg(long, visible_alias = "nmc", value_name = "REGEX")]
    pub no_match_contract: Option<Regex>,

    /// Only test files that match
    #[arg(long, visible_alias = "mp", value_name = "GLOB")]
    pub match_path: Option<String>,

    /// No test files that match
    #[arg(long, visible_alias = "nmp", value_name = "GLOB")]
    pub no_match_path: Option<String>,

    /// How many cases a fuzz test has
    #[arg(long, value_name = "RUNS")]
    pub fuzz_runs: Option<u32>,

    /// The seed of fuzz and invariant tests [default: a fixed one]
    #[arg(long, value_name = "SEED")]
    pub fuzz_seed: Option<U256>,

    /// Run on a fork of this endpoint: a URL, or a name in `rpc_endpoints`
    #[arg(long, visible_alias = "rpc-url", value_name = "URL")]
    pub fork_url: Option<String>,

    /// The block to fork from [default: the latest when scx starts]
    #[arg(long, value_name = "BLOCK")]
    pub fork_block_number: Option<u64>,

    /// Let tests run programs
    #[arg(long)]
    pub ffi: bool,

    /// Run each call of a test as a transaction of its own
    #[arg(long)]
    pub isolate: bool,
}

impl TestArgs {
    /// Adds the flags to [`ProjectOptions::overrides`](crate::project::ProjectOptions::overrides).
    pub fn apply(&self, overrides: &mut Table) {
        fn text(value: &Option<impl ToString>) -> Option<Value> {
            value.as_ref().map(|value| value.to_string().into())
        }
        fn table<const N: usize>(entries: [(&str, Option<Value>); N]) -> Table {
            entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
        }
        let fuzz = table([("runs", self.fuzz_runs.map(Value::from)), ("seed", text(&self.fuzz_seed))]);
        overrides.extend(table([
            ("match_test", text(&self.match_test)),
            ("no_match_test", text(&self.no_match_test)),
            ("match_contract", text(&self.match_contract)),
            ("no_match_contract", text(&self.no_match_contract)),
            ("match_path", text(&self.match_path)),
            ("no_match_path", text(&self.no_match_path)),
            ("eth_rpc_url", text(&self.fork_url)),
            ("fork_block_number", text(&self.fork_block_number)),
            ("ffi", self.ffi.then_some(true.into())),
            ("isolate", self.isolate.then_some(true.into())),
            ("fuzz", (!fuzz.is_empty()).then(|| fuzz.into())),
        ]));
    }
}

/// The default lets every test through.
#[derive(Clone, Debug, Default)]
pub struct TestFilter {
    patterns: Patterns,
    tests: [Option<Regex>; 2],
    contracts: [Option<Regex>; 2],
    paths: [Option<PathGlobs>; 2],
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Patterns {
    match_test: Option<String>,
    no_match_test: Option<String>,
    match_contract: Option<String>,
    no_match_contract: Option<String>,
    match_path: Option<String>,
    no_match_path: Option<String>,
}

impl TestFilter {
    /// The filter of the project's settings, which [`TestArgs::apply`] adds the flags to.
    pub fn of(project: &Project) -> Result<Self> {
        let mut patterns: Patterns = project.settings.get()?;
        for glob in [&mut patterns.match_path, &mut patterns.no_match_path].into_iter().flatten() {
            if let Ok(path) = std::path::Path::new(glob).strip_prefix(&project.home) {
                *glob = project.relative(path);
            }
        }
        Self::new(patterns)
    }

    /// Lets these tests through, and any other of the same signature in one of their contracts.
    pub fn only<'a>(tests: impl IntoIterator<Item = (&'a super::Suite, &'a super::Test)>) -> Result<Self> {
        let (mut paths, mut contracts, mut signatures) = (Vec::new(), Vec::new(), Vec::new());
        for (suite, test) in tests {
            paths.push(globset::escape(&suite.path));
            contracts.push(regex::escape(&suite.name));
            signatures.push(regex::escape(&test.signature));
        }
        let joined = |mut parts: Vec<String>, separator: &str| {
            parts.sort();
            parts.dedup();
            parts.join(separator)
        };
        Self::new(Patterns {
            match_test: Some(format!("^({})$", joined(signatures, "|"))),
            match_contract: Some(format!("^({})$", joined(contracts, "|"))),
            match_path: Some(format!("{{{}}}", joined(paths, ","))),
            ..Patterns::default()
        })
    }

    fn new(patterns: Patterns) -> Result<Self> {
        let regex = |pattern: &Option<String>| {
            let compile = |pattern: &String| Regex::new(pattern).with_context(|| format!("bad pattern `{pattern}`"));
            pattern.as_ref().map(compile).transpose()
        };
        let glob = |pattern: &Option<String>| pattern.as_ref().map(|pattern| PathGlobs::new([pattern])).transpose();
        Ok(Self {
            tests: [regex(&patterns.match_test)?, regex(&patterns.no_match_test)?],
            contracts: [regex(&patterns.match_contract)?, regex(&patterns.no_match_contract)?],
            paths: [glob(&patterns.match_path)?, glob(&patterns.no_match_path)?],
            patterns,
        })
    }

    pub fn has_path(&self, path: &str) -> bool {
        admits(&self.paths, |globs| globs.matches(path))
    }

    pub fn has_contract(&self, name: &str) -> bool {
        admits(&self.contracts, |regex| regex.is_match(name))
    }

    pub fn has_test(&self, signature: &str) -> bool {
        admits(&self.tests, |regex| regex.is_match(signature))
    }

    /// The filter as arguments of `forge test`. With none, it lets every test through.
    pub fn flags(&self) -> Vec<String> {
        let patterns = &self.patterns;
        let flags = [
            ("match-test", &patterns.match_test),
            ("no-match-test", &patterns.no_match_test),
            ("match-contract", &patterns.match_contract),
            ("no-match-contract", &patterns.no_match_contract),
            ("match-path", &patterns.match_path),
            ("no-match-path", &patterns.no_match_path),
        ];
        flags.into_iter().filter_map(|(name, pattern)| Some(format!("--{name}={}", pattern.as_ref()?))).collect()
    }
}

fn admits<T>([wanted, unwanted]: &[Option<T>; 2], matches: impl Fn(&T) -> bool) -> bool {
    wanted.as_ref().is_none_or(&matches) && !unwanted.as_ref().is_some_and(&matches)
}
