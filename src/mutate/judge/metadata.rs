//! Any edit changes the hash of the sources that solc appends to bytecode, and that alone is no kill.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::project::{Build, Code};

static HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s-u)\x64ipfs\x58\x22.{34}|\x65bzzr1\x58\x20.{32}").expect("valid pattern"));

/// Gives a mutant's contracts, and those that they embed, the original's hashes.
pub fn restore(mutated: &mut Build, original: &Build) {
    for artifact in &mut mutated.artifacts {
        let name = (&artifact.path, &artifact.name, &artifact.solc);
        if let Some(original) = original.artifacts.iter().find(|other| (&other.path, &other.name, &other.solc) == name)
        {
            copy_hashes(&original.creation, &mut artifact.creation);
            copy_hashes(&original.runtime, &mut artifact.runtime);
        }
    }
}

fn copy_hashes(from: &Code, to: &mut Code) {
    let [old, new] = [from, to].map(|code| HASH.find_iter(&code.bytes).map(|hash| hash.range()).collect::<Vec<_>>());
    if old.iter().map(ExactSizeIterator::len).eq(new.iter().map(ExactSizeIterator::len)) {
        let mut bytes = to.bytes.to_vec();
        old.into_iter().zip(new).for_each(|(old, new)| bytes[new].copy_from_slice(&from.bytes[old]));
        to.bytes = bytes.into();
    }
}
