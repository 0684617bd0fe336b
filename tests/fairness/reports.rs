//! What is shown and written about Puzzle, and the tools that it goes to.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{
    property,
    support::{Ran, Scratch, repository},
};

fn puzzle() -> Scratch {
    let source = fs::read_to_string(repository().join("examples/fairness/src/Puzzle.sol")).unwrap();
    let hostile = r#"always text: bytes("</script><img src=x> */ ```").length > 0"#;
    let hostile = format!("/// @custom:fairness {hostile}\ncontract Hostile {{}}\n");
    Scratch::with_files(&[("src/Puzzle.sol", &source), ("src/Hostile.sol", &hostile)])
}

#[test]
fn a_counterexample_is_shown_in_every_format_as_the_book_shows_it() {
    let scratch = puzzle();
    let arguments = ["fairness", "--engine=evm", "--html", "--markdown", "--sarif", "--github"];
    let ran = scratch
        .scx(&arguments)
        .exits(1)
        .prints("::error file=src/Puzzle.sol,line=26,title=Puzzle.paidAsSeen is violated::bob lost 1 wei");
    let tutorial = fs::read_to_string(repository().join("book/src/fairness/tutorial.md")).unwrap();
    let shown = ran
        .stdout
        .lines()
        .skip_while(|line| !line.contains("bob lost 1 wei"))
        .take_while(|line| !line.contains("Foundry test"));
    let shown = Vec::from_iter(shown).join("\n");
    assert!(shown.contains("signs submit(42)") && tutorial.contains(&shown), "{shown}");

    scratch.validate("sarif", "scx-out/fairness.sarif").exits(0);
    let markdown = scratch.markdown_as_html("scx-out/fairness.md");
    assert!(
        markdown.contains("<strong>violated</strong>") && markdown.contains("pays 4 wei") && !markdown.contains("<img"),
        "{markdown}"
    );
    let [page] = scratch.browse("scx-out/fairness.html", &[]);
    for part in ["bob lost 1 wei", "signs submit(42)", "reward\t5\t5\t4\t4", "</script><img src=x>"] {
        assert!(page.contains(part), "no `{part}` in:\n{page}");
    }
}

#[test]
fn the_models_stand_alone_and_verifyta_is_asked_where_it_is_installed() {
    let scratch = puzzle();
    let emitted = scratch.scx(&["fairness", "src/Puzzle.sol", "--emit=promela,uppaal", "--json"]).exits(0).json();
    assert_eq!(emitted["contracts"][0]["properties"], serde_json::json!([]));
    let [promela, uppaal] = ["promela", "uppaal"].map(|kind| emitted["contracts"][0]["models"][kind].as_str().unwrap());

    // The command that the model's own header gives.
    let model = scratch.read(promela);
    let command = model.lines().find_map(|line| line.split_once("To check one property:")).unwrap().1;
    let arguments = command
        .split_whitespace()
        .skip(1)
        .map(|word| word.replace("FILE", promela).replace("answerFirst", "paidAsSeen"));
    Ran::of(scratch.command("spin").args(arguments)).exits(0).prints("errors: 1").prints("assertion violated");

    let check = "import sys, xml.etree.ElementTree as T
for template in T.parse(sys.argv[1]).getroot().iter('template'):
    places = {(place.get('x'), place.get('y')): place.get('id') for place in template.iter('location')}
    assert len(places) == len(template.findall('location')), 'two locations overlap'
    assert all(end.get('ref') in places.values() for end in template.iter() if end.get('ref'))
    print(template.findtext('name'))";
    Ran::of(scratch.command("python3").args(["-c", check, uppaal]))
        .exits(0)
        .prints("actor_bob\nfairness\nfn_update\nfn_submit");
    assert!(scratch.read(uppaal).contains("<formula>A[] (started imply p_paidAsSeen)</formula>"));

    // A PATH with no SPIN, and a stand-in for verifyta that prints its documented lines.
    scratch.write("bin/verifyta", "#!/bin/sh\nprintf ' -- Formula is %ssatisfied.\\n' '' '' 'NOT '\n");
    fs::set_permissions(scratch.root.join("bin/verifyta"), fs::Permissions::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(which::which("node").unwrap(), scratch.root.join("bin/node")).unwrap();
    let without_spin = |engine: &str| {
        Ran::of(
            scratch
                .scx_command()
                .args(["fairness", "src/Puzzle.sol", "--json", engine])
                .env("PATH", scratch.root.join("bin")),
        )
    };
    without_spin("--engine=spin").exits(2).says("apt install spin").says("Puzzle.pml");
    let report = without_spin("--engine=auto").exits(1).prints("SPIN is not installed").json();
    assert_eq!(
        ["refunded", "paidAsSeen"].map(|name| &property(&report, &format!("Puzzle.{name}"))["uppaal"]),
        ["satisfied", "not satisfied"]
    );
}
