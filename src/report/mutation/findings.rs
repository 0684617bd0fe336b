//! What SARIF and GitHub's annotations say of a campaign.

use super::gaps::{self, Gap};
use crate::{
    mutate::results::{MutantResult, Report, Risk, Status},
    report::{Finding, Level, Rule},
};

pub(super) fn of(report: &Report) -> Vec<Finding> {
    let unjudged = gaps::unjudged(report).map(|(path, mutant, reason)| {
        let message = format!("{}\n{reason}", change(mutant));
        finding(path, mutant, Level::Warning, "a mutant could not be judged".to_owned(), message)
    });
    gaps::ranked(report).iter().map(of_gap).chain(unjudged).collect()
}

fn of_gap(gap: &Gap) -> Finding {
    let changes = gap.shown().iter().map(|(mutant, _)| change(mutant));
    let message = changes.chain(gap.help()).collect::<Vec<_>>().join("\n");
    let level = if matches!(gap.risk, Risk::Event | Risk::View) { Level::Note } else { Level::Warning };
    finding(gap.path, gap.shown()[0].0, level, gap.title(), message)
}

fn change(mutant: &MutantResult) -> String {
    format!("{} {}: {}", mutant.id, mutant.mutator_name, mutant.description)
}

fn finding(path: &str, mutant: &MutantResult, level: Level, title: String, message: String) -> Finding {
    let (id, description) = match mutant.status {
        Status::Survived => ("survived", "The tests reach this code, and still pass when it is changed."),
        Status::NoCoverage => ("unreached", "No test reaches this code."),
        _ => ("unjudged", "scx could not tell whether the tests detect a change to this code."),
    };
    Finding {
        rule: Rule { id: format!("mutation/{id}"), description: description.to_owned() },
        level,
        path: path.to_owned(),
        start: mutant.location.start,
        end: Some(mutant.location.end),
        title,
        message,
        fingerprint: mutant.id.clone(),
    }
}
