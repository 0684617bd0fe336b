//! The bundled examples.

use serde_json::json;

use crate::{properties, property, support::Scratch, text};

#[test]
fn each_example_shows_its_fault_and_its_test_fails_until_the_repair() {
    let scratch = Scratch::copy_of("examples/fairness");
    let report = scratch.scx(&["fairness", "--json"]).exits(1).json();
    let failing = properties(&report).into_iter().filter(|(_, property)| property["verdict"] != "holds");
    let failing: Vec<_> = failing
        .map(|(name, property)| format!("{name} {} {}", text(&property["verdict"]), text(&property["engine"])))
        .collect();
    assert_eq!(
        failing,
        [
            "Auction.ringPaysItsBid violated spin",
            "Auction.canOutbid violated spin",
            "Crowdfund.noBackerProfits violated evm",
            "Crowdfund.refundable violated evm",
            "Purchase.sellerIsPaid violated spin",
            "Puzzle.paidAsSeen violated spin",
            "TimeVault.waited violated spin",
        ]
    );
    let puzzles = properties(&report).into_iter().filter(|(name, _)| name.starts_with("Puzzle"));
    assert_eq!(Vec::from_iter(puzzles.map(|(_, property)| text(&property["engine"]))), ["spin"; 6]);
    let calls = property(&report, "Puzzle.paidAsSeen")["trace"].as_array().unwrap().iter();
    let calls: Vec<_> = calls.map(|call| json!([call["actor"], call["call"], call["args"], call["value"]])).collect();
    assert_eq!(calls, [json!(["alice", "update", [], "4"]), json!(["bob", "submit", ["42"], "0"])]);

    assert_eq!(scratch.run_counterexamples(&report), [false; 7]);
    for name in ["Auction", "Crowdfund", "Purchase", "Puzzle", "TimeVault"] {
        let repaired = scratch
            .read(&format!("src/{name}Fixed.sol"))
            .replace(&format!("contract {name}Fixed"), &format!("contract {name}"));
        scratch.write(&format!("src/{name}.sol"), &repaired);
    }
    assert_eq!(scratch.run_counterexamples(&report), [true; 7]);
}
