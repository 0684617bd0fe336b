//! The steps of the action and of `scx init`'s workflow, run as GitHub's runner would run them.

use std::{collections::BTreeMap, fs};

use serde_json::Value;

use crate::{
    limits::{mutated_lines, statuses},
    support::{Ran, Scratch, repository},
};

/// Runs the step of this name. `expressions` has the value of each `${{ }}` in its `env`.
fn run_step(scratch: &Scratch, steps: &Value, name: &str, expressions: &[(&str, &str)], outer: &[(&str, &str)]) -> Ran {
    let step = steps.as_array().unwrap().iter().find(|step| step["name"] == name).unwrap();
    let expressions = BTreeMap::from_iter(expressions.iter().copied());
    // Of `a || b`, the tests always give `a`.
    let expression = regex::Regex::new(r"\$\{\{ (\S+) .*?\}\}").unwrap();
    let mut bash = scratch.shell_command("bash");
    for (variable, text) in step["env"].as_object().into_iter().flatten() {
        bash.env(
            variable,
            &*expression.replace_all(text.as_str().unwrap(), |found: &regex::Captures| expressions[&found[1]]),
        );
    }
    bash.envs(outer.iter().copied()).env("GITHUB_STEP_SUMMARY", scratch.root.join("summary.md"));
    Ran::of(bash.args(["-e", "-c", step["run"].as_str().unwrap()]))
}

fn run_action(scratch: &Scratch, given: &[(&str, &str)]) -> Ran {
    let action = scratch.yaml(repository().join("action.yml"));
    let inputs = action["inputs"].as_object().unwrap();
    let mut values: BTreeMap<_, _> =
        inputs.iter().map(|(name, input)| (format!("inputs.{name}"), input["default"].as_str().unwrap())).collect();
    for (name, value) in [("binary", env!("CARGO_BIN_EXE_scx")), ("since", "")].iter().chain(given) {
        assert!(values.insert(format!("inputs.{name}"), value).is_some(), "the action has no input `{name}`");
    }
    let values: Vec<_> = values.iter().map(|(name, value)| (name.as_str(), *value)).collect();
    let outer = [("GITHUB_ACTION_PATH", repository().to_str().unwrap())];
    run_step(scratch, &action["runs"]["steps"], "Run scx", &values, &outer)
}

#[test]
fn the_action_annotates_summarises_and_gates_the_changed_lines() {
    let scratch = Scratch::limits("my app/");
    scratch.commit();
    scratch.raise_the_limit("my app/");
    let inputs = [("root", "my app"), ("since", "main"), ("min-score", "100"), ("paths", "src/*.sol\r\n\n")];
    let ran =
        run_action(&scratch, &[&inputs[..], &[("args", "--operators=ROR\n--match-test\ntest_(high|low)\n")]].concat());
    ran.exits(1).prints("::warning file=my app/src/Limits.sol,line=3,").says("under the minimum of 100%");
    assert!(scratch.read("summary.md").contains("x >= 60"));
    let report = scratch.stored_report("my app/");
    assert_eq!(mutated_lines(&report), [3]);
    assert!(report.mutants().all(|(_, mutant)| mutant.mutator_name == "ROR"));
    scratch.validate("sarif", "my app/scx-out/mutation.sarif").exits(0);
}

#[test]
fn the_action_and_the_workflow_report_a_violated_property() {
    let scratch = Scratch::shop();
    let annotation = "::error file=src/Shop.sol,line=8";
    // On a pull request `since` has a default, which is not for this command.
    run_action(&scratch, &[("command", "fairness"), ("since", "origin/main")]).exits(1).prints(annotation);
    assert!(scratch.markdown_as_html("summary.md").contains("pricedAsSeen"));
    scratch.validate("sarif", "scx-out/fairness.sarif").exits(0);
    let [page] = scratch.browse("scx-out/fairness.html", &[]);
    assert!(["pricedAsSeen", "raise()", "owed"].iter().all(|text| page.contains(text)), "{page}");

    scratch.scx(&["init", "workflow", "--fairness"]).exits(0);
    let steps = &scratch.yaml(".github/workflows/scx.yml")["jobs"]["fairness"]["steps"];
    run_step(&scratch, steps, "Check the fairness properties", &[], &[("PROJECT", ".")]).exits(1).prints(annotation);
}

#[test]
fn no_input_of_the_action_reaches_a_shell_as_code() {
    let scratch = Scratch::limits("");
    scratch.commit();
    for step in scratch.yaml(repository().join("action.yml"))["runs"]["steps"].as_array().unwrap() {
        assert!(!step["run"].as_str().unwrap_or_default().contains("${{"), "{step}");
    }
    let text = "x\"; touch ran; '$(touch ran)' `touch ran` *";
    for input in ["root", "paths", "since", "min-score", "shard", "args"] {
        run_action(&scratch, &[(input, text)]).exits(2).says(text);
    }
    run_action(&scratch, &[("command", text)]).exits(2).prints("must be 'mutate' or 'fairness'");
    assert!(!scratch.root.join("ran").exists());
}

#[test]
fn the_workflow_s_shards_run_on_separate_checkouts_and_merge_into_the_whole_run() {
    let origin = Scratch::limits("app/");
    origin.git(&["init", "--initial-branch=main"]);
    origin.scx(&["init", "--root=app", "--min-score=100"]).exits(0);
    origin.commit();
    let jobs = &origin.yaml(".github/workflows/scx.yml")["jobs"];
    let temporary = origin.root.with_file_name("runner");
    let outer = [("PROJECT", "app"), ("RUNNER_TEMP", temporary.to_str().unwrap())];
    let merge = || run_step(&origin, &jobs["report"]["steps"], "Merge the shards", &[], &outer);
    let mut sizes = Vec::new();
    for shard in ["1", "2"] {
        let machine = Scratch::empty();
        machine.git(&["clone", origin.root.to_str().unwrap(), "."]);
        let matrix = [("matrix.shard", shard), ("strategy.job-total", "2")];
        run_step(&machine, &jobs["mutate"]["steps"], "Judge this shard's mutants", &matrix, &outer).exits(0);
        sizes.push(machine.stored_report("app/").mutants().count());
        let artifact = temporary.join(format!("shards/scx-shard-{shard}"));
        fs::create_dir_all(&artifact).unwrap();
        fs::copy(machine.root.join("app/scx-out/mutation.json"), artifact.join("mutation.json")).unwrap();
        if shard == "1" {
            merge().exits(2).says("missing: 2/2");
        }
    }
    assert!(sizes[0].abs_diff(sizes[1]) <= 1, "{sizes:?}");

    let whole = origin.scx(&["mutate", "--root=app", "--json"]).exits(1).report();
    let score = origin.scx(&["report", "--root=app"]).stdout.lines().last().unwrap().to_owned();
    merge().exits(1).prints(&score).prints("::warning file=app/src/Limits.sol,line=3,");
    let mut merging = origin.shell_command("bash");
    let merged =
        Ran::of(merging.args(["-c", "scx report --json shards/*/mutation.json"]).current_dir(temporary)).report();
    assert_eq!(statuses(&merged), statuses(&whole));
    assert_eq!((&merged.test_files, &merged.scx.fingerprint), (&whole.test_files, &whole.scx.fingerprint));
}
