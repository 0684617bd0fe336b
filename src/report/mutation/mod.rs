//! The reports of `scx mutate`.

mod excerpt;
mod findings;
mod gaps;
mod html;
mod markdown;
mod patch;
mod properties;
mod stored;
mod suggestions;
mod tally;
pub mod terminal;

use super::{Finding, Render};
use crate::mutate::results::Report;

pub use patch::patch;
pub use stored::{Stored, merge};
pub use tally::Tally;

impl Render for Report {
    const NAME: &'static str = "mutation";

    fn html(&self) -> anyhow::Result<String> {
        html::page(self)
    }

    fn markdown(&self) -> String {
        markdown::summary(self)
    }

    fn findings(&self) -> Vec<Finding> {
        findings::of(self)
    }
}

/// Sentences for a summary: the campaign's notes, and what `--against fairness` and `--suggest` found.
fn remarks(report: &Report) -> Vec<String> {
    let notes = report.scx.notes.iter().cloned();
    notes.chain(properties::sentences(report)).chain(suggestions::summary(report)).collect()
}
