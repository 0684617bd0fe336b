//! Which mutants a run has, and which of them it ignores.

use scx::mutate::results::{Report, Status};

use crate::project::{mutant, project, report};

fn ids(report: &Report) -> Vec<&str> {
    report.mutants().map(|(_, mutant)| mutant.id.as_str()).collect()
}

#[test]
fn comments_and_settings_switch_mutants_off_with_their_reasons() {
    let scratch = project(
        "uint256 t;
        function f(uint256 x) public {
            t = x + 10; // scx-disable-line NLR: tuned by hand
            // scx-disable-next-line
            t = x + 20;
            // scx-disable-start AOR, NLR
            t = x + 30;
            // scx-disable-end
            t = x + 40; // scx-disable-line MDL
        }
        function previewFee(uint256 x) public { t = x + 50; }",
        "",
    );
    scratch.configure("[external.scx]\noperators = ['NLR', 'SDL']\n[[external.scx.ignore]]\nfunctions = ['A.preview*']\nreason = 'a lens'");
    let ran =
        scratch.scx(&["mutate", "--list", "--json"]).exits(0).says("src/A.sol:10: this comment switches no mutant off");
    let report = report(&ran);
    let reason = |replacement| mutant(&report, replacement).status_reason.as_deref();
    assert_eq!(reason("11"), Some("switched off by the comment on line 4: tuned by hand"));
    assert_eq!(reason("21"), Some("switched off by the comment on line 5"));
    assert_eq!(reason("31"), Some("switched off by the comment on line 7"));
    assert_eq!(reason("41"), None);
    assert_eq!(reason("51"), Some("switched off in foundry.toml: a lens"));
    let deletions =
        report.mutants().filter(|(_, mutant)| mutant.mutator_name == "SDL" && mutant.status == Status::Pending);
    assert_eq!(deletions.map(|(_, mutant)| mutant.location.start.line).collect::<Vec<_>>(), [4, 8, 10]);

    scratch.write("src/A.sol", "contract A {\n// scx-disable-start\n}");
    scratch.scx(&["mutate", "--list"]).exits(2).says("src/A.sol:2: this scx-disable-start has no scx-disable-end");
}

#[test]
fn ids_stay_when_other_lines_move_and_one_can_be_run_alone() {
    let members = "function f(uint256 x) public pure returns (bool) { return x > 0 && x < 9; }";
    let scratch = project(members, "function test() public view { require(a.f(1)); }");
    let before = scratch.mutate(&["--list", "--operators", "ROR"]);
    assert!(mutant(&before, "x != 0").status_reason.as_ref().unwrap().starts_with("equivalent: "));
    scratch.write("src/A.sol", &scratch.read("src/A.sol").replace("{\n", "{\n\nuint256 unrelated;\n"));
    assert_eq!(ids(&scratch.mutate(&["--list", "--operators", "ROR"])), ids(&before));
    let id = &mutant(&before, "x > 9").id;
    scratch.scx(&["mutate", "--operators", "ROR", "--only", id]).exits(0).prints("Killed by test/A.t.sol:ATest:test()");
}
