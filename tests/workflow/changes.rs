//! Which lines `--since` and `--staged` choose, and which text `--staged` reads.

use std::fs;

use scx::{
    mutate::changes::{Changes, StagedProject},
    project::{Project, ProjectOptions},
};

use crate::support::Scratch;

fn numbered(name: &str) -> String {
    (1..=10).map(|line| format!("// {name}, line {line}.\n")).collect()
}

fn committed(paths: &[&str]) -> Scratch {
    let scratch = Scratch::with_files(&[]);
    paths.iter().for_each(|path| scratch.write(path, &numbered(&format!("{path:?}"))));
    scratch.commit();
    scratch
}

fn lines(changes: &Changes, path: &str) -> Vec<usize> {
    (1..=20).filter(|&line| changes.of_file(path).is_some_and(|lines| lines.touch(line, line))).collect()
}

fn since(scratch: &Scratch, revision: &str) -> Changes {
    Changes::since(&scratch.root, revision).unwrap()
}

fn refusal(scratch: &Scratch, revision: &str) -> String {
    format!("{:#}", Changes::since(&scratch.root, revision).err().unwrap())
}

#[test]
fn since_takes_commits_edits_and_untracked_files_but_not_what_the_base_did_later() {
    let scratch = committed(&["src/A.sol", "src/B.sol"]);
    scratch.git(&["branch", "feature"]);
    scratch.replace("src/B.sol", "line 1.", "moved on");
    scratch.commit();
    scratch.git(&["switch", "feature"]);
    scratch.replace("src/A.sol", "line 2.", "committed");
    scratch.commit();
    scratch.replace("src/A.sol", "line 5.", "edited\n// added");
    scratch.write("src/New.sol", "one\ntwo");
    let changes = since(&scratch, "main");
    assert_eq!(lines(&changes, "src/A.sol"), [2, 5, 6]);
    assert_eq!(lines(&changes, "src/New.sol"), [1, 2]);
    assert!(changes.of_file("src/B.sol").is_none());
    let of_a = changes.of_file("src/A.sol").unwrap();
    assert!(of_a.touch(3, 5) && !of_a.touch(3, 4));
}

#[test]
fn a_renamed_file_has_only_its_edits_whether_or_not_git_was_told() {
    let scratch = committed(&["src/Told.sol", "src/Untold.sol"]);
    scratch.git(&["mv", "src/Told.sol", "src/A.sol"]);
    fs::rename(scratch.root.join("src/Untold.sol"), scratch.root.join("src/B.sol")).unwrap();
    scratch.replace("src/A.sol", "line 3.", "edited");
    scratch.replace("src/B.sol", "line 4.", "edited");
    scratch.write("src/C.sol", "// unrelated\n");
    let changes = since(&scratch, "HEAD");
    assert_eq!(["src/A.sol", "src/B.sol", "src/C.sol"].map(|path| lines(&changes, path)), [[3], [4], [1]]);
    assert!(Changes::staged(&scratch.root).unwrap().of_file("src/A.sol").is_none());
}

#[test]
fn odd_names_line_breaks_and_git_settings_change_nothing() {
    let names = ["src/a b.sol", "src/é\"\\.sol", "src/tab\tbreak\n.sol", "src/-[x]*.sol"];
    let scratch = committed(&names);
    scratch.write(".gitattributes", "*.sol binary\n");
    for (key, value) in [("diff.noprefix", "true"), ("color.ui", "always"), ("diff.renames", "copies")] {
        scratch.git(&["config", key, value]);
    }
    for name in names {
        scratch.write(name, &scratch.read(name).replace("line 7.", "edited").replace('\n', "\r\n"));
    }
    scratch.git(&["add", "--all"]);
    for changes in [since(&scratch, "HEAD"), Changes::staged(&scratch.root).unwrap()] {
        assert_eq!(names.map(|name| lines(&changes, name)), [[7]; 4]);
    }
}

#[test]
fn a_project_in_a_subfolder_sees_its_own_files_and_those_it_links_to() {
    let scratch = committed(&["contracts/src/A.sol", "src/A.sol", "shared/S.sol"]);
    std::os::unix::fs::symlink("../../shared", scratch.root.join("contracts/src/shared")).unwrap();
    scratch.replace("contracts/src/A.sol", "line 2.", "edited");
    scratch.replace("src/A.sol", "line 3.", "edited");
    scratch.replace("shared/S.sol", "line 4.", "edited");
    let changes = Changes::since(&scratch.root.join("contracts"), "HEAD").unwrap();
    assert_eq!([lines(&changes, "src/A.sol"), lines(&changes, "src/shared/S.sol")], [[2], [4]]);
}

