//! All that can be said of one state of the chain, whoever has a call pending.

use std::sync::{Arc, atomic::Ordering};

use alloy_primitives::U256;

use super::Space;
use crate::fairness::{
    machine::{Choice, Detail, Offer, Outcome, Run, Scope, Tx, TxId, View, balance, with_cost_of_trials},
    spec::{Bits, Claim},
};

pub type ChainId = u32;
pub type EffectId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Call(TxId),
    /// Until a time.
    Wait(u64),
    Force(U256),
}

/// One way in which an action goes. Many states share each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Effect {
    pub action: Action,
    pub choices: Vec<Choice>,
    pub succeeds: bool,
    pub broken: Bits,
}

/// Where an effect leads.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub effect: EffectId,
    pub chain: ChainId,
    pub succeeds: bool,
    pub breaks: bool,
}

/// A call that may succeed.
#[derive(Clone, Debug)]
pub struct Open {
    pub tx: TxId,
    pub line: u32,
    pub actor: u16,
    pub combination: u16,
    /// Its place in [`Menu::arrivals`].
    arrivals: std::ops::Range<u32>,
}

#[derive(Default)]
pub struct Menu {
    pub atoms: Bits,
    /// The properties that the state itself breaks, each with the call that shows it, if it takes one.
    pub failures: Vec<(usize, Option<EffectId>)>,
    pub calls: Vec<Open>,
    arrivals: Vec<Arrival>,
    pub waits: Vec<(u64, Arrival)>,
    /// One for each listed amount.
    pub forced: Vec<Arrival>,
    /// How much work it took.
    pub cost: u32,
}

/// One call in one state.
#[derive(Default)]
pub struct Landing {
    /// With what its sender sees, if it was signed here.
    pub tx: TxId,
    pub arrivals: Vec<Arrival>,
    pub read_clock: bool,
    /// The times that only this call may care about.
    pub times: Vec<u64>,
    cost: u32,
}

impl Menu {
    pub fn arrivals(&self, call: &Open) -> &[Arrival] {
        &self.arrivals[call.arrivals.start as usize..call.arrivals.end as usize]
    }

    fn bytes(&self) -> usize {
        self.calls.capacity() * size_of::<Open>()
            + (self.arrivals.capacity() + 2 * self.waits.capacity()) * size_of::<Arrival>()
    }
}

