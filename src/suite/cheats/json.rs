//! The cheatcodes that read and write JSON and TOML.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use super::{
    disk::Use,
    files,
    json_values::{coerce, described_type, from_toml, guess, to_json, to_toml},
    strings::named_types,
    table::prelude::*,
};
use crate::{evm::Memo, suite::text::pattern};

/// What `serialize…` has put together, by the object's key.
pub type Objects = BTreeMap<String, BTreeMap<String, Value>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Format {
    Json,
    Toml,
}

pub fn add(vm: &mut Table) {
    vm.on("keyExists", |_, (text, key): (String, String)| give(!select(Format::Json, text, &key)?.is_empty()));
    for (name, format) in [("Json", Format::Json), ("Toml", Format::Toml)] {
        add_reading(vm, name, format);
        vm.on(&format!("write{name}"), move |cx, (json, path): (String, String)| {
            files::write(cx, &path, format.print(lenient(json))?)
        });
        vm.on(&format!("write{name}"), move |cx, (json, path, key): (String, String, String)| {
            let file = cx.allowed(&path, Use::Read)?;
            let mut document = match cx.is_folder(&file)? {
                Some(_) => format.parse(std::str::from_utf8(&cx.read(&file)?)?)?,
                None => Map::new().into(),
            };
            *place(&mut document, &key)? = lenient(json);
            files::write(cx, &path, format.print(document)?)
        });
    }
    for (name, ty, _) in named_types() {
        for ty in [ty.to_owned(), format!("{ty}[]")] {
            vm.on_values(&format!("serialize{name}"), &["string", "string", &ty], |cx, values| {
                let [object, key] = [&values[0], &values[1]].map(|text| text.as_str().unwrap_or_default().to_owned());
                serialise(cx, object, key, &values[2])
            });
        }
    }
    vm.on("serializeUintToHex", |cx, (object, key, number): (_, _, U256)| {
        serialise(cx, object, key, &format!("{number:#x}").into())
    });
    vm.on("serializeJson", |cx, (object, json): (String, String)| {
        cx.cheats().json.edit().insert(object, serde_json::from_str(&json)?);
        give(json)
    });
    vm.on("serializeJsonType", |cx, (ty, data): (String, Bytes)| {
        give(to_json(&typed(cx, &ty)?.abi_decode(&data)?).to_string())
    });
    vm.on("serializeJsonType", |cx, (object, key, ty, data): (_, _, String, Bytes)| {
        let value = typed(cx, &ty)?.abi_decode(&data)?;
        serialise(cx, object, key, &value)
    });
}

fn add_reading(vm: &mut Table, name: &str, format: Format) {
    let guessed = move |cx: &mut Cx, (text, key): (String, String)| {
        let found = select(format, text, &key)?;
        let mut values =
            found.iter().map(|value| guess(value, cx.surroundings().structs())).collect::<Result<Vec<_>, _>>()?;
        let value = if values.len() > 1 { Some(DynSolValue::Array(values)) } else { values.pop() };
        give(Bytes::from(value.map(|value| value.abi_encode()).unwrap_or_default()))
    };
    let coerced = move |text, key: &str, ty: &DynSolType| -> Answer {
        Ok(coerce(&only(format, text, key)?, ty)?.abi_encode().into())
    };
    vm.on(&format!("parse{name}"), move |cx, (text,)| guessed(cx, (text, "$".to_owned())));
    vm.on(&format!("parse{name}"), guessed);
    vm.on(&format!("keyExists{name}"), move |_, (text, key): (_, String)| {
        give(!select(format, text, &key)?.is_empty())
    });
    vm.on(&format!("parse{name}Keys"), move |_, (text, key): (_, String)| {
        give(
            only(format, text, &key)?
                .as_object()
                .ok_or_else(|| format!("{key:?} is not an object"))?
                .keys()
                .collect::<Vec<_>>(),
        )
    });
    for (kind, _, ty) in named_types() {
        for (suffix, ty) in [("Array", DynSolType::Array(ty.clone().into())), ("", ty)] {
            vm.on(&format!("parse{name}{kind}{suffix}"), move |_, (text, key): (_, String)| coerced(text, &key, &ty));
        }
    }
    vm.on(&format!("parse{name}Type"), move |cx, (text, ty): (_, String)| give(coerced(text, "$", &typed(cx, &ty)?)?));
    vm.on(&format!("parse{name}Type"), move |cx, (text, key, ty): (_, String, String)| {
        give(coerced(text, &key, &typed(cx, &ty)?)?)
    });
    vm.on(&format!("parse{name}TypeArray"), move |cx, (text, key, ty): (_, String, String)| {
        give(coerced(text, &key, &DynSolType::Array(typed(cx, &ty)?.into()))?)
    });
}

