//! Runs that are stopped, cannot write, or meet a changed machine.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use scx::mutate::results::Status;

use crate::{
    limits::{count, statuses},
    support::{Ran, SOLC, Scratch, solc},
};

/// The contents of every file, less those of `scx-out/`.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "scx-out");
    entries.map(Result::unwrap).map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap_or_default())).collect()
}

fn wait_for<T>(mut find: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        match find() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "waited in vain"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// One mutant needs a build of its own, which comes after the others are judged.
const CAMPAIGN: [&str; 5] = ["mutate", "--json", "--operators=ROR,PKD", "--use", "../solc"];

/// Starts a campaign, and signals it when it is at that last build. `target` is `-` for its process group.
fn stopped_by(scratch: &Scratch, signal: &str, target: &str) -> Ran {
    let (hold, held) = (scratch.root.with_file_name("hold"), scratch.root.with_file_name("held"));
    fs::write(&hold, "").unwrap();
    let mut scx = scratch.scx_command();
    scx.args(CAMPAIGN).arg("--no-cache").env("TMPDIR", scratch.root.with_file_name("tmp"));
    let scx = scx.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let compiler: u32 = wait_for(|| fs::read_to_string(&held).ok()?.trim().parse().ok());
    let kill = format!("kill -s {signal} -- {target}{}", scx.id());
    Ran::of(scratch.command("bash").args(["-c", &kill])).exits(0);
    let ran = Ran::from(scx.wait_with_output().unwrap());
    if signal != "KILL" {
        Ran::of(scratch.command("bash").args(["-c", &format!("kill -0 {compiler}")])).exits(1);
    }
    [hold, held].into_iter().for_each(|file| fs::remove_file(file).unwrap());
    ran
}

#[test]
fn a_stopped_run_leaves_nothing_behind_and_the_next_goes_on_from_its_verdicts() {
    let scratch = Scratch::limits("");
    scratch.replace("src/Limits.sol", "{\n", "{ function pay() public payable {}\n");
    scratch.replace("test/Limits.t.sol", "function", "function test_pay() public { limits.pay(); }\nfunction");
    let stall = "grep -qs Killed scx-out/cache/verdicts && [ -e ../hold ] && echo $$ >../held && exec sleep 200";
    scratch.write_script("../solc", &format!("{stall}\nexec '{}' \"$@\"", solc(SOLC).display()));
    fs::create_dir(scratch.root.with_file_name("tmp")).unwrap();
    let before = files_in(scratch.root.parent().unwrap());

    for (signal, target) in [("INT", "-"), ("TERM", ""), ("KILL", "-")] {
        let _ = fs::remove_file(scratch.root.join("scx-out/cache/verdicts"));
        let ran = stopped_by(&scratch, signal, target);
        assert_eq!(files_in(scratch.root.parent().unwrap()), before, "{signal}");
        if signal != "KILL" {
            let report = ran.exits(130).says("interrupted with 1 mutant to go").report();
            assert_eq!(count(&report, Status::Pending), 1);
            assert_eq!(scratch.stored_report("").files, report.files);
            scratch.scx(&["report"]).exits(4).prints("9 of 10 mutants detected; the run is unfinished, with 1 to go");
        }
        let next = scratch.scx(&CAMPAIGN).exits(0).report();
        assert_eq!(next.scx.cost.reused + 1, next.mutants().count(), "{signal}");
        assert_eq!((count(&next, Status::Killed), count(&next, Status::Survived)), (9, 2), "{signal}");
    }
}

#[test]
fn on_a_full_disk_the_results_are_printed_and_the_last_report_stays_whole() {
    let scratch = Scratch::limits("");
    scratch.scx(&["mutate", "--html"]).exits(0);
    let stored = || ["json", "html"].map(|extension| scratch.read(&format!("scx-out/mutation.{extension}")));
    let out_folder = || Vec::from_iter(files_in(&scratch.root.join("scx-out/cache")).into_keys());
    let before = (stored(), out_folder());
    scratch.raise_the_limit("");
    // No file may grow past 1 KiB, so writes stop halfway, as they do on a full disk.
    let limited = "trap '' XFSZ; ulimit -f 1; exec scx mutate --json --html";
    let ran = Ran::of(scratch.shell_command("bash").args(["-c", limited])).exits(2).says("cannot write");
    assert_eq!((stored(), out_folder()), before);
    assert_eq!(statuses(&scratch.scx(&["mutate", "--json"]).exits(0).report()), statuses(&ran.report()));
}

#[test]
fn where_the_out_folder_cannot_be_made_the_results_are_printed_all_the_same() {
    let scratch = Scratch::limits("");
    scratch.write("scx-out", "a file of the user's");
    scratch.scx(&["mutate"]).exits(2).prints("Mutation score").says("cannot create").says("scx-out");
    assert_eq!(scratch.read("scx-out"), "a file of the user's");
}

#[test]
fn a_newer_forge_which_isolates_calls_by_default_voids_the_cache() {
    let scratch = Scratch::limits("");
    scratch.scx(&["mutate"]).exits(0);
    let reused_with = |version: &str| {
        scratch.write_script("bin/forge", &format!("echo forge Version: {version}"));
        let path = format!("{}/bin:{}", scratch.root.display(), std::env::var("PATH").unwrap());
        Ran::of(scratch.scx_command().args(["mutate", "--json"]).env("PATH", path)).exits(0).report().scx.cost.reused
    };
    assert!(reused_with("1.7.0") > 0);
    assert_eq!(reused_with("1.8.0"), 0);
}
