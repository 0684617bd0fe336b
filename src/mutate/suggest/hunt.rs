//! Takes each mutant through its starts, until one gives a test.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    scene::Outline,
    search,
    stage::{self, Stage},
    starts::Start,
    write::{Dialect, Test},
};
use crate::{
    interrupt,
    mutate::{generate::Mutant, results::Effort, suites::Suites},
    project::{Project, Sources},
    suite::Runner,
};

/// So many neighbours are searched for together, on one thread.
const MUTANTS_PER_JOB: usize = 24;

pub struct Hunt<'h, 'a> {
    pub project: &'h Project,
    pub suites: &'h Suites,
    pub sources: &'h Sources,
    pub mutants: &'a [Mutant<'a>],
    pub starts: &'h BTreeMap<usize, Vec<Start>>,
    pub outlines: &'a BTreeMap<Start, (Outline<'a>, Dialect)>,
    /// The work that one mutant may take in its first start. A later one gets half of that.
    pub budget: u64,
}

#[derive(Default)]
pub struct Haul<'a> {
    pub tests: BTreeMap<Start, Vec<Test<'a>>>,
    /// For each mutant that could be searched for.
    pub efforts: BTreeMap<usize, Effort>,
}

impl<'a> Hunt<'_, 'a> {
    pub fn run(&self) -> Result<Haul<'a>> {
        let changes = self.starts.keys().map(|&mutant| (mutant, &self.mutants[mutant].change)).collect();
        let outlines: Vec<_> = self.outlines.values().map(|(outline, _)| outline).collect();
        let (sources, woven) = stage::build(self.project, self.sources, &outlines, &changes)?;
        let mut runner = Runner::new(self.project, &sources, &woven.build, &self.suites.filter)?;
        let contracts = outlines.iter().enumerate().map(|(number, outline)| stage::contract_of(outline, number));
        let suites: Vec<_> = contracts.map(|(path, name)| runner.add_suite(&path, &name).ok()).collect();
        let stage = Stage { project: self.project, sources: &sources, woven: &woven, runner: &runner };
        let set_up = |(number, outline): (usize, &&'a Outline<'a>)| stage.set_up(outline, number, suites[number]?);
        let scenes: Vec<_> = outlines.par_iter().enumerate().map(set_up).collect();
        let scenes = self.outlines.keys().zip(scenes).filter_map(|(start, it)| Some((start, (it?, OnceLock::new()))));
        let scenes: BTreeMap<_, _> = scenes.collect();

        let (mut haul, mut found) = (Haul::default(), BTreeSet::new());
        for round in 0.. {
            let mut wanted = BTreeMap::<_, Vec<_>>::new();
            for (&mutant, starts) in self.starts.iter().filter(|(mutant, _)| !found.contains(*mutant)) {
                let start = starts.iter().filter(|start| scenes.contains_key(start)).nth(round);
                start.into_iter().for_each(|start| wanted.entry(start).or_default().push(mutant));
            }
            if wanted.is_empty() {
                break;
            }
            for ((scene, _), seeds) in wanted.keys().map(|start| &scenes[start]) {
                seeds
                    .get_or_init(|| search::seeds::of_tests(scene, &runner, &|it| stage::is_private(self.project, it)));
            }
            let jobs =
                wanted.iter().flat_map(|(start, all)| all.chunks(MUTANTS_PER_JOB).map(move |some| (*start, some)));
            let search = |&(start, mutants): &(&Start, &[usize])| {
                let ((scene, in_set_up), seeds) = &scenes[start];
                let name = |mutant: usize| self.mutants[mutant].definition.rsplit('.').next().unwrap_or_default();
                let suspect = |&mutant: &usize| Some((stage.suspect(scene, in_set_up, mutant)?, name(mutant)));
                let suspects: Vec<_> =
                    mutants.iter().filter_map(suspect).filter(|_| !scene.functions.is_empty()).collect();
                let searched: Vec<_> = suspects.iter().map(|(suspect, _)| suspect.mutant).collect();
                let budget = if round == 0 { self.budget } else { self.budget / 2 };
                let seeds = seeds.get().map_or(&[][..], Vec::as_slice);
                let (drafts, efforts) = search::search((scene, seeds), &woven.switchboard, suspects, budget);
                let tests: Vec<_> = drafts.iter().map(|draft| Test::of(draft, scene, self.outlines[start].1)).collect();
                (start.clone(), tests, searched.into_iter().zip(efforts))
            };
            let results: Vec<_> = jobs.collect::<Vec<_>>().par_iter().with_max_len(1).map(search).collect();
            interrupt::check()?;
            for (start, tests, efforts) in results {
                found.extend(tests.iter().flat_map(|test| test.mutants.iter().copied()));
                haul.tests.entry(start).or_default().extend(tests);
                for (mutant, effort) in efforts {
                    let sum = haul.efforts.entry(mutant).or_default();
                    (sum.sequences, sum.reached) = (sum.sequences + effort.sequences, sum.reached + effort.reached);
                }
            }
        }
        haul.tests.retain(|_, tests| !tests.is_empty());
        Ok(haul)
    }
}
