//! Searches a scene for sequences of calls on which mutants and the original can be told apart.
//!
//! It is a fuzzer. Sequences that take a new path are kept and varied, as are those that come closest to each mutant.

mod contrast;
mod draft;
mod draw;
mod machine;
pub mod seeds;
mod shrink;
mod tracer;
mod vary;

use std::{cell::OnceCell, rc::Rc, sync::Arc};

use alloy_primitives::{U256, map::HashSet};

pub use self::{
    contrast::Suspect,
    draft::{Draft, Line, cover},
    machine::Moment,
};
use self::{
    contrast::{Closeness, Sign},
    draw::Draw,
    machine::{Machine, Taken},
    vary::Trail,
};
use super::scene::{Scene, step::Step};
use crate::{
    evm::Evm,
    interrupt,
    mutate::{results::Effort, weave::Switchboard},
    suite::Rng,
};

/// How many of the sequences that came closest a mutant keeps.
const LEADS: usize = 12;
/// So many sequences that were meant for others are tried on a mutant, and after that only those on new paths.
const FREE_TRIES: u64 = 48;
const LARGEST_DICTIONARY: usize = 512;

/// A mutant that is being searched for.
struct Quarry {
    suspect: Suspect,
    /// The functions most likely to reach it.
    functions: Vec<usize>,
    closeness: Closeness,
    leads: Vec<Rc<Seed>>,
    tries: u64,
    spent: u64,
    effort: Effort,
    is_found: bool,
}

#[derive(Default)]
struct Seed {
    steps: Vec<Step>,
    clocks: Vec<[U256; 2]>,
    trail: OnceCell<Trail>,
}

struct Search<'s, 'a> {
    machine: Machine<'s, 'a>,
    rng: Rng,
    quarries: Vec<Quarry>,
    corpus: Vec<Rc<Seed>>,
    features: HashSet<u64>,
    dictionary: Vec<U256>,
    /// Each with its mutant.
    found: Vec<(usize, Vec<Step>)>,
}

/// Each suspect comes with the name of its function, and may have `budget` units of work spent on it.
/// Returns the tests, and how much was tried for each suspect.
pub fn search(
    (scene, seeds): (&Scene, &[Vec<Step>]),
    switchboard: &Arc<Switchboard>,
    suspects: Vec<(Suspect, &str)>,
    budget: u64,
) -> (Vec<Draft>, Vec<Effort>) {
    Evm::with_pooled(|evm| {
        let mut search = Search {
            machine: Machine::new(scene, switchboard, evm),
            rng: Rng::new(0),
            quarries: suspects.into_iter().map(|(suspect, name)| Quarry::new(scene, suspect, name)).collect(),
            corpus: vec![Rc::default()],
            features: HashSet::default(),
            dictionary: Vec::new(),
            found: Vec::new(),
        };
        [Vec::new()].iter().chain(seeds).for_each(|steps| search.consider(steps, None));
        search.hunt(budget);
        let suspects: Vec<_> = search.quarries.iter().map(|quarry| quarry.suspect.clone()).collect();
        let drafts = draft::drafts(&mut search.machine, &suspects, &search.found);
        (drafts, search.quarries.iter().map(|quarry| quarry.effort).collect())
    })
}

impl Quarry {
    fn new(scene: &Scene, suspect: Suspect, name: &str) -> Self {
        let bare = |name: &str| name.trim_start_matches("exposed").trim_start_matches('_').to_owned();
        let functions = (0..scene.functions.len()).filter(|&place| bare(&scene.functions[place].name) == bare(name));
        Self {
            suspect,
            functions: functions.collect(),
            closeness: Closeness::Unreached,
            leads: Vec::new(),
            tries: 0,
            spent: 0,
            effort: Effort::default(),
            is_found: false,
        }
    }
}

impl Search<'_, '_> {
    fn hunt(&mut self, budget: u64) {
        let is_open = |quarry: &Quarry| !quarry.is_found && quarry.spent < budget;
        while self.quarries.iter().any(is_open) && !interrupt::requested() {
            for focus in 0..self.quarries.len() {
                if is_open(&self.quarries[focus]) {
                    let before = self.machine.units;
                    let steps = self.next_sequence(focus);
                    self.consider(&steps, Some(focus));
                    self.quarries[focus].spent += (self.machine.units - before).max(1);
                }
            }
        }
    }

