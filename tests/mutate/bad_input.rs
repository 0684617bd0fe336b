//! Each mistake gets a message that names it, and its exit code.

use crate::{project::project, support::Scratch};

const MEMBERS: &str = "error TooBig(uint256 x); function f(uint256 x) public pure { if (x > 1) revert TooBig(x); }";
const TEST: &str = "function test() public view { a.f(1); }";

#[test]
fn no_project_or_broken_settings() {
    let scratch = Scratch::empty();
    scratch.scx(&["mutate"]).exits(2).says("no foundry.toml");
    scratch.write("foundry.toml", "[profile.default]\nsrc = ");
    scratch.scx(&["mutate"]).exits(2).says("foundry.toml:2:");
    for (setting, message) in [
        ("operators = ['XYZ']", "no operator is named `XYZ`"),
        ("min_scor = 1", "min_scor"),
        ("min_score = 101", "0 to 100"),
    ] {
        let scratch = project(MEMBERS, TEST);
        scratch.configure(&format!("[external.scx]\n{setting}"));
        scratch.scx(&["mutate"]).exits(2).says("foundry.toml:4").says(message);
    }
}

#[test]
fn arguments_that_choose_nothing() {
    let scratch = project(MEMBERS, TEST);
    scratch.scx(&["mutate", "src/Nope.sol"]).exits(2).says("`src/Nope.sol` matches no Solidity source");
    scratch.scx(&["mutate", "--shard", "0/2"]).exits(2).says("K from 1 to N");
    scratch.scx(&["mutate", "--only", "abc"]).exits(2).says("no mutant has the id `abc`");
    scratch.scx(&["mutate", "--match-test", "nope"]).exits(2).says("no test matches --match-test=nope");
    std::fs::remove_dir_all(scratch.root.join("test")).unwrap();
    scratch.scx(&["mutate"]).exits(2).says("no tests");
    scratch.scx(&["mutate", "--list"]).exits(0).prints("src/A.sol:2:");
}

#[test]
fn a_source_or_a_test_that_does_not_compile() {
    project("function f() public { nope(); }", TEST).scx(&["mutate"]).exits(2).says("src/A.sol:2:");
    let ran =
        project(MEMBERS, "function test() public { a.nope(); }").scx(&["mutate"]).exits(2).says("test/A.t.sol:14:");
    assert!(!ran.stderr.contains("$scx"), "{}", ran.stderr);
}

#[test]
fn a_test_file_in_which_no_contract_can_be_made_out_is_not_passed_over() {
    let scratch = project(MEMBERS, TEST);
    scratch.write("test/B.t.sol", "contrat B { function test() public {} }");
    scratch.scx(&["mutate"]).exits(2).says("test/B.t.sol:1:");
}

#[test]
fn failing_tests_are_named_with_their_decoded_reasons() {
    let scratch =
        project(MEMBERS, "function test_big() public view { a.f(7); } function test_small() public view { a.f(1); }");
    scratch.add_contract("B", MEMBERS, "function setUp() public { revert('not ready'); } function test() public {}");
    let ran = scratch.scx(&["mutate", "--json"]).exits(3);
    let ran = ran.says("test/A.t.sol:ATest:test_big(): TooBig(7)").says("test/B.t.sol:BTest:setUp(): not ready");
    assert!(!ran.stderr.contains("test_small") && ran.stdout.is_empty(), "{ran:?}");
}
