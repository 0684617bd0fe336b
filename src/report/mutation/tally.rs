//! Mutants counted by status.

use std::collections::BTreeMap;

use crate::{
    mutate::results::{MutantResult, Report, Status},
    report::text::count,
};

#[derive(Clone, Debug, Default)]
pub struct Tally(BTreeMap<Status, usize>);

const COLUMNS: [(Status, &str); 8] = [
    (Status::Killed, "Killed"),
    (Status::Timeout, "Timeout"),
    (Status::Survived, "Survived"),
    (Status::NoCoverage, "Unreached"),
    (Status::Ignored, "Ignored"),
    (Status::CompileError, "Invalid"),
    (Status::RuntimeError, "Unjudged"),
    (Status::Pending, "Pending"),
];

impl Tally {
    pub fn of(report: &Report) -> Self {
        report.mutants().map(|(_, mutant)| mutant).collect()
    }

    pub fn get(&self, status: Status) -> usize {
        self.0.get(&status).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    fn detected(&self) -> usize {
        self.get(Status::Killed) + self.get(Status::Timeout)
    }

    fn scored(&self) -> usize {
        self.detected() + self.get(Status::Survived) + self.get(Status::NoCoverage)
    }

    /// Rounded down, so that a score under a gate never reads as the gate.
    pub fn percent(&self) -> String {
        let tenths = (self.detected() * 1000).checked_div(self.scored());
        tenths.map_or("-".to_owned(), |tenths| format!("{}.{}%", tenths / 10, tenths % 10))
    }

    /// The score in words.
    pub(super) fn headline(&self) -> String {
        let score = match (self.total(), self.scored()) {
            (0, _) => "No mutants".to_owned(),
            (total, 0) => format!("No score: of {}, none counts", count(total, "mutant")),
            (_, scored) => {
                format!(
                    "Mutation score {}: {} of {} detected",
                    self.percent(),
                    self.detected(),
                    count(scored, "mutant")
                )
            }
        };
        match self.get(Status::Pending) {
            0 => score,
            pending => format!("{score}; the run is unfinished, with {pending} to go"),
        }
    }
}

impl<'a> FromIterator<&'a MutantResult> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a MutantResult>>(mutants: I) -> Self {
        let mut tally = Self::default();
        mutants.into_iter().for_each(|mutant| *tally.0.entry(mutant.status).or_default() += 1);
        tally
    }
}

/// A header, a row for each file with mutants, and their total if there are several. Rare statuses that no
/// mutant has get no column.
pub(super) fn table(report: &Report, show_path: impl Fn(&str) -> String) -> Vec<Vec<String>> {
    let total = Tally::of(report);
    let is_usual = |status| matches!(status, Status::Killed | Status::Survived | Status::NoCoverage);
    let columns: Vec<_> =
        COLUMNS.into_iter().filter(|&(status, _)| is_usual(status) || total.get(status) > 0).collect();
    let row = |name: String, tally: &Tally| {
        let counts = columns.iter().map(|&(status, _)| tally.get(status).to_string());
        [name, tally.percent()].into_iter().chain(counts).collect()
    };
    let header = ["File", "Score"].into_iter().chain(columns.iter().map(|&(_, name)| name));
    let mut rows = vec![header.map(str::to_owned).collect()];
    let files = report.files.iter().filter(|(_, file)| !file.mutants.is_empty());
    rows.extend(files.map(|(path, file)| row(show_path(path), &file.mutants.iter().collect())));
    if rows.len() > 2 {
        rows.push(row("Total".to_owned(), &total));
    }
    rows
}
