//! `scx report`: each format, and the gate.

use std::fs;

use scx::mutate::results::{MutantResult, Report, Status};
use serde_json::{Value, json};

use crate::{
    sample::{self, BANK, bank, mutant},
    support::{Ran, Scratch},
};

fn with_statuses(statuses: &[Status]) -> Report {
    let mutants =
        statuses.iter().enumerate().map(|(index, &status)| mutant(&format!("m{index}"), BANK, "0", "1", status));
    sample::report(vec![("src/Bank.sol", BANK, mutants.collect())])
}

#[test]
fn the_terminal_report_ranks_and_folds_what_the_tests_miss() {
    insta::assert_snapshot!(Scratch::after(&bank()).scx(&["report"]).exits(4).says("no verdict for 1 mutant").stdout);
}

#[test]
fn a_mutant_run_alone_is_shown_with_its_killer() {
    let mut report = bank();
    report.files.values_mut().for_each(|file| file.mutants.retain(|mutant| mutant.id == "m4"));
    let ran = Scratch::after(&report).scx(&["report"]).exits(0).prints("src/Bank.sol:4:17: Killed");
    ran.prints("m4 | require(amount > limit && open);").prints("Killed by test/Bank.t.sol:BankTest:test_2()");
}

#[test]
fn the_gate_goes_before_a_missing_verdict_and_passes_where_nothing_counts() {
    use Status::*;
    for (statuses, minimum, code, headline) in [
        (&[Killed, Survived][..], "50", 0, "50.0%"),
        (&[Killed, Timeout, NoCoverage], "66.67", 1, "66.6%"),
        (&[Killed, Survived, RuntimeError], "51%", 1, "50.0%"),
        (&[Killed, RuntimeError], "100", 4, "100.0%"),
        (&[Killed, Pending], "100", 4, "100.0%"),
        (&[Ignored, CompileError], "100", 0, "No score"),
        (&[], "100", 0, "No mutants"),
    ] {
        Scratch::after(&with_statuses(statuses)).scx(&["report", "--min-score", minimum]).exits(code).prints(headline);
    }
    for minimum in ["101", "NaN", "high"] {
        Scratch::after(&bank()).scx(&["report", "--min-score", minimum]).exits(2).says("from 0 to 100");
    }
}

#[test]
fn json_and_sarif_fit_their_public_schemas() {
    let scratch = Scratch::after(&bank());
    let printed = scratch.scx(&["report", "--json", "--sarif", "--github"]).exits(4).says("::warning ").json();
    assert_eq!(serde_json::from_str::<Report>(&printed.to_string()).unwrap(), bank());
    scratch.write("printed.json", &printed.to_string());
    scratch.validate("mutation", "printed.json").exits(0);
    scratch.validate("sarif", "scx-out/mutation.sarif").exits(0);
    scratch.validate("sarif", "printed.json").exits(1).says("must have required property");
}

#[test]
fn github_gets_paths_from_the_repository_and_a_summary_after_the_one_it_had() {
    let scratch = Scratch::with_files(&[("my app/foundry.toml", ""), ("summary.md", "Earlier\n")]);
    scratch.git(&["init"]);
    scratch.save("my app/scx-out/mutation.json", &bank());
    let arguments = ["report", "--root", "my app", "--github", "--sarif=out/all.sarif"];
    let ran = Ran::of(scratch.scx_command().args(arguments).env("GITHUB_STEP_SUMMARY", "summary.md")).exits(4);
    let annotations: Vec<_> = ran.stdout.lines().filter(|line| line.starts_with("::")).collect();
    insta::assert_snapshot!(format!("{}\n\n{}", annotations.join("\n"), scratch.read("summary.md")));
    let sarif: Value = serde_json::from_str(&scratch.read("out/all.sarif")).unwrap();
    let first = &sarif["runs"][0]["results"][0];
    assert_eq!([&first["ruleId"], &first["partialFingerprints"]["scx/v1"]], ["mutation/unreached", "m6"]);
    let place = &first["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20app/src/Bank.sol");
    assert_eq!(place["region"], json!({"startLine": 8, "startColumn": 31, "endLine": 8, "endColumn": 40}));
}

#[test]
fn a_format_flag_never_takes_the_next_argument_for_its_file() {
    let scratch = Scratch::empty();
    scratch.save("mine.json", &bank());
    let before = scratch.read("mine.json");
    scratch.scx(&["report", "--markdown", "mine.json"]).exits(4).says("Wrote scx-out/mutation.md");
    assert_eq!(scratch.read("mine.json"), before);
    assert_eq!(scratch.read("scx-out/.gitignore"), "*\n");
}

#[test]
fn the_html_report_scores_filters_and_shows_each_mutant_in_its_source() {
    let scratch = Scratch::after(&bank());
    scratch.scx(&["report", "--html"]).exits(4);
    let steps = ["select=SDL", "select=", "click=.scores a", "click=[name=Killed]", "click=[name=Survived]"];
    let [overview, deletions, _, file, with_killed, without_survivors] =
        scratch.browse("scx-out/mutation.html", &steps);
    let shown = |text: &str| (1..=8).filter(|number| text.contains(&format!("change m{number}"))).collect::<Vec<_>>();
    for row in ["src/\t22.2%", "src/util/\t100.0%", "src/Bank.sol\t12.5%", "SDL\t0.0%", "ROR\t40.0%", "vm.sleep"] {
        assert!(overview.contains(row), "no `{row}` in:\n{overview}");
    }
    assert!(overview.find("change m6") < overview.find("change m1"));
    assert_eq!(shown(&overview), [1, 2, 3, 5, 6, 7, 8]);
    assert_eq!(shown(&deletions), [1, 2, 6, 8]);
    assert!(file.contains("function take(uint amount) external {") && file.contains("Covering tests: 5"));
    assert!(file.contains("require(amount < limit && open);\nrequire(amount <= limit && open);"));
    assert!(with_killed.contains("Killed by BankTest.test_2()"));
    assert_eq!(shown(&without_survivors), [4, 6, 7, 8]);
}

