//! The steps of a run: a call in each way that its receivers can take it, a wait, and forced ether.

use alloy_primitives::{Address, Bytes, U256};

use super::{
    CallFacts, Choice, Event, Fault, Machine, Outcome, Scope, Tx, View,
    clock::CLOCKS,
    evaluate::ANY_CALLER,
    moments::CHANGES,
    parties::Parties,
    view::{FORCED, GHOSTS, TIME, WAITS},
};
use crate::{
    evm::Opcodes,
    fairness::spec::{Bits, On, Repeated, Time},
};

const MAX_WAYS: usize = 20_000;
/// A call that does this much work counts twice toward a search's budget.
const GAS_PER_COST: u64 = 60_000;

/// How much of a step is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Effects,
    /// Also what a chart shows.
    Told,
    /// Also what it breaks.
    Judged,
    /// Both.
    Narrated,
}

#[derive(Default)]
pub struct Run {
    /// None if it reverts.
    pub after: Option<View>,
    pub choices: Vec<Choice>,
    /// The `ensures` and `throughout` properties that it breaks.
    pub broken: Bits,
    /// Those of them that a nested call breaks.
    pub broken_inside: Bits,
    /// Those that are false at some moment but true again at the end, each with the first such moment.
    pub lapses: Vec<(usize, View)>,
    pub output: Bytes,
    pub events: Vec<Event>,
    /// Why it reverts, if it is narrated.
    pub reason: String,
    /// Known only where deadlines are hidden.
    pub read_clock: bool,
    pub cost: u32,
    /// It comes to the same as another way.
    pub(super) is_void: bool,
}

