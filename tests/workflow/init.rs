//! `scx init`.

use serde_json::json;

use crate::support::{Ran, Scratch, tool};

const HOOK: &str = ".pre-commit-config.yaml";
const WORKFLOW: &str = ".github/workflows/scx.yml";

fn lint(scratch: &Scratch) {
    Ran::of(scratch.command(tool("bin/actionlint")).arg(WORKFLOW)).exits(0);
    Ran::of(scratch.shell_command("pre-commit").args(["validate-config", HOOK])).exits(0);
}

#[test]
fn init_writes_files_that_forge_actionlint_and_pre_commit_accept_and_only_once() {
    let scratch = Scratch::with_files(&[]);
    let before = scratch.read("foundry.toml");
    scratch.scx(&["init"]).exits(0).prints("Added [external.scx]").prints("pre-commit install").prints(WORKFLOW);
    assert!(scratch.read("foundry.toml").starts_with(&before));
    assert_eq!(scratch.forge(&["config"]).exits(0).stderr, "");
    lint(&scratch);

    let files = || ["foundry.toml", HOOK, WORKFLOW].map(|path| scratch.read(path));
    let written = files();
    scratch.scx(&["init", "--min-score=5"]).exits(0).prints("Kept foundry.toml").prints("- --min-score=5");
    let again = scratch.scx(&["init", "workflow", "--json"]).exits(0).json();
    assert_eq!([&again["files"][0]["path"], &again["files"][0]["written"]], [&json!(WORKFLOW), &json!(false)]);
    assert_eq!(files(), written);
}

#[test]
fn for_a_project_in_a_subfolder_the_files_go_to_the_repository_and_name_it() {
    const FOLDER: &str = "apps/it's: \"é\" #$(x)";
    let scratch = Scratch::empty();
    scratch.git(&["init"]);
    scratch.write(&format!("{FOLDER}/foundry.toml"), "[profile.default]\r\nsrc = 'src'");
    let options = ["--min-score=82.5", "--fairness", "--git=https://example.com/scx"];
    scratch.scx(&[&["init", "--root", FOLDER][..], &options].concat()).exits(0);
    lint(&scratch);
    let hooks = &scratch.yaml(HOOK)["repos"][0]["hooks"];
    assert_eq!(hooks[0]["args"], json!([format!("--root={FOLDER}"), "--min-score=82.5"]));
    assert_eq!(hooks[1]["entry"], "scx fairness");
    assert_eq!(scratch.yaml(WORKFLOW)["env"]["PROJECT"], FOLDER);
    let config = scratch.read(&format!("{FOLDER}/foundry.toml"));
    assert_eq!(config.matches('\n').count(), config.matches("\r\n").count());
    scratch.scx(&["config", "--root", FOLDER]).exits(0);
}

#[test]
fn a_config_that_cannot_take_the_section_is_left_alone() {
    for (config, refusal) in [("external = { other = {} }\n", "inline table"), ("[profile", "invalid TOML")] {
        let scratch = Scratch::with_files(&[("foundry.toml", config)]);
        scratch.scx(&["init"]).exits(2).says(refusal);
        assert_eq!(scratch.read("foundry.toml"), config);
    }
}