impl Format {
    fn parse(self, text: &str) -> Result<Value, Stop> {
        match self {
            Self::Json => serde_json::from_str(text).map_err(|error| format!("failed parsing JSON: {error}").into()),
            Self::Toml => {
                toml::from_str(text).map(from_toml).map_err(|error| format!("failed parsing TOML: {error}").into())
            }
        }
    }

    fn print(self, value: Value) -> Answer {
        let text = if self == Self::Json {
            serde_json::to_string_pretty(&value)?
        } else {
            toml::to_string_pretty(&to_toml(value))?
        };
        Ok(text.into_bytes().into())
    }
}

fn typed(cx: &Cx, description: &str) -> Result<DynSolType, Stop> {
    described_type(description, cx.surroundings().structs())
}

/// Text that is not JSON is a string.
fn lenient(text: String) -> Value {
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}

fn select(format: Format, text: String, key: &str) -> Result<Vec<Value>, Stop> {
    // Tests ask one document for many keys.
    thread_local!(static PARSED: RefCell<Memo<(Format, String), Rc<Value>>> = RefCell::new(Memo::holding(8 << 20)));
    let source = (format, text);
    let document = match PARSED.with_borrow(|parsed| parsed.get(&source).cloned()) {
        Some(document) => document,
        None => {
            let (document, weight) = (Rc::new(format.parse(&source.1)?), source.1.len() + 64);
            PARSED.with_borrow_mut(|parsed| parsed.insert(source, document.clone(), weight));
            document
        }
    };
    Ok(JsonPath::parse(&standard_path(key))?.query(&document).into_iter().cloned().collect())
}

/// forge takes paths that RFC 9535 does not: no `$`, `.[0]`, and names with any characters after a dot.
fn standard_path(key: &str) -> String {
    let rest = key.strip_prefix('$').unwrap_or(key);
    let segment = pattern!(r#"\.?(\[(?:'[^']*'|"[^"]*"|[^\]])*\])|(\.?)\.([^.\[*]+)|\.$"#);
    let standard = |found: &regex::Captures| match (found.get(1), found.get(3)) {
        (Some(brackets), _) => brackets.as_str().to_owned(),
        (_, Some(name)) => format!("{}[{}]", found[2].repeat(2), Value::from(name.as_str())),
        _ => String::new(),
    };
    format!("${}", segment.replace_all(rest, standard))
}

fn only(format: Format, text: String, key: &str) -> Result<Value, Stop> {
    let [value] = select(format, text, key)?
        .try_into()
        .map_err(|_| format!("path {key:?} must return exactly one JSON value"))?;
    Ok(value)
}

/// The value at a dotted key, with objects made on the way to it.
fn place<'v>(document: &'v mut Value, key: &str) -> Result<&'v mut Value, Stop> {
    let mut names = key.trim_start_matches('$').split('.').filter(|name| !name.is_empty()).peekable();
    require!(names.peek().is_some(), "the key is empty");
    names.try_fold(document, |value, name| {
        let object = value.as_object_mut().ok_or_else(|| format!("{name:?} is not in an object"))?;
        Ok(object.entry(name).or_insert_with(|| Map::new().into()))
    })
}

fn serialise(cx: &mut Cx, object: String, key: String, value: &DynSolValue) -> Answer {
    let object = cx.cheats().json.edit().entry(object).or_default();
    object.insert(key, to_json(value));
    give(serde_json::to_string(object)?)
}
