//! Makes a new sequence out of an earlier one.

use alloy_primitives::U256;

use super::{draw::Draw, tracer::Comparison};
use crate::mutate::suggest::scene::{
    step::{Dial, Role, Slot, Step},
    types::{Value, Word},
};

const LONGEST: usize = 10;
/// Below this, an operand is most likely a length, an offset or a precompile.
const SMALL: U256 = U256::from_limbs([0x400, 0, 0, 0]);
const DAY: usize = 86_400;

/// What the steps compared when they last ran, and the time and block number at which each did.
#[derive(Default)]
pub struct Trail {
    pub comparisons: Vec<Vec<Comparison>>,
    pub clocks: Vec<[U256; 2]>,
}

impl Draw<'_, '_> {
    /// `wanted` are the functions most likely to reach the mutant.
    pub fn vary(&mut self, steps: &mut Vec<Step>, trail: &Trail, wanted: &[usize]) {
        let ends_well = steps.last().and_then(Step::call).is_some_and(|call| wanted.contains(&call.function));
        if steps.is_empty() || !ends_well && self.rng.percent(40) {
            self.insert_call(steps, steps.len(), wanted);
        } else if !self.rng.percent(40) || !self.steer(steps, trail) {
            for _ in 0..[1, 1, 1, 2, 2, 3][self.rng.below(6)] {
                self.edit(steps, wanted);
            }
        }
        // A look leaves nothing for the steps after it.
        let last = steps.pop();
        steps.retain(|step| !self.scene.only_looks(step));
        while steps.len() >= LONGEST {
            steps.remove(self.rng.below(steps.len()));
        }
        steps.extend(last);
        self.scene.mend(steps);
    }

    fn edit(&mut self, steps: &mut Vec<Step>, wanted: &[usize]) {
        let place = if self.rng.percent(50) { steps.len().saturating_sub(1) } else { self.rng.below(steps.len()) };
        match self.rng.below(20) {
            0..=7 => self.change_word(steps, place),
            8 | 9 => self.redraw_argument(steps.get_mut(place)),
            10..=12 => self.insert_call(steps, place, &[]),
            13 => self.insert_call(steps, steps.len(), &[]),
            14 | 15 => self.insert_call(steps, steps.len(), wanted),
            16 => steps.insert(place, self.advance()),
            17 => self.bring_in_contract(steps),
            18 if steps.len() > 1 => drop(steps.remove(place)),
            _ => steps.extend(steps.get(place).cloned()),
        }
    }

    fn change_word(&mut self, steps: &mut [Step], place: usize) {
        let mut slots = self.scene.slots(steps);
        let own: Vec<_> = (0..slots.len()).filter(|&slot| slots[slot].step == place).collect();
        let Some(&chosen) = self.rng.pick(&own) else { return };
        let (ty, old) = (slots[chosen].ty, *slots[chosen].word);
        let new = match (ty, self.rng.below(10)) {
            (Word::Integer(_), 0) => old.wrapping_add(U256::ONE),
            (Word::Integer(_), 1) => old.wrapping_sub(U256::ONE),
            (Word::Integer(integer), 2) => old ^ U256::ONE << self.rng.below(integer.bits.into()),
            (Word::Integer(_), 3) => [old >> 1, old << 1][self.rng.below(2)],
            _ => self.word(ty),
        };
        // A value that recurs often has to stay the same throughout.
        let everywhere = self.rng.percent(25);
        for (index, slot) in slots.iter_mut().enumerate() {
            if index == chosen || everywhere && *slot.word == old && slot.ty.is_like(ty) {
                set(slot, new);
            }
        }
    }

    fn redraw_argument(&mut self, step: Option<&mut Step>) {
        let Some(Step::Call(call)) = step else { return };
        let (inputs, length) = (&self.scene.function(call).inputs, self.length());
        let (chosen, all_lists) = (self.rng.below(inputs.len()), self.rng.percent(50));
        for (place, (input, argument)) in inputs.iter().zip(&mut call.arguments).enumerate() {
            if place == chosen || all_lists && matches!(argument, Value::List(_)) {
                *argument = self.value(&input.ty, length);
            }
        }
    }

