//! How the program behaves in a shell, and as a package.

use std::{fs, path::Path};

use crate::{
    sample::bank,
    support::{Ran, Scratch, repository},
};

#[test]
fn colour_is_for_a_terminal_without_no_color_or_on_request() {
    let scratch = Scratch::after(&bank());
    let has_colour = |ran: Ran| ran.prints("Mutation score").stdout.contains('\x1b');
    assert!(!has_colour(Ran::of(scratch.scx_command().arg("report").env_remove("CLICOLOR_FORCE"))));
    assert!(has_colour(scratch.scx(&["report", "--color=always"])));
    let on_a_terminal = |no_color: &str| {
        let mut python = scratch.command("python3");
        python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_scx"), "report"]);
        has_colour(Ran::of(python.env("TERM", "xterm").env("NO_COLOR", no_color).env_remove("CLICOLOR")))
    };
    assert!(on_a_terminal("") && !on_a_terminal("1"));
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_files() {
    let scratch = Scratch::after(&bank());
    for (arguments, code) in [
        (&["report", "--github", "--html", "--min-score=90"][..], 1),
        (&["report", "--json"], 4),
        (&["report", "--patch=m1"], 0),
        (&["completions", "zsh"], 0),
        (&["--help"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Ran::of(scratch.scx_command().args(arguments).stdout(writer.try_clone().unwrap()).stderr(writer)).exits(code);
    }
    assert!(scratch.read("scx-out/mutation.html").contains("22.2%"));
}

#[test]
fn bash_completes_a_flag() {
    let scratch = Scratch::empty();
    scratch.write("scx.bash", &scratch.scx(&["completions", "bash"]).exits(0).stdout);
    let script =
        "source ./scx.bash; COMP_WORDS=(scx report --min); COMP_CWORD=2; _scx scx --min report; echo $COMPREPLY";
    assert_eq!(Ran::of(scratch.command("bash").args(["-c", script])).exits(0).stdout, "--min-score\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        scratch.scx(&["completions", shell]).exits(0).prints("min-score");
    }
}

#[test]
fn cargo_runs_scx_as_a_subcommand() {
    let scratch = Scratch::after(&bank());
    let folder = Path::new(env!("CARGO_BIN_EXE_cargo-scx")).parent().unwrap();
    // With a home of its own, cargo finds no cargo-scx that was installed earlier.
    let mut cargo = scratch.command(env!("CARGO"));
    cargo.args(["scx", "report", "--min-score", "90"]).env("PATH", folder).env("CARGO_HOME", &scratch.root);
    Ran::of(&mut cargo).exits(1).prints("Mutation score 22.2%");
}

#[test]
fn the_package_has_every_file_that_the_sources_include() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(repository());
    let listing = Ran::of(&mut cargo).exits(0).prints("LICENSE-MIT").prints("LICENSE-APACHE").stdout;
    let packaged: Vec<_> = listing.lines().filter_map(|path| repository().join(path).canonicalize().ok()).collect();
    let inclusion = regex::Regex::new(r#"include_(?:str|bytes)!\(\s*"([^"]+)""#).unwrap();
    let mut included = 0;
    for source in packaged.iter().filter(|path| path.extension().is_some_and(|extension| extension == "rs")) {
        for found in inclusion.captures_iter(&fs::read_to_string(source).unwrap()) {
            let file = source.with_file_name(&found[1]).canonicalize().unwrap();
            assert!(packaged.contains(&file), "{} is not in the package", file.display());
            included += 1;
        }
    }
    assert!(included > 5);
}
