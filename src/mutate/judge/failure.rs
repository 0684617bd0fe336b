//! Tests that fail before any mutation.

use std::{collections::BTreeMap, fmt};

/// Each failing test's id, with the reason.
#[derive(Debug)]
pub struct BaselineFailure(BTreeMap<String, String>);

impl BaselineFailure {
    pub(super) fn unless_empty(failures: impl IntoIterator<Item = (String, String)>) -> Result<(), Self> {
        let failures: BTreeMap<_, _> = failures.into_iter().collect();
        if failures.is_empty() { Ok(()) } else { Err(Self(failures)) }
    }
}

impl fmt::Display for BaselineFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "these tests fail before any mutation:")?;
        self.0.iter().try_for_each(|(id, reason)| writeln!(f, "  {id}: {reason}"))?;
        write!(f, "Fix them, or leave them out with --no-match-test or --no-match-contract.")
    }
}

impl std::error::Error for BaselineFailure {}
