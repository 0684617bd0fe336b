//! Undetected mutants, folded into what one missing test would catch, and ranked.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    excerpt::{Excerpt, Source},
    suggestions::fruitless_search,
};
use crate::{
    mutate::results::{MutantResult, Report, Risk, Status},
    report::text::count,
};

const CLOSEST_TESTS: usize = 3;

/// The undetected mutants of one line, or those of a function in which no test reaches any.
pub(super) struct Gap<'a> {
    pub path: &'a str,
    /// In source order, and never empty.
    pub mutants: Vec<(&'a MutantResult, Excerpt)>,
    pub is_whole_function: bool,
    pub risk: Risk,
    /// Test names, those that came closest to a kill first.
    closest_tests: Vec<&'a str>,
    /// What runs the code: a test or a scenario.
    runner: &'static str,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    Line(usize),
    Function(&'a str),
}

/// The gravest first, then in source order.
pub(super) fn ranked(report: &Report) -> Vec<Gap<'_>> {
    let tests = report.test_files.values().flat_map(|file| &file.tests);
    let names: BTreeMap<_, _> = tests.map(|test| (&test.id, &test.name)).collect();
    let mut gaps = Vec::new();
    for (path, file) in &report.files {
        let source = Source::new(&file.source);
        for (place, mut mutants) in fold(&file.mutants) {
            mutants.sort_by_key(|mutant| mutant.location.start);
            let mut seen = BTreeSet::new();
            let tests = mutants.iter().flat_map(|mutant| &mutant.covered_by).filter(|&id| seen.insert(id));
            gaps.push(Gap {
                path,
                runner: if report.scx.properties.is_empty() { "test" } else { "scenario" },
                is_whole_function: matches!(place, Place::Function(_)),
                risk: mutants.iter().map(|mutant| mutant.risk).min().unwrap_or_default(),
                closest_tests: tests.map(|id| names.get(id).copied().unwrap_or(id).as_str()).collect(),
                mutants: mutants.into_iter().map(|mutant| (mutant, source.excerpt(mutant))).collect(),
            });
        }
    }
    gaps.sort_by_key(|gap| (gap.risk, gap.path, gap.first().location.start));
    gaps
}

fn fold(mutants: &[MutantResult]) -> BTreeMap<Place<'_>, Vec<&MutantResult>> {
    let may_be_reached =
        |mutant: &&MutantResult| !matches!(mutant.status, Status::NoCoverage | Status::Ignored | Status::CompileError);
    let reached: BTreeSet<_> = mutants.iter().filter(may_be_reached).map(|mutant| mutant.function.as_deref()).collect();
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for mutant in mutants.iter().filter(|mutant| mutant.status.is_undetected()) {
        let place = match mutant.function.as_deref() {
            Some(function) if !reached.contains(&Some(function)) => Place::Function(function),
            _ => Place::Line(mutant.location.start.line),
        };
        places.entry(place).or_default().push(mutant);
    }
    places
}

impl<'a> Gap<'a> {
    pub fn first(&self) -> &'a MutantResult {
        self.mutants[0].0
    }

    /// Such as "2 mutants survived in Vault.withdraw (access control)".
    pub fn title(&self) -> String {
        let all = self.mutants.len();
        let survived = self.mutants.iter().filter(|(mutant, _)| mutant.status == Status::Survived).count();
        let what = match (survived, all - survived) {
            (0, _) => format!("no {} reaches {}", self.runner, count(all, "mutant")),
            (_, 0) => format!("{} survived", count(all, "mutant")),
            (_, unreached) => {
                format!("{} survived and no {} reaches {unreached} more", count(survived, "mutant"), self.runner)
            }
        };
        let function = self.first().function.as_ref().map(|function| format!(" in {function}"));
        format!("{what}{} ({})", function.unwrap_or_default(), risk_name(self.risk))
    }

    /// The mutants worth a line each. One stands for a whole function.
    pub fn shown(&self) -> &[(&'a MutantResult, Excerpt)] {
        let gravest = self.mutants.iter().position(|(mutant, _)| mutant.risk == self.risk).unwrap_or(0);
        if self.is_whole_function { &self.mutants[gravest..=gravest] } else { &self.mutants }
    }

    /// Sentences on what to do next.
    pub fn help(&self) -> Vec<String> {
        let mut shown: Vec<_> = self.shown().iter().map(|&(mutant, _)| mutant).collect();
        shown.sort_by_key(|mutant| mutant.risk);
        let mut help: Vec<_> = shown.iter().filter_map(|mutant| mutant.advice.clone()).collect();
        if !self.closest_tests.is_empty() {
            let (named, others) = self.closest_tests.split_at(CLOSEST_TESTS.min(self.closest_tests.len()));
            let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            help.push(format!("Closest tests: {}{others}", named.join(", ")));
        }
        let suggested = self.mutants.iter().filter_map(|(mutant, _)| mutant.suggested_test.as_ref());
        help.extend(self.mutants.iter().filter_map(|(mutant, _)| fruitless_search(mutant)));
        help.extend(suggested.map(|path| format!("Suggested test: {path}")));
        let mut seen = BTreeSet::new();
        help.retain(|sentence| seen.insert(sentence.clone()));
        help
    }
}

fn risk_name(risk: Risk) -> &'static str {
    match risk {
        Risk::AccessControl => "access control",
        Risk::ValueTransfer => "value transfer",
        Risk::Check => "check",
        Risk::StateChange => "state change",
        Risk::Computation => "computation",
        Risk::Event => "event",
        Risk::View => "view",
    }
}

/// The mutants that scx could not judge, each with its path and the reason.
pub(super) fn unjudged(report: &Report) -> impl Iterator<Item = (&str, &MutantResult, &str)> {
    let unjudged = report.mutants().filter(|(_, mutant)| mutant.status == Status::RuntimeError);
    unjudged.map(|(path, mutant)| (path, mutant, mutant.status_reason.as_deref().unwrap_or("no reason was recorded")))
}

/// `file:line:col`, as editors and terminals link it.
pub(super) fn place(path: &str, mutant: &MutantResult) -> String {
    format!("{path}:{}:{}", mutant.location.start.line, mutant.location.start.column)
}
