//! What `--against fairness` says of each property, and of the code that none guards.

use std::collections::BTreeSet;

use crate::{
    mutate::results::{MutantResult, Report},
    report::text::count,
};

/// One sentence for each property, then one on the functions in which no mutant is caught.
pub(super) fn sentences(report: &Report) -> Vec<String> {
    let mutants: Vec<_> = report.mutants().map(|(_, mutant)| mutant).collect();
    let mut sentences = Vec::new();
    for property in &report.scx.properties {
        let caught: Vec<_> = mutants.iter().copied().filter(|it| it.killed_by.contains(&property.id)).collect();
        let alone = caught.iter().filter(|mutant| mutant.killed_by.len() == 1).count();
        let name = &property.name;
        sentences.push(match &property.left_out {
            Some(reason) => format!("{name} is left out: {reason}."),
            None if caught.is_empty() => format!("{name} catches nothing."),
            None => {
                let places = Vec::from_iter(functions(caught.iter().copied())).join(", ");
                format!("{name} catches {} ({alone} alone), in {places}.", count(caught.len(), "mutant"))
            }
        });
    }
    let guarded = functions(mutants.iter().copied().filter(|mutant| !mutant.killed_by.is_empty()));
    let missed = functions(mutants.iter().copied().filter(|mutant| mutant.status.is_undetected()));
    let unguarded: Vec<_> = missed.difference(&guarded).copied().collect();
    if !sentences.is_empty() && !unguarded.is_empty() {
        sentences.push(format!("No property guards {}.", unguarded.join(", ")));
    }
    sentences
}

fn functions<'a>(mutants: impl Iterator<Item = &'a MutantResult>) -> BTreeSet<&'a str> {
    mutants.filter_map(|mutant| mutant.function.as_deref()).collect()
}