#[test]
fn users_text_stays_text_in_every_format() {
    const MARKUP: &str =
        "</script><!--<img src=x onerror=alert(1)> ``` [a](b) | *c* %0A, \u{7f}\u{9b}\x1b[2J\r\u{202e}";
    let (path, source) = (format!("src/{MARKUP}.sol"), format!("\"😀{MARKUP}\" x\r\n"));
    let hostile = |status| MutantResult {
        mutator_name: MARKUP.into(),
        description: format!("{MARKUP}\n::error::injected"),
        status_reason: Some(MARKUP.into()),
        covered_by: vec![MARKUP.into()],
        function: Some(MARKUP.into()),
        advice: Some(MARKUP.into()),
        ..mutant(&format!("{status:?}{MARKUP}"), &source, " x", MARKUP, status)
    };
    let mut report =
        sample::report(vec![(&path, &source, [Status::Survived, Status::RuntimeError].map(hostile).into())]);
    report.scx.notes = vec![MARKUP.into()];
    let scratch = Scratch::after(&report);

    let printed =
        scratch.scx(&["report", "--color=always", "--github", "--html", "--markdown", "--sarif"]).exits(4).stdout;
    assert!(!printed.contains(['\u{7f}', '\u{9b}', '\r', '\u{202e}']) && !printed.contains("\x1b[2J"));
    let commands: Vec<_> = printed.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 2);
    assert!(commands.iter().all(|line| line.starts_with("::warning ") && line.contains("%250A%2C")));

    let html = scratch.markdown_as_html("scx-out/mutation.md");
    assert!(!["<img", "</script", "<!--", "<a ", "<em"].iter().any(|tag| html.contains(tag)), "{html}");
    assert_eq!(html.matches("<td").count(), html.matches("</th>").count());
    assert!(html.contains("<td style=\"text-align:right\">0.0%</td>"), "{html}");

    for text in scratch.browse::<2>("scx-out/mutation.html", &["click=.scores a"]) {
        assert!(text.contains("\"😀</script><!--<img src=x onerror=alert(1)>"), "{text}");
    }
    scratch.validate("sarif", "scx-out/mutation.sarif").exits(0);
    let json = scratch.scx(&["report", "--json"]).stdout;
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap(), report);
}

#[test]
fn git_applies_the_patch_of_a_mutant_whatever_the_file_is_like() {
    let scratch = Scratch::empty();
    scratch.git(&["init"]);
    for (path, source) in [
        ("src/A.sol", "a\nb < c;\nd\n"),
        ("src/with space é.sol", "\u{feff}a\r\n\t😀 b < c;\r\nd\r\n"),
        ("src/\"quoted\"\t.sol", "// \x1b[1m \r lone\nb < c;"),
    ] {
        let mutants = vec![mutant("m1", source, "b < c", "b\n>= c", Status::Killed)];
        scratch.write(&format!("app/{path}"), source);
        scratch.save("report.json", &sample::report(vec![(path, source, mutants)]));
        scratch.write("m1.patch", &scratch.scx(&["report", "report.json", "--patch", "m1"]).exits(0).stdout);
        scratch.git(&["-C", "app", "apply", "../m1.patch"]);
        assert_eq!(scratch.read(&format!("app/{path}")), source.replace("b < c", "b\n>= c"));
    }
    scratch.scx(&["report", "report.json", "--patch", "m2"]).exits(2).says("no mutant `m2`");
}

#[test]
fn a_file_that_is_no_report_is_refused_by_name() {
    let scratch = Scratch::with_files(&[("cut.json", "{\"files\":\n{"), ("fairness.json", "{\"contracts\": []}")]);
    scratch.scx(&["report"]).exits(2).says("run `scx mutate` first");
    scratch.scx(&["report", "absent.json"]).exits(2).says("cannot read absent.json");
    scratch.scx(&["report", "cut.json"]).exits(2).says("cut.json: not a JSON report").says("line 2");
    scratch.scx(&["report", "fairness.json"]).exits(2).says("not a JSON report of `scx mutate`");
    scratch.write("new.json", r#"{"scx": {"format": 99}}"#);
    scratch.scx(&["report", "new.json"]).exits(2).says("update scx");
    let mut report = bank();
    report.files.get_mut("src/Bank.sol").unwrap().source.clear();
    scratch.save("edited.json", &report);
    scratch.scx(&["report", "edited.json"]).exits(2).says("mutant m1 lies outside the text of src/Bank.sol");
    fs::write(scratch.root.join("marked.json"), format!("\u{feff}{}", serde_json::to_string(&bank()).unwrap()))
        .unwrap();
    scratch.scx(&["report", "marked.json"]).exits(4).prints("22.2%");
}
