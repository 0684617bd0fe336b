//! The values of a suite's `fixture…` functions and arrays. They feed its fuzz tests, and are its tables' rows.

use std::collections::BTreeMap;

use alloy_dyn_abi::{DynSolType, DynSolValue, FunctionExt, JsonAbiExt};
use alloy_json_abi::Function;
use alloy_primitives::{Bytes, U256};

use super::Parameters;
use crate::{evm::Evm, suite::session::Session};

/// A getter that answers for every index is no array.
const MAX_VALUES: usize = 100_000;

#[derive(Clone, Default, PartialEq)]
pub struct Examples(BTreeMap<String, Vec<DynSolValue>>);

/// `fixtureAmount` serves `amount`, `_amount` and `Amount_`.
pub fn key(name: &str) -> String {
    name.trim_matches('_').to_ascii_lowercase()
}

impl Examples {
    pub fn read(session: &mut Session, evm: &mut Evm) -> Self {
        let mut examples = BTreeMap::new();
        for function in session.contract().abi.functions() {
            let Some(name) = function.name.strip_prefix("fixture") else { continue };
            let values = if function.inputs.is_empty() {
                match ask(session, evm, function, &[]) {
                    Some(DynSolValue::Array(values) | DynSolValue::FixedArray(values)) => values,
                    _ => continue,
                }
            } else {
                (0..MAX_VALUES).map_while(|index| ask(session, evm, function, &[U256::from(index).into()])).collect()
            };
            examples.insert(key(name), values);
        }
        Self(examples)
    }

    pub(super) fn of(&self, name: &str, ty: &DynSolType) -> &[DynSolValue] {
        self.0
            .get(name)
            .filter(|values| values.first().is_some_and(|value| ty.matches(value)))
            .map_or(&[], Vec::as_slice)
    }

    /// How many rows a table test has, or why it has none.
    pub fn rows(&self, parameters: &Parameters) -> Result<usize, String> {
        let (first, ty) = parameters.inputs.first().ok_or("a table test needs a parameter")?;
        let rows = self.of(first, ty).len();
        for (name, ty) in &parameters.inputs {
            match self.of(name, ty).len() {
                0 => return Err(format!("no `fixture…` has values for the parameter `{name}`")),
                count if count != rows => return Err(format!("`{name}` has {count} values, and `{first}` has {rows}")),
                _ => {}
            }
        }
        Ok(rows)
    }

    pub fn row(&self, parameters: &Parameters, row: usize) -> Result<Bytes, String> {
        let row = row % self.rows(parameters)?;
        Ok(parameters.encode(parameters.inputs.iter().map(|(name, ty)| self.of(name, ty)[row].clone()).collect()))
    }
}

fn ask(session: &mut Session, evm: &mut Evm, function: &Function, arguments: &[DynSolValue]) -> Option<DynSolValue> {
    let output = session.ask(evm, function.abi_encode_input(arguments).ok()?.into())?;
    let mut values = function.abi_decode_output(&output).ok()?;
    if values.len() == 1 { values.pop() } else { Some(DynSolValue::Tuple(values)) }
}
