//! The mutants of a campaign, and their verdicts as they come in.

use std::sync::{Mutex, OnceLock};

use super::{cache::Cache, generate::Mutant, results::Status, verdict::Verdict};
use crate::suite::Outside;

/// How far a campaign is.
pub trait Progress: Sync {
    /// A stage begins. One with a length judges that many mutants.
    fn stage(&self, label: &str, length: Option<usize>);
    fn judged(&self, status: Status);
    fn warning(&self, text: &str);
}

/// Mutants are named by their places in `mutants`.
pub struct Docket<'a> {
    pub mutants: &'a [Mutant<'a>],
    pub progress: &'a dyn Progress,
    pub cache: Option<&'a Cache<'a>>,
    verdicts: Vec<OnceLock<Verdict>>,
    tests: Mutex<Vec<String>>,
    notes: Mutex<Vec<String>>,
}

/// What a campaign leaves.
pub struct Findings {
    pub verdicts: Vec<Option<Verdict>>,
    /// The ids of the tests that pass unmutated.
    pub tests: Vec<String>,
    pub notes: Vec<String>,
}

impl<'a> Docket<'a> {
    pub fn new(mutants: &'a [Mutant<'a>], progress: &'a dyn Progress, cache: Option<&'a Cache<'a>>) -> Self {
        let verdicts = mutants.iter().map(|_| OnceLock::new()).collect();
        Self { mutants, progress, cache, verdicts, tests: Mutex::default(), notes: Mutex::default() }
    }

    /// The mutants with no verdict yet.
    pub fn open(&self) -> Vec<usize> {
        (0..self.mutants.len()).filter(|&mutant| self.verdicts[mutant].get().is_none()).collect()
    }

    /// Takes a verdict that this run has reached. `outside` is what its tests read.
    pub fn record(&self, mutant: usize, verdict: Verdict, outside: &Outside) {
        if let Some(cache) = self.cache {
            cache.store_verdict(&self.mutants[mutant], &verdict, outside);
        }
        self.progress.judged(verdict.status);
        self.settle(mutant, verdict);
    }

    /// Takes a verdict that was known beforehand.
    pub fn settle(&self, mutant: usize, verdict: Verdict) {
        self.verdicts[mutant].get_or_init(|| verdict);
    }

    pub fn add_tests(&self, ids: impl IntoIterator<Item = String>) {
        self.tests.lock().expect("no panic while adding").extend(ids);
    }

    /// Adds a sentence to the summary.
    pub fn note(&self, sentence: String) {
        self.notes.lock().expect("no panic while adding").push(sentence);
    }

    pub fn close(self) -> Findings {
        Findings {
            verdicts: self.verdicts.into_iter().map(OnceLock::into_inner).collect(),
            tests: self.tests.into_inner().expect("no panic while adding"),
            notes: self.notes.into_inner().expect("no panic while adding"),
        }
    }
}
