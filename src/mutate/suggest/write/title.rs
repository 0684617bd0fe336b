//! A test's name, from what it does and sees.

use alloy_primitives::U256;

use super::{
    checks::Reason,
    literal::number,
    words::{camel_case, capitalised},
};
use crate::mutate::suggest::{
    scene::{
        Scene, address_of,
        step::{Dial, Step},
        types::{self, Ty, Value, Word, variants},
    },
    search::{Draft, Line},
};

/// A longer number says nothing in a name.
const LONGEST_NUMBER: usize = 16;

/// Names such as `test_withdraw_revertsWithLocked`, each saying more than the one before.
pub fn names(draft: &Draft, scene: &Scene) -> Vec<String> {
    let main = draft.acts.saturating_sub(1);
    let line = &draft.lines[main];
    let outcome = match &draft.lines[main + 1..] {
        _ if !line.seen.ok => reverts(line, scene),
        _ if draft.acts == 0 => returns(line, scene),
        _ if line.counts_events => "emitsNothingElse".to_owned(),
        _ if !line.events.is_empty() => {
            let topics = line.seen.logs[line.events.first().copied().unwrap_or(0)].topics();
            format!("emits{}", capitalised(&scene.events[&(topics[0], topics.len())].name))
        }
        [look, ..] if look.step.call().is_none() => "movesEther".to_owned(),
        [look, ..] => format!("sets{}", camel_case(&subject(&look.step, scene))),
        [] => returns(line, scene),
    };
    let is_deployment = |line: &&Line| line.step.call().is_some_and(|call| scene.function(call).is_constructor());
    let earlier = draft.lines[..main]
        .last()
        .filter(|line| !is_deployment(line))
        .map(|line| format!("After{}", capitalised(&subject(&line.step, scene))));
    let mut names = vec![format!("test_{}_{outcome}", subject(&line.step, scene))];
    // A bare result says little without its input.
    let is_vague = outcome.starts_with("returns") || outcome == "succeeds" || outcome == "reverts";
    for detail in [earlier, circumstance(line, scene)].into_iter().flatten() {
        names.push(format!("{}{detail}", names[names.len() - 1]));
    }
    names.drain(..usize::from(is_vague && names.len() > 1));
    names
}

pub fn subject(step: &Step, scene: &Scene) -> String {
    match step {
        Step::Call(call) => scene.function(call).name.trim_start_matches("exposed_").replace('$', ""),
        Step::Advance(Dial::Chain, _) => "chainSplit".to_owned(),
        Step::Advance(..) => "waiting".to_owned(),
        Step::Balance(_) => "balance".to_owned(),
    }
}

fn reverts(line: &Line, scene: &Scene) -> String {
    let with = match Reason::of(&line.seen.output, scene) {
        Reason::Message(text) => camel_case(&String::from_utf8_lossy(&text)),
        Reason::Custom(error, _) => capitalised(&error.name),
        Reason::Panic(code) => match code.saturating_to() {
            0x11_u8 => return "revertsOnOverflow".to_owned(),
            0x12 => return "revertsOnDivisionByZero".to_owned(),
            0x32 => return "revertsOutOfBounds".to_owned(),
            _ => "Panic".to_owned(),
        },
        Reason::Unsaid | Reason::Unknown => String::new(),
    };
    if with.is_empty() { "reverts".to_owned() } else { format!("revertsWith{with}") }
}

fn returns(line: &Line, scene: &Scene) -> String {
    let outputs = line.step.call().and_then(|call| scene.function(call).outputs.as_deref()).unwrap_or_default();
    match types::decode(outputs, &line.seen.output).as_deref() {
        Some([value, ..]) => format!("returns{}", described(&outputs[0].ty, value).unwrap_or("KnownValue".to_owned())),
        _ => "succeeds".to_owned(),
    }
}

/// The most remarkable argument, or else the sender.
fn circumstance(line: &Line, scene: &Scene) -> Option<String> {
    let call = line.step.call()?;
    let inputs = &scene.function(call).inputs;
    let described = inputs.iter().zip(&call.arguments).filter_map(|(it, value)| Some((it, described(&it.ty, value)?)));
    let is_ordinary = |text: &str| text.parse::<u8>().is_ok() || matches!(text, "True" | "False" | "Empty");
    let all: Vec<_> = described.clone().map(|(_, text)| text).collect();
    if all.len() == inputs.len() && (2..=3).contains(&all.len()) && all.iter().all(|text| is_ordinary(text)) {
        return Some(format!("For{}", all.join("And")));
    }
    let argument = described.min_by_key(|(_, text)| is_ordinary(text)).map(|(input, text)| match inputs.len() {
        _ if inputs.len() == 1 || input.name.is_empty() => format!("For{text}"),
        _ => format!("When{}Is{text}", capitalised(&input.name)),
    });
    argument.or((address_of(call.sender) != scene.address()).then(|| "ForAnotherSender".to_owned()))
}

fn described(ty: &Ty, value: &Value) -> Option<String> {
    match (ty.word(), value) {
        (Some(Word::Bool), Value::Word(word)) => Some(if word.is_zero() { "False" } else { "True" }.to_owned()),
        (Some(Word::Enum(node)), Value::Word(word)) => variants(node).nth(word.to()).map(camel_case),
        (_, Value::Word(U256::ZERO)) => Some("Zero".to_owned()),
        (Some(Word::FixedBytes(size @ ..=4)), Value::Word(word)) => {
            Some(alloy_primitives::hex::encode_prefixed(&word.to_be_bytes::<32>()[..size]))
        }
        (Some(Word::Integer(integer)), Value::Word(word)) => {
            let text = number(integer, *word);
            let text = text.rsplit(").").next()?.replace("**", "pow ").replace('-', " minus ").replace('+', "plus");
            Some(camel_case(&text))
                .filter(|text| text.len() <= LONGEST_NUMBER && text.parse::<u64>().unwrap_or(0) < 100_000)
        }
        (_, Value::Bytes(bytes)) if bytes.is_empty() => Some("Empty".to_owned()),
        (_, Value::List(items)) if items.is_empty() => Some("Empty".to_owned()),
        _ => None,
    }
}
