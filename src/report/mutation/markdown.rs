//! A summary for a job page or a pull request.

use super::{
    Tally,
    gaps::{self, Gap, place},
    tally,
};
use crate::{
    mutate::results::{Report, Shard},
    report::markdown::{block, code, row, text},
};

/// GitHub drops a job summary of over 1 MiB, and few read this far.
const MOST_ENTRIES: usize = 50;
const MOST_CHANGES: usize = 10;

pub(super) fn summary(report: &Report) -> String {
    let tally = Tally::of(report);
    let mut parts = vec![format!("## {}\n", tally.headline())];
    parts.extend(report.scx.shard.map(|Shard { index, count }| format!("This is shard {index} of {count}.\n")));
    if tally.total() > 0 {
        let mut rows = tally::table(report, code);
        let alignments = (0..rows[0].len()).map(|column| if column == 0 { "---" } else { "---:" }.to_owned());
        rows.insert(1, alignments.collect());
        parts.push(rows.iter().map(row).collect());
    }
    parts.extend(super::remarks(report).iter().map(|note| text(note) + "\n"));
    let missed = if report.scx.properties.is_empty() { "What the tests miss" } else { "What the properties miss" };
    parts.extend(section(missed, gaps::ranked(report).iter().map(gap).collect()));
    let unjudged = gaps::unjudged(report).map(|(path, mutant, reason)| {
        format!("{} {}: {}\n", code(&place(path, mutant)), code(&mutant.id), text(reason))
    });
    parts.extend(section("Could not be judged", unjudged.collect()));
    parts.join("\n")
}

fn section(heading: &str, mut entries: Vec<String>) -> Vec<String> {
    if entries.len() > MOST_ENTRIES {
        let more = entries.split_off(MOST_ENTRIES).len();
        entries.push(format!("The HTML and JSON reports have {more} more.\n"));
    }
    if !entries.is_empty() {
        entries.insert(0, format!("### {heading}\n"));
    }
    entries
}

fn gap(gap: &Gap) -> String {
    let shown = gap.shown();
    let original = format!("- {}", shown[0].1.original_line());
    let mutated = shown
        .iter()
        .take(MOST_CHANGES)
        .map(|(mutant, excerpt)| format!("+ {}  // {} {}", excerpt.mutated_line(), mutant.mutator_name, mutant.id));
    let help: String = gap.help().iter().map(|sentence| format!("- {}\n", text(sentence))).collect();
    let diff = block("diff", [original].into_iter().chain(mutated));
    format!("**{}**: {}\n\n{diff}{help}", code(&place(gap.path, shown[0].0)), text(&gap.title()))
}
