//! What became of a mutant.

use serde::{Deserialize, Serialize};

use super::results::{FailingCall, Status};

/// Tests are named by ids such as `test/Vault.t.sol:VaultTest:test_deposit()`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<String>,
    pub killer: Option<String>,
    /// Calldata, in hexadecimal.
    pub failing_input: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing_calls: Vec<FailingCall>,
    /// Those that came closest to a kill first.
    pub covered_by: Vec<String>,
    /// Whether it may have made any test compute something else.
    pub differed: bool,
}

impl Verdict {
    pub fn new(status: Status) -> Self {
        let (reason, killer, failing_input, failing_calls, covered_by) = Default::default();
        Self { status, reason, killer, failing_input, failing_calls, covered_by, differed: true }
    }

    pub fn because(status: Status, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::new(status) }
    }

    pub fn killed(killer: String, out_of_gas: bool, reason: String) -> Self {
        let status = if out_of_gas { Status::Timeout } else { Status::Killed };
        Self { killer: Some(killer), ..Self::because(status, reason) }
    }
}

/// A test id's file, contract and signature.
pub fn split_test_id(id: &str) -> (&str, &str, &str) {
    let (suite, signature) = id.rsplit_once(':').unwrap_or(("", id));
    let (path, contract) = suite.rsplit_once(':').unwrap_or(("", suite));
    (path, contract, signature)
}

/// Such as `VaultTest.test_deposit()`.
pub fn test_name(id: &str) -> String {
    let (_, contract, signature) = split_test_id(id);
    format!("{contract}.{signature}")
}
