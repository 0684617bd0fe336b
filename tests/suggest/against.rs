use serde_json::{Value, json};

use crate::{mutants, support::Scratch};

const JAR: &str = r#"// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

/// @custom:fairness actors alice, bob
/// @custom:fairness call put() value {1, 2} times 2
/// @custom:fairness call take() times 1
/// @custom:fairness skip rename
/// @custom:fairness always backed: address(this).balance == sum(x: saved[x])
/// @custom:fairness always capped: address(this).balance <= 3
/// @custom:fairness always idle: address(this).balance >= 0
/// @custom:fairness always empty: address(this).balance == 0
contract Jar {
    uint256 constant CAP = 3;

    mapping(address => uint256) saved;
    uint256 visits;
    uint256 label;

    constructor() {
        require(block.timestamp > 0);
    }

    function put() external payable {
        require(address(this).balance <= CAP);
        saved[msg.sender] += msg.value;
    }

    /// @custom:fairness ensures repaid: gained(msg.sender) == int256(old(saved[msg.sender]))
    function take() external {
        uint256 amount = saved[msg.sender];
        saved[msg.sender] = 0;
        visits = 1;
        payable(msg.sender).transfer(amount);
    }

    function rename(uint256 to) external {
        label = to;
    }
}
"#;

fn mutant<'a>(report: &'a Value, description: &str) -> &'a Value {
    let is_it = |mutant: &&Value| mutant["description"].as_str().unwrap().contains(description);
    mutants(report).find(is_it).unwrap_or_else(|| panic!("no mutant has `{description}`"))
}

#[test]
fn a_mutant_is_killed_by_every_property_that_held_and_is_violated() {
    let project = Scratch::with_files(&[("src/Jar.sol", JAR)]);
    let report = project.scx(&["mutate", "--against", "fairness", "--json"]).exits(0).json();
    for (description, status, killers) in [
        ("deleted `saved[msg.sender] = 0;`", "Killed", json!(["src/Jar.sol:Jar:backed"])),
        ("deleted `payable(msg.sender)", "Killed", json!(["src/Jar.sol:Jar:backed", "src/Jar.sol:Jar:repaid"])),
        ("replaced `3` with `4`", "Killed", json!(["src/Jar.sol:Jar:capped"])),
        ("deleted `visits = 1;`", "Survived", Value::Null),
        ("deleted `label = to;`", "NoCoverage", Value::Null),
    ] {
        let mutant = mutant(&report, description);
        assert_eq!((&mutant["status"], &mutant["killedBy"]), (&status.into(), &killers), "{mutant:#}");
    }
    assert!(mutant(&report, "= 0;`")["statusReason"].as_str().unwrap().contains("take()"));
    assert_eq!(mutant(&report, "negated")["statusReason"], "Jar can no longer be deployed");
    project
        .scx(&["report", "scx-out/mutation.json"])
        .exits(0)
        .prints("Jar.idle catches nothing.")
        .prints("Jar.empty is left out: it is violated unmutated.")
        .prints("no scenario reaches")
        .prints("No property guards Jar.constructor, Jar.rename.");

    // The patched text gives the same verdict.
    project.write("src/Jar.sol", &JAR.replace("CAP = 3", "CAP = 4"));
    project.scx(&["fairness", "--engine", "evm", "--property", "capped"]).exits(1);
}

#[test]
fn judging_by_properties_needs_some_and_suggests_no_tests() {
    let project = Scratch::copy_of("examples/vault");
    project.scx(&["mutate", "--against", "fairness"]).exits(2).says("no `@fairness` properties");
    project.scx(&["mutate", "--against", "fairness", "--suggest"]).exits(2).says("--suggest");
}

#[test]
fn a_mutant_with_many_more_states_than_the_original_is_still_searched_to_the_end() {
    let project = Scratch::copy_of("examples/fairness");
    let arguments = ["mutate", "src/AuctionFixed.sol", "--operators", "RSD", "--against", "fairness", "--json"];
    let report = project.scx(&arguments).exits(0).json();
    let killers = mutant(&report, "deleted `require(block.timestamp < end")["killedBy"].as_array().unwrap();
    assert!(killers.contains(&"src/AuctionFixed.sol:AuctionFixed:ringPaysItsBid".into()), "{killers:?}");
}
