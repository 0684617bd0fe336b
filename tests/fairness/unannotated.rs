//! What needs no annotation: the static checks, and `--races`.

use crate::{
    properties,
    support::{Scratch, copy_folder, tool},
    text,
};

#[test]
fn static_findings_have_their_lines_and_leave_the_exit_code_alone() {
    let scratch = Scratch::copy_of("tests/fairness/fixtures/findings");
    let (report, source) = (scratch.scx(&["fairness", "--json"]).exits(0).json(), scratch.read("src/Findings.sol"));
    let found = report["contracts"][0]["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| (finding["line"].as_u64().unwrap(), text(&finding["rule"])));
    let marked = source.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("// finds ")?.1)));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(marked));
}

#[test]
fn the_static_checks_are_quiet_on_openzeppelins_tokens_and_access_control() {
    let scratch = Scratch::with_files(&[]);
    copy_folder(&tool("v4-core/lib/openzeppelin-contracts/contracts"), &scratch.root.join("src"));
    let report =
        scratch.scx(&["fairness", "--json", "src/token", "src/access/Ownable2Step.sol", "src/finance"]).exits(0).json();
    assert_eq!(report["contracts"], serde_json::json!([]));
}

#[test]
fn races_are_found_and_their_repairs_are_quiet() {
    let scratch = Scratch::copy_of("tests/fairness/fixtures/races");
    let report = scratch.scx(&["fairness", "--races", "--json", "--max-states=100"]).exits(1).json();
    let names: Vec<_> = properties(&report).into_iter().map(|(name, _)| name).collect();
    assert_eq!(
        names,
        ["Puzzle.race_submit_update", "Coin.race_approve_transferFrom", "Swap.race_buy_buy", "Secret.race_claim_claim"]
    );

    // Each suggested annotation compiles, and shows the race.
    let mut source = scratch.read("src/Races.sol");
    for (name, race) in properties(&report) {
        let (head, tags) = (format!("\ncontract {} ", name.split('.').next().unwrap()), text(&race["text"]).lines());
        source = source
            .replace(&head, &(String::from_iter(tags.map(|line| format!("\n/// @custom:fairness {line}"))) + &head));
    }
    scratch.write("src/Races.sol", &source);
    scratch.scx(&["fairness", "--engine=evm", "--depth=3"]).exits(1).prints("Fairness: 4 violated");
}
