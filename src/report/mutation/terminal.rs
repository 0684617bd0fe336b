//! A report for the terminal. The text has ANSI styles, which the console drops where colour is off.

use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

use super::{
    Tally,
    excerpt::{Excerpt, Source},
    gaps::{self, Gap, place},
    tally,
};
use crate::{
    mutate::results::{Cost, MutantResult, Report, Shard, Status, score},
    report::text::{count, printable},
};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const FAIR: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();

/// What the tests missed, the gravest first, then the totals.
pub fn results(report: &Report) -> String {
    let mut shown_tests = BTreeSet::new();
    let mut sections: Vec<_> = gaps::ranked(report).iter().map(|it| gap(it, &mut shown_tests)).collect();
    // A mutant that is run alone is shown whatever became of it.
    if let [(path, mutant)] = report.mutants().take(2).collect::<Vec<_>>()[..]
        && !mutant.status.is_undetected()
        && mutant.status != Status::RuntimeError
    {
        sections.push(verdict(report, path, mutant));
    }
    sections.push(lines(gaps::unjudged(report).map(|(path, mutant, reason)| {
        format!("{}\n  {FAIR}could not be judged:{FAIR:#} {}", listed(path, mutant), printable(reason))
    })));
    if report.mutants().next().is_some() {
        sections.push(table(report));
    }
    sections.push(summary(report));
    sections.retain(|section| !section.is_empty());
    sections.join("\n\n")
}

/// Every mutant on a line, for `--list`.
pub fn list(report: &Report) -> String {
    let mutants = report.mutants().map(|(path, mutant)| match (mutant.status, &mutant.status_reason) {
        (Status::Ignored, Some(reason)) => {
            format!("{} {DIM}(ignored: {}){DIM:#}", listed(path, mutant), printable(reason))
        }
        _ => listed(path, mutant),
    });
    let files = report.files.values().filter(|file| !file.mutants.is_empty()).count();
    let total = format!("{} in {}", count(report.mutants().count(), "mutant"), count(files, "file"));
    lines(mutants.chain(notes(report)).chain([total]))
}

fn verdict(report: &Report, path: &str, mutant: &MutantResult) -> String {
    let excerpt = Source::new(&report.files[path].source).excerpt(mutant);
    let head = format!("{BOLD}{}{BOLD:#}: {:?}", printable(&place(path, mutant)), mutant.status);
    let killers = mutant.killed_by.iter().map(|test| format!("Killed by {test}"));
    let details = killers.chain(mutant.status_reason.clone()).chain(mutant.advice.clone());
    let details = details.map(|detail| format!("  {}", printable(&detail)));
    lines([head].into_iter().chain(changes(&[(mutant, excerpt)])).chain(details))
}

fn listed(path: &str, mutant: &MutantResult) -> String {
    let [place, id, code, description] =
        [&place(path, mutant), &mutant.id, &mutant.mutator_name, &mutant.description].map(|text| printable(text));
    format!("{BOLD}{place}{BOLD:#}: {DIM}{id}{DIM:#} {code} {description}")
}

fn gap<'a>(gap: &Gap<'a>, shown_tests: &mut BTreeSet<(&'a Option<String>, &'a str)>) -> String {
    let place = printable(&place(gap.path, gap.shown()[0].0));
    let head = format!("{BOLD}{place}{BOLD:#}: {FAIR}{}{FAIR:#}", printable(&gap.title()));
    let help = gap.help().into_iter().map(|sentence| format!("  {}", printable(&sentence)));
    let (mut tests, mut own) = (Vec::new(), BTreeSet::new());
    for &(mutant, _) in &gap.mutants {
        let Some(test) = mutant.suggestion.as_ref().filter(|test| own.insert(&test.name)) else { continue };
        if shown_tests.insert((&mutant.suggested_test, &test.name)) {
            tests.extend(test.code.lines().map(|line| format!("    {}", printable(line)).trim_end().to_owned()));
        } else {
            tests.push(format!("    {DIM}{}, shown above{DIM:#}", printable(&test.name)));
        }
    }
    lines([head].into_iter().chain(changes(gap.shown())).chain(help).chain(tests))
}

/// The source line after its number, and below it each mutated form after its id.
fn changes(mutants: &[(&MutantResult, Excerpt)]) -> Vec<String> {
    let (first, excerpt) = &mutants[0];
    let width = printable(&first.id).chars().count();
    let original = format!("  {DIM}{:>width$} |{DIM:#} {}", first.location.start.line, excerpt.original_line());
    let mutated = mutants.iter().map(|(mutant, Excerpt { before, replacement, after, .. })| {
        let [id, code, description] =
            [&mutant.id, &mutant.mutator_name, &mutant.description].map(|text| printable(text));
        format!("  {DIM}{id} |{DIM:#} {before}{BAD}{replacement}{BAD:#}{after}  {DIM}// {code}: {description}{DIM:#}")
    });
    [original].into_iter().chain(mutated).collect()
}

fn table(report: &Report) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(tally::table(report, printable));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index == 0 { CellAlignment::Left } else { CellAlignment::Right });
    }
    let style = |index| if index == 0 { BOLD } else { Style::new() };
    lines(table.lines().enumerate().map(|(index, line)| format!("{0}{1}{0:#}", style(index), line.trim_end())))
}

fn summary(report: &Report) -> String {
    let tally = Tally::of(report);
    let style = match score(report.mutants().map(|(_, mutant)| mutant)) {
        None => BOLD,
        Some(score) if score >= report.thresholds.high.into() => GOOD,
        Some(score) if score >= report.thresholds.low.into() => FAIR,
        Some(_) => BAD,
    };
    let cost = (tally.total() > 0).then(|| cost(report.scx.cost));
    lines(notes(report).chain(cost).chain([format!("{style}{}{style:#}", tally.headline())]))
}

fn notes(report: &Report) -> impl Iterator<Item = String> {
    let shard = report.scx.shard.map(|Shard { index, count }| format!("This is shard {index} of {count}."));
    shard.into_iter().chain(super::remarks(report).into_iter().map(|remark| printable(&remark)))
}

fn cost(Cost { compile_seconds, run_seconds, builds, analyses, reused, .. }: Cost) -> String {
    let solc = format!("{}, {}", count(builds, "build"), count(analyses, "type check"));
    let reused = if reused == 0 { String::new() } else { format!(", {} reused", count(reused, "verdict")) };
    format!("{DIM}Took {compile_seconds:.1} s to compile ({solc}) and {run_seconds:.1} s to test{reused}{DIM:#}")
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().collect::<Vec<_>>().join("\n")
}
