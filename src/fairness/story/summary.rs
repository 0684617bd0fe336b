//! One sentence on who lost what.

use alloy_primitives::I256;

use super::{Act, Replay};
use crate::fairness::{
    machine::{Detail, Reaction, Tx, View, balance, ether},
    spec::{Claim, Property},
};

/// Of a moment inside a call.
const MAX_VALUES: usize = 4;

/// "a", "a and b", "a, b and c".
pub fn listed(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

impl Replay<'_> {
    fn whose(&self, tx: &Tx) -> String {
        format!("{}'s {}", self.machine.spec.names[tx.actor].name, self.machine.show_call(tx))
    }

    pub fn summary(&self, property: &Property) -> String {
        let spec = self.machine.spec;
        let text = |term: usize| &spec.terms[term].text;
        let moment = match self.acts.last() {
            Some(Act::Call { tx, run, .. }) => {
                let deeds = run.choices.iter().filter_map(|choice| {
                    let deed = match choice.reaction {
                        Reaction::Accept => return None,
                        Reaction::Reject => "rejects a payment",
                        Reaction::Forward(_) => "passes a payment on",
                        Reaction::Reenter(_) => "re-enters",
                        Reaction::Force => "forces ether in",
                    };
                    Some(format!(", in which {} {deed}", spec.names[choice.actor].name))
                });
                format!("{}{}", self.whose(tx), deeds.take(1).collect::<String>())
            }
            Some(Act::Wait(until, _)) => format!("time passes to {until}"),
            Some(Act::Force(amount, _)) => format!("{} is forced in", ether(*amount)),
            Some(Act::Sign(_)) | None => "the start".into(),
        };
        let what = match &property.claim {
            Claim::Ensures(_) if let Some(loss) = self.loss_to_overtaking() => return loss,
            Claim::Ensures(conditions) => format!("After {moment}, `{}` is false", text(conditions[0].term)),
            Claim::Throughout(term) if let Some(lapse) = self.lapse(property) => {
                return format!("Inside {moment}, `{}` is false for a moment{}.", text(*term), self.values_at(lapse));
            }
            Claim::Always(term) | Claim::Throughout(term) => format!("After {moment}, `{}` is false", text(*term)),
            Claim::Outcome { succeeds, cases } => {
                let comma = if moment.contains(", in which") { "," } else { "" };
                format!(
                    "Though `{}` is true, {moment}{comma} {}",
                    text(cases[0].term),
                    if *succeeds { "reverts" } else { "succeeds" }
                )
            }
            Claim::Can(can) => {
                let who: Vec<_> = can.who.iter().map(|&who| text(who).clone()).collect();
                let foes: Vec<_> = can.despite.iter().map(|&foe| spec.names[foe].name.clone()).collect();
                let against = if foes.is_empty() { String::new() } else { format!(" against {}", listed(&foes)) };
                format!("After {moment}, {} cannot reach `{}`{against}", listed(&who), text(can.goal))
            }
            Claim::Temporal { some_run: true, .. } => "This run shows it".into(),
            Claim::Temporal { .. } => match self.loops_from {
                Some(first) if first == self.acts.len() => format!("After {moment}, nothing more need ever happen"),
                Some(first) => format!("The steps from {} on can repeat for ever", first + 1),
                None => format!("After {moment}, the formula is false whatever follows"),
            },
        };
        format!("{what}{}.", self.standing())
    }

    /// What is different at a moment inside the last call, since the chart shows only the states around it.
    fn values_at(&self, moment: &View) -> String {
        let views = [moment, &self.views[self.acts.len() - 1], self.last()].map(View::clone);
        let changed =
            self.rows(&views).into_iter().filter(|(_, values)| values.iter().any(|value| *value != values[0]));
        let parts: Vec<_> =
            changed.take(MAX_VALUES).map(|(label, values)| format!("{label} is {}", values[0])).collect();
        if parts.is_empty() { String::new() } else { format!(", when {}", listed(&parts)) }
    }

    fn gain(&self, tx: &Tx, before: &View, after: &View) -> I256 {
        let sender = self.machine.address(tx.actor);
        I256::from_raw(self.machine.net(after, sender).wrapping_sub(self.machine.net(before, sender)))
    }

    /// Where the last call gives its sender less than it would have when it was signed.
    fn loss_to_overtaking(&self) -> Option<String> {
        let last = self.acts.len().checked_sub(1)?;
        let Act::Call { tx, signed: Some(signed), .. } = &self.acts[last] else { return None };
        let promised = self.machine.run(&self.views[*signed], tx, &[], Detail::Effects).ok()?.after?;
        let (promised, got) =
            (self.gain(tx, &self.views[*signed], &promised), self.gain(tx, &self.views[last], self.last()));
        let between = self.acts[*signed..last].iter().filter_map(|act| match act {
            Act::Call { tx, .. } => Some(format!("{} landed first", self.whose(tx))),
            Act::Wait(..) => Some("time passed".into()),
            Act::Force(..) => Some("ether was forced in".into()),
            Act::Sign(_) => None,
        });
        let deal =
            |gain: I256| format!("{} {}", if gain.is_negative() { "cost" } else { "paid" }, ether(gain.unsigned_abs()));
        let (who, loss) = (&self.machine.spec.names[tx.actor].name, ether((promised - got).unsigned_abs()));
        let (call, between) = (self.machine.show_call(tx), listed(&between.collect::<Vec<_>>()));
        (got < promised).then(|| {
            format!(
                "{who} lost {loss}: {call} would have {} when it was signed, but {between}, and it {}.",
                deal(promised),
                deal(got)
            )
        })
    }

    /// Who is up and who is down at the end.
    fn standing(&self) -> String {
        let (machine, spec) = (self.machine, self.machine.spec);
        let mut parts = Vec::new();
        for actor in 0..spec.actors {
            let net = I256::from_raw(machine.net(self.last(), machine.address(actor)));
            let way = if net.is_negative() { "down" } else { "up" };
            parts.extend(
                (!net.is_zero()).then(|| format!("{} is {way} {}", spec.names[actor].name, ether(net.unsigned_abs()))),
            );
        }
        let held = balance(machine.world(self.last()), machine.address(spec.this()));
        parts.extend((!held.is_zero()).then(|| format!("{} holds {}", spec.contract.name, ether(held))));
        let start = &self.views[0];
        parts.extend((!start.lead().is_zero()).then(|| format!("block 1 was at time {}", start.time())));
        if parts.is_empty() { String::new() } else { format!("; {}", listed(&parts)) }
    }
}
