//! What `console.log` and ds-test's `log…` events say.

use std::{collections::HashMap, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Log, keccak256};

use super::CONSOLE;
use crate::suite::{
    reasons::{Reasons, plain},
    text::pattern,
};

/// The parameters of each of the console's functions, by selector.
static FUNCTIONS: LazyLock<HashMap<Vec<u8>, DynSolType>> = LazyLock::new(|| {
    let mut lists = vec![String::new()];
    for _ in 0..4 {
        let longer =
            |list: &String| ["uint256", "string", "bool", "address", "int256"].map(|ty| format!("{list},{ty}"));
        lists = lists.iter().flat_map(longer).chain([String::new()]).collect();
    }
    let mut signatures: Vec<_> = lists.iter().map(|list| format!("log({})", list.trim_start_matches(','))).collect();
    let sized = (1..=32).map(|size| format!("bytes{size}"));
    for ty in ["uint256", "int256", "string", "bool", "address", "bytes"].map(str::to_owned).into_iter().chain(sized) {
        signatures.push(format!("log{}{}({ty})", ty[..1].to_uppercase(), ty[1..].trim_end_matches("256")));
    }
    // Older consoles hash `uint` and `int` as they are written.
    let spellings = signatures.into_iter().flat_map(|signature| [signature.replace("int256", "int"), signature]);
    let entry = |signature: String| {
        Some((keccak256(&signature)[..4].to_vec(), signature[signature.find('(')?..].parse().ok()?))
    };
    spellings.filter_map(entry).collect()
});

/// The console reverts on anything else, such as a plain payment.
pub fn is_log(input: &[u8]) -> bool {
    input.get(..4).is_some_and(|selector| FUNCTIONS.contains_key(selector))
}

pub fn log_line(reasons: &Reasons, log: &Log) -> Option<String> {
    if log.address != CONSOLE {
        let (_, values) = reasons.decode_event(&log.data).filter(|(name, _)| name.starts_with("log"))?;
        return Some(values.iter().map(plain).collect::<Vec<_>>().join(": "));
    }
    let (selector, arguments) = log.data.data.split_at_checked(4)?;
    let decoded = FUNCTIONS.get(selector)?.abi_decode_params(arguments).ok()?;
    let mut values = decoded.as_fixed_seq()?.iter().peekable();
    let format = values.next_if(|first| matches!(first, DynSolValue::String(_))).and_then(DynSolValue::as_str);
    let fill = |found: &regex::Captures| values.next().map_or_else(|| found[0].to_owned(), plain);
    let start = format.map(|format| pattern!("%[sdio]").replace_all(format, fill).into_owned());
    Some(start.into_iter().chain(values.map(plain)).collect::<Vec<_>>().join(" "))
}
