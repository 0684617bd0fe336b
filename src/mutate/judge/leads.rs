//! Guesses which tests will kill a mutant.

use super::baseline::TestRecord;
use crate::mutate::{generate::Mutant, verdict::split_test_id};

/// For the mutants of one function.
pub struct Leads {
    /// In lower case.
    contract: String,
    function: String,
    /// Ids of tests that killed one of them, in this run or an earlier one.
    killers: Vec<String>,
}

impl Leads {
    pub fn new(mutant: &Mutant) -> Self {
        let name = mutant.definition.to_lowercase();
        let (contract, function) = name.split_once('.').unwrap_or((&name, &name));
        Self { contract: contract.to_owned(), function: function.trim_matches('_').to_owned(), killers: Vec::new() }
    }

    pub fn add_killer(&mut self, id: Option<String>) {
        self.killers.extend(id.filter(|id| !self.killers.contains(id)));
    }

    /// From 1.
    pub fn promise(&self, test: &TestRecord) -> u64 {
        let (_, contract, signature) = split_test_id(&test.id);
        let mentions = |text: &str, name: &str| {
            text.as_bytes().windows(name.len().max(1)).any(|part| part.eq_ignore_ascii_case(name.as_bytes()))
        };
        let signs = [
            (self.killers.contains(&test.id), 16),
            (mentions(contract, &self.contract), 3),
            (mentions(signature, &self.function), 3),
        ];
        signs.into_iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product()
    }
}
