//! Sends the calls of one sequence, and checks the invariant between them.

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_sol_types::{Panic, PanicKind, SolError};

use super::{
    targets::{Target, Targets},
    understudy,
};
use crate::{
    evm::{Env, Evm, Reply, Status},
    suite::{
        Outcome, Step, Test,
        cheats::{Cheats, REJECTED},
        reasons,
        session::Session,
    },
};

/// Of each call's input and output, and of each log.
const REMEMBERED_WORDS: usize = 6;

pub struct Sequence<'s, 'a> {
    session: &'s mut Session<'a>,
    evm: &'s mut Evm,
    test: &'s Test,
    /// How many calls have been sent and not rejected.
    pub depth: u32,
    /// Something that the invariant read when it last held has changed.
    unchecked: bool,
    /// It is not known all that it reads.
    checks_blindly: bool,
}

pub enum Sent {
    Done {
        created: Vec<Address>,
    },
    /// As in forge, a delay, a `vm.warp` or a mock outlasts the revert.
    Reverted {
        left_a_mark: bool,
    },
    Rejected,
}

impl<'s, 'a> Sequence<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>, evm: &'s mut Evm, test: &'s Test) -> Self {
        session.cheats.unshare();
        Self { session, evm, test, depth: 0, unchecked: false, checks_blindly: true }
    }

    /// `remember` is given the values that a successful call took, stored, logged and returned, each with whether
    /// forge favours it: it does those that are returned, or logged by one of `events`.
    pub fn send(
        &mut self,
        step: &Step,
        events: &[B256],
        mut remember: impl FnMut(U256, bool),
    ) -> Result<Sent, Outcome> {
        let (session, evm, config) = (&mut *self.session, &mut *self.evm, &self.test.config.invariant);
        let block_before = evm.env.block;
        evm.env.block.timestamp = evm.env.block.timestamp.saturating_add(step.delay.0);
        evm.env.block.number = evm.env.block.number.saturating_add(step.delay.1);
        let before = (session.cheats.clone(), evm.env.clone());
        let reply = execute(session, evm, step, &before);
        let logs = evm.logs.take().unwrap_or_default();
        if reply.output[..] == *REJECTED {
            evm.state.roll_back();
            (session.cheats, evm.env) = before;
            return Ok(Sent::Rejected);
        }
        self.depth += 1;
        let env_before = Env { block: block_before, origin: evm.env.origin, ..before.1 };
        let left_a_mark = evm.env != env_before || session.cheats.steers_calls_unlike(&before.0);
        self.unchecked |= left_a_mark;
        if !reply.is_ok() {
            evm.state.roll_back();
            if config.fail_on_revert || is_failed_assertion(&reply) || evm.aborted().is_some() {
                return Err(session.failure(evm, &reply));
            }
            return Ok(Sent::Reverted { left_a_mark });
        }
        if session.flagged_failure(evm) {
            return Err(Outcome::failed("assertion failed"));
        }
        for log in &logs {
            let Some((event, indexed)) = log.topics().split_first() else { continue };
            let is_favoured = events.contains(event);
            let logged = indexed.iter().map(|&topic| topic.into()).chain(first_words(&log.data.data));
            logged.for_each(|word| remember(word, is_favoured));
        }
        first_words(&reply.output).for_each(|word| remember(word, true));
        let taken = first_words(step.calldata.get(4..).unwrap_or_default());
        evm.state.values_stored().chain(taken).for_each(|word| remember(word, false));
        self.unchecked |= self.checks_blindly || evm.state.has_changed_in_sight();
        let created = evm.state.accounts_created().collect();
        evm.state.commit();
        if self.unchecked && self.depth.is_multiple_of(config.check_interval) {
            self.check_invariant()?;
        }
        Ok(Sent::Done { created })
    }

    pub fn check_invariant(&mut self) -> Result<(), Outcome> {
        self.session.consulted_cheats = false;
        self.evm.state.begin_look();
        let checked = self.check(self.test.selector.into());
        self.evm.state.end_look();
        (self.unchecked, self.checks_blindly) = (false, self.session.consulted_cheats);
        // forge searches for the greatest value of a function that returns an `int256`, which cannot fail.
        let maximises = matches!(&self.test.function.outputs[..], [output] if output.ty == "int256");
        if maximises && self.depth > 0 { Ok(()) } else { checked }
    }

    pub fn finish(&mut self) -> Result<(), Outcome> {
        if self.unchecked && self.test.config.invariant.check_interval != 1 {
            self.check_invariant()?;
        }
        let after = self.session.contract().abi.function("afterInvariant").and_then(|all| all.first());
        after.map_or(Ok(()), |function| self.check(function.selector().into()))
    }

    fn check(&mut self, input: Bytes) -> Result<(), Outcome> {
        let (understudies, depth) = (self.session.understudies.clone(), self.depth);
        let mut check = |evm: &mut Evm| {
            self.session.try_out(evm, input.clone(), |session, evm, reply| match session.judge(evm, &reply) {
                Err(Outcome::Skipped(_)) if depth > 0 => Err(session.failure(evm, &reply)),
                judged => judged,
            })
        };
        let checked = check(self.evm);
        if let Some(understudies) = &understudies {
            let doubts = understudy::doubts(understudies, self.evm);
            understudy::rehearse(understudies, doubts, self.evm, |evm| check(evm) == checked);
        }
        checked
    }

    /// Whether more calls can show anything.
    pub fn is_followed(&self) -> bool {
        self.session.understudies.as_ref().is_none_or(|understudies| understudies.borrow().any_follows())
    }

    /// What to call of a contract that the sequence has created.
    pub fn targets_at(&mut self, targets: &Targets, address: Address) -> Vec<Target> {
        let contracts = &self.session.runner.contracts;
        let index = contracts.identify(self.evm.state.code(address).original_byte_slice());
        index.map(|index| targets.of_new_contract(contracts.artifacts(), index, address)).unwrap_or_default()
    }
}

