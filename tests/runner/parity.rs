//! The same Solidity under forge and under scx.

use std::{collections::BTreeMap, path::Path};

use serde_json::Value;

use crate::support::{Ran, Scratch};

/// Each test's status and, if it passed, its logs.
pub fn results(ran: &Ran) -> BTreeMap<String, (String, Value)> {
    let mut results = BTreeMap::new();
    for (suite, content) in ran.json().as_object().unwrap() {
        for (test, result) in content["test_results"].as_object().unwrap() {
            let status = result["status"].as_str().unwrap().to_owned();
            let detail = if status == "Success" { &result["decoded_logs"] } else { &result["reason"] };
            results.insert(format!("{suite}::{test}"), (status, detail.clone()));
        }
    }
    results
}

/// Both end each test as its name says, and log the same in those that pass. Returns how many there are.
#[track_caller]
pub fn assert_alike(scx: &Ran, forge: &Ran) -> usize {
    let (ours, theirs) = (results(scx), results(forge));
    assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
    let mut faults = Vec::new();
    for ((name, ours), theirs) in ours.iter().zip(theirs.values()) {
        let named = [("_fails_", "Failure"), ("_skips_", "Skipped"), ("", "Success")];
        let (_, expected) = named.into_iter().find(|(mark, _)| name.contains(mark)).unwrap();
        if ours.0 != expected || theirs.0 != expected || expected == "Success" && ours.1 != theirs.1 {
            faults.push(format!("{name}\n  scx   {} {}\n  forge {} {}", ours.0, ours.1, theirs.0, theirs.1));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    ours.len()
}

fn files(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != "scx-out");
    let read = |entry: walkdir::DirEntry| {
        (entry.path().display().to_string(), std::fs::read(entry.path()).unwrap_or_default())
    };
    entries.map(Result::unwrap).map(read).collect()
}

#[test]
fn cheatcodes_and_test_kinds_end_as_under_forge_and_write_nothing() {
    let project = Scratch::copy_of("tests/runner/fixtures/parity").with_forge_std();
    let before = files(&project.root);
    let scx = project.scx(&["test", "--json", "-vv"]).exits(1);
    assert_eq!(files(&project.root), before);
    assert!(assert_alike(&scx, &project.forge(&["test", "--json", "-vv", "--fuzz-seed", "1"])) > 130);
    assert_eq!(results(&project.scx(&["test", "--json", "-vv", "--jobs", "1"])), results(&scx));
}
