//! `expectRevert` and `assumeNoRevert`.

use alloy_primitives::Selector;
use alloy_sol_types::SolError;

use super::{Cheats, REJECTED, table::prelude::*};
use crate::{
    evm::Abort,
    suite::reasons::{CheatcodeError, message_of},
};

/// What a call gives in place of its expected revert: zeros, enough for any return type to decode.
static FILLER: Bytes = Bytes::from_static(&[0; 8192]);

#[derive(Clone, Default, PartialEq)]
struct Pattern {
    data: Option<Bytes>,
    /// Only the selector counts.
    partial: bool,
    reverter: Option<Address>,
}

#[derive(Clone, PartialEq)]
pub struct ExpectedRevert {
    pattern: Pattern,
    depth: usize,
    /// Some frame deeper than `depth` has run since.
    went_deeper: bool,
    reverted_by: Option<Address>,
    count: u64,
    seen: u64,
    /// It is a cheatcode that should revert. The flag says that the cheatcode which asked for that has returned.
    of_cheatcode: Option<bool>,
}

#[derive(Clone, PartialEq)]
pub struct AssumedNoRevert {
    patterns: Vec<Pattern>,
    depth: usize,
    reverted_by: Option<Address>,
}

pub fn add(vm: &mut Table) {
    let forms = [("expectRevert", &["", "bytes4", "bytes"][..]), ("expectPartialRevert", &["bytes4"])];
    for (name, data) in forms.into_iter().flat_map(|(name, all)| all.iter().map(move |data| (name, *data))) {
        for more in [["", ""], ["address", ""], ["", "uint64"], ["address", "uint64"]] {
            let types: Vec<_> = [data].into_iter().chain(more).filter(|ty| !ty.is_empty()).collect();
            let partial = name != "expectRevert";
            vm.on_values(name, &types, move |cx, values| {
                let data = values.first().and_then(|value| {
                    value
                        .as_bytes()
                        .or(value.as_fixed_bytes().map(|(word, size)| &word[..size]))
                        .map(Bytes::copy_from_slice)
                });
                let reverter = values.iter().find_map(|value| value.as_address());
                let count =
                    values.last().and_then(|value| value.as_uint()).map_or(1, |(count, _)| count.saturating_to());
                expect(cx, Pattern { data, partial, reverter }, count, None)
            });
        }
    }
    let of_cheatcode = |cx: &mut Cx, data| expect(cx, Pattern { data, ..Pattern::default() }, 1, Some(false));
    vm.on("_expectCheatcodeRevert", move |cx, ()| of_cheatcode(cx, None));
    vm.on("_expectCheatcodeRevert", move |cx, (data,): (Selector,)| of_cheatcode(cx, Some(data.into())));
    vm.on("_expectCheatcodeRevert", move |cx, (data,)| of_cheatcode(cx, Some(data)));
    vm.on("assumeNoRevert", |cx, ()| assume(cx, Vec::new()));
    vm.on("assumeNoRevert", |cx, (one,)| assume(cx, vec![one]));
    vm.on("assumeNoRevert", |cx, (several,)| assume(cx, several));
}

fn expect(cx: &mut Cx, pattern: Pattern, count: u64, of_cheatcode: Option<bool>) -> Answer {
    require!(cx.cheats().expected_revert.is_none(), "a revert is already expected of the next call");
    let depth = cx.depth();
    let expected =
        ExpectedRevert { pattern, depth, went_deeper: false, reverted_by: None, count, seen: 0, of_cheatcode };
    set(&mut cx.cheats().expected_revert, Some(expected))
}

fn assume(cx: &mut Cx, reverts: Vec<(Address, bool, Bytes)>) -> Answer {
    require!(cx.cheats().assumed_no_revert.is_none(), "it is already assumed of the next call");
    let pattern = |(reverter, partial, data): (Address, _, _)| Pattern {
        data: Some(data),
        partial,
        reverter: Some(reverter).filter(|reverter| !reverter.is_zero()),
    };
    let assumed =
        AssumedNoRevert { patterns: reverts.into_iter().map(pattern).collect(), depth: cx.depth(), reverted_by: None };
    set(&mut cx.cheats().assumed_no_revert, Some(assumed))
}

impl Cheats {
    pub(super) fn note_depth(&mut self, depth: usize) {
        if let Some(expected) = &mut self.expected_revert {
            expected.went_deeper |= depth > expected.depth;
        }
    }
}

impl ExpectedRevert {
    fn note_reverter(&mut self, reply: &Reply, reverter: Option<Address>) {
        if reply.status.is_revert() && (self.reverted_by.is_none() || self.count > 1) {
            self.reverted_by = reverter.or(self.reverted_by);
        }
    }
}