    fn next_sequence(&mut self, focus: usize) -> Vec<Step> {
        let quarry = &self.quarries[focus];
        let seeds = if !quarry.leads.is_empty() && self.rng.percent(60) { &quarry.leads } else { &self.corpus };
        // Later seeds got further.
        let place = self.rng.below(seeds.len()).max(self.rng.below(seeds.len()));
        let seed = seeds[if self.rng.percent(3) { 0 } else { place }].clone();
        let trail = seed.trail.get_or_init(|| {
            let comparisons = self.machine.comparisons(&seed.steps);
            let operands = comparisons.last().into_iter().flatten().flatten();
            operands
                .filter(|word| word.bit_len() > 10)
                .for_each(|&word| learn(&mut self.dictionary, &mut self.rng, word));
            Trail { comparisons, clocks: seed.clocks.clone() }
        });
        let mut steps = seed.steps.clone();
        Draw::after(&steps, self.machine.scene, &mut self.rng, &self.dictionary).vary(
            &mut steps,
            trail,
            &quarry.functions,
        );
        steps
    }

    fn consider(&mut self, steps: &[Step], focus: Option<usize>) {
        let run = self.machine.run(steps);
        let mut is_new = false;
        for (place, taken) in run.iter().enumerate() {
            if taken.features.iter().filter(|&&feature| self.features.insert(feature)).count() > 0 {
                is_new = true;
                self.corpus.push(self.seed(steps, &run[..=place]));
                let returned = taken.seen.output.chunks_exact(32).take(4).map(U256::from_be_slice);
                returned.for_each(|word| learn(&mut self.dictionary, &mut self.rng, word));
            }
        }
        for index in 0..self.quarries.len() {
            if !self.quarries[index].is_found {
                self.pursue(index, steps, &run, (focus == Some(index), is_new));
            }
        }
    }

    fn pursue(&mut self, index: usize, steps: &[Step], run: &[Taken], (is_focus, is_new): (bool, bool)) {
        let quarry = &mut self.quarries[index];
        let (_, mut closeness) = quarry.suspect.trail(run);
        if closeness == Closeness::Unreached {
            quarry.effort.sequences += u64::from(is_focus);
            return;
        }
        if closeness == Closeness::Reached || is_focus || is_new || quarry.tries < FREE_TRIES {
            quarry.effort.sequences += 1;
            quarry.effort.reached += 1;
        } else {
            return;
        }
        if closeness == Closeness::Differed {
            quarry.tries += 1;
            let looks = quarry.closeness < Closeness::Infected || is_new || self.rng.percent(10);
            match self.machine.contrast(steps, run, &quarry.suspect, looks) {
                Ok(sign) => return self.catch(index, steps, &sign),
                Err(nearer) => closeness = nearer,
            }
        }
        let mutant = quarry.suspect.mutant as u32;
        let last = run.iter().rposition(|taken| taken.observation.iter().any(|(reached, _)| *reached == mutant));
        let function = last.and_then(|last| steps[last].call()).map(|call| call.function);
        quarry.functions.extend(function.filter(|function| !quarry.functions.contains(function)));
        let is_nearer = closeness > quarry.closeness;
        if is_nearer || closeness == quarry.closeness && (is_new || self.rng.percent(5)) {
            let seed = self.seed(steps, &run[..last.map_or(run.len(), |last| last + 1)]);
            let quarry = &mut self.quarries[index];
            if quarry.leads.len() == LEADS {
                quarry.leads.remove(self.rng.below(LEADS));
            }
            quarry.leads.push(seed);
            quarry.closeness = closeness;
        }
    }

    fn catch(&mut self, index: usize, steps: &[Step], sign: &Sign) {
        let length = match *sign {
            Sign::Result(place) | Sign::Events(place, _) | Sign::EventCount(place) => place + 1,
            Sign::Look(_) => steps.len(),
        };
        self.quarries[index].is_found = true;
        let shrunk = shrink::shrink(&mut self.machine, &self.quarries[index].suspect, &steps[..length]);
        self.found.push((self.quarries[index].suspect.mutant, shrunk));
    }

    /// The steps that ran, less the earlier ones that left nothing behind.
    fn seed(&self, steps: &[Step], run: &[Taken]) -> Rc<Seed> {
        let counts = |&place: &usize| {
            place + 1 == run.len() || run[place].seen.ok && !self.machine.scene.only_looks(&steps[place])
        };
        let clock = |place: usize| [run[place].after.block.timestamp, run[place].after.block.number];
        let (steps, clocks) = (0..run.len()).filter(counts).map(|place| (steps[place].clone(), clock(place))).unzip();
        Rc::new(Seed { steps, clocks, trail: OnceCell::new() })
    }
}

fn learn(dictionary: &mut Vec<U256>, rng: &mut Rng, word: U256) {
    if !dictionary.contains(&word) {
        if dictionary.len() == LARGEST_DICTIONARY {
            dictionary.swap_remove(rng.below(LARGEST_DICTIONARY));
        }
        dictionary.push(word);
    }
}
