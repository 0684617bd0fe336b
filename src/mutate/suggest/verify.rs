//! Runs each test as it was written: it must pass on the plain build, and fail with a mutant on.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use anyhow::Result;
use rayon::prelude::*;

use super::{offer::TestFile, scene::catalogue::is_test, write::Generated};
use crate::{
    evm::SharedProbe,
    interrupt,
    mutate::{
        change::Change,
        typecheck::rejection,
        weave::{self, Recorder, Woven},
    },
    project::{Build, CompileFailure, Project, Sources},
    suite::{Fixture, Outcome, Runner, TestFilter, Watch},
    syntax::{Edit, Kind, Node, Span, apply_edits},
};

const GAS_BUDGET: u64 = 2_000_000_000;

pub struct Verifier<'v, 'a> {
    pub project: &'v Project,
    pub sources: &'v Sources,
    /// For a test file, the files that it loads by name.
    pub loaded: &'v BTreeMap<&'v str, Vec<&'v str>>,
    pub changes: &'v BTreeMap<usize, &'a Change<'a>>,
}

impl Verifier<'_, '_> {
    /// Takes out what does not compile. Returns, for each test of each file, the mutants that it kills.
    pub fn kills(&self, files: &mut Vec<TestFile>) -> Result<Vec<Vec<BTreeSet<usize>>>> {
        loop {
            interrupt::check()?;
            files.retain(|file| !file.tests.is_empty());
            if files.is_empty() {
                return Ok(Vec::new());
            }
            let texts: Vec<_> = files.iter().map(|file| file.text(self.project)).collect();
            let sources = self.sources(files, &texts);
            let (plain, woven) =
                rayon::join(|| self.plain_build(&sources, files), || self.woven_build(&sources, files));
            match rejection(plain)? {
                Ok(plain) => {
                    let (woven, runner) =
                        (woven?, Runner::new(self.project, &sources, &plain, &TestFilter::default())?);
                    let runners = (&runner, &runner.for_build(&woven.build)?);
                    return Ok(files.par_iter().map(|file| self.run(file, runners, &woven)).collect());
                }
                Err(failure) => {
                    (self.project.trace)(&format!("the suggested tests do not compile: {failure}"));
                    take_out_blamed(files, &texts, &failure);
                }
            }
        }
    }

    fn sources(&self, files: &[TestFile], texts: &[Generated]) -> Sources {
        let mut sources = self.sources.clone();
        let mut entries = Vec::new();
        for (file, generated) in files.iter().zip(texts) {
            let imports: Vec<_> = generated.imports.iter().map(String::as_str).collect();
            sources.add_entry(file.place.clone(), generated.text.as_str(), &imports);
            sources.copy_pragma(file.outline.path(), &file.place);
            entries.push(file.place.as_str());
            entries.extend(self.loaded.get(file.outline.path()).into_iter().flatten());
        }
        sources.narrowed(entries)
    }

    /// Only the new tests, and what they link to or load.
    fn plain_build(&self, sources: &Sources, files: &[TestFile]) -> Result<Build> {
        let is_linked = |function: Node| matches!(function.string("visibility"), "public" | "external");
        let contracts = files.iter().flat_map(|file| file.outline.catalogue.contracts());
        let libraries =
            contracts.filter(|it| it.string("contractKind") == "library" && it.list("nodes").any(is_linked));
        let wanted: BTreeSet<_> = libraries.map(|it| it.file().path.as_str()).chain(sources.entries()).collect();
        self.project.build_only(sources, |path| wanted.contains(path))
    }

    /// The project's own tests come along with their files' helpers, and are emptied to spare solc.
    fn woven_build(&self, sources: &Sources, files: &[TestFile]) -> Result<Woven> {
        let mut sources = sources.clone();
        let mut changes = self.changes.clone();
        changes.retain(|_, change| sources.text(change.path()).is_some());
        let mutated: BTreeSet<_> = changes.values().map(|change| change.path()).collect();
        let roots = files.iter().flat_map(|file| file.outline.catalogue.ast.roots());
        for (path, root) in roots.map(|root| (root.file().path.as_str(), root)).collect::<BTreeMap<_, _>>() {
            let tests = root.children().filter(|it| it.is(Kind::ContractDefinition)).flat_map(Node::children);
            let bodies = tests.filter(|&member| is_test(member)).filter_map(|test| test.child("body"));
            let edits: Vec<_> = bodies.map(|body| Edit::new(body.span(), "{}")).collect();
            if path.ends_with(".t.sol") && !mutated.contains(path) && sources.text(path).is_some() {
                sources.set_text(path, apply_edits(&root.file().text, Span::new(0, root.file().text.len()), &edits));
            }
        }
        Ok(weave::build(self.project, &sources, changes)?.0.swap_remove(0))
    }