    fn insert_call(&mut self, steps: &mut Vec<Step>, place: usize, wanted: &[usize]) {
        let scene = self.scene;
        self.targets = scene.targets(&steps[..place]).collect();
        let function = self.rng.pick(wanted).copied().or_else(|| {
            let called = steps.iter().filter_map(Step::call).map(|call| scene.function(call).contract);
            let contracts: Vec<_> = called.chain(self.targets.iter().map(|target| target.1)).collect();
            let contract = self.rng.pick(&contracts).copied().filter(|_| self.rng.percent(95));
            let contract = scene.contracts.get(contract.unwrap_or_else(|| self.rng.below(scene.contracts.len())))?;
            let may_only_read = place == steps.len() && self.rng.percent(50);
            let is_of_use = |&function: &usize| may_only_read || !scene.functions[function].only_reads();
            self.rng.pick(&contract.functions.clone().filter(is_of_use).collect::<Vec<_>>()).copied()
        });
        let new = function.map(|function| self.calling(function)).unwrap_or_default();
        steps.splice(place..place, new);
    }

    /// Deploys a contract first, and puts it in the place of some address.
    fn bring_in_contract(&mut self, steps: &mut Vec<Step>) {
        let mut slots = self.scene.slots(steps);
        slots.retain(|slot| slot.ty.is_address() && slot.role == Role::Argument);
        let (chosen, contract) = (self.rng.below(slots.len()), self.rng.below(self.scene.contracts.len()));
        let Some(slot) = slots.get_mut(chosen) else { return };
        let deployment = self.deploying(contract);
        if let Some(call) = deployment.first().and_then(Step::call) {
            set(slot, call.target.into_word().into());
            steps.splice(0..0, deployment);
        }
    }

    fn advance(&mut self) -> Step {
        match self.rng.below(8) {
            0 => Step::Advance(Dial::Chain, U256::ONE),
            1 | 2 => Step::Advance(Dial::Block, U256::from([1, 2, 100, 100_000][self.rng.below(4)])),
            _ => Step::Advance(Dial::Time, U256::from([1, 3600, DAY, 30 * DAY, 400 * DAY][self.rng.below(5)])),
        }
    }

    /// Changes an input so that the operands of some comparison meet, or just miss. Returns whether it found one.
    fn steer(&mut self, steps: &mut Vec<Step>, trail: &Trail) -> bool {
        let known = trail.comparisons.len().min(trail.clocks.len());
        let place = if self.rng.percent(80) { known.saturating_sub(1) } else { self.rng.below(known) };
        let Some(comparisons) = trail.comparisons.get(place).filter(|_| place < known) else { return false };
        let copies_operand = self.rng.percent(60);
        for _ in 0..12 {
            let Some(&[a, b]) = self.rng.pick(comparisons) else { break };
            let (own, other) = if self.rng.percent(50) { (a, b) } else { (b, a) };
            let goal = other.wrapping_add(self.nudge());
            let dial = [Dial::Time, Dial::Block].into_iter().zip(trail.clocks[place]).find(|(_, now)| *now == own);
            if let Some((dial, _)) = dial.filter(|_| goal > own && goal - own < U256::ONE << 40 && self.rng.percent(50))
            {
                steps.insert(place, Step::Advance(dial, goal - own));
                return true;
            }
            let mut slots = self.scene.slots(&mut steps[..=place]);
            // The operand is an input as it stands, or else it may move by as much as some input does.
            slots.retain(|slot| match slot.ty {
                _ if !copies_operand => matches!(slot.ty, Word::Integer(_)) && own.max(other) >= SMALL,
                ty if ty.is_address() => {
                    *slot.word == own && ty.fit(other) == other && (other >= SMALL || other.is_zero())
                }
                _ => *slot.word == own,
            });
            let (chosen, everywhere) = (self.rng.below(slots.len()), copies_operand && self.rng.percent(30));
            let shift =
                if copies_operand || self.rng.percent(70) { goal.wrapping_sub(own) } else { own.wrapping_sub(goal) };
            for (_, slot) in slots.iter_mut().enumerate().filter(|(index, _)| everywhere || *index == chosen) {
                let is_number = matches!(slot.ty, Word::Integer(_));
                set(slot, if is_number { slot.word.wrapping_add(shift) } else { other });
            }
            if !slots.is_empty() {
                return true;
            }
        }
        false
    }
}

/// No call comes from the zero address.
pub fn set(slot: &mut Slot, word: U256) {
    if slot.role != Role::Sender || !slot.ty.fit(word).is_zero() {
        *slot.word = slot.ty.fit(word);
    }
}
