//! `scx mutate --since` and `--staged`, from end to end.

use std::fs;

use scx::mutate::results::Status;

use crate::{
    limits::{count, mutated_lines},
    support::{Ran, Scratch},
};

const FOLDER: &str = "packages/contracts/";

fn mutate(scratch: &Scratch, flags: &[&str]) -> Ran {
    let mut scx = scratch.shell_command("scx");
    let temporary = scratch.root.with_file_name("tmp");
    fs::create_dir_all(&temporary).unwrap();
    let ran = Ran::of(scx.arg("mutate").args(flags).current_dir(scratch.root.join(FOLDER)).env("TMPDIR", &temporary));
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
    ran
}

#[test]
fn a_diff_with_no_mutants_passes_any_gate() {
    let scratch = Scratch::limits(FOLDER);
    scratch.commit();
    scratch.write("README.md", "Changed");
    scratch.test_the_boundary(FOLDER);
    scratch.git(&["add", "--all"]);
    for choice in ["--since=HEAD", "--staged"] {
        mutate(&scratch, &[choice, "--min-score=100"]).exits(0).prints("No mutants");
    }
    scratch.replace(&format!("{FOLDER}src/Limits.sol"), "contract", "// A comment.\ncontract");
    mutate(&scratch, &["--since=HEAD", "--min-score=100", "--html"]).exits(0).prints("No mutants");
}

#[test]
fn since_judges_the_edited_line_of_a_renamed_file_and_names_a_shallow_clone() {
    let scratch = Scratch::limits(FOLDER);
    scratch.commit();
    scratch.git(&["switch", "--create", "feature"]);
    scratch.raise_the_limit(FOLDER);
    scratch.git(&["-C", FOLDER, "mv", "src/Limits.sol", "src/Bounds.sol"]);
    scratch.replace(&format!("{FOLDER}test/Limits.t.sol"), "src/Limits", "src/Bounds");
    scratch.commit();
    let report = mutate(&scratch, &["--since=main", "--min-score=100", "--json"]).exits(1).report();
    assert_eq!(Vec::from_iter(report.files.keys()), ["src/Bounds.sol"]);
    assert_eq!(mutated_lines(&report), [3]);
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");

    let clone = Scratch::empty();
    clone.git(&["clone", "--depth=1", &format!("file://{}", scratch.root.display()), "."]);
    mutate(&clone, &["--since=origin/main"]).exits(2).says("shallow clone").says("fetch-depth: 0");
}

#[test]
fn staged_judges_the_staged_source_by_the_staged_tests() {
    let scratch = Scratch::limits(FOLDER);
    scratch.commit();
    scratch.raise_the_limit(FOLDER);
    scratch.git(&["add", "--all"]);
    let source = format!("{FOLDER}src/Limits.sol");
    let staged_text = scratch.read(&source);
    scratch.replace(&source, "contract", "half a thought\ncontract");
    scratch.test_the_boundary(FOLDER);
    let status = scratch.git(&["status", "--porcelain"]);

    let report = mutate(&scratch, &["--staged", "--json"]).exits(0).report();
    assert_eq!((mutated_lines(&report), &report.files["src/Limits.sol"].source), (vec![3], &staged_text));
    assert!(count(&report, Status::Survived) > 0);
    assert_eq!(scratch.stored_report(FOLDER).files, report.files);
    assert_eq!(scratch.git(&["status", "--porcelain"]), status);

    // Each run has a copy of its own, and they share the cache.
    let again = mutate(&scratch, &["--staged", "--json"]).exits(0).report();
    assert_eq!((again.scx.cost.reused, again.scx.cost.builds), (report.mutants().count(), 0));

    scratch.git(&["-C", FOLDER, "add", "test"]);
    mutate(&scratch, &["--staged", "--min-score=100"]).exits(0).prints("Mutation score 100.0%");
}
