//! Turns a campaign's verdicts into its report.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    docket::Findings,
    generate::Mutant,
    results::{FileResult, Location, MutantResult, Report, Run, Status, TestFile, TestName},
    risk,
    verdict::{Verdict, split_test_id, test_name},
};

pub fn report(mutants: &[Mutant], findings: Findings, run: Run) -> Report {
    let named = findings.verdicts.iter().flatten().flat_map(|verdict| verdict.covered_by.iter().chain(&verdict.killer));
    let mut test_files = BTreeMap::<_, TestFile>::new();
    for id in findings.tests.iter().chain(named).collect::<BTreeSet<_>>() {
        let test = TestName { id: id.clone(), name: test_name(id) };
        test_files.entry(split_test_id(id).0.to_owned()).or_default().tests.push(test);
    }
    let mut files = BTreeMap::new();
    for (mutant, verdict) in mutants.iter().zip(findings.verdicts) {
        let file = mutant.change.node.file();
        let new = || FileResult { language: "solidity".to_owned(), source: file.text.to_string(), mutants: Vec::new() };
        let result = result(mutant, verdict.unwrap_or_else(|| Verdict::new(Status::Pending)));
        files.entry(file.path.clone()).or_insert_with(new).mutants.push(result);
    }
    files.values_mut().for_each(|file| file.mutants.sort_by_key(|mutant| mutant.location));
    Report::new(files, test_files, Run { notes: findings.notes, ..run })
}

fn result(mutant: &Mutant, verdict: Verdict) -> MutantResult {
    let (file, edit) = (mutant.change.node.file(), &mutant.change.edit);
    let [start, end] = [edit.span.start, edit.span.end].map(|offset| file.lines.position(&file.text, offset));
    MutantResult {
        id: mutant.id.clone(),
        mutator_name: mutant.operator.code.to_owned(),
        location: Location { start, end },
        replacement: edit.text.clone(),
        description: mutant.change.description.clone(),
        status: verdict.status,
        status_reason: verdict.reason,
        killed_by: verdict.killer.into_iter().collect(),
        covered_by: verdict.covered_by,
        function: Some(mutant.definition.clone()),
        risk: risk::of(mutant),
        advice: verdict.status.is_undetected().then(|| risk::advice(mutant, verdict.status, verdict.differed)),
        failing_input: verdict.failing_input,
        failing_calls: verdict.failing_calls,
        suggested_test: None,
        suggestion: None,
        search: None,
    }
}
