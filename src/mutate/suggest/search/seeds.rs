//! The calls that the project's own tests make, as sequences to start from.

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use alloy_primitives::{Address, Bytes, U256};
use rayon::prelude::*;

use crate::{
    evm::{Block, Probe, Sent},
    mutate::suggest::scene::{
        Entry, Scene,
        step::{Call, Dial, Step},
        types, word_of,
    },
    suite::{Runner, TestKind, Usage, Watch},
};

const FUZZ_CASES: u32 = 3;
const GAS_PER_CASE: u64 = 20_000_000;
const LONGEST: usize = 24;
/// Longer arguments make no test that a person would keep.
const LONGEST_ARGUMENTS: usize = 1024;

#[derive(Default)]
struct Listener(Vec<(Sent, Block)>);

impl Probe for Listener {
    fn read(&mut self, _: u32) -> u64 {
        0
    }

    fn report(&mut self, _: u32, _: U256, _: U256) {}

    fn sent(&mut self, sent: Sent, block: &Block) {
        self.0.push((sent, *block));
    }
}

/// `is_private` tells the runs whose values must not end up in a test.
pub fn of_tests(scene: &Scene, runner: &Runner, is_private: &(dyn Fn(&Usage) -> bool + Sync)) -> Vec<Vec<Step>> {
    let tests = runner.suites()[scene.fixture.suite()].tests.iter().enumerate();
    let cases: Vec<_> = tests
        .flat_map(|(place, test)| {
            let count = match test.kind {
                TestKind::Unit | TestKind::Table => 1,
                TestKind::Fuzz => FUZZ_CASES,
                TestKind::Invariant => 0,
            };
            (0..count).map(move |case| (test.kind != TestKind::Unit, place, case))
        })
        .collect();
    let record = |&(is_drawn, test, case): &(bool, usize, u32)| {
        let listener = Rc::new(RefCell::new(Listener::default()));
        let watch = Watch { probe: Some(listener.clone()), gas_budget: Some(GAS_PER_CASE), ..Watch::default() };
        let (_, usage) = runner.run_case(&scene.fixture, test, case, &watch);
        (is_drawn, if is_private(&usage) { Vec::new() } else { steps(scene, listener.take().0) })
    };
    let mut sequences: Vec<_> = cases.par_iter().map(record).collect();
    // Values that a person chose make the better examples.
    sequences.sort_by_key(|(is_drawn, steps)| (*is_drawn, steps.len()));
    let mut seen = HashSet::new();
    let sequences = sequences.into_iter().map(|(_, steps)| steps);
    sequences.filter(|steps| !steps.is_empty() && seen.insert(steps.clone())).collect()
}

fn steps(scene: &Scene, sent: Vec<(Sent, Block)>) -> Vec<Step> {
    let (mut steps, mut then) = (Vec::new(), scene.fixture.env().block);
    for (sent, now) in sent {
        let Some(call) = recognise(scene, &steps, &sent).filter(|_| steps.len() < LONGEST) else { continue };
        for (dial, by) in [
            (Dial::Time, now.timestamp.saturating_sub(then.timestamp)),
            (Dial::Block, now.number.saturating_sub(then.number)),
        ] {
            steps.extend((1..=40).contains(&by.bit_len()).then_some(Step::Advance(dial, by)));
        }
        steps.push(Step::Call(call));
        then = now;
    }
    scene.mend(&mut steps);
    steps
}

fn recognise(scene: &Scene, earlier: &[Step], sent: &Sent) -> Option<Call> {
    let is_target = |contract| scene.targets(earlier).any(|target: (Address, usize)| target == (sent.to, contract));
    scene.functions.iter().enumerate().find_map(|(place, function)| {
        let input: &Bytes = &sent.input;
        let arguments = match &function.entry {
            Entry::Constructor(code) => input.strip_prefix(&code[..]).filter(|_| sent.creates)?,
            Entry::Selector(selector) => input.strip_prefix(&selector[..]).filter(|_| is_target(function.contract))?,
            Entry::Receive => Some(&input[..]).filter(|input| input.is_empty() && is_target(function.contract))?,
        };
        let fits = arguments.len() <= LONGEST_ARGUMENTS && (function.is_payable() || sent.value.is_zero());
        let arguments = types::decode(&function.inputs, arguments).filter(|_| fits && !sent.from.is_zero())?;
        Some(Call { function: place, target: sent.to, sender: word_of(sent.from), value: sent.value, arguments })
    })
}
