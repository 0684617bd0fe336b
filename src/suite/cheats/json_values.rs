//! Between JSON, TOML and Solidity values, by forge's rules.

use std::collections::BTreeMap;

use alloy_dyn_abi::{DynSolType, DynSolValue, Resolver, eip712_parser::EncodeType};
use alloy_primitives::{I256, hex};
use serde_json::{Map, Value};

use super::{strings::parse, table::prelude::*};
use crate::suite::reasons::literal;

/// Each struct's name and the names of its fields.
pub type Structs<'a> = &'a [(String, Vec<String>)];

/// A value whose type is guessed. An object's fields come in the order of a struct that has them, or sorted.
pub fn guess(value: &Value, structs: Structs) -> Result<DynSolValue, Stop> {
    Ok(match value {
        Value::Null => DynSolValue::FixedBytes(B256::ZERO, 32),
        Value::Bool(value) => DynSolValue::Bool(*value),
        Value::Array(items) => {
            DynSolValue::Array(items.iter().map(|item| guess(item, structs)).collect::<Result<_, _>>()?)
        }
        Value::Object(object) => {
            let fits = |fields: &&Vec<String>| {
                fields.len() == object.len() && fields.iter().all(|name| object.contains_key(name))
            };
            let values: Vec<_> = match structs.iter().map(|(_, fields)| fields).find(fits) {
                Some(fields) => fields.iter().map(|name| &object[name]).collect(),
                None => object.iter().collect::<BTreeMap<_, _>>().into_values().collect(),
            };
            DynSolValue::Tuple(values.into_iter().map(|value| guess(value, structs)).collect::<Result<_, _>>()?)
        }
        Value::Number(number) => {
            let text = number.to_string();
            let digits = if text.contains('e') { number.as_f64().unwrap_or(f64::NAN).to_string() } else { text };
            let whole = U256::from_str_radix(&digits, 10)
                .map(Into::into)
                .or_else(|_| I256::from_dec_str(&digits).map(Into::into));
            whole.map_err(|_| format!("unsupported JSON number: {number}"))?
        }
        Value::String(text) => guess_text(text)?,
    })
}

fn guess_text(text: &str) -> Result<DynSolValue, Stop> {
    if let Some(digits) = text.strip_prefix("0x") {
        require!(digits.len() != 39, "{text} is one digit short of an address");
        if let Ok(bytes) = hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2))) {
            return Ok(match bytes.len() {
                20 => Address::from_slice(&bytes).into(),
                32 => DynSolValue::FixedBytes(B256::from_slice(&bytes), 32),
                _ => DynSolValue::Bytes(bytes),
            });
        }
    }
    // Numbers that are too large for JSON are written as strings.
    Ok(match (text.parse::<I256>(), text.parse::<U256>()) {
        (Ok(number), _) if i64::try_from(number).is_err() => number.into(),
        (_, Ok(number)) if u64::try_from(number).is_err() => number.into(),
        _ => text.to_owned().into(),
    })
}

pub fn coerce(value: &Value, ty: &DynSolType) -> Result<DynSolValue, Stop> {
    fn each<'a>(pairs: impl Iterator<Item = (&'a Value, &'a DynSolType)>) -> Result<Vec<DynSolValue>, Stop> {
        pairs.map(|(value, ty)| coerce(value, ty)).collect()
    }
    match (value, ty) {
        (Value::Array(items), DynSolType::Array(ty)) => {
            each(items.iter().map(|item| (item, &**ty))).map(DynSolValue::Array)
        }
        (Value::Array(items), DynSolType::FixedArray(ty, length)) if items.len() == *length => {
            each(items.iter().map(|item| (item, &**ty))).map(DynSolValue::FixedArray)
        }
        (Value::Array(items), DynSolType::Tuple(types)) if items.len() == types.len() => {
            each(items.iter().zip(types)).map(DynSolValue::Tuple)
        }
        (Value::Object(object), DynSolType::CustomStruct { prop_names, tuple, .. }) => {
            let field = |name: &String| object.get(name).ok_or_else(|| format!("the object has no field {name:?}"));
            let values = prop_names.iter().map(field).collect::<Result<Vec<_>, _>>()?;
            each(values.into_iter().zip(tuple)).map(DynSolValue::Tuple)
        }
        (Value::Array(_), _) => Err(format!("expected {ty}, found array").into()),
        (Value::Object(_), _) => Err(format!("expected {ty}, found JSON object").into()),
        (Value::String(text), DynSolType::String) => Ok(text.clone().into()),
        (Value::String(text), _) => parse(text, ty),
        _ => parse(&value.to_string(), ty),
    }
}

pub fn to_json(value: &DynSolValue) -> Value {
    match value {
        DynSolValue::Bool(value) => Value::Bool(*value),
        // So that one serialised object can be put in another.
        DynSolValue::String(text) => serde_json::from_str(text).map_or_else(|_| text.clone().into(), Value::Object),
        &DynSolValue::Uint(number, _) => u64::try_from(number).map_or_else(|_| literal(value).into(), Value::from),
        &DynSolValue::Int(number, _) => i64::try_from(number).map_or_else(|_| literal(value).into(), Value::from),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) | DynSolValue::Tuple(items) => {
            items.iter().map(to_json).collect()
        }
        DynSolValue::CustomStruct { prop_names, tuple, .. } => {
            prop_names.iter().cloned().zip(tuple.iter().map(to_json)).collect::<Map<_, _>>().into()
        }
        _ => literal(value).into(),
    }
}

/// A Solidity type, or structs as EIP-712 writes them.
pub fn described_type(description: &str, structs: Structs) -> Result<DynSolType, Stop> {
    if let Ok(ty) = DynSolType::parse(description) {
        return Ok(ty);
    }
    let types = EncodeType::parse(description)?.types;
    let mut resolver = Resolver::default();
    types.iter().for_each(|ty| resolver.ingest(ty.to_owned()));
    let mut ty = resolver.resolve(types.first().ok_or("the type's description is not valid")?.type_name)?;
    order_as_declared(&mut ty, structs);
    Ok(ty)
}

fn order_as_declared(ty: &mut DynSolType, structs: Structs) {
    match ty {
        DynSolType::Array(item) | DynSolType::FixedArray(item, _) => order_as_declared(item, structs),
        DynSolType::CustomStruct { name, prop_names, tuple } => {
            tuple.iter_mut().for_each(|field| order_as_declared(field, structs));
            let place = |field: &String| prop_names.iter().position(|other| other == field);
            let mut declared = structs.iter().filter(|(other, _)| other == name);
            if let Some(order) = declared.find_map(|(_, fields)| fields.iter().map(place).collect::<Option<Vec<_>>>()) {
                (*prop_names, *tuple) = order.into_iter().map(|at| (prop_names[at].clone(), tuple[at].clone())).unzip();
            }
        }
        _ => {}
    }
}

/// TOML has no null, so the string stands for it.
pub fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) if text == "null" => Value::Null,
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => number.to_string().into(),
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, value)| (key, from_toml(value))).collect(),
    }
}

pub fn to_toml(value: Value) -> toml::Value {
    match value {
        Value::Null => "null".into(),
        Value::Bool(value) => value.into(),
        Value::String(text) => text.into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or(f64::NAN).into(), Into::into),
        Value::Array(items) => toml::Value::Array(items.into_iter().map(to_toml).collect()),
        Value::Object(object) => {
            toml::Value::Table(object.into_iter().map(|(key, value)| (key, to_toml(value))).collect())
        }
    }
}
