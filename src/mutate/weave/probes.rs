//! The engine's end of the probes: a recorder for the unmutated run, and a switch for a mutant's.

use std::{collections::BTreeMap, sync::Arc};

use alloy_primitives::U256;

use super::difference::Difference;
use crate::evm::Probe;

/// Which variant of which site each mutant is, and which site's reports tell when it differs.
#[derive(Default)]
pub struct Switchboard {
    sites: Vec<SiteWiring>,
    switches: BTreeMap<usize, Switch>,
}

struct SiteWiring {
    /// Otherwise a report is `(_, 0)` on entering the site and `(value, 1)` on leaving it.
    reports_operands: bool,
    watchers: Vec<(usize, Difference)>,
}

impl Switchboard {
    pub(super) fn add_site(&mut self, reports_operands: bool) {
        self.sites.push(SiteWiring { reports_operands, watchers: Vec::new() });
    }

    pub(super) fn connect(&mut self, mutant: usize, site: u32, variant: u64, watched: u32, difference: Difference) {
        self.switches.insert(mutant, Switch { site, variant });
        self.sites[watched as usize].watchers.push((mutant, difference));
    }

    pub fn mutants(&self) -> impl Iterator<Item = usize> {
        self.switches.keys().copied()
    }

    pub fn switch(&self, mutant: usize) -> Switch {
        self.switches[&mutant]
    }
}

/// Turns one mutant on, or by default none.
#[derive(Clone, Copy, Default)]
pub struct Switch {
    site: u32,
    variant: u64,
}

impl Probe for Switch {
    fn read(&mut self, site: u32) -> u64 {
        if site == self.site { self.variant } else { 0 }
    }

    fn report(&mut self, _: u32, _: U256, _: U256) {}

    fn only_site(&self) -> Option<u32> {
        Some(self.site)
    }
}

/// The mutants that a run reached, each with whether it could have changed that run.
pub type Observation = Vec<(u32, bool)>;

/// Watches unmutated runs.
pub struct Recorder {
    switchboard: Arc<Switchboard>,
    sites: Vec<SiteState>,
    reached: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct SiteState {
    reached: bool,
    /// If a site is only read, an optimizer has been at its report, and nothing is known of its values.
    reported: bool,
    /// Entered, and not left.
    open: u32,
    /// While it was open.
    overflowed: bool,
    /// A bit for each of the first watchers, set once it has differed. Later ones always count as differing.
    differed: u64,
}

impl Recorder {
    pub fn new(switchboard: Arc<Switchboard>) -> Self {
        Self { sites: vec![SiteState::default(); switchboard.sites.len()], switchboard, reached: Vec::new() }
    }

    /// What was seen since the last call. In a `watched` run, even code with no effects may be missed when skipped.
    pub fn take(&mut self, watched: bool) -> Observation {
        let mut observation = Vec::new();
        for site in self.reached.drain(..) {
            let state = std::mem::take(&mut self.sites[site as usize]);
            for (place, (mutant, difference)) in self.switchboard.sites[site as usize].watchers.iter().enumerate() {
                let differed =
                    !state.reported || state.differed.checked_shr(place as u32).is_none_or(|bits| bits & 1 == 1);
                let differs = match difference {
                    Difference::Always => true,
                    Difference::Logged => watched,
                    Difference::Unfinished | Difference::Truth(_) => differed || watched || state.open > 0,
                    Difference::Overflow => differed || state.overflowed,
                    Difference::Result { .. } => differed,
                };
                observation.push((*mutant as u32, differs));
            }
        }
        observation
    }

    fn reach(&mut self, site: u32) {
        if let Some(state) = self.sites.get_mut(site as usize).filter(|state| !state.reached) {
            state.reached = true;
            self.reached.push(site);
        }
    }
}

impl Probe for Recorder {
    /// A constant's site can only read.
    fn read(&mut self, site: u32) -> u64 {
        self.reach(site);
        0
    }

    fn report(&mut self, site: u32, a: U256, b: U256) {
        self.reach(site);
        let Some((state, wiring)) = self.sites.get_mut(site as usize).zip(self.switchboard.sites.get(site as usize))
        else {
            return;
        };
        state.reported = true;
        if !wiring.reports_operands {
            if b.is_zero() {
                state.open += 1;
                return;
            }
            state.open = state.open.saturating_sub(1);
        }
        for (place, (_, difference)) in wiring.watchers.iter().take(64).enumerate() {
            let differs = state.differed >> place & 1 == 0
                && match *difference {
                    Difference::Truth(value) => value == a.is_zero(),
                    Difference::Result { original, mutant, operands } => original
                        .result([a, b], [None; 2])
                        .is_none_or(|result| mutant.result([a, b], operands) != Some(result)),
                    Difference::Always | Difference::Logged | Difference::Unfinished | Difference::Overflow => false,
                };
            state.differed |= u64::from(differs) << place;
        }
    }

    fn overflowed(&mut self) {
        for &site in &self.reached {
            let state = &mut self.sites[site as usize];
            state.overflowed |= state.open > 0;
        }
    }
}
