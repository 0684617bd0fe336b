//! `expectEmit`.

use alloy_primitives::{Log, LogData};

use super::{Cheats, table::prelude::*};

/// In the order in which the logs must come.
#[derive(Clone, PartialEq)]
pub struct ExpectedEmit {
    depth: usize,
    /// Which of the four topics and the data must match.
    checks: [bool; 5],
    emitter: Option<Address>,
    anonymous: bool,
    count: u64,
    /// The next log after the cheatcode, which shows what is expected.
    model: Option<LogData>,
    seen: u64,
    /// The last log of the same event that did not match.
    near_miss: Option<Log>,
}

pub fn add(vm: &mut Table) {
    for (name, flags) in [("expectEmit", 0), ("expectEmit", 4), ("expectEmitAnonymous", 0), ("expectEmitAnonymous", 5)]
    {
        for more in [&[][..], &["address"], &["uint64"], &["address", "uint64"]] {
            vm.on_values(name, &[&["bool"; 5][..flags], more].concat(), move |cx, values| {
                let mut checks = [true; 5];
                checks[5 - flags..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(check, flag)| *check = flag.as_bool() == Some(true));
                let expected = ExpectedEmit {
                    depth: cx.depth(),
                    checks,
                    emitter: values.iter().find_map(|value| value.as_address()),
                    anonymous: name != "expectEmit",
                    count: values
                        .last()
                        .and_then(|value| value.as_uint())
                        .map_or(1, |(count, _)| count.saturating_to()),
                    model: None,
                    seen: 0,
                    near_miss: None,
                };
                cx.cheats().expected_emits.push(expected);
                done()
            });
        }
    }
}

impl ExpectedEmit {
    fn is_awaited(&self) -> bool {
        self.seen < self.count
    }

    fn matches(&self, log: &Log) -> bool {
        self.model.as_ref().is_some_and(|model| {
            model.topics().len() == log.topics().len()
                && model.topics().iter().zip(log.topics()).zip(self.checks).all(|((a, b), counts)| !counts || a == b)
                && (!self.checks[4] || model.data == log.data.data)
                && self.emitter.is_none_or(|emitter| emitter == log.address)
        })
    }
}

impl Cheats {
    pub(super) fn match_emit(&mut self, log: &Log) -> Result<(), Bytes> {
        let emits = &mut self.expected_emits;
        if emits.iter().any(|expected| expected.count == 0 && expected.matches(log)) {
            return Err(error_data("vm.expectEmit: an event was emitted that was expected 0 times"));
        }
        // While any lacks its model, forge looks only at the last that is open.
        let next = match emits.iter().any(|expected| expected.model.is_none()) {
            true => emits.iter_mut().rfind(|expected| expected.is_awaited() || expected.count == 0),
            false => emits.iter_mut().find(|expected| expected.is_awaited()),
        };
        let Some(expected) = next else { return Ok(()) };
        match &expected.model {
            None if log.topics().is_empty() && !expected.anonymous => {
                return Err(error_data("vm.expectEmit: an anonymous event needs `vm.expectEmitAnonymous`"));
            }
            None => expected.model = Some(log.data.clone()),
            Some(_) if expected.matches(log) => expected.seen += 1,
            Some(model) if model.topics().first() == log.topics().first() => expected.near_miss = Some(log.clone()),
            Some(_) => {}
        }
        Ok(())
    }
}

impl Session<'_> {
    /// When a call returns to a frame that expects events: what is missing, if anything is.
    pub(super) fn settle_emits(&mut self, evm: &mut Evm) -> Option<String> {
        self.cheats.expected_emits.iter().find(|expected| expected.depth == evm.depth())?;
        let unmet = self.unmet_emit();
        if unmet.is_none() {
            self.cheats.expected_emits.clear();
            self.set_traps(evm);
        }
        unmet
    }

    pub(super) fn unmet_emit(&self) -> Option<String> {
        let expected = self.cheats.expected_emits.iter().find(|expected| expected.is_awaited())?;
        let describe = |log: &LogData| self.runner.contracts.reasons().describe_event(log);
        let Some(model) = &expected.model else { return Some("`vm.expectEmit` is followed by no event".to_owned()) };
        let from = expected.emitter.map(|emitter| format!(" from {emitter}")).unwrap_or_default();
        let instead = match &expected.near_miss {
            _ if expected.seen > 0 => format!("it came {} of {} times", expected.seen, expected.count),
            Some(log) => format!("got {} from {}", describe(&log.data), log.address),
            None => "it was not emitted".to_owned(),
        };
        Some(format!("expected {}{from}, but {instead}", describe(model)))
    }
}
