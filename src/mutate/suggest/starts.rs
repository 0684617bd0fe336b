//! Where to search for each mutant.

use std::collections::{BTreeMap, HashMap};

use crate::{
    mutate::{
        generate::Mutant,
        results::{MutantResult, Report},
        suites::Suites,
    },
    syntax::Kind,
};

/// How many of the project's test contracts a mutant is searched for in.
const SUITES_PER_MUTANT: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    /// What a test contract's `setUp` leaves.
    Suite { path: String, name: String },
    /// A fresh deployment of what a file defines.
    Fresh { path: String },
}

impl Start {
    pub fn path(&self) -> &str {
        let (Self::Suite { path, .. } | Self::Fresh { path }) = self;
        path
    }
}

/// For each of the `open` mutants, the most promising first.
pub fn choose(mutants: &[Mutant], open: &[usize], report: &Report, suites: &Suites) -> BTreeMap<usize, Vec<Start>> {
    let starts = |&number: &usize| {
        let (mutant, path) = (&mutants[number], mutants[number].change.path());
        // A suite counts for most where it reaches the mutant, then its function, then its file.
        let mut votes = HashMap::<_, [usize; 3]>::new();
        for other in &report.files[path].mutants {
            let nearness = [other.id == mutant.id, other.function.as_ref() == Some(&mutant.definition), true];
            for suite in suites_of(other) {
                votes
                    .entry(suite)
                    .or_default()
                    .iter_mut()
                    .zip(nearness)
                    .for_each(|(it, near)| *it += usize::from(near));
            }
        }
        let mut ranked: Vec<_> = votes.into_iter().filter(|((file, _), _)| suites.loads(file, path)).collect();
        ranked.sort_by_key(|&(suite, votes)| (std::cmp::Reverse(votes), suite));
        let suite =
            |((path, name), _): ((&str, &str), _)| Start::Suite { path: path.to_owned(), name: name.to_owned() };
        let mut starts: Vec<_> = ranked.into_iter().take(SUITES_PER_MUTANT).map(suite).collect();
        // A library is best called directly.
        let contract = mutant.change.node.enclosing(Kind::ContractDefinition);
        let is_library = contract.is_none_or(|contract| contract.string("contractKind") == "library");
        starts.insert(if is_library { 0 } else { starts.len() }, Start::Fresh { path: path.to_owned() });
        (number, starts)
    };
    open.iter().map(starts).collect()
}

/// The file and contract of each test that reaches a mutant.
fn suites_of(mutant: &MutantResult) -> impl Iterator<Item = (&str, &str)> {
    let tests = mutant.killed_by.iter().chain(&mutant.covered_by);
    tests.map(|id| crate::mutate::verdict::split_test_id(id)).map(|(path, contract, _)| (path, contract))
}
