//! Commits that go through the real pre-commit.

use std::fs;

use serde_json::json;

use crate::support::{Ran, Scratch, repository};

fn commit_all(scratch: &Scratch) -> Ran {
    Ran::of(scratch.shell_command("git").args(["commit", "--all", "--message=Raise the limit"]))
}

#[test]
fn the_hook_of_init_stops_a_commit_until_its_lines_are_tested() {
    let scratch = Scratch::limits("app/");
    scratch.git(&["init"]);
    scratch.scx(&["init", "hook", "--root=app", "--min-score=100"]).exits(0);
    scratch.commit();
    Ran::of(scratch.shell_command("pre-commit").arg("install")).exits(0);
    scratch.raise_the_limit("app/");
    scratch.write("app/test/Draft.t.sol", "not staged, and not Solidity yet");
    commit_all(&scratch).exits(1).says("x >= 60").says("under the minimum of 100%");
    scratch.test_the_boundary("app/");
    commit_all(&scratch).exits(0).says("Mutation score 100.0%");
    assert_eq!(scratch.git(&["status", "--porcelain"]), "?? app/test/Draft.t.sol\n");
}

/// A repository with this one's hooks. To spare a release build, its `cargo install` links the scx under test.
fn published_hooks() -> Scratch {
    let hooks = Scratch::empty();
    fs::copy(repository().join(".pre-commit-hooks.yaml"), hooks.root.join(".pre-commit-hooks.yaml")).unwrap();
    hooks.commit();
    let install = format!("mkdir -p \"$4/bin\" && ln -s '{}' \"$4/bin\"", env!("CARGO_BIN_EXE_scx"));
    hooks.write_script("bin/cargo", &format!("[ \"$1\" = --version ] || {{ {install}; }}"));
    hooks
}

fn run_published(scratch: &Scratch, hook: serde_json::Value) -> Ran {
    let hooks = published_hooks();
    let revision = hooks.git(&["rev-parse", "HEAD"]);
    let config = json!({"repos": [{"repo": hooks.root, "rev": revision.trim(), "hooks": [hook]}]});
    scratch.write(".pre-commit-config.yaml", &config.to_string());
    scratch.git(&["add", "--all"]);
    // Without the scx under test on it, so that only the hook's own can run.
    let path = format!("{}:{}", hooks.root.join("bin").display(), std::env::var("PATH").unwrap());
    Ran::of(
        scratch.shell_command(crate::support::tool("bin/pre-commit").to_str().unwrap()).arg("run").env("PATH", path),
    )
}

#[test]
fn the_published_mutate_hook_takes_a_gate_as_its_argument() {
    let scratch = Scratch::limits("");
    scratch.commit();
    scratch.raise_the_limit("");
    let ran = run_published(&scratch, json!({"id": "scx-mutate", "args": ["--min-score=100"]}));
    let ran = ran.exits(1).prints("src/Limits.sol:3:").prints("under the minimum of 100%");
    assert!(!ran.stdout.contains("src/Limits.sol:2:"));
}

#[test]
fn the_published_fairness_hook_stops_a_violation() {
    let scratch = Scratch::shop();
    scratch.git(&["init"]);
    run_published(&scratch, json!({"id": "scx-fairness"})).exits(1).prints("pricedAsSeen").prints("exit code: 1");
    scratch.replace("src/Shop.sol", "price = 2", "price = 1");
    run_published(&scratch, json!({"id": "scx-fairness"})).exits(0).prints("Passed");
}
