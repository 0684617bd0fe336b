//! Cuts a sequence that shows a mutant down to few steps and plain values.

use alloy_primitives::U256;

use super::{
    contrast::{Sign, Suspect},
    draw::ETHER,
    machine::Machine,
    vary::set,
};
use crate::mutate::suggest::scene::{
    Scene,
    step::{Role, Step},
    types::{Ty, Value, Word},
    word_of,
};

/// The work after which a sequence is taken as it is.
const BUDGET: u64 = 6_000;

struct Shrinker<'m, 's, 'a> {
    machine: &'m mut Machine<'s, 'a>,
    suspect: &'m Suspect,
    steps: Vec<Step>,
    limit: u64,
}

pub fn shrink(machine: &mut Machine, suspect: &Suspect, steps: &[Step]) -> Vec<Step> {
    let limit = machine.units + BUDGET;
    let mut shrinker = Shrinker { machine, suspect, steps: steps.to_vec(), limit };
    shrinker.attempt(|_, _| {});
    for _ in 0..3 {
        let before = shrinker.steps.clone();
        shrinker.drop_steps();
        shrinker.shorten_arguments();
        shrinker.simplify_words();
        if shrinker.steps == before {
            break;
        }
    }
    shrinker.steps
}

impl<'a> Shrinker<'_, '_, 'a> {
    /// Keeps an edit if the mutant still shows.
    fn attempt(&mut self, edit: impl FnOnce(&Scene<'a>, &mut Vec<Step>)) -> bool {
        if self.machine.units > self.limit {
            return false;
        }
        let mut steps = self.steps.clone();
        edit(self.machine.scene, &mut steps);
        self.machine.scene.mend(&mut steps);
        let run = self.machine.run(&steps);
        let Ok(sign) = self.machine.contrast(&steps, &run, self.suspect, true) else { return false };
        steps.truncate(match sign {
            Sign::Result(place) | Sign::Events(place, _) | Sign::EventCount(place) => place + 1,
            Sign::Look(_) => run.len(),
        });
        self.steps = steps;
        true
    }

    fn drop_steps(&mut self) {
        for place in (0..self.steps.len()).rev() {
            if place < self.steps.len() && !self.attempt(|_, steps| drop(steps.remove(place))) {
                self.use_what_is_there(place);
            }
        }
    }

    /// Tries a contract of `setUp` in the place of one that a step deploys.
    fn use_what_is_there(&mut self, place: usize) {
        let scene = self.machine.scene;
        let Some(call) = self.steps[place].call().filter(|call| scene.function(call).is_constructor()) else { return };
        let (old, contract) = (call.target, scene.function(call).contract);
        let Some((new, _)) = scene.targets(&[]).find(|target| target.1 == contract) else { return };
        self.attempt(|scene, steps| {
            steps.remove(place);
            scene.slots(steps).iter_mut().filter(|it| *it.word == word_of(old)).for_each(|it| set(it, word_of(new)));
            for step in steps {
                if let Step::Call(call) = step
                    && call.target == old
                {
                    call.target = new;
                }
            }
        });
    }

    fn shorten_arguments(&mut self) {
        let mut place = 0;
        while let Some(step) = self.steps.get(place) {
            let count = step.call().map_or(0, |call| call.arguments.len());
            // Arrays that go together have to lose the same element.
            for only in [None].into_iter().chain((0..count).map(Some)) {
                for from_front in [false, true] {
                    while self.shorten(place, only, from_front) {}
                }
            }
            place += 1;
        }
    }

    fn shorten(&mut self, place: usize, only: Option<usize>, from_front: bool) -> bool {
        let Some(mut call) = self.steps.get(place).and_then(Step::call).cloned() else { return false };
        let inputs = &self.machine.scene.function(&call).inputs;
        let before = call.clone();
        for (index, (input, argument)) in inputs.iter().zip(&mut call.arguments).enumerate() {
            match (&input.ty, argument) {
                _ if only.is_some_and(|only| only != index) => {}
                // An empty array seldom says what the function is for.
                (Ty::Array(_, None), Value::List(items)) if items.len() > 1 => {
                    items.remove(if from_front { 0 } else { items.len() - 1 });
                }
                (Ty::String, Value::Bytes(text)) if from_front && text.len() > 4 => text.truncate(text.len() / 2),
                (Ty::Bytes, Value::Bytes(bytes)) if only.is_some() => {
                    bytes.truncate(if from_front { bytes.len() / 2 } else { 0 });
                }
                _ => {}
            }
        }
        call != before && self.attempt(|_, steps| steps[place] = Step::Call(call))
    }

    fn simplify_words(&mut self) {
        for index in 0.. {
            let scene = self.machine.scene;
            let slots = scene.slots(&mut self.steps);
            let Some((role, ty, old)) = slots.get(index).map(|slot| (slot.role, slot.ty, *slot.word)) else { break };
            let recurs = slots.iter().filter(|slot| *slot.word == old && slot.ty.is_like(ty)).count() > 1;
            let others: Vec<_> = slots.iter().map(|slot| *slot.word).filter(|word| *word != old).collect();
            let mut plainer: Vec<_> = plain_words(scene, role, ty, old).into_iter().map(|word| ty.fit(word)).collect();
            plainer.truncate(plainer.iter().position(|word| *word == old).unwrap_or(plainer.len()));
            // Two parties that become one make a poor example.
            if ty.is_address() && role != Role::Sender {
                plainer.retain(|word| !others.contains(word));
            }
            let mut replace = |new: U256, everywhere: bool| {
                self.attempt(|scene, steps| {
                    for (place, slot) in scene.slots(steps).iter_mut().enumerate() {
                        if place == index || everywhere && *slot.word == old && slot.ty.is_like(ty) {
                            set(slot, new);
                        }
                    }
                })
            };
            plainer.into_iter().find(|&new| replace(new, false) || recurs && replace(new, true));
        }
    }
}

/// The values that would read better than `old`, the best first. It may be among them.
fn plain_words(scene: &Scene, role: Role, ty: Word, old: U256) -> Vec<U256> {
    let numbers = |all: &[u64]| all.iter().map(|&number| U256::from(number)).collect::<Vec<_>>();
    let (this, people) = (word_of(scene.address()), scene.people().map(word_of));
    match (role, ty) {
        (Role::Sender, _) => [this].into_iter().chain(people).collect(),
        (_, Word::Address { .. }) if old != this && !scene.targets(&[]).any(|it| word_of(it.0) == old) => {
            people.collect()
        }
        (Role::Advance, _) => numbers(&[1, 3600, 86_400, 7 * 86_400, 30 * 86_400, 365 * 86_400]),
        (_, Word::FixedBytes(size)) => vec![U256::ONE << (256 - 8 * size), U256::ZERO],
        (_, Word::Integer(integer)) => {
            let is_negative = integer.signed && old.bit(255);
            let magnitude = if is_negative { old.wrapping_neg() } else { old };
            let largest = U256::MAX >> (256 - usize::from(integer.bits) + usize::from(integer.signed));
            let power = U256::ONE << magnitude.bit_len().saturating_sub(1);
            let round = U256::from(10).pow(U256::from(magnitude.checked_log10().unwrap_or(0)));
            let mut plain = if role == Role::Value { vec![ETHER] } else { Vec::new() };
            plain.extend(numbers(&[1, 2, 3, 10, 100, 1000, 0]));
            plain.extend([ETHER, largest, largest.wrapping_add(U256::from(is_negative)), round, power]);
            plain.extend([magnitude / round * round, (power << 1_usize).wrapping_sub(U256::ONE), power + U256::ONE]);
            plain.retain(|&word| word <= largest || word == magnitude);
            // Whatever is left has to do with fewer digits.
            plain.extend([128_usize, 32, 8].map(|bits| magnitude >> bits).into_iter().filter(|word| !word.is_zero()));
            plain.into_iter().map(|word| if is_negative { word.wrapping_neg() } else { word }).collect()
        }
        _ => Vec::new(),
    }
}
