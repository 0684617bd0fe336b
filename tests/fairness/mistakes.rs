//! Annotations that are wrong, and tags that solc rejects.

use crate::support::Scratch;

fn contract_with(directives: &[&str]) -> Scratch {
    let tags: String = directives.iter().map(|directive| format!("/// @custom:fairness {directive}\r\n")).collect();
    let body = "contract A {\r\n\tuint reward; // é\r\n\tuint[] list;\r\n\tfunction take(uint amount) public returns (bool) { reward = amount; return true; }\r\n}\r\n";
    Scratch::with_files(&[("src/A.sol", &format!("pragma solidity ^0.8.0;\r\n{tags}{body}"))])
}

#[test]
fn each_mistake_is_shown_at_its_place_in_the_comment() {
    let ran = contract_with(&["alwais a: true", "ltl b: [] a -> b", "always c: (true"]).scx(&["fairness"]).exits(2);
    ran.says("src/A.sol:2:22").says("did you mean `always`?").says("needs parentheses").says("never closed");
    let ran = contract_with(&[
        "call tkae()",
        "call take(1, 2)",
        "receiver bbo rejects",
        "always d: old(reward) > 0",
        "ensures e: true",
        "always i: possible(bob, take({1, 2}), true)",
        "always j: upon(bob, take, true)",
    ])
    .scx(&["fairness"])
    .exits(2);
    ran.says("did you mean `take`?")
        .says("takes 1 argument, not 2")
        .says("did you mean `bob`?")
        .says("`old` has no meaning here")
        .says("no function follows")
        .says("takes single values")
        .says("expected `f(ARGS)`");
    contract_with(&["always f: rewrad > 0"])
        .scx(&["fairness"])
        .exits(2)
        .says("src/A.sol:2:32")
        .says("did you mean `reward`?");
    contract_with(&["always g: reward + 1"]).scx(&["fairness"]).exits(2).says("expected `bool`, found `uint256`");
    contract_with(&["always h: take(1)"]).scx(&["fairness"]).exits(2).says("this changes the state");
}

#[test]
fn an_expression_that_reverts_is_an_error_with_its_trace() {
    let ran = contract_with(&["call take(3) by bob", "always a: reward == 0 || list[reward] > 0"])
        .scx(&["fairness"])
        .exits(2);
    ran.says("this expression reverts").says("1. bob: take(3)");
    let endless = ["ghost bool g = false", "after take: g = possible(bob, true)", "always a: !g"];
    contract_with(&endless).scx(&["fairness"]).exits(2).says("calls are tried more than 6 deep");
    let failing = ["always a: upon(bob, take(1) value 1, true)"];
    contract_with(&failing).scx(&["fairness"]).exits(2).says("would revert; ask `possible` first");
}

#[test]
fn a_bare_tag_is_read_everywhere_and_fix_rewrites_it() {
    let source = "pragma solidity ^0.8.0;\n/** @fairness always a:\n *     true */\ncontract A {\n    /// @fairness ensures b: true\n    function f() external {}\n    /// @fairness always c: true\n}\n";
    let scratch = Scratch::with_files(&[("src/A.sol", source)]);
    let ran = scratch
        .scx(&["fairness", "--engine=evm"])
        .exits(0)
        .prints("3 hold")
        .says("src/A.sol:2: solc rejects")
        .says("src/A.sol:5: solc rejects");
    assert!(!ran.stderr.contains("A.sol:7") && scratch.read("src/A.sol") == source);
    scratch.scx(&["fairness", "--engine=evm", "--fix"]).exits(0).says("Rewrote 3 tags");
    assert_eq!(scratch.read("src/A.sol"), source.replace("@fairness", "@custom:fairness"));
}
