//! Takes steps on the EVM, as a test's code would.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use alloy_primitives::{Address, Bytes, Log, U256};

use super::tracer::{Comparison, Trace, Tracer};
use crate::{
    evm::{Block, Env, Evm, World},
    mutate::{
        suggest::scene::{
            Entry, Scene, address_of,
            step::{Call, Dial, Step},
            types,
        },
        weave::{Observation, Recorder, Switch, Switchboard},
    },
    suite::Fixture,
};

/// A call that needs more is left alone.
const GAS_PER_CALL: u64 = 5_000_000;
/// A call counts as one unit of work, and one more for each this much gas.
const GAS_PER_UNIT: u64 = 40_000;

/// The chain between two steps.
#[derive(Clone)]
pub struct Moment {
    pub world: World,
    pub block: Block,
}

/// What a test could see of a step.
#[derive(Clone, Default)]
pub struct Seen {
    pub ok: bool,
    pub output: Bytes,
    pub logs: Vec<Log>,
    /// The sender had to be given the ether that it sent.
    pub dealt: bool,
    /// The test contract was sent ether, and needs a `receive` for that.
    pub paid_test: bool,
}

/// One step of an unmutated run.
pub struct Taken {
    pub seen: Seen,
    pub after: Moment,
    pub observation: Observation,
    pub features: Vec<u64>,
}

pub struct Machine<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub start: Moment,
    /// The work done so far.
    pub units: u64,
    evm: &'s mut Evm,
    env: Env,
    recorder: Rc<RefCell<Recorder>>,
}

impl Moment {
    pub fn of(fixture: &Fixture) -> Self {
        Self { world: fixture.world().clone(), block: fixture.env().block }
    }

    pub fn balance(&self, address: Address) -> U256 {
        self.world.account(address).map_or(U256::ZERO, |account| account.balance)
    }
}

impl<'s, 'a> Machine<'s, 'a> {
    pub fn new(scene: &'s Scene<'a>, switchboard: &Arc<Switchboard>, evm: &'s mut Evm) -> Self {
        let recorder = Rc::new(RefCell::new(Recorder::new(switchboard.clone())));
        Self { scene, start: Moment::of(&scene.fixture), units: 0, evm, env: scene.fixture.env().clone(), recorder }
    }

    /// Runs steps unmutated, as far as they can be judged.
    pub fn run(&mut self, steps: &[Step]) -> Vec<Taken> {
        let mut run: Vec<Taken> = Vec::with_capacity(steps.len());
        for step in steps {
            let before = run.last().map_or(&self.start, |taken| &taken.after).clone();
            self.evm.probe = Some(self.recorder.clone());
            let mut trace = Trace::Features(Vec::new());
            let result = self.take(&before, step, &mut trace);
            // To the recorder, an `emit` has no effect unless someone watches.
            let logged = result.as_ref().is_some_and(|(seen, _)| !seen.logs.is_empty());
            let observation = self.recorder.borrow_mut().take(logged);
            let (Some((seen, after)), Trace::Features(features)) = (result, trace) else { break };
            let is_stillborn = !seen.ok && step.call().is_some_and(|call| self.scene.function(call).is_constructor());
            run.push(Taken { seen, after, observation, features });
            if is_stillborn {
                break;
            }
        }
        run
    }

    /// The operands of the comparisons that each step makes, unmutated.
    pub fn comparisons(&mut self, steps: &[Step]) -> Vec<Vec<Comparison>> {
        let (mut moment, mut all) = (self.start.clone(), Vec::new());
        self.evm.probe = None;
        for step in steps {
            let mut trace = Trace::Comparisons(Vec::new());
            let (Some((_, after)), Trace::Comparisons(made)) = (self.take(&moment, step, &mut trace), trace) else {
                break;
            };
            all.push(made);
            moment = after;
        }
        all
    }

    /// Takes one step with a mutant on, or by default none.
    pub fn switched(&mut self, before: &Moment, step: &Step, switch: Switch) -> Option<(Seen, Moment)> {
        self.evm.probe = Some(Rc::new(RefCell::new(switch)));
        self.take(before, step, &mut Trace::Nothing)
    }

    /// Nothing if the outcome may rest on gas or on a cheatcode.
    fn take(&mut self, before: &Moment, step: &Step, trace: &mut Trace) -> Option<(Seen, Moment)> {
        let mut seen = Seen { ok: true, ..Seen::default() };
        let mut after = before.clone();
        match step {
            Step::Call(call) => return self.call(before, call, trace),
            Step::Balance(address) => seen.output = before.balance(*address).to_be_bytes_vec().into(),
            Step::Advance(Dial::Time, by) => after.block.timestamp = before.block.timestamp.checked_add(*by)?,
            Step::Advance(Dial::Block, by) => after.block.number = before.block.number.checked_add(*by)?,
            Step::Advance(Dial::Chain, by) => after.block.chain_id = before.block.chain_id.checked_add(by.to())?,
        }
        Some((seen, after))
    }

    fn call(&mut self, before: &Moment, call: &Call, trace: &mut Trace) -> Option<(Seen, Moment)> {
        let (function, sender) = (self.scene.function(call), address_of(call.sender));
        let (target, head) = match &function.entry {
            Entry::Selector(selector) => (Some(call.target), &selector[..]),
            Entry::Receive => (Some(call.target), &[][..]),
            Entry::Constructor(code) => (None, &code[..]),
        };
        let input = [head, &types::encode(&function.inputs, &call.arguments)].concat().into();
        self.env.block = before.block;
        let evm = &mut *self.evm;
        evm.load(&before.world, &self.env);
        evm.meter.budget = Some(GAS_PER_CALL);
        let dealt = before.balance(sender) < call.value;
        if dealt {
            evm.state.set_balance(sender, call.value);
        }
        let mut tracer = Tracer::new(self.scene, function.only_reads(), trace, evm);
        let reply = evm.execute(sender, target, call.value, input, &mut tracer);
        evm.state.commit();
        self.units += 1 + evm.meter.work / GAS_PER_UNIT;
        if evm.aborted().is_some() || evm.meter.ran_out || tracer.used_cheatcode {
            return None;
        }
        let ok = reply.is_ok();
        let is_shown = match function.entry {
            Entry::Selector(_) => !ok || function.outputs.as_ref().is_some_and(|outputs| !outputs.is_empty()),
            Entry::Receive => false,
            Entry::Constructor(_) => !ok,
        };
        let output = if is_shown { reply.output } else { Bytes::new() };
        let world = if function.only_reads() { before.world.clone() } else { evm.state.world() };
        let seen = Seen { ok, output, logs: tracer.logs, dealt, paid_test: tracer.paid_test };
        Some((seen, Moment { world, block: before.block }))
    }
}
