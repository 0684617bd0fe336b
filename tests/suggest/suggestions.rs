use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    is_undetected, mutants,
    support::{Scratch, copy_folder},
};

fn ids<'a>(mutants: impl Iterator<Item = &'a Value>) -> BTreeSet<&'a str> {
    mutants.map(|mutant| mutant["id"].as_str().unwrap()).collect()
}

/// Copies the tests in, and checks that forge takes them and that they kill what the report says.
fn adopt(project: &Scratch, report: &Value) {
    project.forge(&["fmt", "--check", "scx-out/suggested"]).exits(0);
    copy_folder(&project.root.join("scx-out/suggested"), &project.root.join("test"));
    let run = project.forge(&["test"]).exits(0);
    assert!(!run.stdout.contains("Warning"), "{}", run.stdout);
    let after = project.scx(&["mutate", "--json"]).exits(0).json();
    let without_test = mutants(report).filter(is_undetected).filter(|mutant| mutant["suggestedTest"].is_null());
    assert_eq!(ids(mutants(&after).filter(is_undetected)), ids(without_test));
}

fn test_for<'a>(report: &'a Value, function: &str, description: &str) -> &'a str {
    let mut all = mutants(report).filter(|mutant| mutant["function"] == function);
    let mutant = all.find(|mutant| mutant["description"].as_str().unwrap().contains(description)).unwrap();
    mutant["suggestion"]["code"].as_str().unwrap_or_else(|| panic!("no test for {mutant:#}"))
}

#[test]
fn the_vaults_survivors_get_tests_that_forge_passes_and_that_kill_them() {
    let project = Scratch::copy_of("examples/vault");
    let report = project.scx(&["mutate", "--suggest", "--json"]).exits(0).json();
    let undetected = mutants(&report).filter(is_undetected).count();
    let answered: Vec<_> = mutants(&report).filter_map(|mutant| mutant["suggestion"]["name"].as_str()).collect();
    assert!(answered.len() * 10 >= undetected * 8, "{} of {undetected}", answered.len());
    assert!(answered.iter().collect::<BTreeSet<_>>().len() < answered.len(), "no test is shared");
    assert!(test_for(&report, "Vault.withdraw", "`>=` with `>`").contains("vm.warp(block.timestamp + 7 days);"));
    assert!(test_for(&report, "Vault.setFee", "`<=` with `<`").contains("vault.setFee(500);"));

    let shown = project.scx(&["report", "scx-out/mutation.json", "--html"]).exits(0);
    shown
        .prints("    function test_setFee_revertsWithNotOwner() public {\n")
        .prints("confirm that it is the intended one");
    adopt(&project, &report);

    // The reference agrees, on the patched text.
    let boundary = mutants(&report).find(|it| it["description"] == "replaced `>=` with `>`").unwrap();
    let judged = project
        .command(env!("CARGO_BIN_EXE_scx"))
        .env("FOUNDRY_SOLC", crate::support::solc("0.8.28"))
        .args(["mutate", "--engine", "forge", "--json", "--only", boundary["id"].as_str().unwrap()])
        .output()
        .unwrap();
    let judged: Value = serde_json::from_slice(&judged.stdout).unwrap();
    assert!(mutants(&judged).next().unwrap()["killedBy"][0].as_str().unwrap().contains("VaultSuggestedTest"));
}

#[test]
fn structs_mocks_pranks_constructors_and_internal_functions_are_within_reach() {
    let project = Scratch::copy_of("tests/fixtures/suggest");
    project.write("test/Market.t.sol", &project.read("test/Market.t.sol").replace('\n', "\r\n"));
    project.write("test/MarketSuggested.t.sol", "// SPDX-License-Identifier: MIT\npragma solidity 0.8.28;\n");
    project.write("foundry.toml", &(project.read("foundry.toml") + "[fmt]\ntab_width = 2\n"));
    let report = project.scx(&["mutate", "--suggest", "--json"]).exits(0).json();
    for (function, description, expected) in [
        ("Market.place", "`<` with `<=`", "Price.wrap(123456)"),
        ("Market.place", "floor()` with `false`", "Market.BelowFloor.selector"),
        ("Market.constructor", "deleted `emit", "emit Market.Opened("),
        ("Market.redeem", "`true` with `false`", "market.redeem(8675309123379)"),
        ("Tally.add", "deleted", "tally.read()"),
        ("halve", "`/` with", "exposed_halve("),
        ("Pausable._pause", "deleted `require", "exposed_pause()"),
    ] {
        let test = test_for(&report, function, description);
        assert!(test.contains(expected), "no `{expected}` in:\n{test}");
    }
    assert!(!project.root.join("scx-out/suggested/MarketSuggested.t.sol").exists(), "a copy would overwrite a file");

    let mut larger = mutants(&report).filter(|mutant| mutant["function"] == "Market.larger");
    let equivalent = larger.find(|mutant| mutant["description"] == "replaced `a == b` with `false`").unwrap();
    assert_eq!((&equivalent["status"], &equivalent["suggestedTest"]), (&"NoCoverage".into(), &Value::Null));
    assert!(equivalent["search"]["reached"].as_u64().unwrap() > 500, "{equivalent:#}");
    project.scx(&["report", "scx-out/mutation.json"]).exits(0).prints("it may be equivalent");
    adopt(&project, &report);
}

#[test]
fn no_secret_of_the_environment_ends_up_in_a_test() {
    let project = Scratch::with_files(&[
        (
            "src/Safe.sol",
            "pragma solidity 0.8.28; contract Safe { uint public key; function set(uint to) external { key = to; } function opens(uint guess) external view returns (bool) { return guess == key; } }",
        ),
        (
            "test/Safe.t.sol",
            r#"pragma solidity 0.8.28; import "../src/Safe.sol";
            interface Vm { function envUint(string calldata) external view returns (uint); }
            contract SafeTest { Safe safe = new Safe();
                function setUp() public { safe.set(Vm(address(uint160(uint(keccak256("hevm cheat code"))))).envUint("KEY")); }
                function test_opens() public view { safe.opens(1); } }"#,
        ),
    ]);
    let output = project
        .scx_command()
        .env("KEY", "918273645546372819")
        .args(["mutate", "--suggest", "--json"])
        .output()
        .unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("new Safe()") && report.contains("suggestedTest"), "{report}");
    assert!(!report.contains("9182736455463728"));
}
