//! What SARIF and GitHub's annotations say of a check.

use super::{chart, guard_lines};
use crate::{
    fairness::results::{Remark, Report, Verdict},
    report::{Finding, Level, Rule},
    syntax::Position,
};

fn finding(
    (id, description): (&str, &str),
    level: Level,
    (path, line, column): (&str, usize, usize),
    title: String,
    message: String,
    key: &str,
) -> Finding {
    let rule = Rule { id: format!("fairness/{id}"), description: description.to_owned() };
    Finding {
        rule,
        level,
        path: path.to_owned(),
        start: Position { line, column },
        end: None,
        title,
        message,
        fingerprint: format!("{id}:{key}"),
    }
}

pub(super) fn of(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (contract, property) in report.properties() {
        let (rule, level) = match property.verdict {
            Verdict::Violated if property.race => {
                (("race", "A call loses its sender ether or tokens when another lands first."), Level::Error)
            }
            Verdict::Violated => (("violated", "Some order of transactions breaks this property."), Level::Error),
            Verdict::Unknown => (("unknown", "scx could not tell whether this property holds."), Level::Warning),
            Verdict::Holds | Verdict::Bounded => continue,
        };
        let story =
            property.story.iter().flat_map(|story| [vec![story.summary.clone()], chart::sequence(story)].concat());
        let message =
            property.reason.iter().cloned().chain(story).chain(guard_lines(property)).collect::<Vec<_>>().join("\n");
        let name = format!("{}.{}", contract.name, property.name);
        findings.push(finding(
            rule,
            level,
            (&property.path, property.line, 1),
            format!("{name} is {}", property.verdict.word()),
            message,
            &name,
        ));
    }
    for Remark { path, line, message } in
        report.warnings.iter().chain(report.contracts.iter().flat_map(|contract| &contract.warnings))
    {
        let rule = ("annotation", "An annotation does less than it seems to.");
        findings.push(finding(
            rule,
            Level::Warning,
            (path, *line, 1),
            "a fairness annotation needs a look".into(),
            message.clone(),
            message,
        ));
    }
    for (contract, found) in
        report.contracts.iter().flat_map(|contract| contract.findings.iter().map(move |found| (contract, found)))
    {
        let (place, key) =
            ((contract.path.as_str(), found.line, found.column), format!("{}:{}", contract.name, found.code));
        findings.push(finding(
            (found.rule, found.description),
            Level::Note,
            place,
            found.rule.into(),
            found.message.clone(),
            &key,
        ));
    }
    findings.sort_by_key(|finding| finding.level as u8);
    findings
}
