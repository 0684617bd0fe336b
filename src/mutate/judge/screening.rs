//! Finds the sequences of an invariant test that a mutant really changes.
//!
//! A sequence has hundreds of calls, so a mutant that is reached at all differs in nearly every one. But mostly
//! the call then ends as it would have. One more unmutated run tries just those calls, for all mutants at once.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, sync::Arc};

use alloy_primitives::map::HashSet;
use rayon::prelude::*;

use super::{baseline::Baseline, case_set::CaseSet};
use crate::{
    evm::SharedProbe,
    mutate::weave::{Recorder, Switchboard},
    suite::{Outcome, Understudies, Watch},
};

/// With fewer mutants, running each is cheaper.
const FEWEST_MUTANTS: usize = 2;

/// By mutant.
pub type Suspects = BTreeMap<usize, CaseSet>;

/// Keeps the cases in which a mutant does something that lasts.
pub fn screen(baseline: &Baseline, switchboard: &Arc<Switchboard>, test: usize, suspects: &Suspects) -> Suspects {
    let record = &baseline.tests[test];
    let fixture = baseline.suites[record.suite].fixture.as_ref().expect("a test that ran was set up");
    let parted_in = |case: u32| -> Vec<usize> {
        let all = suspects.iter().filter(|(_, cases)| cases.contains(case)).map(|(&mutant, _)| mutant);
        if all.clone().count() < FEWEST_MUTANTS {
            return all.collect();
        }
        let recorder = Rc::new(RefCell::new(Recorder::new(switchboard.clone())));
        let cast =
            Cast { switchboard: switchboard.clone(), recorder: recorder.clone(), following: all.clone().collect() };
        let cast = Rc::new(RefCell::new(cast));
        let watch = Watch { probe: Some(recorder), understudies: Some(cast.clone()), ..Watch::default() };
        let (outcome, usage) = baseline.runner.run_case(fixture, record.place, case, &watch);
        let is_sound = outcome == Outcome::Passed && !usage.saw_gas;
        all.filter(|mutant| !is_sound || !cast.borrow().following.contains(mutant)).collect()
    };
    let parted: Vec<_> = (0..record.drawn).into_par_iter().map(parted_in).collect();
    let mut changed = Suspects::new();
    for (case, mutants) in (0..).zip(parted) {
        mutants.into_iter().for_each(|mutant| changed.entry(mutant).or_default().insert(case));
    }
    changed
}

struct Cast {
    switchboard: Arc<Switchboard>,
    recorder: Rc<RefCell<Recorder>>,
    following: HashSet<usize>,
}

impl Understudies for Cast {
    fn doubts(&mut self, watched: bool) -> Vec<(usize, SharedProbe)> {
        let seen = self.recorder.borrow_mut().take(watched).into_iter();
        let differing = seen.filter(|&(mutant, differs)| differs && self.following.contains(&(mutant as usize)));
        let switch = |mutant: usize| (mutant, Rc::new(RefCell::new(self.switchboard.switch(mutant))) as SharedProbe);
        differing.map(|(mutant, _)| switch(mutant as usize)).collect()
    }

    fn part(&mut self, mutant: usize) {
        self.following.remove(&mutant);
    }

    fn any_follows(&self) -> bool {
        !self.following.is_empty()
    }
}
