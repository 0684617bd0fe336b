//! What can be read off Solidity text without a compiler.

use std::collections::BTreeMap;

use crate::{project::Sources, syntax::comments};

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("valid pattern"));
        &*PATTERN
    }};
}
pub(super) use pattern;

/// Comments become spaces, so that every offset stays.
pub fn without_comments(source: &str) -> String {
    let (mut code, mut done) = (String::with_capacity(source.len()), 0);
    for comment in comments(source) {
        code.push_str(&source[done..comment.span.start]);
        code.extend(std::iter::repeat_n(' ', comment.text.len()));
        done = comment.span.end;
    }
    code + &source[done..]
}

/// The offset and name of each contract and library in code without comments.
pub fn contracts(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let declaration = pattern!(r"(?-u:\b)(?:contract|library)\s+([A-Za-z0-9_$]+)\s*(?:\{|(?:is|layout)(?-u:\b))");
    declaration.captures_iter(code).filter_map(|found| found.get(1)).map(|name| (name.start(), name.as_str()))
}

/// forge-std and ds-test, which say nothing about the project that uses them.
pub fn is_test_library(path: &str) -> bool {
    path.split('/').any(|folder| folder.starts_with("forge-std") || folder == "ds-test")
}

/// Each struct's name and the names of its fields, in order.
pub fn structs(sources: &Sources) -> Vec<(String, Vec<String>)> {
    let mut found = BTreeMap::new();
    for (path, text) in sources.iter().filter(|(_, text)| text.contains("struct")) {
        let code = without_comments(text);
        for definition in pattern!(r"(?-u:\b)struct\s+([A-Za-z0-9_$]+)\s*\{([^}]*)\}").captures_iter(&code) {
            let names = pattern!(r"([A-Za-z0-9_$]+)\s*;").captures_iter(&definition[2]);
            found.insert((definition[1].to_owned(), path), names.map(|name| name[1].to_owned()).collect());
        }
    }
    found.into_iter().map(|((name, _), fields)| (name, fields)).collect()
}