impl Space<'_> {
    pub fn view(&self, chain: ChainId) -> View {
        View::unpack(&self.chains.get(chain))
    }

    pub fn chain(&self, view: &View) -> ChainId {
        self.chains.intern(&self.machine.pack(view))
    }

    pub(super) fn menu(&self, chain: ChainId) -> Outcome<Arc<Menu>> {
        match &self.menus {
            Some(menus) => menus.get_or(chain, || {
                self.write_menu(chain).map(|menu| (menu.bytes(), menu)).map(|(bytes, menu)| (menu, bytes))
            }),
            None => self.write_menu(chain).map(Arc::new),
        }
    }

    fn write_menu(&self, chain: ChainId) -> Outcome<Menu> {
        let (menu, tried) = with_cost_of_trials(|| self.fill_menu(chain));
        menu.map(|menu| Menu { cost: menu.cost.saturating_add(tried), ..menu })
    }

    fn fill_menu(&self, chain: ChainId) -> Outcome<Menu> {
        let (machine, spec, view) = (self.machine, self.machine.spec, &self.view(chain));
        let (mut menu, mut timed) = (Menu::default(), Vec::new());
        for (index, property) in spec.properties.iter().enumerate() {
            if matches!(
                property.claim,
                Claim::Always(_) | Claim::Throughout(_) | Claim::Can(_) | Claim::Temporal { .. }
            ) {
                machine.try_premise(index, property.premise, Scope::of(view));
            }
            if let Claim::Always(term) | Claim::Throughout(term) = property.claim
                && !machine.holds(term, Scope::of(view))?
            {
                menu.failures.push((index, None));
            }
        }
        for (index, &atom) in spec.atoms.iter().enumerate() {
            menu.atoms |= Bits::from(machine.holds(atom, Scope::of(view))?) << index;
        }
        menu.cost = (spec.properties.len() + spec.atoms.len()) as u32;
        for (index, line) in spec.lines.iter().enumerate() {
            let is_expected = spec.expected(line.function).next().is_some();
            for actor in 0..spec.actors {
                let is_open = line.by.contains(&actor) && machine.has_turns(view, index, actor, 0);
                if !is_open && !is_expected {
                    continue;
                }
                for offer in machine.offers(view, index, actor, is_open)?.iter() {
                    if is_expected {
                        self.probe(view, offer, &mut menu)?;
                    }
                    if !is_open {
                        continue;
                    }
                    let landing = self.land(chain, view, offer.id, &offer.tx)?;
                    menu.cost += landing.cost;
                    timed.extend(landing.read_clock.then(|| offer.tx.clone()));
                    if landing.arrivals.iter().any(|arrival| arrival.succeeds) {
                        let first = menu.arrivals.len() as u32;
                        menu.arrivals.extend(landing.arrivals);
                        let (line, actor, combination) = (index as u32, actor as u16, offer.combination as u16);
                        menu.calls.push(Open {
                            tx: landing.tx,
                            line,
                            actor,
                            combination,
                            arrivals: first..menu.arrivals.len() as u32,
                        });
                    }
                }
            }
        }
        menu.cost += 4 * timed.len() as u32;
        for time in machine.next_times(view, &Vec::from_iter(timed.iter().map(Arc::as_ref)))? {
            menu.waits.push((time, self.wait(chain, view, time)?));
        }
        for amount in machine.forced_amounts(view)? {
            menu.forced.push(self.arrival(chain, Action::Force(amount), machine.force(view, amount, Detail::Judged)?));
        }
        Ok(menu)
    }

    /// Tries a call for the `succeeds` and `reverts` properties of its function.
    fn probe(&self, view: &View, Offer { id, tx, .. }: &Offer, menu: &mut Menu) -> Outcome<()> {
        let (machine, call) = (self.machine, self.machine.facts(tx));
        // A wallet cannot even send that.
        if tx.value > balance(machine.world(view), call.sender) {
            return Ok(());
        }
        let mut runs = Vec::new();
        for (property, succeeds, condition) in machine.spec.expected(machine.spec.lines[tx.line].function) {
            menu.cost += 1;
            if menu.failures.iter().any(|&(failed, _)| failed == property)
                || !machine.holds(condition.term, Scope::before(view, &call))?
            {
                continue;
            }
            machine.try_premise(property, None, Scope::of(view));
            if runs.is_empty() {
                runs = machine.runs(view, tx, Detail::Effects)?;
                menu.cost += runs.iter().map(|run| run.cost).sum::<u32>();
            }
            if let Some(run) = runs.iter().find(|run| run.after.is_some() != succeeds) {
                let effect =
                    Effect { action: Action::Call(*id), choices: run.choices.clone(), succeeds: !succeeds, broken: 0 };
                menu.failures.push((property, Some(self.effects.intern(&effect))));
            }
        }
        Ok(())
    }

    /// A call that was signed elsewhere, or that is a copy of one.
    pub(super) fn landing(
        &self,
        chain: ChainId,
        id: TxId,
        view: &impl std::ops::Deref<Target = View>,
    ) -> Outcome<Arc<Landing>> {
        self.landings.get_or((chain, id), || {
            let tx = self.machine.txs.get(id);
            let mut landing = self.land(chain, view, id, &tx)?;
            if landing.read_clock {
                landing.times = self.machine.times_for(view, &tx)?;
            }
            let bytes = landing.arrivals.capacity() * size_of::<Arrival>();
            Ok((landing, bytes))
        })
    }

    fn land(&self, chain: ChainId, view: &View, id: TxId, tx: &Tx) -> Outcome<Landing> {
        if self.machine.must_remember(tx)
            && let Some(signed) = self.machine.sign(view, tx)?
        {
            return self.land(chain, view, self.machine.txs.intern(&signed), &signed);
        }
        let mut landing = Landing { tx: id, ..Landing::default() };
        for run in self.machine.runs(view, tx, Detail::Judged)? {
            landing.cost += run.cost;
            landing.read_clock |= run.read_clock;
            let succeeded = &self.succeeded[tx.line];
            if run.after.is_some() && !succeeded.load(Ordering::Relaxed) {
                succeeded.store(true, Ordering::Relaxed);
            }
            landing.arrivals.push(self.arrival(chain, Action::Call(id), run));
        }
        Ok(landing)
    }

    pub(super) fn wait(&self, chain: ChainId, view: &View, until: u64) -> Outcome<Arrival> {
        Ok(self.arrival(chain, Action::Wait(until), self.machine.wait(view, until, Detail::Judged)?))
    }

    fn arrival(&self, from: ChainId, action: Action, Run { after, choices, broken, .. }: Run) -> Arrival {
        let succeeds = after.is_some();
        let effect = self.effects.intern(&Effect { action, choices, succeeds, broken });
        Arrival { effect, chain: after.map_or(from, |after| self.chain(&after)), succeeds, breaks: broken != 0 }
    }
}
