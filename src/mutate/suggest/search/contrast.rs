//! Runs a mutant beside the original, and finds what a test could see of the difference.

use alloy_primitives::{Address, Log, U256};

use super::machine::{Machine, Moment, Seen, Taken};
use crate::mutate::{
    suggest::scene::{
        address_of,
        step::{Call, Step},
        types::{Value, Word},
        word_of,
    },
    weave::Switch,
};

/// The most argument lists that one getter is tried with.
const LOOKS_PER_GETTER: usize = 40;

/// A mutant, in one scene.
#[derive(Clone)]
pub struct Suspect {
    pub mutant: usize,
    pub switch: Switch,
    /// What `setUp` leaves, if that is not the original's.
    pub start: Option<Moment>,
}

/// Each has the place of its step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sign {
    /// What the step returns, or that or how it reverts.
    Result(usize),
    /// These of the original's logs.
    Events(usize, Vec<usize>),
    EventCount(usize),
    /// A getter or a balance, after the last step.
    Look(Step),
}

/// The nearest to a kill last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Unreached,
    Reached,
    /// The mutant may have computed something else.
    Differed,
    /// It left another state, and nothing shows that.
    Infected,
}

impl Suspect {
    /// The first step in which it may have computed something else, and how close the run came.
    pub fn trail(&self, run: &[Taken]) -> (Option<usize>, Closeness) {
        let entry =
            |taken: &Taken| taken.observation.iter().find(|(mutant, _)| *mutant as usize == self.mutant).copied();
        let first = run.iter().position(|taken| entry(taken).is_some_and(|(_, differs)| differs));
        match first.filter(|_| self.start.is_none()).or(self.start.as_ref().map(|_| 0)) {
            Some(first) => (Some(first), Closeness::Differed),
            None if run.iter().any(|taken| entry(taken).is_some()) => (None, Closeness::Reached),
            None => (None, Closeness::Unreached),
        }
    }
}

impl Machine<'_, '_> {
    /// `run` is the original's. Getters are dear, so they are tried only if `looks` says so.
    pub fn contrast(
        &mut self,
        steps: &[Step],
        run: &[Taken],
        suspect: &Suspect,
        looks: bool,
    ) -> Result<Sign, Closeness> {
        let (first, closeness) = suspect.trail(run);
        let first = first.ok_or(closeness)?;
        let start = self.start.clone();
        let before = |place: usize| place.checked_sub(1).map_or(&start, |earlier| &run[earlier].after);
        let mut moment = suspect.start.as_ref().unwrap_or(before(first)).clone();
        for (place, (step, taken)) in steps.iter().zip(run).enumerate().skip(first) {
            let (seen, after) = self.switched(&moment, step, suspect.switch).ok_or(closeness)?;
            if let Some(sign) = self.compare(place, &taken.seen, &seen) {
                return Ok(sign);
            }
            moment = after;
        }
        let original = before(run.len());
        if original.world == moment.world {
            return Err(closeness);
        }
        let steps = &steps[..run.len()];
        let look = looks.then(|| self.differing_looks(steps, original, (&moment, suspect.switch), 1).pop());
        look.flatten().map(Sign::Look).ok_or(Closeness::Infected)
    }

    fn compare(&self, place: usize, original: &Seen, mutant: &Seen) -> Option<Sign> {
        if (original.ok, &original.output) != (mutant.ok, &mutant.output) {
            return Some(Sign::Result(place));
        }
        if original.logs == mutant.logs {
            return None;
        }
        let known: Vec<_> = (0..original.logs.len()).filter(|&log| self.can_expect(&original.logs[log])).collect();
        let mut rest = mutant.logs.iter();
        match known.iter().find(|&&log| !mutant.logs.contains(&original.logs[log])) {
            Some(&missing) => Some(Sign::Events(place, vec![missing])),
            None if known.iter().all(|&log| rest.any(|other| *other == original.logs[log])) => {
                (original.logs.len() != mutant.logs.len()).then_some(Sign::EventCount(place))
            }
            None => Some(Sign::Events(place, known)),
        }
    }

