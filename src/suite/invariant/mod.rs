//! Invariant tests: random sequences of calls, with the invariant checked after each.

mod sequence;
mod targets;
mod understudy;

use std::borrow::Cow;

use alloy_primitives::{Address, U256};

pub use targets::Targets;
pub use understudy::{SharedUnderstudies, Understudies};

use self::{
    sequence::{Sent, Sequence},
    targets::Target,
};
use super::{Fixture, Input, Outcome, Runner, Step, Test, Watch, fuzz::Draw, session::Session};
use crate::evm::Evm;

/// forge's odds of taking a call's arguments from its dictionary; `dictionary_weight` is for senders alone.
const ARGUMENT_DICTIONARY_WEIGHT: u32 = 40;

/// Draws and runs one sequence. The first of a test also checks the state that `setUp` left.
pub fn run_sequence(
    session: &mut Session,
    evm: &mut Evm,
    fixture: &Fixture,
    test: &Test,
    mut draw: Draw,
    is_first: bool,
) -> Result<(), Outcome> {
    let config = &test.config.invariant;
    let mut sequence = Sequence::new(session, evm, test);
    let at_start = if is_first { sequence.check_invariant() } else { Ok(()) };
    if let Err(skipped @ Outcome::Skipped(_)) = at_start {
        return Err(skipped);
    }
    if config.call_override {
        return Err(Outcome::Unsupported("scx lacks `invariant.call_override`".to_owned()));
    }
    let targets = fixture.0.targets.as_ref().expect("a suite with invariants has its targets read");
    let targets =
        targets.as_ref().map_err(|why| Outcome::failed(format!("cannot set up the invariant test: {why}")))?;
    at_start.map_err(|end| end.amended(|failure| failure.input = Some(Input::Sequence(Vec::new()))))?;
    if config.runs == 0 {
        return Ok(());
    }

    let mut functions = Cow::Borrowed(&targets.functions[..]);
    let mut steps: Vec<(usize, Step)> = Vec::new();
    let mut run = || {
        let mut rejects = 0;
        while sequence.depth < config.depth && sequence.is_followed() {
            let place = draw.rng.below(functions.len());
            let step = draw_step(&mut draw, targets, &functions[place], test);
            steps.push((place, step.clone()));
            match sequence
                .send(&step, &functions[place].events, |word, is_favoured| draw.remember(word, is_favoured))?
            {
                Sent::Done { created } => {
                    draw.remember_sender(step.sender);
                    for address in created.into_iter().filter(|_| targets.grows) {
                        functions.to_mut().extend(sequence.targets_at(targets, address));
                    }
                }
                Sent::Reverted { left_a_mark: true } => {}
                Sent::Reverted { left_a_mark: false } => drop(steps.pop()),
                Sent::Rejected if rejects < config.max_assume_rejects => {
                    rejects += 1;
                    steps.pop();
                }
                Sent::Rejected => {
                    return Err(Outcome::failed(format!("`vm.assume` rejected more than {rejects} calls")));
                }
            }
        }
        sequence.finish()
    };
    run().map_err(|end| {
        let described = |(place, step): (usize, Step)| {
            let Target { name, parameters, .. } = &functions[place];
            Step { text: format!("{name}({})", parameters.describe(&step.calldata)), ..step }
        };
        end.amended(|failure| failure.input = Some(Input::Sequence(steps.into_iter().map(described).collect())))
    })
}

fn draw_step(draw: &mut Draw, targets: &Targets, target: &Target, test: &Test) -> Step {
    let config = &test.config.invariant;
    let sender = draw.rng.pick(&targets.senders).copied().unwrap_or_else(|| {
        let drawn = draw.sender(config.dictionary_weight);
        if targets.may_send(drawn) { drawn } else { Address::from_word(draw.rng.bits(160).into()) }
    });
    let [seconds, blocks] =
        [config.max_time_delay, config.max_block_delay].map(|most| U256::from(draw.rng.below(most as usize)));
    let calldata = draw.calldata(&target.parameters, ARGUMENT_DICTIONARY_WEIGHT);
    Step { sender, target: target.address, calldata, delay: (seconds, blocks), text: String::new() }
}

impl Runner<'_> {
    /// Runs an invariant test on given calls.
    pub fn run_steps(&self, fixture: &Fixture, test: usize, steps: &[Step], watch: &Watch) -> Outcome {
        let test = &self.suites()[fixture.suite()].tests[test];
        let (result, _) = Session::resume(self, fixture, &test.config, watch, |session, evm| {
            let mut sequence = Sequence::new(session, evm, test);
            steps.iter().try_for_each(|step| sequence.send(step, &[], |_, _| {}).map(drop))?;
            sequence.finish()
        });
        result.err().unwrap_or(Outcome::Passed)
    }

    /// Leaves out the calls that a failing sequence fails without.
    pub fn shrink(&self, fixture: &Fixture, test: usize, mut steps: Vec<Step>, watch: &Watch) -> Vec<Step> {
        let mut tries = 0..self.suites()[fixture.suite()].tests[test].config.invariant.shrink_run_limit;
        let mut cut = steps.len().div_ceil(2);
        while cut > 0 {
            let mut start = 0;
            while start < steps.len() && tries.next().is_some() {
                let shorter = [&steps[..start], &steps[steps.len().min(start + cut)..]].concat();
                match self.run_steps(fixture, test, &shorter, watch) {
                    Outcome::Failed(_) if !shorter.is_empty() => steps = shorter,
                    _ => start += cut,
                }
            }
            cut /= 2;
        }
        steps
    }
}
