//! `--suggest`: writes the tests that kill undetected mutants.
//!
//! Each mutant gets a few `starts`. One woven build makes a `scene` of each (`stage`), in which the mutant is searched
//! for (`hunt`, `search`). What is found is put into Solidity (`write`), run (`verify`) and saved (`offer`).

mod harness;
mod hunt;
mod offer;
mod scene;
mod search;
mod stage;
mod starts;
mod verify;
mod write;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Instant,
};

use anyhow::Result;
use rayon::prelude::*;
use semver::Version;

use self::{
    hunt::Hunt,
    offer::TestFile,
    scene::{Outline, catalogue::Catalogue},
    starts::Start,
    verify::Verifier,
    write::Dialect,
};
use super::{
    Progress,
    generate::Mutant,
    results::{Effort, Report, Suggestion},
    suites::Suites,
};
use crate::{
    interrupt,
    project::{Analysis, Project, Sources},
};

/// How many calls the search may make for one mutant.
pub const DEFAULT_BUDGET: u64 = 6_000;

/// What became of the mutants, by their numbers.
#[derive(Default)]
struct Answers {
    /// With the path of the file.
    tests: HashMap<usize, (String, Suggestion)>,
    efforts: BTreeMap<usize, Effort>,
}

/// Adds tests to a campaign's report. No status changes, and the report stands even if the search fails.
pub fn run(
    project: &Project,
    suites: &Suites,
    mutants: &[Mutant],
    budget: u64,
    report: &mut Report,
    progress: &dyn Progress,
) {
    let started = Instant::now();
    let numbers: HashMap<_, _> = mutants.iter().enumerate().map(|(number, mutant)| (&mutant.id, number)).collect();
    let undetected = report.mutants().filter(|(_, mutant)| mutant.status.is_undetected());
    let open: Vec<_> = undetected.map(|(_, mutant)| numbers[&mutant.id]).collect();
    let answers = match answer(project, suites, (mutants, &open), budget, report, progress) {
        Ok(_) if open.is_empty() => return,
        Ok(answers) => answers,
        Err(_) if interrupt::requested() => return,
        Err(error) => return progress.warning(&format!("no tests are suggested: {error:#}")),
    };
    for result in report.files.values_mut().flat_map(|file| &mut file.mutants).filter(|it| it.status.is_undetected()) {
        let number = numbers[&result.id];
        (result.suggested_test, result.suggestion) = answers.tests.get(&number).cloned().unzip();
        result.search = result.suggestion.is_none().then(|| answers.efforts.get(&number).copied().unwrap_or_default());
    }
    report.scx.cost.suggest_seconds = Some(started.elapsed().as_secs_f64());
}

fn answer(
    project: &Project,
    suites: &Suites,
    (mutants, open): (&[Mutant], &[usize]),
    budget: u64,
    report: &Report,
    progress: &dyn Progress,
) -> Result<Answers> {
    offer::clear(project, report.scx.shard)?;
    if open.is_empty() {
        return Ok(Answers::default());
    }
    progress.stage("Searching for tests", None);
    let starts = starts::choose(mutants, open, report, suites);
    let all: BTreeSet<_> = starts.values().flatten().collect();
    let changes: BTreeMap<_, _> = open.iter().map(|&mutant| (mutant, &mutants[mutant].change)).collect();

    // Some test file has to show which base the project's tests build on.
    let any_test_file = suites.files().min_by_key(|path| suites.sources.text(path).map(|text| text.len()));
    let has_suite = all.iter().any(|start| matches!(start, Start::Suite { .. }));
    let paths: BTreeSet<_> = all.iter().map(|start| start.path()).chain(any_test_file.filter(|_| !has_suite)).collect();
    let loaded: BTreeMap<_, _> = paths.iter().map(|&path| (path, loaded_by_name(suites, path))).collect();
    let mut sources = project.read_sources(paths.iter().chain(loaded.values().flatten()))?;
    // The mutants are places in the text as the campaign read it.
    changes.values().for_each(|change| sources.set_text(change.path(), change.node.file().text.clone()));
    let analyses = project.analyse(&sources)?;
    let catalogues: Vec<_> = analyses.iter().map(|analysis| Catalogue::of(&analysis.ast)).collect();
    let mutated: BTreeSet<_> = changes.values().map(|change| change.path()).collect();
    let usable =
        all.into_iter().filter(|start| matches!(start, Start::Fresh { .. }) || !mutated.contains(start.path()));
    let outlines = usable.filter_map(|start| Some((start.clone(), outline(start, &analyses, &catalogues)?))).collect();

    let searched = needed_by(&sources, &outlines, &loaded, &mutated);
    let haul =
        Hunt { project, suites, sources: &searched, mutants, starts: &starts, outlines: &outlines, budget }.run()?;
    progress.stage("Running the suggested tests", None);
    let mut files = Vec::new();
    for (start, tests) in haul.tests {
        files.push(TestFile::new(project, &outlines[&start].0, tests, &files, report.scx.shard));
    }
    let kills = Verifier { project, sources: &sources, loaded: &loaded, changes: &changes }.kills(&mut files)?;
    interrupt::check()?;
    offer::keep_fewest(&mut files, kills, mutants);
    let mut tests = HashMap::new();
    for (path, suggestions) in files.par_iter().map(|file| offer::save(project, file)).collect::<Result<Vec<_>>>()? {
        tests.extend(suggestions.into_iter().map(|(mutant, suggestion)| (mutant, (path.clone(), suggestion))));
    }
    Ok(Answers { tests, efforts: haul.efforts })
}

fn loaded_by_name<'s>(suites: &'s Suites, test_file: &'s str) -> Vec<&'s str> {
    let imported = suites.sources.closure([test_file]);
    suites.needed_by(test_file).filter(|path| !imported.contains(path)).collect()
}

fn outline<'a>(
    start: &Start,
    analyses: &[Analysis],
    catalogues: &'a [Catalogue<'a>],
) -> Option<(Outline<'a>, Dialect)> {
    let place = analyses.iter().position(|analysis| analysis.entries.iter().any(|path| path == start.path()))?;
    let (analysis, catalogue) = (&analyses[place], &catalogues[place]);
    let outline = match start {
        Start::Suite { path, name } => Outline::of_suite(catalogue, catalogue.contract(path, name)?)?,
        Start::Fresh { path } => Outline::fresh(catalogue, catalogue.ast.root(path)?),
    };
    Some((outline, Dialect { emits_foreign_events: analysis.solc >= Version::new(0, 8, 22), via_ir: analysis.via_ir }))
}

/// A test file that was read only for its base is not compiled.
fn needed_by(
    sources: &Sources,
    outlines: &BTreeMap<Start, (Outline, Dialect)>,
    loaded: &BTreeMap<&str, Vec<&str>>,
    mutated: &BTreeSet<&str>,
) -> Sources {
    let paths = outlines.keys().flat_map(|start| loaded[start.path()].iter().copied().chain([start.path()]));
    sources.narrowed(paths.chain(mutated.iter().copied()))
}
