//! A run played once more on the compiled contracts, to be shown and written as a test.

mod chart;
mod foundry;
mod reader;
mod summary;

use alloy_primitives::U256;

pub use foundry::TestPlan;

use super::{
    machine::{Detail, Machine, Outcome, Run, Tx, View},
    results::TraceCall,
    search::{Action, Space, Step, Witness},
    spec::{Bits, Property},
};

pub struct Replay<'a> {
    pub machine: &'a Machine<'a>,
    pub start: usize,
    /// The state before each act, and the one after the last.
    pub views: Vec<View>,
    pub acts: Vec<Act>,
    pub loops_from: Option<usize>,
}

#[expect(clippy::large_enum_variant, reason = "a run has few acts")]
pub enum Act {
    Sign(Tx),
    Call {
        tx: Tx,
        /// The act that signed it, unless it was signed as it landed.
        signed: Option<usize>,
        run: Run,
        /// It is only tried, for a `succeeds` or a `reverts`.
        is_probe: bool,
    },
    /// Each with the properties that it breaks.
    Wait(u64, Bits),
    Force(U256, Bits),
}

impl<'a> Replay<'a> {
    pub fn new(machine: &'a Machine<'a>, start: usize) -> Self {
        Self { machine, start, views: vec![machine.starts[start].view()], acts: Vec::new(), loops_from: None }
    }

    pub fn of(space: &Space<'a>, witness: &Witness) -> Outcome<Self> {
        let (machine, mut replay) = (space.machine, Self::new(space.machine, witness.start));
        let steps = witness.steps.iter().copied().chain(witness.probe.map(Step::Send));
        for (place, step) in steps.enumerate() {
            if witness.loops_from == Some(place) {
                replay.loops_from = Some(replay.acts.len());
            }
            let Some(effect) = step.effect().map(|effect| space.effects.get(effect)) else {
                if let Step::Sign(tx) = step {
                    replay.sign((*machine.txs.get(tx)).clone());
                }
                continue;
            };
            let (act, after) = match effect.action {
                Action::Call(tx) => {
                    let picks: Vec<_> = effect.choices.iter().map(|choice| choice.picked).collect();
                    replay.call(
                        (*machine.txs.get(tx)).clone(),
                        &picks,
                        matches!(step, Step::Land(_)),
                        place == witness.steps.len(),
                    )?;
                    continue;
                }
                Action::Wait(until) => machine
                    .wait(replay.last(), until, Detail::Judged)
                    .map(|run| (Act::Wait(until, run.broken), run.after))?,
                Action::Force(amount) => machine
                    .force(replay.last(), amount, Detail::Judged)
                    .map(|run| (Act::Force(amount, run.broken), run.after))?,
            };
            replay.push(act, after);
        }
        replay.loops_from = replay.loops_from.or(witness.loops_from.map(|_| replay.acts.len()));
        Ok(replay)
    }

    pub fn last(&self) -> &View {
        &self.views[self.acts.len()]
    }

    fn push(&mut self, act: Act, after: Option<View>) {
        self.views.push(after.unwrap_or_else(|| self.last().clone()));
        self.acts.push(act);
    }

    pub fn sign(&mut self, tx: Tx) {
        self.push(Act::Sign(tx), None);
    }

    pub fn call(&mut self, tx: Tx, picks: &[usize], was_pending: bool, is_probe: bool) -> Outcome<()> {
        let mut signed = self
            .acts
            .iter()
            .rposition(|act| matches!(act, Act::Sign(signed) if signed.actor == tx.actor))
            .filter(|_| was_pending);
        // Where nothing lands in between, signing is no step of its own.
        let is_overtaken = |&signed: &usize| {
            self.acts[signed..].iter().any(|act| !matches!(act, Act::Sign(_)))
                || self.loops_from.is_some_and(|first| first > signed)
        };
        if let Some(act) = signed.take_if(|signed| !is_overtaken(signed)) {
            self.acts.remove(act);
            self.views.remove(act);
        }
        let run = self.machine.run(self.last(), &tx, picks, if is_probe { Detail::Told } else { Detail::Narrated })?;
        let after = run.after.clone();
        self.push(Act::Call { tx, signed, run, is_probe }, after);
        Ok(())
    }

    /// The properties that the last act breaks.
    pub fn broken(&self) -> Bits {
        match self.acts.last() {
            Some(Act::Call { run, .. }) => run.broken,
            Some(Act::Wait(_, broken) | Act::Force(_, broken)) => *broken,
            _ => 0,
        }
    }

    fn is_broken(&self, property: &Property) -> bool {
        let mut properties = self.machine.spec.properties.iter().enumerate();
        properties.any(|(index, known)| known.name == property.name && self.broken() >> index & 1 == 1)
    }

    /// The moment inside the last call at which a property is false, if it is true again at the end.
    fn lapse(&self, property: &Property) -> Option<&View> {
        let Some(Act::Call { run, .. }) = self.acts.last() else { return None };
        let is_of_it = |index: usize| self.machine.spec.properties[index].name == property.name;
        run.lapses.iter().find(|(index, _)| is_of_it(*index)).map(|(_, moment)| moment)
    }

    pub fn trace(&self) -> Vec<TraceCall> {
        let call = |(act, view): (&Act, &View)| {
            let (actor, call, args, value, reverted) = match act {
                Act::Call { tx, run, .. } => {
                    let (actor, function) =
                        (&self.machine.spec.names[tx.actor].name, &self.machine.function_of(tx).name);
                    (actor.clone(), function.clone(), self.machine.show_arguments(tx), tx.value, run.after.is_none())
                }
                Act::Force(amount, _) => ("outside".into(), "forced".into(), Vec::new(), *amount, false),
                Act::Sign(_) | Act::Wait(..) => return None,
            };
            Some(TraceCall { actor, call, args, value: value.to_string(), time: view.time(), reverted })
        };
        self.acts.iter().zip(&self.views).filter_map(call).collect()
    }
}