impl Session<'_> {
    /// Returns whether the assumption has decided the reply.
    pub(super) fn settle_assumption(&mut self, depth: usize, is_cheat: bool, call: &Call, reply: &mut Reply) -> bool {
        let Some(assumed) = &mut self.cheats.assumed_no_revert else { return false };
        if reply.status.is_revert() {
            assumed.reverted_by.get_or_insert(call.target);
        }
        let due = self.cheats.assumed_no_revert.take_if(|assumed| depth <= assumed.depth && !is_cheat);
        let Some(AssumedNoRevert { patterns, reverted_by, .. }) = due.filter(|_| reply.status.is_revert()) else {
            return false;
        };
        if patterns.is_empty() || patterns.iter().any(|pattern| self.compare(pattern, reverted_by, reply).is_ok()) {
            reply.output = Bytes::from_static(REJECTED);
        }
        true
    }

    /// Returns whether an expected revert has decided the reply.
    pub(super) fn settle_call_revert(&mut self, evm: &mut Evm, is_cheat: bool, call: &Call, reply: &mut Reply) -> bool {
        let Some(expected) = &mut self.cheats.expected_revert else { return false };
        expected.note_reverter(reply, Some(call.target));
        let is_due = evm.depth() <= expected.depth
            && expected.of_cheatcode.as_mut().map_or(!is_cheat, |armed| std::mem::replace(armed, true) && is_cheat);
        if is_due && self.settle_revert(evm, reply) {
            reply.output = FILLER.clone();
        }
        is_due
    }

    pub(super) fn settle_create_revert(&mut self, evm: &mut Evm, reply: &mut Reply) {
        let is_due = |expected: &&mut ExpectedRevert| evm.depth() <= expected.depth && expected.of_cheatcode.is_none();
        let Some(expected) = self.cheats.expected_revert.as_mut().filter(is_due) else { return };
        expected.note_reverter(reply, reply.created);
        if self.settle_revert(evm, reply) {
            (reply.output, reply.created) = (Bytes::new(), Some(Address::with_last_byte(1)));
        }
    }

    /// Turns the reply into a success if it is as expected, and into a revert that says why if not.
    fn settle_revert(&mut self, evm: &mut Evm, reply: &mut Reply) -> bool {
        let Some(mut expected) = self.cheats.expected_revert.take() else { return false };
        if let Err(why) = self.check_revert(&expected, reply) {
            let is_text =
                |data: &Bytes| unwrapped(data).iter().all(|byte| byte.is_ascii() && *byte != 0) && data.len() > 4;
            let from_cheatcode =
                reply.output.starts_with(&CheatcodeError::SELECTOR) && unwrapped(&reply.output).starts_with(b"vm.");
            if from_cheatcode && expected.pattern.data.as_ref().is_some_and(is_text) {
                let why = "the test compares a cheatcode's error, which scx words differently";
                evm.meter.abort.get_or_insert(Abort::Fault(why.to_owned()));
            }
            (reply.status, reply.output) = (Status::Revert, error_data(why));
            return false;
        }
        expected.seen += 1;
        self.cheats.expected_revert = Some(expected).filter(|expected| expected.seen < expected.count);
        reply.status = Status::Return;
        true
    }

    fn check_revert(&self, expected: &ExpectedRevert, reply: &Reply) -> Result<(), String> {
        let shows =
            |data: &Bytes| String::from_utf8_lossy(&unwrapped(&reply.output)).contains(&*String::from_utf8_lossy(data));
        match (expected.count, reply.is_ok()) {
            (1.., true) => Err("next call did not revert as expected".to_owned()),
            _ if !expected.went_deeper
                && expected.of_cheatcode.is_none()
                && !self.config.allow_internal_expect_revert =>
            {
                Err("the expected revert must come from a call, not from the test's own frame".to_owned())
            }
            (0, true) => Ok(()),
            (0, false) => Err(format!("no revert was expected, but got: {}", self.describe(&reply.output, reply))),
            _ if expected.of_cheatcode.is_some() && expected.pattern.data.as_ref().is_some_and(shows) => Ok(()),
            _ => self.compare(&expected.pattern, expected.reverted_by, reply),
        }
    }

    fn compare(&self, pattern: &Pattern, reverted_by: Option<Address>, reply: &Reply) -> Result<(), String> {
        if let Some((expected, actual)) =
            pattern.reverter.zip(reverted_by).filter(|(expected, actual)| expected != actual)
        {
            return Err(format!("the revert came from {actual}, not from {expected}"));
        }
        let Some(expected) = &pattern.data else { return Ok(()) };
        if *expected == reply.output || pattern.partial && reply.output.get(..4) == expected.get(..4) {
            return Ok(());
        }
        let actual = unwrapped(&reply.output);
        if actual == unwrapped(expected) {
            return Ok(());
        }
        match (self.describe(&actual, reply), self.describe(expected, reply)) {
            (actual, expected) if actual == expected => Ok(()),
            (actual, expected) => Err(format!("Error != expected error: {actual} != {expected}")),
        }
    }

    fn describe(&self, data: &[u8], reply: &Reply) -> String {
        self.runner.contracts.reasons().describe(data, reply.status)
    }
}

fn unwrapped(data: &Bytes) -> Bytes {
    message_of(data).unwrap_or_else(|| data.clone())
}
