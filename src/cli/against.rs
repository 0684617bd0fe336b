//! `scx mutate --against fairness`: the one place where the two halves meet.

use anyhow::Result;

use crate::{
    fairness::{Guard, Judgement, Selection},
    mutate::{
        Options, Progress,
        against::{self, Answer, Probes, Scenario, Specification},
        results::Report,
    },
    project::{Build, Project, Sources},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Against {
    /// Killed when a test fails
    #[default]
    Tests,
    /// Killed when a `@fairness` property that held is violated
    Fairness,
}

/// Every annotated contract of `src`, and of the files to mutate, has a say.
pub fn fairness(project: &Project, options: &Options, progress: &dyn Progress) -> Result<Report> {
    progress.stage("Reading the annotations", None);
    let mut files = project.select_files(&options.paths)?;
    files.extend(project.select_files(&[]).unwrap_or_default());
    files.sort();
    files.dedup();
    let sources = project.read_sources(&files)?;
    let mutated = project.select_files(&options.paths)?;
    // Only a scenario that can run a mutated file is worth compiling. Its directives may name files of their own.
    files.retain(|file| {
        let closure = sources.closure([file.as_str()]);
        let says = |word: &str| closure.iter().any(|path| sources.text(path).is_some_and(|text| text.contains(word)));
        says("fairness") && (says("setup") || says("deploy ") || mutated.iter().any(|it| closure.contains(it.as_str())))
    });
    let guards = Guard::all(project, &Selection { files, ..Selection::default() })?;
    against::run(project, options, &Vec::from_iter(guards.iter().map(|guard| guard as &dyn Specification)), progress)
}

impl Specification for Guard<'_> {
    fn sources(&self) -> &Sources {
        self.sources()
    }

    fn scenarios(&self) -> Vec<Scenario> {
        let scenario = |(path, contract, properties): (&str, &str, _)| Scenario {
            path: path.to_owned(),
            contract: contract.to_owned(),
            properties,
        };
        self.scenarios().map(scenario).collect()
    }

    fn compile(&self, sources: &Sources) -> Result<Build> {
        self.compile(sources)
    }

    fn check(&self, scenario: usize, build: &Build, probes: Probes) -> Result<Vec<Answer>> {
        let answer = |judgement| match judgement {
            Judgement::Held => Answer::Holds,
            Judgement::Violated(calls) => Answer::Violated(calls),
            Judgement::Broken(reason) => Answer::Broken(reason),
            Judgement::Unknown(reason) => Answer::Unknown(reason),
        };
        Ok(self.search(scenario, build, probes)?.into_iter().map(answer).collect())
    }
}