/// Runs a call, which the caller then commits or rolls back.
fn execute(session: &mut Session, evm: &mut Evm, step: &Step, before: &(Cheats, Env)) -> Reply {
    let run = |session: &mut Session, evm: &mut Evm| {
        evm.logs = Some(Vec::new());
        session.execute(evm, step.sender, Some(step.target), U256::ZERO, step.calldata.clone())
    };
    let reply = run(session, evm);
    let Some(understudies) = session.understudies.clone() else { return reply };
    let doubts = understudy::doubts(&understudies, evm);
    if doubts.is_empty() {
        return reply;
    }
    // All that the rest of the sequence can see of a call. Its output and logs only feed the dictionary.
    let effect = |session: &Session, evm: &mut Evm, reply: &Reply| {
        let changes = if reply.is_ok() { evm.state.changes()? } else { Vec::new() };
        let ending = (reply.is_ok(), reply.output[..] == *REJECTED, !reply.is_ok() && is_failed_assertion(reply));
        Some((ending, changes, session.cheats.clone(), evm.env.clone()))
    };
    let run_again = |session: &mut Session, evm: &mut Evm| {
        evm.state.roll_back();
        (session.cheats, evm.env) = before.clone();
        run(session, evm)
    };
    let original = effect(session, evm, &reply);
    understudy::rehearse(&understudies, doubts, evm, |evm| {
        let reply = run_again(session, evm);
        original.is_some() && effect(session, evm, &reply) == original
    });
    match original {
        Some((_, _, cheats, env)) if !reply.is_ok() => {
            (session.cheats, evm.env) = (cheats, env);
            reply
        }
        _ => {
            let probe = evm.probe.take();
            let reply = run_again(session, evm);
            evm.probe = probe;
            reply
        }
    }
}

fn first_words(data: &[u8]) -> impl Iterator<Item = U256> {
    data.chunks_exact(32).take(REMEMBERED_WORDS).map(U256::from_be_slice)
}

/// Such a revert fails the test even without `fail_on_revert`.
fn is_failed_assertion(reply: &Reply) -> bool {
    let says_so = |message: Bytes| String::from_utf8_lossy(&message).contains("assertion failed");
    reply.status == Status::InvalidFEOpcode
        || Panic::abi_decode(&reply.output).is_ok_and(|panic| panic.kind() == Some(PanicKind::Assert))
        || reasons::message_of(&reply.output).is_some_and(says_so)
}
