//! What `--suggest` found, in words.

use std::collections::BTreeSet;

use crate::{
    mutate::results::{Effort, MutantResult, Report},
    report::text::count,
};

/// How much was tried for a mutant that got no test.
pub(super) fn fruitless_search(mutant: &MutantResult) -> Option<String> {
    let Effort { sequences, reached } = mutant.search?;
    let tried = count(sequences as usize, "call sequence");
    Some(match (sequences, reached) {
        (0, _) => format!("No test was searched for {}: scx has no switch for it, or no way to call it.", mutant.id),
        (_, 0) => format!("No test found for {}: none of {tried} reached it.", mutant.id),
        _ => {
            format!("No test found for {} in {tried}, of which {reached} reached it; it may be equivalent.", mutant.id)
        }
    })
}

pub(super) fn summary(report: &Report) -> Option<String> {
    let seconds = report.scx.cost.suggest_seconds?;
    let undetected: Vec<_> = report.mutants().map(|(_, it)| it).filter(|it| it.status.is_undetected()).collect();
    let tests: Vec<_> =
        undetected.iter().filter_map(|it| Some((&it.suggested_test, &it.suggestion.as_ref()?.name))).collect();
    let all = count(undetected.len(), "undetected mutant");
    if tests.is_empty() {
        return Some(format!("Found no test for {all}, in {seconds:.1} s."));
    }
    Some(format!(
        "Suggested {} for {} of {all}, in {seconds:.1} s. Copy them from scx-out/suggested/ into your test folder. \
         They record today's behaviour: confirm that it is the intended one.",
        count(tests.iter().collect::<BTreeSet<_>>().len(), "test"),
        tests.len(),
    ))
}