impl Machine<'_> {
    pub fn target(&self, tx: &Tx) -> Address {
        self.address(self.spec.functions[self.spec.lines[tx.line].function].target)
    }

    /// Every way in which a call can go. In the first, all receivers accept.
    pub fn runs(&self, view: &View, tx: &Tx, detail: Detail) -> Outcome<Vec<Run>> {
        let (mut runs, mut wasted) = (Vec::new(), 0);
        for run in self.ways(view, tx, detail) {
            match run? {
                run if run.is_void => wasted += run.cost,
                run => runs.push(run),
            }
        }
        runs[0].cost += wasted;
        Ok(runs)
    }

    /// The same one by one, and the void ones too.
    pub(super) fn ways(&self, view: &View, tx: &Tx, detail: Detail) -> impl Iterator<Item = Outcome<Run>> {
        let mut next = Some(Vec::new());
        (0..=MAX_WAYS).map_while(move |count| {
            let picks = next.take()?;
            if count == MAX_WAYS {
                let call = self.show_call(tx);
                return Some(Err(Fault::Limit(format!(
                    "receivers can take one call of `{call}` in more than {MAX_WAYS} ways"
                ))));
            }
            Some(self.run(view, tx, &picks, detail).inspect(|Run { choices, .. }| {
                let open = choices.iter().rposition(|choice| choice.picked + 1 < choice.options);
                next = open.map(|last| {
                    choices[..last].iter().map(|choice| choice.picked).chain([choices[last].picked + 1]).collect()
                });
            }))
        })
    }

    /// Runs a call. `picks` are the receivers' first choices.
    pub fn run(&self, view: &View, tx: &Tx, picks: &[usize], detail: Detail) -> Outcome<Run> {
        let function = self.spec.lines[tx.line].function;
        let is_observed = self.is_observed[function] || self.observes_every_step;
        let wants_moments = detail >= Detail::Judged && !self.throughout.is_empty();
        let is_told = matches!(detail, Detail::Told | Detail::Narrated);
        let mut parties = Parties::new(self, view, picks, is_told);
        parties.counted.push((tx.line, tx.actor));
        parties.moments.are_wanted = wants_moments;
        let (reply, after, work) = self.with_evm(self.world(view), self.clock(view), |evm| {
            let traps = |is_wanted: bool, opcodes: Opcodes| if is_wanted { opcodes } else { Opcodes::NONE };
            evm.set_traps(traps(self.has_hidden_deadlines(), CLOCKS) | traps(wants_moments, CHANGES));
            let reply =
                evm.execute(self.address(tx.actor), Some(self.target(tx)), tx.value, tx.input.clone(), &mut parties);
            parties.moments.note(evm);
            evm.state.commit();
            let after = (reply.is_ok() && !parties.is_void).then(|| self.view_after(view, &mut evm.state, is_observed));
            (reply, after, evm.meter.work)
        })?;
        let Parties { choices, frames, moments, counted, events, is_void, read_clock, fault, .. } = parties;
        fault.map_or(Ok(()), Err)?;
        let reason = if is_told && !reply.is_ok() { self.show_revert(&reply) } else { String::new() };
        let (events, cost) = (events.unwrap_or_default(), 1 + (work / GAS_PER_COST) as u32);
        let mut run =
            Run { choices, output: reply.output, events, reason, read_clock, cost, is_void, ..Run::default() };
        let Some(mut after) = after else { return Ok(run) };
        // The contracts cannot read ghosts, so the nested calls are gone through afterwards, in the order of their ends.
        let mut notes = vec![view.notes().to_vec(); usize::from(!frames.is_empty())];
        for frame in frames {
            let old = View::new(notes[frame.began_after].clone(), Some(frame.before), None);
            let mut now = View::new(notes[notes.len() - 1].clone(), Some(frame.after), None);
            let (sender, value, function) = (frame.call.caller, frame.call.value, Some(frame.function));
            let call =
                CallFacts { sender, value, function, input: &frame.call.input, output: &frame.output, remembered: &[] };
            run.broken_inside |= self.observe(&[On::Call(frame.function)], &mut now, &old, &call, detail)?;
            notes.push(now.notes().to_vec());
        }
        for (place, note) in notes.pop().into_iter().flatten().enumerate() {
            *after.note_mut(place) = note;
        }
        for counter in counted.into_iter().filter_map(|(line, actor)| self.counter(line, actor)) {
            *after.note_mut(counter) += U256::ONE;
        }
        if is_observed {
            let call = CallFacts { output: &run.output, ..self.facts(tx) };
            run.broken = self.observe(&[On::Call(function), On::EveryStep], &mut after, view, &call, detail)?;
            run.cost += 1;
        }
        if wants_moments {
            self.judge_moments(view, moments, &after, &mut run)?;
        }
        Ok(Run { after: Some(after), broken: run.broken | run.broken_inside, ..run })
    }

    /// Updates the history and the ghosts after a call or a step. Returns the properties that it breaks.
    fn observe(&self, ons: &[On], now: &mut View, old: &View, call: &CallFacts, detail: Detail) -> Outcome<Bits> {
        for (index, history) in self.spec.histories.iter().enumerate() {
            if call.function.is_some_and(|function| history.functions.contains(&function)) {
                let bit = if history.by_caller { self.caller_bit(call.sender) } else { ANY_CALLER };
                now.note_mut(self.history_note(index)).set_bit(bit, true);
            }
        }
        for update in self.spec.updates.iter().filter(|update| ons.contains(&update.on)) {
            *now.note_mut(GHOSTS + update.ghost) =
                self.number(update.value, Scope { now, old: Some(old), call: Some(call) })?;
        }
        let (scope, mut broken) = (Scope { now, old: Some(old), call: Some(call) }, 0);
        for (property, condition) in
            ons.iter().filter(|_| detail >= Detail::Judged).flat_map(|&on| self.spec.ensured(on))
        {
            self.try_premise(property, condition.premise, scope);
            broken |= Bits::from(!self.holds(condition.term, scope)?) << property;
        }
        Ok(broken)
    }

    /// The amounts of a `wait` or a `forced`, while its `times` lasts.
    fn amounts(&self, view: &View, repeated: &Repeated, note: usize) -> Outcome<Vec<U256>> {
        let is_open = repeated.times.is_none_or(|times| view.notes()[note] < U256::from(times));
        repeated.amounts.iter().filter(|_| is_open).map(|&amount| self.number(amount, Scope::of(view))).collect()
    }

    /// The times that a `wait` directive may jump to.
    pub(super) fn jumps(&self, view: &View, jumps: &Repeated) -> Outcome<Vec<u64>> {
        let later = |jump: U256| u64::try_from(jump).ok()?.checked_add(view.time());
        let jumps = self.amounts(view, jumps, WAITS)?.into_iter().filter(|jump| !jump.is_zero());
        jumps
            .map(|jump| later(jump).ok_or_else(|| Fault::Limit("a `wait` takes the time past 64 bits".into())))
            .collect()
    }

    pub fn forced_amounts(&self, view: &View) -> Outcome<Vec<U256>> {
        self.spec.forced.as_ref().map_or(Ok(Vec::new()), |forced| self.amounts(view, forced, FORCED))
    }

    pub fn wait(&self, view: &View, until: u64, detail: Detail) -> Outcome<Run> {
        let mut after = view.clone();
        *after.note_mut(TIME) = U256::from(until);
        *after.note_mut(WAITS) += U256::from(matches!(self.spec.time, Time::Jumps(Repeated { times: Some(_), .. })));
        self.finish_step(view, after, detail)
    }

    pub fn force(&self, view: &View, amount: U256, detail: Detail) -> Outcome<Run> {
        let mut world = self.world(view).clone();
        world.edit(self.address(self.spec.this()), |account| account.balance = account.balance.saturating_add(amount));
        let mut after = View::new(view.notes().to_vec(), Some(world), None);
        *after.note_mut(FORCED) += U256::from(matches!(self.spec.forced, Some(Repeated { times: Some(_), .. })));
        self.finish_step(view, after, detail)
    }

    fn finish_step(&self, view: &View, mut after: View, detail: Detail) -> Outcome<Run> {
        let mut broken = self.observe(&[On::EveryStep], &mut after, view, &CallFacts::default(), detail)?;
        if detail >= Detail::Judged {
            broken |= self.false_at(&after, view)?;
        }
        Ok(Run { after: Some(after), broken, cost: 1, ..Run::default() })
    }
}