    pub fn can_expect(&self, log: &Log) -> bool {
        log.topics().first().is_some_and(|&topic| self.scene.events.contains_key(&(topic, log.topics().len())))
    }

    /// Up to `most` balances and getters that show one thing in the original's state and another in a second one.
    pub fn differing_looks(
        &mut self,
        steps: &[Step],
        original: &Moment,
        (other, switch): (&Moment, Switch),
        most: usize,
    ) -> Vec<Step> {
        let scene = self.scene;
        let mut targets: Vec<_> = scene.targets(steps).collect();
        let mut words = scene.words(steps);
        words.reverse();
        let addresses = targets.iter().map(|target| target.0).chain([scene.address()]).chain(scene.people());
        words.extend(addresses.map(|address| (Word::ADDRESS, word_of(address))));
        let mut found = Vec::new();
        for account in candidates(&words, Word::ADDRESS).into_iter().map(address_of) {
            if original.balance(account) != other.balance(account) && found.len() < most.div_ceil(2) {
                found.push(Step::Balance(account));
            }
        }
        let is_changed = |address: Address| original.world.account(address) != other.world.account(address);
        if targets.iter().any(|target| is_changed(target.0)) {
            targets.retain(|target| is_changed(target.0));
        }
        targets.retain(|target| other.world.account(target.0).is_some_and(|account| !account.code.is_empty()));
        let mut getters: Vec<_> = targets
            .into_iter()
            .flat_map(|(target, contract)| scene.contracts[contract].functions.clone().map(move |it| (target, it)))
            .filter(|&(_, getter)| scene.functions[getter].mutability == alloy_json_abi::StateMutability::View)
            .collect();
        getters.sort_by_key(|&(_, getter)| scene.functions[getter].inputs.len());
        for (target, function) in getters {
            let types: Option<Vec<_>> = scene.functions[function].inputs.iter().map(|input| input.ty.word()).collect();
            for arguments in types.map(|types| argument_lists(&words, &types)).unwrap_or_default() {
                if found.len() >= most {
                    return found;
                }
                let sender = word_of(scene.address());
                let look = Step::Call(Call { function, target, sender, value: U256::ZERO, arguments });
                let mut see = |moment, switch| self.switched(moment, &look, switch).map(|(it, _)| (it.ok, it.output));
                if see(original, Switch::default()).zip(see(other, switch)).is_some_and(|(a, b)| a != b) {
                    found.push(look);
                    break;
                }
            }
        }
        found
    }
}

/// The likeliest first.
fn candidates(words: &[(Word, U256)], ty: Word) -> Vec<U256> {
    let used = words.iter().filter(|(other, _)| ty.is_like(*other)).map(|(_, word)| *word);
    let mut all = Vec::new();
    for word in used.chain([U256::ZERO, U256::ONE].into_iter().take(if ty.is_address() { 1 } else { 2 })) {
        if !all.contains(&ty.fit(word)) {
            all.push(ty.fit(word));
        }
    }
    all
}

fn argument_lists(words: &[(Word, U256)], types: &[Word]) -> Vec<Vec<Value>> {
    let mut lists = vec![(0, Vec::new())];
    for &ty in types {
        let choices = candidates(words, ty);
        let longer = lists.iter().flat_map(|(rank, list): &(usize, Vec<Value>)| {
            let choices = choices.iter().enumerate();
            choices.map(move |(place, &word)| (rank + place, [&list[..], &[Value::Word(word)]].concat()))
        });
        lists = longer.collect();
        lists.sort_by_key(|(rank, _)| *rank);
        lists.truncate(LOOKS_PER_GETTER);
    }
    lists.into_iter().map(|(_, list)| list).collect()
}
