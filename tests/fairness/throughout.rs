//! Properties about the moments inside a transaction. Each property's name starts with its verdict.

use crate::{language::assert_verdicts, property, support::Scratch, text};

const SOURCE: &str = r#"pragma solidity ^0.8.0;
/// @custom:fairness actors alice, bob
/// @custom:fairness always holds_between: key == 1
/// @custom:fairness throughout violated_restored: key == old(key)
/// @custom:fairness throughout holds_premiseInside: key != 1 -> key == 2
/// @custom:fairness throughout violated_atTheEnd: !used
contract Keys {
    uint256 key = 1;
    bool used;
    function use() external { key = 2; key = 1; used = true; }
    function fail() external { key = 3; revert(); }
}
/// @custom:fairness actors alice, bob
/// @custom:fairness receiver bob rejects, reenters
/// @custom:fairness deploy() value 2
/// @custom:fairness throughout violated_paidFirst: address(this).balance >= owed
/// @custom:fairness throughout holds_undone: owed <= old(owed)
/// @custom:fairness throughout violated_atTheStart: owed < 2
/// @custom:fairness throughout violated_private: !busy
contract Debt {
    uint256 owed = 2;
    bool private busy;
    constructor() payable {}
    function pay() external { require(!busy); busy = true; send(); owed -= 1; busy = false; }
    function send() internal { (bool sent,) = msg.sender.call{value: 1}(""); require(sent); }
    function attempt() external { try this.fail() {} catch {} }
    function fail() external { owed = 9; owed = 8; revert(); }
}"#;

#[test]
fn a_lapse_inside_a_call_is_found_and_its_test_passes_once_it_is_fixed() {
    let scratch = Scratch::with_files(&[("src/A.sol", SOURCE)]);
    let report = scratch.scx(&["fairness", "--json"]).exits(1).json();
    assert_verdicts(&report, "evm", 8);
    let said = report.to_string();
    for sentence in [
        "Inside alice's use(), `key == old(key)` is false for a moment, when key is 2 and used is false.",
        "After alice's use(), `!used` is false",
        "src/A.sol:4: a model cannot hold the moments inside a transaction",
    ] {
        assert!(said.contains(sentence), "no `{sentence}` in {said}");
    }
    assert!(!said.contains("vacuous"), "{said}");
    let pinned = scratch.read(text(&property(&report, "Debt.violated_private")["test"]));
    assert!(pinned.contains("It cannot evaluate the property inside the last call"), "{pinned}");
    assert_eq!(scratch.run_counterexamples(&report), [false; 5]);

    // Neither fix changes the state that a call leaves.
    scratch.write("src/A.sol", &SOURCE.replace("key = 2; ", "").replace("send(); owed -= 1;", "owed -= 1; send();"));
    assert_eq!(scratch.run_counterexamples(&report).into_iter().filter(|&passes| passes).count(), 2);
    scratch.scx(&["fairness", "--engine=spin", "--contract=Keys"]).exits(4);
}

#[test]
fn what_has_no_value_inside_a_transaction_is_an_error() {
    for (expression, message) in [
        ("!locked", "cannot read transient storage"),
        ("possible(bob, true)", "no transaction can begin inside another"),
    ] {
        let source =
            format!("/// @custom:fairness throughout p: {expression}\ncontract A {{ bool transient locked; }}");
        Scratch::with_files(&[("src/A.sol", &source)]).scx(&["fairness"]).exits(2).says(message);
    }
}
