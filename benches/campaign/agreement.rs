//! Checks sampled verdicts against forge's, and replays each kill by fuzzing under forge.

use scx::mutate::results::{MutantResult, Status};

use crate::{
    heading,
    peer::{Peer, sample},
    row,
    subjects::Subject,
    timing::{time, time_success},
};

pub fn table(subjects: &[Subject], sample_size: usize) {
    heading(&[
        "Project",
        "Sampled",
        "Same verdict",
        "Only scx's fuzzer kills",
        "Other",
        "Kills by fuzzing",
        "Fail under forge too",
    ]);
    for subject in subjects {
        let report = time_success(&mut subject.copy().scx("mutate")).report();
        let peer = Peer::warmed_up(subject);
        let mutants = sample(&report, sample_size, |status| status != Status::Ignored);
        let [mut same, mut only_scx, mut other, mut fuzzed, mut replayed] = [0; 5];
        for &(path, mutant) in &mutants {
            let (forge, timed) = peer.judge(&report, path, mutant);
            let fails = mutant
                .failing_input
                .as_ref()
                .map(|_| peer.with_mutant(&report, path, mutant, || replay(&peer, mutant)));
            fuzzed += usize::from(fails.is_some());
            replayed += usize::from(fails == Some(true));
            let scx = match mutant.status {
                Status::Timeout => Status::Killed,
                Status::NoCoverage => Status::Survived,
                status => status,
            };
            let count = match (scx, forge, fails) {
                _ if scx == forge => &mut same,
                (_, Status::Survived, Some(true)) => &mut only_scx,
                _ => &mut other,
            };
            *count += 1;
            if scx != forge && fails != Some(true) || fails == Some(false) {
                let failure = timed.ran.stdout.lines().find(|line| line.contains("[FAIL")).unwrap_or_default();
                println!("{path} {}: scx {:?}, forge {forge:?}, replay {fails:?} {failure}", mutant.id, mutant.status);
            }
        }
        let counts = [mutants.len(), same, only_scx, other, fuzzed, replayed].map(|count| count.to_string());
        row(&[&[subject.name.to_owned()], &counts[..]].concat());
    }
}

/// Whether the killer fails under forge on the input that scx names.
fn replay(peer: &Peer, mutant: &MutantResult) -> bool {
    let [path, suite, _] = mutant.killed_by[0].split(':').collect::<Vec<_>>()[..] else { unreachable!("a test's id") };
    let input = mutant.failing_input.as_deref().unwrap_or_default().trim_start_matches("0x");
    let test = format!(
        "contract ScxReplay is {suite} {{ function test_scxReplay() public {{
            (bool passed,) = address(this).delegatecall(hex'{input}'); require(passed); }} }}"
    );
    let original = peer.0.scratch.read(path);
    peer.0.scratch.write(path, &format!("{original}\n{test}"));
    let mut forge = peer.0.forge();
    forge
        .args(["test", "--match-path", path, "--match-test", "test_scxReplay"])
        .env("FOUNDRY_DYNAMIC_TEST_LINKING", "true");
    let fails = time(&mut forge).ran.stdout.contains("[FAIL");
    peer.0.scratch.write(path, &original);
    fails
}
