//! A summary for a job page or a pull request.

use super::{basis, chart, guard_lines, headline};
use crate::{
    fairness::results::{ContractReport, Report, Verdict},
    report::markdown::{block, code, row, text},
};

/// GitHub drops a job summary of over 1 MiB.
const MOST_STORIES: usize = 20;
const MOST_FINDINGS: usize = 100;

pub(super) fn summary(report: &Report) -> String {
    let mut parts = vec![format!("## {}\n", headline(report))];
    if report.properties().next().is_some() {
        let rows = report.properties().map(|(contract, property)| {
            let basis =
                [Some(basis(property)), property.reason.clone()].into_iter().flatten().collect::<Vec<_>>().join(": ");
            row([code(&contract.name), code(&property.name), format!("**{}**", property.verdict.word()), text(&basis)])
        });
        parts.push(
            [row(["Contract", "Property", "Verdict", "Basis"]), row(["---"; 4])].into_iter().chain(rows).collect(),
        );
    }
    let violated = report.properties().filter(|(_, property)| property.verdict == Verdict::Violated);
    for (contract, property, story) in violated
        .filter_map(|(contract, property)| Some((contract, property, property.story.as_ref()?)))
        .take(MOST_STORIES)
    {
        let place = format!("{}:{}", property.path, property.line);
        parts.push(format!("### {} at {}\n", code(&format!("{}.{}", contract.name, property.name)), code(&place)));
        parts.push(text(&story.summary) + "\n");
        parts.push(block(
            "text",
            [chart::sequence(story), vec![String::new()], chart::table(story, str::to_owned)].concat(),
        ));
        parts.extend(
            property.race.then(|| format!("To guard against it:\n\n{}", block("solidity", guard_lines(property)))),
        );
    }
    let findings = |contract: &ContractReport| -> Vec<String> {
        let place = |path: &str, line: usize| code(&format!("{path}:{line}"));
        let warnings = contract
            .warnings
            .iter()
            .map(|warning| format!("- {}: {}\n", place(&warning.path, warning.line), text(&warning.message)));
        warnings
            .chain(contract.findings.iter().map(|finding| {
                format!("- {} {}: {}\n", place(&contract.path, finding.line), finding.rule, text(&finding.message))
            }))
            .collect()
    };
    let findings: String = report.contracts.iter().flat_map(findings).take(MOST_FINDINGS).collect();
    parts.extend((!findings.is_empty()).then(|| format!("### Warnings\n\n{findings}")));
    for contract in report.contracts.iter().filter(|contract| !contract.scenario.is_empty()) {
        parts.push(format!("The scenario of {}:\n\n{}", code(&contract.name), block("text", &contract.scenario)));
    }
    parts.join("\n")
}
