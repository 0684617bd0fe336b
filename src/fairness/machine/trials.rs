//! Calls that an expression only tries: `possible`, `surely` and `upon`.

use std::cell::Cell;

use alloy_primitives::{Address, Bytes};

use super::{Detail, Fault, Machine, Outcome, Run, Scope, Tx, View};
use crate::fairness::spec::{Goal, NameId, TermId};

/// A ghost's update may try the call that updates it, which has no end.
const MAX_NESTING: u32 = 6;

thread_local! {
    static NESTING: Cell<u32> = const { Cell::new(0) };
    static COST: Cell<u32> = const { Cell::new(0) };
}

/// Also returns the cost of the nested calls that expressions tried meanwhile.
pub fn with_cost_of_trials<T>(work: impl FnOnce() -> T) -> (T, u32) {
    let before = COST.get();
    (work(), COST.get().wrapping_sub(before))
}

fn nested<T>(term: TermId, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    if NESTING.get() == MAX_NESTING {
        let reason =
            format!("calls are tried more than {MAX_NESTING} deep, as when an `after` tries the call that it follows");
        return Err(Fault::Reverted(term, reason));
    }
    NESTING.set(NESTING.get() + 1);
    let result = work();
    NESTING.set(NESTING.get() - 1);
    result
}

/// The outermost calls are as many as the state has anyway. Those inside them multiply.
fn charge(run: &Run) {
    if NESTING.get() > 1 {
        COST.set(COST.get().wrapping_add(run.cost));
    }
}

fn later<'a>(scope: Scope<'a>, after: &'a View) -> Scope<'a> {
    Scope { now: after, old: Some(scope.now), call: scope.call }
}

impl Machine<'_> {
    pub(super) fn is_possible(&self, who: Address, goal: Goal, scope: Scope) -> Outcome<bool> {
        let Some(actor) = self.actor_at(who) else { return Ok(false) };
        nested(goal.term, || {
            if let Some(trial) = goal.trial {
                return self.reaches(&self.tried_call(actor, trial, scope)?, goal, scope);
            }
            for line in self.lines_open_to(scope.now, actor) {
                for offer in self.offers(scope.now, line, actor, true)?.iter() {
                    if self.reaches(&offer.tx, goal, scope)? {
                        return Ok(true);
                    }
                }
            }
            Ok(false)
        })
    }

    /// One way in which the call goes settles it: a good one for `possible`, a bad one for `surely`.
    fn reaches(&self, tx: &Tx, goal: Goal, scope: Scope) -> Outcome<bool> {
        for run in self.ways(scope.now, tx, Detail::Effects) {
            let run = run.inspect(charge)?;
            let is_good = run.after.as_ref().map_or(Ok(false), |after| self.holds(goal.term, later(scope, after)))?;
            if !run.is_void && is_good != goal.is_sure {
                return Ok(is_good);
            }
        }
        Ok(goal.is_sure)
    }

    pub(super) fn upon(&self, who: TermId, trial: usize, term: TermId, scope: Scope) -> Outcome<Bytes> {
        let actor = self.actor_at(Address::from_word(self.number(who, scope)?.into()));
        let actor = actor.ok_or_else(|| Fault::Reverted(who, "only an actor can make a call".into()))?;
        nested(term, || {
            let tx = self.tried_call(actor, trial, scope)?;
            let run = self.run(scope.now, &tx, &[], Detail::Effects).inspect(charge)?;
            let reverts =
                || Fault::Reverted(term, format!("{} would revert; ask `possible` first", self.show_call(&tx)));
            self.evaluate(term, later(scope, &run.after.ok_or_else(reverts)?))
        })
    }

    fn tried_call(&self, actor: NameId, trial: usize, scope: Scope) -> Outcome<Tx> {
        let trial = &self.spec.trials[trial];
        let parameters = &self.spec.functions[trial.function].parameters;
        let mut values = Vec::new();
        for (place, source) in trial.values.iter().enumerate() {
            values.extend(self.value_of(source, parameters.get(place), scope)?);
        }
        let line = self.spec.lines.iter().position(|line| line.function == trial.function);
        Ok(self.tx(actor, line.expect("a function that is tried has a line"), values))
    }
}
