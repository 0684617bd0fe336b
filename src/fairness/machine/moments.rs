//! The moments inside a transaction, which `throughout` is about.

use revm::bytecode::opcode;

use super::{Fault, Machine, Outcome, Run, Scope, View};
use crate::{
    evm::{Call, Evm, Opcodes, World},
    fairness::spec::Bits,
};

/// What changes the world, beside payments and creations.
pub(super) const CHANGES: Opcodes = Opcodes::of(&[opcode::SSTORE, opcode::SELFDESTRUCT]);
const MAX_MOMENTS: usize = 10_000;

/// The world just before each change and at the end, which is every world that a transaction goes through.
#[derive(Default)]
pub(super) struct Moments {
    pub are_wanted: bool,
    pub worlds: Vec<World>,
}

impl Moments {
    pub fn note(&mut self, evm: &Evm) {
        // Too many are a fault only if no revert drops them.
        if self.are_wanted && self.worlds.len() <= MAX_MOMENTS {
            self.worlds.push(evm.state.world());
        }
    }

    pub fn note_payment(&mut self, evm: &Evm, call: &Call) {
        if call.transfer().is_some_and(|amount| !amount.is_zero()) {
            self.note(evm);
        }
    }
}

impl Machine<'_> {
    /// Adds the `throughout` properties that a successful call breaks to its run.
    pub(super) fn judge_moments(&self, old: &View, moments: Moments, after: &View, run: &mut Run) -> Outcome<()> {
        if moments.worlds.len() > MAX_MOMENTS {
            return Err(Fault::Limit(format!(
                "`throughout` cannot follow a call of {MAX_MOMENTS} writes and payments"
            )));
        }
        run.cost += ((moments.worlds.len() + 1) * self.throughout.len()) as u32;
        run.broken |= self.false_at(after, old)?;
        for world in moments.worlds {
            let now = View::new(old.notes().to_vec(), Some(world), None);
            let fresh = self.false_at(&now, old)? & !run.broken;
            let lapsed = self.throughout.iter().filter(|&&(property, _)| fresh >> property & 1 == 1);
            run.lapses.extend(lapsed.map(|&(property, _)| (property, now.clone())));
            run.broken |= fresh;
        }
        Ok(())
    }

    /// The `throughout` properties that are false at one moment of a step.
    pub(super) fn false_at(&self, now: &View, old: &View) -> Outcome<Bits> {
        let (scope, mut broken) = (Scope { now, old: Some(old), call: None }, 0);
        for &(property, term) in &self.throughout {
            self.try_premise(property, self.spec.properties[property].premise, scope);
            broken |= Bits::from(!self.holds(term, scope)?) << property;
        }
        Ok(broken)
    }
}
