//! Checks sampled verdicts against forge's, and replays each kill by fuzzing under forge.

use std::slice;

use scx::mutate::results::Status;

use crate::{
    heading,
    peer::{Peer, sample},
    replay::{self, Replay},
    row,
    subjects::Subject,
    timing::time_success,
};

pub fn table(subjects: &[Subject], sample_size: usize) {
    heading(&[
        "Project",
        "Sampled",
        "Same verdict",
        "Only scx's fuzzer kills",
        "Only forge's",
        "Other",
        "Kills by fuzzing",
        "Replayed",
    ]);
    for subject in subjects {
        let report = time_success(&mut subject.copy().scx("mutate")).report();
        let peer = Peer::warmed_up(subject);
        let mutants = sample(&report, sample_size, |status| status != Status::Ignored);
        let [mut same, mut only_scx, mut only_forge, mut other, mut replayed] = [0; 5];
        let mut replays = Vec::new();
        for &(path, mutant) in &mutants {
            let replay = Replay::of(mutant);
            let ((forge, timed), fails) = peer.with_mutant(&report, path, mutant, || {
                (peer.judge(), replay.as_ref().map(|replay| replay::failures(&peer.0, slice::from_ref(replay)) == 1))
            });
            replays.extend(replay);
            replayed += usize::from(fails == Some(true));
            let scx = match mutant.status {
                Status::Timeout => Status::Killed,
                Status::NoCoverage => Status::Survived,
                status => status,
            };
            let failure = timed.ran.stdout.lines().find(|line| line.contains("[FAIL")).unwrap_or_default();
            let forge_drew = ["counterexample:", "[Sequence]"].iter().any(|mark| timed.ran.stdout.contains(mark));
            let count = match (scx, forge) {
                _ if scx == forge => &mut same,
                (_, Status::Survived) if fails == Some(true) => &mut only_scx,
                (Status::Survived, Status::Killed) if forge_drew => &mut only_forge,
                _ => &mut other,
            };
            *count += 1;
            if scx != forge || fails == Some(false) {
                println!(
                    "{path} {}: scx {:?}, forge {forge:?}, replay {fails:?} {failure:.300}",
                    mutant.id, mutant.status
                );
            }
        }
        let counts = [mutants.len(), same, only_scx, only_forge, other, replays.len(), replayed];
        row(&[&[subject.name.to_owned()], &counts.map(|count| count.to_string())[..]].concat());
        assert_eq!(replay::failures(&peer.0, &replays), 0, "a replay fails with no mutant");
    }
}
