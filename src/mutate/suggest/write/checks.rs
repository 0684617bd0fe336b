//! Assertions and expectations.

use alloy_primitives::{Address, Bytes, Log, Selector, U256, hex, keccak256};
use alloy_sol_types::{Panic, Revert, SolError, SolValue};

use super::{body::Body, toolbox, words::quoted};
use crate::{
    mutate::suggest::scene::{
        Scene,
        catalogue::{lineage, outermost},
        types::{self, Field, Ty, Value, Word},
    },
    syntax::Kind,
};

/// A longer array is compared by its hash.
const LONGEST_LISTED: usize = 8;

/// Why a call reverts.
pub enum Reason<'s, 'a> {
    Unsaid,
    Message(Bytes),
    Panic(U256),
    Custom(&'s crate::mutate::suggest::scene::Error<'a>, Vec<Value>),
    Unknown,
}

impl<'s, 'a> Reason<'s, 'a> {
    pub fn of(data: &[u8], scene: &'s Scene<'a>) -> Self {
        let Some((selector, rest)) = data.split_first_chunk::<4>() else {
            return if data.is_empty() { Self::Unsaid } else { Self::Unknown };
        };
        let custom = || {
            let error = scene.errors.get(&Selector::from(selector))?;
            let values = types::decode(&error.fields, rest)?;
            (types::encode(&error.fields, &values) == rest).then_some(Self::Custom(error, values))
        };
        let known = match *selector {
            Revert::SELECTOR => Bytes::abi_decode(rest).ok().map(Self::Message),
            Panic::SELECTOR => U256::abi_decode(rest).ok().map(Self::Panic),
            _ => custom(),
        };
        known.unwrap_or(Self::Unknown)
    }
}

