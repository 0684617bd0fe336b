//! What becomes of a real run's report.

use scx::mutate::results::Status;

use crate::{limits::statuses, support::Scratch};

#[test]
fn a_run_validates_and_its_page_shows_source_as_text_with_killing_and_covering_tests() {
    const COMMENT: &str = "// </script><img src=x onerror=alert(1)> é😀";
    let scratch = Scratch::limits("");
    scratch.replace("src/Limits.sol", "{\n", &format!("{{ {COMMENT}\n"));
    let ran = scratch.scx(&["mutate", "--html", "--sarif"]).exits(0);
    scratch.validate("mutation", "scx-out/mutation.json").exits(0);
    scratch.validate("sarif", "scx-out/mutation.sarif").exits(0);
    let steps = ["click=.scores a", "click=[name=Killed]"];
    let [overview, file, with_killed] = scratch.browse("scx-out/mutation.html", &steps);
    let percent = ran.stdout.split_whitespace().find(|word| word.ends_with('%')).unwrap();
    assert!(overview.contains(&format!("src/Limits.sol\t{percent}")), "{overview}");
    for text in [COMMENT, "x >= 50", "Covering tests: 1"] {
        assert!(file.contains(text), "no `{text}` in:\n{file}");
    }
    let killer = "Killed by LimitsTest.test_low()";
    assert!(with_killed.contains(killer) && !file.contains(killer), "{with_killed}");
}

#[test]
fn a_mutant_s_patch_gets_its_verdict_from_forge_and_it_can_be_run_alone() {
    let scratch = Scratch::limits("");
    scratch.raise_the_limit("");
    scratch.commit();
    let report = scratch.scx(&["mutate", "--json"]).exits(0).report();
    let id_of = |text| &report.mutants().find(|(_, mutant)| mutant.description.contains(text)).unwrap().1.id;
    let (survivor, killed) = (id_of("`>` with `>=`"), id_of("`<` with `<=`"));
    for (id, status, forge_exit) in [(survivor, Status::Survived, 0), (killed, Status::Killed, 1)] {
        assert_eq!(statuses(&report)[id], status);
        scratch.write("mutant.patch", &scratch.scx(&["report", "--patch", id]).exits(0).stdout);
        scratch.git(&["apply", "mutant.patch"]);
        scratch.forge(&["test"]).exits(forge_exit).prints("Ran 2 tests");
        scratch.git(&["apply", "--reverse", "mutant.patch"]);
    }
    scratch.test_the_boundary("");
    let alone = scratch.scx(&["mutate", "--only", survivor]).exits(0);
    alone.prints("Killed by test/Limits.t.sol:LimitsTest:test_high()").prints("1 of 1 mutant detected");
}
