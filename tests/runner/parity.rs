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

#[test]
fn each_evm_version_has_the_opcodes_and_precompiles_that_it_has_under_forge() {
    let versions = "byzantium constantinople petersburg istanbul berlin london paris shanghai cancun prague osaka";
    let test = |version| {
        format!("/// forge-config: default.evm_version = '{version}'\nfunction test_{version}() public {{ show(); }}\n")
    };
    let source = format!(
        r#"interface Vm {{ function etch(address, bytes calldata) external; }}
        contract T {{
            event log_bytes(bytes);
            function run(bytes memory code) internal returns (bool ok) {{
                Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).etch(address(0xC0DE), code);
                (ok,) = address(0xC0DE).call{{gas: 99999}}("");
            }}
            function rejects(uint160 precompile) internal returns (bool) {{
                (bool ok,) = address(precompile).call{{gas: 99999}}("x");
                return !ok;
            }}
            function show() internal {{
                emit log_bytes(abi.encodePacked(run(hex"30301b"), run(hex"46"), run(hex"48"), run(hex"5f"), run(hex"305c"), run(hex"301e")));
                emit log_bytes(abi.encodePacked(rejects(9), rejects(10), rejects(11), block.difficulty));
            }}
            {}
        }}"#,
        versions.split(' ').map(test).collect::<String>()
    );
    let project = Scratch::with_files(&[("test/T.t.sol", &source)]);
    project
        .write("foundry.toml", &(project.read("foundry.toml") + "evm_version = 'byzantium'\nblock_difficulty = 7\n"));
    let arguments = ["test", "--json", "-vv"];
    assert_eq!(assert_alike(&project.scx(&arguments), &project.forge(&arguments)), 11);
}
