//! The results for a terminal.

use anstyle::{AnsiColor, Style};

use super::{basis, chart, guard_lines, headline};
use crate::{
    fairness::results::{ContractReport, PropertyReport, Remark, Report, Verdict},
    report::text::{clip_end, printable},
};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

pub fn remark(Remark { path, line, message }: &Remark) -> String {
    printable(&format!("{path}:{line}: {message}"))
}

/// Unless `is_checking`, only models were asked for.
pub fn results(report: &Report, is_checking: bool) -> String {
    let mut lines: Vec<_> = report.contracts.iter().flat_map(contract).collect();
    if is_checking {
        lines.push(format!("{BOLD}{}{BOLD:#}", headline(report)));
    }
    if report.contracts.iter().all(|contract| contract.scenario.is_empty()) {
        lines.push("No contract has a `/// @custom:fairness` property. `scx fairness --races` needs none.".into());
    }
    lines.join("\n").trim_end().to_owned()
}

fn contract(contract: &ContractReport) -> Vec<String> {
    let mut lines =
        vec![format!("{BOLD}{}{BOLD:#}  {}:{}", printable(&contract.name), printable(&contract.path), contract.line)];
    for finding in &contract.findings {
        lines.push(format!(
            "  {YELLOW}{}{YELLOW:#} {}:{}: {}",
            finding.rule,
            printable(&contract.path),
            finding.line,
            finding.message
        ));
        lines.push(format!("    {DIM}{}{DIM:#}", clip_end(&printable(&finding.code), 100)));
    }
    let titled = |title: &'static str, entries: Vec<String>| {
        entries.into_iter().enumerate().map(move |(index, entry)| {
            format!("  {DIM}{:9}{DIM:#} {}", if index == 0 { title } else { "" }, printable(&entry))
        })
    };
    lines.extend(titled("scenario", contract.scenario.clone()));
    lines.extend(titled(
        "models",
        [&contract.models.promela, &contract.models.uppaal].into_iter().flatten().cloned().collect(),
    ));
    lines.extend(titled("note", contract.notes.clone()));
    lines.extend(contract.warnings.iter().map(|warning| format!("  {YELLOW}warning{YELLOW:#}   {}", remark(warning))));
    lines.extend((!contract.properties.is_empty()).then(String::new));
    let width = contract.properties.iter().map(|property| property.name.len()).max().unwrap_or(0);
    for property in &contract.properties {
        let colour = [AnsiColor::Green, AnsiColor::Cyan, AnsiColor::Red, AnsiColor::Yellow][property.verdict as usize]
            .on_default()
            .bold();
        lines.push(format!(
            "  {colour}{:9}{colour:#} {:width$}  {DIM}{}{DIM:#}",
            property.verdict.word(),
            property.name,
            printable(&basis(property))
        ));
        lines.extend(property.reason.iter().map(|reason| format!("            {}", printable(reason))));
    }
    lines.extend(
        contract.properties.iter().filter(|property| property.verdict == Verdict::Violated).flat_map(counterexample),
    );
    lines.push(String::new());
    lines
}

fn counterexample(property: &PropertyReport) -> Vec<String> {
    let Some(story) = &property.story else { return Vec::new() };
    let title = if property.race { &property.name } else { &property.text };
    let mut lines = vec![
        format!("{}:{}: {BOLD}{}{BOLD:#}", printable(&property.path), property.line, printable(title)),
        printable(&story.summary),
        String::new(),
    ];
    lines.extend(chart::sequence(story));
    lines.push(String::new());
    lines.extend(
        chart::table(story, |cell| format!("{YELLOW}{cell}{YELLOW:#}")).into_iter().map(|row| format!("    {row}")),
    );
    lines.extend((!story.variables.is_empty()).then(String::new));
    lines.extend(property.race.then(|| "To guard against it:".into()));
    lines.extend(guard_lines(property).map(|line| format!("  {}", printable(&line))));
    lines.extend(property.test.iter().map(|test| format!("Foundry test: {}", printable(test))));
    [String::new()]
        .into_iter()
        .chain(lines.into_iter().map(|line| if line.is_empty() { line } else { format!("  {line}") }))
        .collect()
}
