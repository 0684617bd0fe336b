//! Tries each transaction of a sequence under other probes too, to find those that change nothing that lasts.

use std::{cell::RefCell, mem, rc::Rc};

use crate::evm::{Evm, Meter, SharedProbe};

/// An understudy's transaction that takes more gas than this is taken to differ.
const BUDGET: u64 = 20_000_000;

/// Variants of the code that follow a sequence for as long as each transaction ends as the original's does.
pub trait Understudies {
    /// Those under which the transaction that has just run may go otherwise. See [`Usage::watched`](crate::suite::Usage).
    fn doubts(&mut self, watched: bool) -> Vec<(usize, SharedProbe)>;
    /// One of them has gone its own way.
    fn part(&mut self, understudy: usize);
    /// The sequence ends early once none follows it.
    fn any_follows(&self) -> bool;
}

pub type SharedUnderstudies = Rc<RefCell<dyn Understudies>>;

pub fn doubts(understudies: &SharedUnderstudies, evm: &Evm) -> Vec<(usize, SharedProbe)> {
    understudies.borrow_mut().doubts(evm.meter.watched)
}

/// `agrees` runs the transaction again, and says whether it ends as it did.
pub fn rehearse(
    understudies: &SharedUnderstudies,
    doubts: Vec<(usize, SharedProbe)>,
    evm: &mut Evm,
    mut agrees: impl FnMut(&mut Evm) -> bool,
) {
    let (probe, meter) = (evm.probe.take(), mem::take(&mut evm.meter));
    for (understudy, probe) in doubts {
        (evm.probe, evm.meter) = (Some(probe), Meter::default());
        evm.meter.budget = Some(BUDGET);
        if !agrees(evm) || evm.meter.saw_gas || evm.aborted().is_some() {
            understudies.borrow_mut().part(understudy);
        }
    }
    (evm.probe, evm.meter) = (probe, meter);
}
