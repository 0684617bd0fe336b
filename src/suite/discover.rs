//! Finds the test contracts of a build, and their tests.

use std::sync::Arc;

use alloy_json_abi::Function;
use alloy_primitives::Selector;

use super::{
    TestFilter,
    config::TestConfig,
    fuzz::{Parameters, seed_of},
    inline::InlineConfig,
};
use crate::project::Artifact;

/// A test contract.
pub struct Suite {
    pub path: String,
    pub name: String,
    /// Those that the filter lets through, by signature.
    pub tests: Vec<Test>,
    /// Its place in the build.
    pub(super) artifact: usize,
    pub(super) config: Arc<TestConfig>,
    /// It has a `beforeTestSetup`.
    pub(super) prepares_tests: bool,
}

pub struct Test {
    /// Such as `testFuzz_deposit(uint256)`.
    pub signature: String,
    pub kind: TestKind,
    pub function: Function,
    pub(super) selector: Selector,
    pub(super) parameters: Parameters,
    /// Of its cases.
    pub(super) seed: u64,
    pub(super) config: Arc<TestConfig>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestKind {
    Unit,
    Fuzz,
    Invariant,
    Table,
}

impl TestKind {
    pub(super) fn of(name: &str, has_parameters: bool) -> Option<Self> {
        match name {
            _ if name.starts_with("test") => Some(if has_parameters { Self::Fuzz } else { Self::Unit }),
            _ if name.starts_with("invariant") || name.starts_with("statefulFuzz") => Some(Self::Invariant),
            _ if name.starts_with("table") => Some(Self::Table),
            _ => None,
        }
    }
}

impl Suite {
    /// forge's name for it, such as `test/Vault.t.sol:VaultTest`.
    pub fn id(&self) -> String {
        format!("{}:{}", self.path, self.name)
    }

    /// A contract as a suite with no tests.
    pub(super) fn empty(index: usize, artifact: &Artifact, configs: &InlineConfig) -> Self {
        Self {
            path: artifact.path.clone(),
            name: artifact.name.clone(),
            tests: Vec::new(),
            artifact: index,
            config: configs.of(artifact, None),
            prepares_tests: artifact.abi.function("beforeTestSetup").is_some(),
        }
    }

    pub(super) fn find(index: usize, artifact: &Artifact, filter: &TestFilter, configs: &InlineConfig) -> Option<Self> {
        let deploys = !artifact.creation.bytes.is_empty()
            && artifact.abi.constructor.as_ref().is_none_or(|constructor| constructor.inputs.is_empty());
        if !deploys || !filter.has_path(&artifact.path) || !filter.has_contract(&artifact.name) {
            return None;
        }
        let test = |function: &Function| {
            let kind = TestKind::of(&function.name, !function.inputs.is_empty())?;
            let signature = Some(function.signature()).filter(|signature| filter.has_test(signature))?;
            let config = configs.of(artifact, Some(&function.name));
            Some(Test {
                seed: seed_of(&format!("{}.{signature}", artifact.name), config.fuzz.seed),
                signature,
                kind,
                function: function.clone(),
                selector: function.selector(),
                parameters: Parameters::of(function),
                config,
            })
        };
        let mut tests: Vec<_> = artifact.abi.functions().filter_map(test).collect();
        tests.sort_by(|a, b| a.signature.cmp(&b.signature));
        (!tests.is_empty()).then(|| Self { tests, ..Self::empty(index, artifact, configs) })
    }
}
