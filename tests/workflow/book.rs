//! The book and the README say what scx does.

use std::{collections::BTreeSet, fs, path::PathBuf};

use regex::Regex;

use crate::support::{Ran, SOLC, Scratch, repository, solc, tool};

/// The pages whose code blocks are followed in `examples/vault`.
const WALKTHROUGHS: [&str; 5] = ["first-run", "reports", "ci", "configuration", "command-line"];

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(format!("book/src/{name}.md"))).unwrap()
}

fn all_pages() -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(repository().join("book/src")).into_iter().map(|file| file.unwrap().into_path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn found(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// `...` stands for any lines, or within a line for any text.
fn fits(shown: &str, output: &str) -> bool {
    let line = |line: &str| match line {
        "..." => "(?:.*\n)*".to_owned(),
        _ => line.split("...").map(regex::escape).collect::<Vec<_>>().join(".*") + "\n",
    };
    Regex::new(&format!("^{}$", shown.lines().map(line).collect::<String>())).unwrap().is_match(output)
}

/// A command may fail only where the next one shows its exit code.
fn replay(scratch: &Scratch, session: &str) {
    let mut last_code = 0;
    for step in format!("\n{session}").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        assert!(last_code == 0 || command == "echo $?", "the command before `{command}` exits with {last_code}");
        let mut bash = scratch.shell_command("bash");
        // forge, unlike scx, cannot install a compiler from npm.
        bash.envs(command.starts_with("forge").then(|| ("FOUNDRY_SOLC", solc(SOLC))));
        let ran = Ran::of(bash.args(["-o", "pipefail", "-c", &format!("exec 2>&1; (exit {last_code}); {command}")]));
        assert!(fits(shown, &ran.stdout), "the book shows, for `{command}`:\n{shown}\nbut it prints:\n{}", ran.stdout);
        last_code = ran.code.unwrap();
    }
    assert_eq!(last_code, 0, "{session}");
}

fn lint(scratch: &Scratch, yaml: &str) {
    scratch.write("sample.yml", yaml);
    if yaml.starts_with("repos:") {
        Ran::of(scratch.shell_command("pre-commit").args(["validate-config", "sample.yml"])).exits(0);
        let hooks = fs::read_to_string(repository().join(".pre-commit-hooks.yaml")).unwrap();
        assert_eq!(found(r"- id: (\S+)", yaml), found(r"- id: (\S+)", &hooks));
    } else {
        // actionlint checks the inputs of an action that is in the repository.
        fs::copy(repository().join("action.yml"), scratch.root.join("action.yml")).unwrap();
        scratch.write(".github/workflows/sample.yml", &Regex::new(r"OWNER/\S+").unwrap().replace(yaml, "./"));
        Ran::of(&mut scratch.command(tool("bin/actionlint"))).exits(0);
    }
}

#[test]
fn the_book_s_commands_print_what_it_shows() {
    solc(SOLC);
    let scratch = Scratch::copy_of("examples/vault");
    scratch.commit();
    let block = Regex::new(r"(?ms)^```(\w*)\n(.*?)^```").unwrap();
    for name in WALKTHROUGHS {
        for (_, [language, text]) in block.captures_iter(&page(name)).map(|found| found.extract()) {
            match language {
                "console" => replay(&scratch, text),
                "yaml" => lint(&scratch, text),
                "toml" => scratch.write("foundry.toml", &(scratch.read("foundry.toml") + text)),
                "solidity" => scratch.replace("test/Vault.t.sol", "\n}", &format!("\n{text}}}")),
                _ => panic!("{name}.md has a `{language}` block, which nothing checks"),
            }
        }
        // Each page starts from the example as it is. The cache stays.
        scratch.git(&["restore", "."]);
        scratch.git(&["clean", "--force", "-d"]);
    }
}

#[test]
fn the_command_line_page_has_every_command_and_flag_and_no_other() {
    let scratch = Scratch::empty();
    let mut commands = found(r"(?m)^  ([a-z]+)  ", &scratch.scx(&["-h"]).exits(0).stdout);
    commands.remove("help");
    let helps: String = commands.iter().map(|command| scratch.scx(&[command, "-h"]).exits(0).stdout).collect();
    let mut flags = found(r"(?m)^  (?:-\w, |    )(--[a-z-]+)", &helps);
    flags.remove("--help");
    let reference = page("command-line");
    assert_eq!(found(r"(?m)^## scx (\w+)$", &reference), commands);
    let first_cells = Vec::from_iter(found(r"(?m)^\| (`-[^|]*)\|", &reference)).concat();
    assert_eq!(found(r"`(--[a-z-]+)", &first_cells), flags, "book/src/command-line.md, and `scx COMMAND -h`");
}

#[test]
fn the_book_has_every_input_of_the_action() {
    let action = Scratch::empty().yaml(repository().join("action.yml"));
    let inputs = BTreeSet::from_iter(action["inputs"].as_object().unwrap().keys().cloned());
    assert_eq!(found(r"(?m)^\| `([a-z][a-z-]*)` \|", &page("ci")), inputs);
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let anchor = |heading: &String| {
        heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let (code, mut broken) = (Regex::new(r"(?s)```.*?```|`[^`]*`").unwrap(), Vec::new());
    for path in all_pages().into_iter().chain([repository().join("README.md")]) {
        let text = fs::read_to_string(&path).unwrap();
        let prose = code.replace_all(&text, "code");
        for link in found(r"\]\(([^):]+)\)", &prose) {
            let (file, heading) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let headings = || found(r"(?m)^#+ (.*)$", &fs::read_to_string(&target).unwrap());
            if !target.exists() || !heading.is_empty() && !headings().iter().any(|text| anchor(text) == heading) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
