//! Every directive and kind of property. In the fixtures, each property's name starts with its verdict.

use serde_json::Value;

use crate::{properties, property, support::Scratch, text};

#[track_caller]
pub fn assert_verdicts(report: &Value, engine: &str, count: usize) {
    let is_wrong = |property: &Value| {
        !text(&property["name"]).starts_with(text(&property["verdict"])) || property["engine"] != engine
    };
    let wrong = properties(report).into_iter().filter(|(_, property)| is_wrong(property));
    let wrong: Vec<_> = wrong
        .map(|(name, property)| {
            format!("{name}: {} by {}, {}", property["verdict"], property["engine"], property["reason"])
        })
        .collect();
    assert_eq!((wrong, properties(report).len()), (Vec::new(), count));
}

#[test]
fn both_engines_give_the_verdicts_of_contracts_that_translate() {
    let scratch = Scratch::copy_of("tests/fairness/fixtures/translated");
    assert_verdicts(&scratch.scx(&["fairness", "--json", "--engine", "evm"]).exits(1).json(), "evm", 22);
    assert_verdicts(&scratch.scx(&["fairness", "--json", "--engine", "spin"]).exits(1).json(), "spin", 22);
}

#[test]
fn the_evm_engine_takes_what_does_not_translate_and_its_tests_fail_under_forge() {
    let scratch = Scratch::copy_of("tests/fairness/fixtures/bytecode");
    let report = scratch.scx(&["fairness", "--json"]).exits(1).json();
    assert_verdicts(&report, "evm", 36);
    assert_eq!(property(&report, "Deep.bounded_pastTheDepth")["depth"], 2);
    let said = report.to_string();
    for sentence in [
        "`never()` never succeeds in the scenario",
        "`holds_vacuous` is vacuous: its premise is never true",
        "a model cannot hold assembly",
        "the constructor refuses deploy Fees(0)",
    ] {
        assert!(said.contains(sentence), "no `{sentence}` in {said}");
    }
    assert_eq!(scratch.run_counterexamples(&report), [false; 17]);
}

#[test]
fn what_an_engine_cannot_finish_is_unknown_and_never_holds() {
    let source = "pragma solidity ^0.8.0;
/// @custom:fairness call grow() times 2
/// @custom:fairness always small: size > 0
/// @custom:fairness can grows: alice reach size > 1
contract Large {
    int256 size = 1;
    function grow() external { size = size * 70000; }
}
/// @custom:fairness always any: true
contract Endless {
    mapping(address => uint256) count;
    function tick() external { count[msg.sender]++; }
}";
    let scratch = Scratch::with_files(&[("src/A.sol", source)]);
    let spin = scratch.scx(&["fairness", "--engine=spin", "--contract=Large"]).exits(4);
    spin.prints("src/A.sol:7: a model cannot hold a number that does not fit").prints("LTL cannot say `can`");
    scratch.scx(&["fairness", "--contract=Large"]).exits(0).prints("2 hold");
    let endless = ["fairness", "--engine=evm", "--contract=Endless"];
    scratch.scx(&[&endless[..], &["--depth=1000", "--memory-limit=1"]].concat()).exits(4).prints("memory limit");
    scratch.scx(&[&endless[..], &["--max-states=100"]].concat()).exits(0).prints("bounded");
}
