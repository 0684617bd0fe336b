//! Environment variables. What a run sets, only that run sees.

use alloy_dyn_abi::{DynSolType, DynSolValue};

use super::{
    strings::{named_types, parse},
    table::prelude::*,
};
use crate::suite::{reasons::plain, text::pattern};

pub fn add(vm: &mut Table) {
    vm.on("setEnv", |cx, (name, value): (String, String)| {
        require!(!name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'), "no variable can be so");
        cx.cheats().variables.edit().insert(name, value);
        done()
    });
    vm.on("envExists", |cx, (name,): (String,)| give(cx.session.variable(&name).is_some()));
    vm.on("resolveEnv", |cx, (text,): (String,)| give(cx.session.interpolate(&text)?));
    for (name, spelled, ty) in named_types() {
        let array = format!("{spelled}[]");
        let forms = [
            (format!("env{name}"), vec!["string"]),
            (format!("env{name}"), vec!["string", "string"]),
            ("envOr".to_owned(), vec!["string", spelled]),
            ("envOr".to_owned(), vec!["string", "string", &array]),
        ];
        for (name, types) in forms {
            let (ty, has_default) = (ty.clone(), name == "envOr");
            vm.on_values(&name, &types, move |cx, values| {
                let (texts, default) = values.split_at(values.len() - usize::from(has_default));
                let value =
                    read(cx, texts[0].as_str().unwrap_or_default(), texts.get(1).and_then(DynSolValue::as_str), &ty);
                Ok(value.or_else(|error| default.first().cloned().ok_or(error))?.abi_encode().into())
            });
        }
    }
}

fn read(cx: &mut Cx, name: &str, separator: Option<&str>, ty: &DynSolType) -> Result<DynSolValue, Stop> {
    let text = cx.session.variable(name).ok_or_else(|| format!("environment variable {name:?} not found"))?;
    let is_own = cx.session.cheats.variables.get().is_some_and(|own| own.contains_key(name));
    let item = |text: &str| {
        let value = parse(text, ty).map_err(|_| format!("failed parsing ${name} as type `{ty}`"))?;
        if !is_own {
            cx.surroundings().keep_secret(&plain(&value), name);
        }
        Ok(value)
    };
    match separator.map(|separator| text.split(separator).map(str::trim).collect::<Vec<_>>()) {
        None => item(&text),
        Some(items) if items.first().is_none_or(|first| first.is_empty()) => Ok(DynSolValue::Array(Vec::new())),
        Some(items) => items.into_iter().map(item).collect::<Result<_, _>>().map(DynSolValue::Array),
    }
}

impl Session<'_> {
    pub(super) fn variable(&mut self, name: &str) -> Option<String> {
        if let Some(own) = self.cheats.variables.get().and_then(|own| own.get(name)) {
            return Some(own.clone());
        }
        self.outside.variables.insert(name.to_owned());
        let surroundings = &self.runner.shared.surroundings;
        let value = surroundings.environment.get(name)?;
        surroundings.keep_secret(value, name);
        Some(value.to_owned())
    }

    /// Fills in each `${NAME}`.
    pub(super) fn interpolate(&mut self, text: &str) -> Result<String, String> {
        let mut filled = text.to_owned();
        for placeholder in pattern!(r"\$\{\s*(.*?)\s*\}").captures_iter(text) {
            let name = &placeholder[1];
            // forge-std's `getChain` knows this message.
            let value = self.variable(name).ok_or_else(|| format!("environment variable `{name}` not found"))?;
            filled = filled.replacen(&placeholder[0], &value, 1);
        }
        Ok(filled)
    }
}
