//! The numbers, addresses and strings that a suite's sources spell out.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use alloy_primitives::{B256, U256, hex, keccak256};

use crate::{
    project::Sources,
    suite::text::{self, pattern},
};

/// Each list is sorted.
#[derive(Default)]
pub struct Literals {
    pub numbers: Vec<U256>,
    pub addresses: Vec<U256>,
    /// Strings, hashed and padded.
    pub hashes: Vec<U256>,
    pub strings: Vec<String>,
    pub bytes: Vec<Vec<u8>>,
}

/// Reads each file once, when the first suite that imports it is fuzzed.
pub struct SourceLiterals {
    sources: Sources,
    files: BTreeMap<String, OnceLock<Literals>>,
    suites: BTreeMap<String, OnceLock<Arc<Literals>>>,
}

impl SourceLiterals {
    pub fn new(sources: &Sources) -> Self {
        fn cells<T>(sources: &Sources) -> BTreeMap<String, OnceLock<T>> {
            sources.iter().map(|(path, _)| (path.to_owned(), OnceLock::new())).collect()
        }
        Self { sources: sources.clone(), files: cells(sources), suites: cells(sources) }
    }

    /// Those of a file and of what it imports, so that a test's inputs do not depend on which others run.
    pub fn of(&self, path: &str) -> Arc<Literals> {
        let gather = || {
            let paths = self.sources.closure([path]).into_iter().filter(|path| !text::is_test_library(path));
            let read =
                |path: &str| self.files[path].get_or_init(|| read(self.sources.text(path).map_or("", |text| text)));
            let files: Vec<_> = paths.map(read).collect();
            Arc::new(Literals {
                numbers: union(&files, |file| &file.numbers),
                addresses: union(&files, |file| &file.addresses),
                hashes: union(&files, |file| &file.hashes),
                strings: union(&files, |file| &file.strings),
                bytes: union(&files, |file| &file.bytes),
            })
        };
        self.suites.get(path).map_or_else(Arc::default, |cell| cell.get_or_init(gather).clone())
    }
}

fn union<T: Ord + Clone>(files: &[&Literals], list: impl Fn(&Literals) -> &Vec<T>) -> Vec<T> {
    files.iter().flat_map(|file| list(file)).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

fn read(source: &str) -> Literals {
    let mut found = Literals::default();
    let code = text::without_comments(source);
    let code = pattern!(r"(?-u:\b)(?:pragma|import)\s[^;]*;").replace_all(&code, "");
    let strings = pattern!(r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#);
    for string in strings.find_iter(&code) {
        let inner = &string.as_str()[1..string.len() - 1];
        if code[..string.start()].ends_with("hex") {
            found.bytes.extend(hex::decode(inner.replace('_', "")));
            continue;
        }
        found.hashes.push(keccak256(inner).into());
        found
            .hashes
            .extend((inner.len() <= 32).then(|| U256::from_be_bytes(B256::right_padding_from(inner.as_bytes()).0)));
        found.strings.push(inner.to_owned());
    }
    let code = strings.replace_all(&code, "");
    let number = pattern!(r"(?-u:\b)(?:0x[0-9a-fA-F_]+|[0-9][0-9_]*(?:\.[0-9_]+)?(?:[eE][0-9]+)?)(?: [a-z]+)?");
    let mut previous: Option<(U256, usize)> = None;
    for literal in number.find_iter(&code) {
        let Some(value) = value_of(literal.as_str()) else { continue };
        let is_address = literal.len() == 42 && literal.as_str().starts_with("0x");
        if is_address { &mut found.addresses } else { &mut found.numbers }.push(value);
        // Constants are often written as `2 ** 96` or `1_000 * 1e18`.
        let folded = previous.and_then(|(left, end)| match code[end..literal.start()].trim() {
            "**" => left.checked_pow(value),
            "<<" => left.checked_shl(value.try_into().ok()?),
            "*" => left.checked_mul(value),
            _ => None,
        });
        found.numbers.extend(folded);
        previous = Some((folded.unwrap_or(value), literal.end()));
    }
    found
}

/// A number, with its unit if a word follows it.
fn value_of(literal: &str) -> Option<U256> {
    let mut words = literal.split_whitespace();
    let digits = words.next()?.replace('_', "").to_lowercase();
    if digits.starts_with("0x") {
        return digits.parse().ok();
    }
    let unit: u64 = match words.next().unwrap_or_default() {
        "gwei" => 1_000_000_000,
        "ether" => 1_000_000_000_000_000_000,
        "minutes" => 60,
        "hours" => 3600,
        "days" => 86_400,
        "weeks" => 604_800,
        _ => 1,
    };
    let (mantissa, exponent) = digits.split_once('e').unwrap_or((&digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let ten_to = |power: usize| U256::from(10).checked_pow(U256::from(power));
    let scaled = U256::from_str_radix(&format!("{whole}{fraction}"), 10).ok()?.checked_mul(U256::from(unit))?;
    Some(scaled.checked_mul(ten_to(exponent.parse().ok()?)?)? / ten_to(fraction.len())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_and_simple_constant_expressions_are_worked_out() {
        let found =
            read("pragma solidity 0.8.28;\nuint a = 1.5 ether; // 7\nuint b = 3 * 2 days; uint8 c = 2 ** 7; \"9\"");
        let expected = [1_500_000_000_000_000_000_u64, 3, 172_800, 518_400, 2, 7, 128];
        assert_eq!(found.numbers, expected.map(U256::from));
        assert_eq!(found.strings, ["9"]);
    }
}
