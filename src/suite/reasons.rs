//! Revert data, events and values in words.

use alloy_dyn_abi::{DynSolValue, EventExt, JsonAbiExt};
use alloy_json_abi::{Error, Event};
use alloy_primitives::{B256, Bytes, LogData, Selector, hex, map::HashMap};
use alloy_sol_types::{Panic, Revert, SolError, SolValue, sol};

use crate::{evm::Status, project::Artifact};

sol! {
    error CheatcodeError(string message);
}

/// The errors and events of a build.
pub struct Reasons {
    errors: HashMap<Selector, Error>,
    events: HashMap<(B256, usize), Event>,
}

impl Reasons {
    pub fn of(artifacts: &[Artifact]) -> Self {
        let mut reasons = Self { errors: HashMap::default(), events: HashMap::default() };
        for error in artifacts.iter().flat_map(|artifact| artifact.abi.errors()) {
            reasons.errors.entry(error.selector()).or_insert_with(|| error.clone());
        }
        for event in artifacts.iter().flat_map(|artifact| artifact.abi.events()) {
            reasons.events.entry((event.selector(), event.num_topics())).or_insert_with(|| event.clone());
        }
        reasons
    }

    pub fn describe(&self, data: &[u8], status: Status) -> String {
        if let Some(message) = message_of(data) {
            return String::from_utf8_lossy(&message).into_owned();
        }
        if let Ok(panic) = Panic::abi_decode(data) {
            return panic.to_string();
        }
        let custom = || {
            let (selector, arguments) = data.split_first_chunk::<4>()?;
            let error = self.errors.get(&Selector::from(selector))?;
            Some(format!("{}({})", error.name, list(&error.abi_decode_input(arguments).ok()?)))
        };
        let is_text = data.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        let text = || String::abi_decode(data).ok().or_else(|| is_text.then(|| String::from_utf8_lossy(data).into()));
        custom().or_else(|| text().filter(|text| !text.is_empty())).unwrap_or_else(|| match data {
            [] => format!("EvmError: {status:?}"),
            _ => format!("custom error {}", hex::encode_prefixed(data)),
        })
    }

    /// An event's name, and its values in the order of its declaration.
    pub fn decode_event(&self, log: &LogData) -> Option<(&str, Vec<DynSolValue>)> {
        let event = self.events.get(&(*log.topics().first()?, log.topics().len()))?;
        let decoded = event.decode_log(log).ok()?;
        let (mut indexed, mut body) = (decoded.indexed.into_iter(), decoded.body.into_iter());
        let values = event.inputs.iter().filter_map(|input| if input.indexed { indexed.next() } else { body.next() });
        Some((&event.name, values.collect()))
    }

    pub fn describe_event(&self, log: &LogData) -> String {
        match self.decode_event(log) {
            Some((name, values)) => format!("{name}({})", list(&values)),
            None => format!("an event with topics {:?} and data {}", log.topics(), log.data),
        }
    }
}

/// The text of a `require` or of a cheatcode's error.
pub fn message_of(data: &[u8]) -> Option<Bytes> {
    let rest = data.strip_prefix(&Revert::SELECTOR).or_else(|| data.strip_prefix(&CheatcodeError::SELECTOR))?;
    Bytes::abi_decode(rest).ok()
}

pub fn list(values: &[DynSolValue]) -> String {
    values.iter().map(literal).collect::<Vec<_>>().join(", ")
}

/// A value with no quotes around a string.
pub fn plain(value: &DynSolValue) -> String {
    match value {
        DynSolValue::String(text) => text.clone(),
        DynSolValue::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        _ => literal(value),
    }
}

pub fn literal(value: &DynSolValue) -> String {
    match value {
        DynSolValue::Bool(value) => value.to_string(),
        DynSolValue::Int(value, _) => value.to_string(),
        DynSolValue::Uint(value, _) => value.to_string(),
        DynSolValue::FixedBytes(word, size) => hex::encode_prefixed(&word[..*size]),
        DynSolValue::Address(address) => address.to_string(),
        DynSolValue::Function(function) => function.to_string(),
        DynSolValue::Bytes(bytes) => hex::encode_prefixed(bytes),
        DynSolValue::String(text) => format!("{text:?}"),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => format!("[{}]", list(items)),
        DynSolValue::Tuple(items) | DynSolValue::CustomStruct { tuple: items, .. } => format!("({})", list(items)),
    }
}