    fn run(&self, file: &TestFile, (plain, runner): (&Runner, &Runner), woven: &Woven) -> Vec<BTreeSet<usize>> {
        let recorder = Rc::new(RefCell::new(Recorder::new(woven.switchboard.clone())));
        let differing = || recorder.borrow_mut().take(true).into_iter().filter(|it| it.1).map(|it| it.0 as usize);
        let mut original = Trial::new(plain, file, None);
        let mut unmutated = Trial::new(runner, file, Some(recorder.clone()));
        unmutated.fixture(false);
        let in_set_up: BTreeSet<_> = differing().collect();
        let mut mutated = HashMap::new();
        let mut kills = Vec::new();
        for test in &file.tests {
            let outcomes =
                [original.run(&test.name, false), unmutated.run(&test.name, false), unmutated.run(&test.name, true)];
            let suspects: BTreeSet<_> = differing().chain(in_set_up.iter().copied()).collect();
            let passes = outcomes.iter().all(|outcome| *outcome == Some(Outcome::Passed));
            if !passes {
                (self.project.trace)(&format!("{} fails unmutated: {outcomes:?}", test.name));
            }
            // Woven code costs more gas than plain code, and less at cheap prices.
            let is_killed = |mutant: &usize| {
                let trial = mutated.entry(*mutant).or_insert_with(|| {
                    let mut trial =
                        Trial::new(runner, file, Some(Rc::new(RefCell::new(woven.switchboard.switch(*mutant)))));
                    if !in_set_up.contains(mutant) {
                        trial.fixtures.clone_from(&unmutated.fixtures);
                    }
                    trial
                });
                let fails = |cheap| matches!(trial.run(&test.name, cheap), Some(Outcome::Failed(it)) if !it.out_of_gas);
                [false, true].into_iter().all(fails)
            };
            kills.push(suspects.into_iter().filter(|_| passes).filter(is_killed).collect());
        }
        kills
    }
}

/// One file's tests, on one build and with one probe.
struct Trial<'t> {
    runner: &'t Runner<'t>,
    suite: Option<usize>,
    probe: Option<SharedProbe>,
    /// At true prices and at cheap ones.
    fixtures: [Option<Option<Fixture>>; 2],
}

impl<'t> Trial<'t> {
    fn new(runner: &'t Runner<'t>, file: &TestFile, probe: Option<SharedProbe>) -> Self {
        Self { runner, suite: runner.find_suite(&file.place, &file.contract), probe, fixtures: Default::default() }
    }

    fn watch(&self, cheap_gas: bool) -> Watch {
        Watch { probe: self.probe.clone(), gas_budget: Some(GAS_BUDGET), cheap_gas, ..Watch::default() }
    }

    fn fixture(&mut self, cheap_gas: bool) -> Option<Fixture> {
        let watch = self.watch(cheap_gas);
        self.fixtures[usize::from(cheap_gas)]
            .get_or_insert_with(|| self.runner.set_up(self.suite?, &watch).0.ok())
            .clone()
    }

    /// Nothing if `setUp` fails.
    fn run(&mut self, name: &str, cheap_gas: bool) -> Option<Outcome> {
        let test = self.runner.suites()[self.suite?].tests.iter().position(|test| test.function.name == name)?;
        Some(self.runner.run_case(&self.fixture(cheap_gas)?, test, 0, &self.watch(cheap_gas)).0)
    }
}

/// Takes out the tests that hold the errors, or else their files. Where solc names no place, the longest tests go.
fn take_out_blamed(files: &mut [TestFile], texts: &[Generated], failure: &CompileFailure) {
    let count = |files: &[TestFile]| files.iter().map(|file| file.tests.len()).sum::<usize>();
    let before = count(files);
    for (file, generated) in files.iter_mut().zip(texts) {
        let places = failure.errors.iter().filter_map(|error| error.location()).filter(|(path, _)| *path == file.place);
        let holder = |(_, span): (&str, Span)| {
            let start = |test: &super::write::Test| generated.text.find(&format!("function {}()", test.name));
            file.tests.iter().rfind(|test| start(test).is_some_and(|it| it <= span.start)).map(|it| it.name.clone())
        };
        let blamed: BTreeSet<_> = places.map(holder).collect();
        file.tests.retain(|test| !blamed.contains(&None) && !blamed.contains(&Some(test.name.clone())));
    }
    if count(files) == before {
        let longest = files.iter().flat_map(|file| &file.tests).map(|test| test.length()).max().unwrap_or(0);
        files.iter_mut().for_each(|file| file.tests.retain(|test| test.length() <= longest / 2 && longest > 4));
    }
}