#[test]
fn a_missing_repository_ref_or_history_is_named() {
    assert!(refusal(&Scratch::with_files(&[]), "main").contains("need a Git repository"));
    let origin = committed(&["src/A.sol"]);
    for revision in ["mian", "--output=x"] {
        assert!(refusal(&origin, revision).contains(&format!("no commit `{revision}`; check its spelling")));
    }
    origin.git(&["switch", "--create", "feature"]);
    origin.replace("src/A.sol", "line 1.", "edited");
    origin.commit();
    let clone = Scratch::empty();
    clone.git(&["clone", "--depth=1", "--no-single-branch", &format!("file://{}", origin.root.display()), "."]);
    assert!(refusal(&clone, "origin/main").contains("share no commit; this is a shallow clone"));
    assert!(refusal(&clone, "HEAD~1").contains("fetch-depth: 0"));
}

#[test]
fn staged_lines_are_those_of_the_index_also_before_the_first_commit() {
    let scratch = Scratch::with_files(&[("src/A.sol", "one\ntwo\n")]);
    scratch.git(&["init"]);
    scratch.git(&["add", "--all"]);
    assert_eq!(lines(&Changes::staged(&scratch.root).unwrap(), "src/A.sol"), [1, 2]);
    scratch.commit();
    scratch.write("src/A.sol", "one\nstaged\n");
    scratch.git(&["add", "--all"]);
    scratch.write("src/A.sol", "unstaged\nunstaged\none\nstaged\n");
    assert_eq!(lines(&Changes::staged(&scratch.root).unwrap(), "src/A.sol"), [2]);
}

#[test]
fn a_staged_project_has_the_index_s_files_with_its_dependencies_and_its_own_out_folder() {
    let dependency = Scratch::empty();
    dependency.write("foundry.toml", "[profile.default]\nremappings = [\"declared/=code/\"]\n");
    dependency.write("code/Sub.sol", "import \"./Inner.sol\";");
    dependency.write("code/Inner.sol", "// inner");
    dependency.commit();
    let scratch = Scratch::empty();
    let staged_text = "import \"declared/Sub.sol\"; import \"@scope/package/contracts/P.sol\";";
    for (path, text) in [
        (".gitignore", "node_modules\n"),
        ("app/foundry.toml", "[profile.default]\noptimizer_runs = 7\n"),
        ("app/src/A.sol", staged_text),
        ("app/test/Kept.t.sol", ""),
        ("app/node_modules/@scope/package/contracts/P.sol", "import \"./Q.sol\";"),
        ("app/node_modules/@scope/package/contracts/Q.sol", "// q"),
    ] {
        scratch.write(path, text);
    }
    scratch.commit();
    let source = dependency.root.to_str().unwrap();
    scratch.git(&["-c", "protocol.file.allow=always", "submodule", "add", source, "app/lib/sub"]);
    let options = ProjectOptions::at(scratch.root.join("app"));
    let read = |project: &Project| {
        let sources = project.read_sources(project.input_files().unwrap()).unwrap();
        sources.iter().map(|(path, text)| (path.to_owned(), text.to_string())).collect::<Vec<_>>()
    };
    let as_staged = read(&Project::open(&options).unwrap());
    assert_eq!(as_staged.len(), 6, "{as_staged:?}");
    assert_eq!(StagedProject::open(&options).unwrap().project.root, scratch.root.join("app"));

    scratch.write("app/src/A.sol", "unstaged");
    scratch.write("app/foundry.toml", "not even TOML");
    scratch.write("app/test/Untracked.t.sol", "");
    scratch.write("app/.env", "SCX_TEST_SETTING=on\n");
    fs::remove_file(scratch.root.join("app/test/Kept.t.sol")).unwrap();
    let index = fs::read(scratch.root.join(".git/index")).unwrap();
    let staged = StagedProject::open(&options).unwrap();
    let project = &staged.project;
    assert_eq!(read(project), as_staged);
    assert_eq!(project.config.optimizer_runs, Some(7));
    assert_eq!(project.settings.environment.get("SCX_TEST_SETTING"), Some("on"));
    assert_eq!(project.out_dir("").unwrap(), scratch.root.join("app/scx-out"));
    let absolute = scratch.root.join("app/src/A.sol").display().to_string();
    assert_eq!(project.select_files(&[absolute]).unwrap(), ["src/A.sol"]);

    let copy = project.root.clone();
    drop(staged);
    assert!(!copy.exists());
    assert_eq!(scratch.read("app/src/A.sol"), "unstaged");
    assert_eq!(scratch.read("app/node_modules/@scope/package/contracts/Q.sol"), "// q");
    assert_eq!(fs::read(scratch.root.join(".git/index")).unwrap(), index);
}