impl<'a> Body<'_, 'a> {
    pub fn expect_revert(&mut self, data: &[u8]) {
        let reason = match Reason::of(data, self.scene) {
            Reason::Unsaid => "bytes(\"\")".to_owned(),
            // A short literal could also be a selector.
            Reason::Message(text) if text.len() <= 4 => format!("bytes({})", quoted(&text)),
            Reason::Message(text) => quoted(&text),
            Reason::Panic(code) => format!("abi.encodeWithSignature(\"Panic(uint256)\", {code:#x})"),
            Reason::Custom(error, values) => {
                let (encoder, head) = match error.definition {
                    Some(definition) => ("encodeWithSelector", self.refer(definition) + ".selector"),
                    None => ("encodeWithSignature", quoted(error.signature.as_bytes())),
                };
                let arguments = [vec![head], self.arguments(&error.fields, &values, false)].concat();
                format!("abi.{encoder}({})", arguments.join(", "))
            }
            Reason::Unknown => format!("bytes(hex\"{}\")", hex::encode(data)),
        };
        self.cheat(toolbox::EXPECT_REVERT, &reason);
    }

    /// `callee` is the contract that is called or deployed next.
    pub fn expect_event(&mut self, log: &Log, callee: Address) {
        let event = &self.scene.events[&(log.topics()[0], log.topics().len())];
        let unindexed: Vec<_> = event.fields.iter().filter(|(_, indexed)| !indexed).map(|it| it.0.clone()).collect();
        let mut data = types::decode(&unindexed, &log.data.data).unwrap_or_default().into_iter();
        let (mut topics, mut checks) = (log.topics()[1..].iter().enumerate(), ["true"; 4]);
        let mut arguments = Vec::new();
        for (field, indexed) in &event.fields {
            let value = match (indexed.then(|| topics.next()).flatten(), field.ty.word()) {
                (None, _) => data.next(),
                (Some((_, &topic)), Some(word)) => Some(Value::Word(word.fit(topic.into()))),
                // The log has only a hash of it.
                (Some((place, _)), None) => {
                    checks[place] = "false";
                    None
                }
            };
            arguments.push(self.literal(&field.ty, &value.unwrap_or_else(|| blank(&field.ty)), &field.name));
        }
        let is_inherited =
            |member: crate::syntax::Node| member.is(Kind::EventDefinition) && member.name() == event.name;
        let owner = event.definition.filter(|_| self.dialect.emits_foreign_events).filter(|&definition| {
            self.toolbox.0.into_iter().flat_map(lineage).all(|base| base != outermost(definition))
        });
        let name = owner.map_or_else(|| event.name.clone(), |definition| self.refer(definition));
        if owner.is_none() && !self.toolbox.members().any(is_inherited) {
            let declare = |(field, indexed): &(Field<'a>, bool)| {
                let text =
                    format!("{}{} {}", self.type_name(&field.ty), if *indexed { " indexed" } else { "" }, field.name);
                text.trim_end().to_owned()
            };
            let fields: Vec<_> = event.fields.iter().map(declare).collect();
            self.needs.events.insert(format!("event {name}({});", fields.join(", ")));
        }
        let has_own_form =
            [toolbox::EXPECT_EMIT, toolbox::EXPECT_ANY_EMIT].map(|it| self.toolbox.holder_of(it).is_some());
        match self.handle(log.address, |_| true).filter(|_| has_own_form != [false, true] && log.address == callee) {
            Some(emitter) => self.cheat(toolbox::EXPECT_EMIT, &format!("{}, address({emitter})", checks.join(", "))),
            None => self.cheat(toolbox::EXPECT_ANY_EMIT, &checks.join(", ")),
        }
        self.lines.push(format!("emit {name}({});", arguments.join(", ")));
    }

    /// Makes a call, and checks what it returns.
    pub fn assert_results(&mut self, call: &str, outputs: &[Field<'a>], output: &[u8]) {
        let values = types::decode(outputs, output).unwrap_or_default();
        match (outputs, &values[..]) {
            (_, []) => self.lines.push(format!("{call};")),
            ([only], [value @ (Value::Word(_) | Value::Bytes(_))]) => self.assert_value(call, &only.ty, value),
            _ => {
                let names: Vec<_> =
                    outputs.iter().map(|field| self.local(&field.name, plain_name(&field.ty))).collect();
                let declare = |(field, name): (&Field<'a>, &String)| format!("{} {name}", self.local_type(&field.ty));
                let declared: Vec<_> = outputs.iter().zip(&names).map(declare).collect();
                self.lines.push(match &declared[..] {
                    [only] => format!("{only} = {call};"),
                    _ => format!("({}) = {call};", declared.join(", ")),
                });
                for ((field, name), value) in outputs.iter().zip(&names).zip(&values) {
                    self.assert_value(name, &field.ty, value);
                }
            }
        }
    }

    fn assert_value(&mut self, actual: &str, ty: &Ty<'a>, value: &Value) {
        match (ty, value) {
            (Ty::Word(word), Value::Word(value)) => self.assert_word(actual, *word, *value),
            (Ty::Wrapped(node, word), Value::Word(value)) => {
                let unwrapped = format!("{}.unwrap({actual})", self.refer(*node));
                self.assert_word(&unwrapped, *word, *value);
            }
            (Ty::Struct(_, fields), Value::List(values)) => {
                for (field, value) in fields.iter().zip(values) {
                    self.assert_value(&format!("{actual}.{}", field.name), &field.ty, value);
                }
            }
            (_, Value::List(items)) if items.len() > LONGEST_LISTED => {
                let encoded =
                    types::encode(&[Field { name: String::new(), ty: ty.clone() }], std::slice::from_ref(value));
                let hash = format!("keccak256(abi.encode({actual}))");
                self.assert_word(&hash, Word::FixedBytes(32), keccak256(encoded).into());
            }
            (_, Value::List(items)) => {
                self.assert_word(&format!("{actual}.length"), Word::uint(256), U256::from(items.len()));
                for (place, item) in items.iter().enumerate() {
                    self.assert_value(&format!("{actual}[{place}]"), ty.part(place), item);
                }
            }
            _ => {
                let (name, expected) = (self.type_name(ty), self.literal(ty, value, ""));
                if !self.assertion("assertEq", &[&name, &name], &format!("{actual}, {expected}")) {
                    let [actual, expected] = [actual, &expected].map(|it| format!("keccak256(bytes({it}))"));
                    self.assert_equal(&actual, &expected, "bytes32");
                }
            }
        }
    }

    pub fn assert_word(&mut self, actual: &str, ty: Word<'a>, word: U256) {
        let expected = self.word(if ty.is_address() { Word::ADDRESS } else { ty }, word);
        match ty {
            Word::Bool => {
                let is_said = word.is_zero() && self.assertion("assertFalse", &["bool"], actual);
                let claim = format!("{}{actual}", if word.is_zero() { "!" } else { "" });
                if !is_said && !self.assertion("assertTrue", &["bool"], &claim) {
                    self.lines.push(format!("require({claim}, \"expected {expected}\");"));
                }
            }
            Word::Integer(integer) => {
                self.assert_equal(actual, &expected, if integer.signed { "int256" } else { "uint256" })
            }
            Word::FixedBytes(_) => self.assert_equal(actual, &expected, "bytes32"),
            Word::Address { .. } => self.assert_equal(actual, &expected, "address"),
            Word::Contract(_) => self.assert_equal(&format!("address({actual})"), &expected, "address"),
            Word::Enum(_) => {
                self.assert_equal(&format!("uint256({actual})"), &format!("uint256({expected})"), "uint256")
            }
        }
    }

    fn assert_equal(&mut self, actual: &str, expected: &str, ty: &str) {
        if !self.assertion("assertEq", &[ty, ty], &format!("{actual}, {expected}")) {
            self.lines.push(format!("require({actual} == {expected}, \"not the recorded value\");"));
        }
    }

    /// Uses one of the base's assertions, if it has that one.
    fn assertion(&mut self, name: &str, types: &[&str], arguments: &str) -> bool {
        let Some(mutability) = self.toolbox.assertion(name, types) else { return false };
        self.mutability = self.mutability.max(mutability);
        self.lines.push(format!("{name}({arguments});"));
        true
    }
}

fn plain_name(ty: &Ty) -> &'static str {
    if *ty == Ty::Word(Word::Bool) { "flag" } else { "result" }
}

fn blank(ty: &Ty) -> Value {
    match ty {
        Ty::Word(_) | Ty::Wrapped(..) => Value::Word(U256::ZERO),
        Ty::Bytes | Ty::String => Value::Bytes(Vec::new()),
        Ty::Array(element, length) => Value::List(vec![blank(element); length.unwrap_or(0)]),
        Ty::Struct(_, fields) => Value::List(fields.iter().map(|field| blank(&field.ty)).collect()),
    }
}
