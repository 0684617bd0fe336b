//! What a campaign found, in the shape of the public mutation-testing-report-schema.
//!
//! Fields that the schema lacks are optional, so that a stored report opens in every later release.

use std::collections::BTreeMap;

use alloy_primitives::{Address, Bytes};
use serde::{Deserialize, Serialize};

use crate::syntax::Position;

/// The version of what scx adds to the schema.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: String,
    pub thresholds: Thresholds,
    /// By path from the project's root.
    pub files: BTreeMap<String, FileResult>,
    #[serde(default)]
    pub test_files: BTreeMap<String, TestFile>,
    pub framework: Framework,
    #[serde(default)]
    pub scx: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thresholds {
    pub high: u8,
    pub low: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Framework {
    pub name: String,
    pub version: String,
}

/// How the campaign was run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub format: u32,
    /// A hash of the sources, settings and choice of mutants. The shards of one campaign share it.
    pub fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Sentences for the summary, such as which tests had to run on plain builds.
    pub notes: Vec<String>,
    pub cost: Cost,
    /// With `--against fairness`, what took the place of the tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Property {
    /// As in `killedBy`, such as `src/Puzzle.sol:Puzzle:paidAsSeen`.
    pub id: String,
    pub name: String,
    /// Why it judged no mutant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
}

/// The `index`-th of `count` parts, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cost {
    pub compile_seconds: f64,
    pub run_seconds: f64,
    /// Runs of solc that made bytecode.
    pub builds: usize,
    /// Runs of solc that only checked types.
    pub analyses: usize,
    /// Verdicts taken from earlier runs.
    pub reused: usize,
    /// What `--suggest` took on top of all that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggest_seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileResult {
    pub language: String,
    pub source: String,
    /// In source order.
    pub mutants: Vec<MutantResult>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFile {
    pub tests: Vec<TestName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestName {
    /// Such as `test/Vault.t.sol:VaultTest:test_deposit()`.
    pub id: String,
    /// Such as `VaultTest.test_deposit()`.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailingCall {
    pub sender: Address,
    pub target: Address,
    pub calldata: Bytes,
    /// What passes before it.
    pub seconds: u64,
    pub blocks: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MutantResult {
    pub id: String,
    /// The operator's code.
    pub mutator_name: String,
    pub location: Location,
    pub replacement: String,
    /// The change in words, such as "replaced `<` with `<=`".
    pub description: String,
    pub status: Status,
    /// Why it was ignored, not compiled or not judged, or how its killer failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    /// Test ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub killed_by: Vec<String>,
    /// Test ids, those that came closest to a kill first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covered_by: Vec<String>,
    /// The definition that holds it, such as `Vault.withdraw`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(default)]
    pub risk: Risk,
    /// For an undetected mutant, a sentence on what test is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// For a kill by fuzzing, the calldata that fails, in hexadecimal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing_input: Option<String>,
    /// For a kill by an invariant test, the calls after which it fails.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing_calls: Vec<FailingCall>,
    /// A test that kills it, as a path from the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_test: Option<String>,
    /// The function in that file that kills it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
    /// What `--suggest` tried, where it found no test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Effort>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suggestion {
    pub name: String,
    pub code: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    /// Sequences of calls.
    pub sequences: u64,
    /// Those that ran the mutated code.
    pub reached: u64,
}

/// End-exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Status {
    Killed,
    /// A test fails by using up the project's `gas_limit`.
    Timeout,
    Survived,
    NoCoverage,
    /// Equivalent, or switched off.
    Ignored,
    CompileError,
    /// scx could not judge it.
    RuntimeError,
    Pending,
}

impl Status {
    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }

    pub fn is_undetected(self) -> bool {
        matches!(self, Self::Survived | Self::NoCoverage)
    }
}

/// What the mutated code does, the gravest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    AccessControl,
    ValueTransfer,
    Check,
    StateChange,
    #[default]
    Computation,
    Event,
    View,
}

impl Report {
    pub fn new(files: BTreeMap<String, FileResult>, test_files: BTreeMap<String, TestFile>, run: Run) -> Self {
        Self {
            schema_version: "2".to_owned(),
            thresholds: Thresholds { high: 80, low: 60 },
            files,
            test_files,
            framework: Framework { name: "scx".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() },
            scx: Run { format: FORMAT, ..run },
        }
    }

    /// Each mutant, with the path of its file.
    pub fn mutants(&self) -> impl Iterator<Item = (&str, &MutantResult)> {
        self.files.iter().flat_map(|(path, file)| file.mutants.iter().map(move |mutant| (path.as_str(), mutant)))
    }
}

/// The detected share of the mutants that count, in percent. With none that count there is no score.
pub fn score<'a>(mutants: impl IntoIterator<Item = &'a MutantResult>) -> Option<f64> {
    let (mut detected, mut counted) = (0_u32, 0_u32);
    for mutant in mutants {
        detected += u32::from(mutant.status.is_detected());
        counted += u32::from(mutant.status.is_detected() || mutant.status.is_undetected());
    }
    (counted > 0).then(|| 100.0 * f64::from(detected) / f64::from(counted))
}
