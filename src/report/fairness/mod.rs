//! The reports of `scx fairness`.

mod chart;
mod findings;
mod html;
mod markdown;
pub mod terminal;

use super::{Finding, Render, text::count};
use crate::fairness::results::{PropertyReport, Report, Verdict};

impl Render for Report {
    const NAME: &'static str = "fairness";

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

/// Such as "Fairness: 1 violated, 2 hold".
fn headline(report: &Report) -> String {
    let counted =
        [Verdict::Violated, Verdict::Unknown, Verdict::Bounded, Verdict::Holds].into_iter().filter_map(|verdict| {
            match report.count(verdict) {
                0 => None,
                number @ 2.. if verdict == Verdict::Holds => Some(format!("{number} hold")),
                number => Some(format!("{number} {}", verdict.word())),
            }
        });
    let findings = report.contracts.iter().map(|contract| contract.findings.len()).sum();
    let mut parts: Vec<_> = counted.collect();
    parts.extend(parts.is_empty().then(|| "no properties".into()));
    parts.extend((findings > 0).then(|| count(findings, "static finding")));
    format!("Fairness: {}", parts.join(", "))
}

/// How far a verdict goes, and who gave it.
fn basis(property: &PropertyReport) -> String {
    let depth =
        property.depth.map(|depth| format!(", up to {}", count(depth as usize, "transaction"))).unwrap_or_default();
    let uppaal = property.uppaal.as_ref().map(|opinion| format!("; UPPAAL: {opinion}")).unwrap_or_default();
    format!("{}, {}{depth}{uppaal}", property.engine, count(property.states, "state"))
}

/// The lines to add to a contract, for a race.
fn guard_lines(property: &PropertyReport) -> impl Iterator<Item = String> {
    property.text.lines().filter(|_| property.race).map(|line| format!("/// @custom:fairness {line}"))
}
