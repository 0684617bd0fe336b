//! Chooses the fewest sequences that show the mutants found, and what each is to assert.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    contrast::{Sign, Suspect},
    machine::{Machine, Seen},
};
use crate::{
    evm::Block,
    mutate::{suggest::scene::step::Step, weave::Switch},
};

/// How many of its last call's effects a test asserts, besides what tells its mutants apart.
const EFFECTS: usize = 2;

/// A test, before it is put in words.
pub struct Draft {
    /// What it does, and then what it looks at.
    pub lines: Vec<Line>,
    /// How many of the lines it does.
    pub acts: usize,
    pub mutants: Vec<usize>,
}

pub struct Line {
    pub step: Step,
    pub seen: Seen,
    /// After the step.
    pub block: Block,
    pub checks_result: bool,
    /// The places of the logs that it expects.
    pub events: BTreeSet<usize>,
    pub counts_events: bool,
}

pub fn drafts(machine: &mut Machine, suspects: &[Suspect], found: &[(usize, Vec<Step>)]) -> Vec<Draft> {
    // A test is about its last call, so it takes on no mutant that another function shows better.
    let subject = |steps: &[Step]| steps.last().and_then(Step::call).map(|call| call.function);
    let subjects: BTreeMap<_, _> = found.iter().map(|(mutant, steps)| (*mutant, subject(steps))).collect();
    let signs = |(_, steps): &(usize, Vec<Step>)| -> BTreeMap<_, _> {
        let run = machine.run(steps);
        let sign = |suspect: &Suspect| Some((suspect.mutant, machine.contrast(steps, &run, suspect, true).ok()?));
        let belongs = |it: &&Suspect| subjects.get(&it.mutant).is_none_or(|own| *own == subject(steps));
        suspects.iter().filter(belongs).filter_map(sign).collect()
    };
    let mut signs: Vec<_> = found.iter().map(signs).collect();
    let shown: Vec<_> = signs.iter().map(|signs| signs.keys().copied().collect()).collect();
    let draft = |(place, mutants): (usize, Vec<usize>)| {
        let signs = mutants.iter().filter_map(|mutant| signs[place].remove(mutant)).collect();
        draft(machine, &found[place].1, signs, mutants)
    };
    cover(&shown, |place| found[place].1.len()).into_iter().filter_map(draft).collect()
}

/// Few sets that hold every member of any, in their order, each with the members that it was chosen for.
pub fn cover(sets: &[BTreeSet<usize>], cost: impl Fn(usize) -> usize) -> Vec<(usize, Vec<usize>)> {
    let mut left: BTreeSet<_> = sets.iter().flatten().copied().collect();
    let mut chosen = Vec::new();
    while !left.is_empty() {
        let rank = |&place: &usize| (std::cmp::Reverse(sets[place].intersection(&left).count()), cost(place));
        let Some(best) = (0..sets.len()).min_by_key(rank) else { break };
        chosen.push((best, sets[best].iter().copied().filter(|member| left.remove(member)).collect()));
    }
    chosen.sort();
    chosen
}

fn draft(machine: &mut Machine, acts: &[Step], signs: Vec<Sign>, mutants: Vec<usize>) -> Option<Draft> {
    let run = machine.run(acts);
    let mut steps = acts.to_vec();
    let mut add = |look: Step| {
        if !steps[acts.len().saturating_sub(1)..].contains(&look) {
            steps.push(look);
        }
    };
    for sign in &signs {
        if let Sign::Look(look) = sign {
            add(look.clone());
        }
    }
    let is_about_state = signs.iter().all(|sign| matches!(sign, Sign::Result(_) | Sign::Look(_)));
    if let Some(last) = run.last().filter(|last| last.seen.ok && is_about_state) {
        let before = run.len().checked_sub(2).map_or(&machine.start, |earlier| &run[earlier].after).clone();
        if before.world != last.after.world {
            let effects = machine.differing_looks(acts, &last.after, (&before, Switch::default()), EFFECTS);
            effects.into_iter().for_each(&mut add);
        }
    }
    let run = machine.run(&steps);
    let line = |(place, (step, taken)): (usize, (Step, super::machine::Taken))| Line {
        checks_result: place + 1 >= acts.len() || machine.scene.only_looks(&step),
        step,
        seen: taken.seen,
        block: taken.after.block,
        events: BTreeSet::new(),
        counts_events: false,
    };
    let count = steps.len();
    let mut lines: Vec<_> = steps.into_iter().zip(run).enumerate().map(line).collect();
    if lines.len() < count {
        return None;
    }
    for sign in signs {
        match sign {
            Sign::Result(place) => lines[place].checks_result = true,
            Sign::Events(place, logs) => lines[place].events.extend(logs),
            Sign::EventCount(place) => lines[place].counts_events = true,
            Sign::Look(_) => {}
        }
    }
    // A call that returns nothing and changes no getter may still have something to say.
    if let Some(last) = lines.last_mut().filter(|last| count == acts.len() && last.seen.output.is_empty()) {
        let first = last.seen.logs.iter().position(|log| machine.can_expect(log));
        last.events.extend(first.filter(|_| last.events.is_empty()));
    }
    Some(Draft { lines, acts: acts.len(), mutants })
}
