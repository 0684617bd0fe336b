//! Identifiers, string literals and comments.

use std::{collections::BTreeSet, fmt::Write};

/// Those that a parameter's name is likely to become once it has lost its underscores.
const RESERVED: &str = "address after alias bool byte bytes case contract copy days default error ether event final hours \
    in int length let library mapping match minutes msg new of override partial payable reference return seconds static \
    storage string super switch this tx type uint var weeks block abi calldata memory function interface public private";

pub fn capitalised(word: &str) -> String {
    let mut letters = word.trim_start_matches('_').chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// `ERC20Mock` gives `erc20Mock`, and `ECDSALib` gives `ecdsaLib`.
pub fn uncapitalised(word: &str) -> String {
    let capitals = word.bytes().take_while(u8::is_ascii_uppercase).count();
    let starts_next_word = capitals > 1 && word.as_bytes().get(capitals).is_some_and(u8::is_ascii_lowercase);
    let (head, rest) = word.split_at(capitals - usize::from(starts_next_word));
    head.to_ascii_lowercase() + rest
}

/// `NOT_AUTHORIZED` and `not authorized` give `NotAuthorized`.
pub fn camel_case(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(6);
    let is_shouted = |word: &str| !word.contains(|c: char| c.is_ascii_lowercase());
    words
        .map(|word| if is_shouted(word) { capitalised(&word.to_ascii_lowercase()) } else { capitalised(word) })
        .collect()
}

/// The first of `stem`, `stem2`, `stem3`, … that is free.
pub fn unused(stem: &str, separator: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let is_free = |name: &String| !is_taken(name) && !RESERVED.split_whitespace().any(|word| word == name);
    let numbered = (2..).map(|number| format!("{stem}{separator}{number}"));
    [stem.to_owned()].into_iter().chain(numbered).find(is_free).expect("numbers do not run out")
}

/// Every word of some code that does not follow a dot.
pub fn identifiers(code: &str) -> BTreeSet<&str> {
    let paths = code.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$' | '.'));
    paths.filter_map(|path| path.strip_prefix("this.").unwrap_or(path).split('.').next()).collect()
}

/// A literal of any bytes.
pub fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b' '..=b'~' => text.push(byte.into()),
            _ => write!(text, "\\x{byte:02x}").expect("strings take any text"),
        }
    }
    text + "\""
}

/// solc ends a comment at any line break of Unicode, and rejects one that changes the direction of writing.
pub fn comment(text: &str) -> String {
    let is_plain = |c: char| !c.is_control() && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    format!("// {}", text.chars().map(|c| if is_plain(c) { c } else { '?' }).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_made_from_any_text() {
        assert_eq!(
            ["ERC20Mock", "ECDSALib", "Math", "WETH"].map(uncapitalised),
            ["erc20Mock", "ecdsaLib", "math", "weth"]
        );
        assert_eq!(["NOT_AUTHORIZED", "too high!", "é"].map(camel_case), ["NotAuthorized", "TooHigh", ""]);
        assert_eq!(unused("type", "", |name| name == "type2"), "type3");
    }

    #[test]
    fn text_cannot_end_its_literal_or_comment() {
        assert_eq!(quoted("a\"\\\né".as_bytes()), r#""a\"\\\x0a\xc3\xa9""#);
        assert_eq!(comment("a\u{85}b\u{202e}"), "// a?b?");
    }
}
