//! Whole campaigns, plain test runs, and the gain from a second thread.

use scx::mutate::results::Status;

use crate::{
    heading, in_seconds,
    peer::{Peer, is_reached, sample},
    row,
    subjects::Subject,
    timing::{Timed, fastest, time_success, time_tests},
};

pub fn campaigns(subjects: &[Subject], sample_size: usize) {
    heading(&[
        "Project",
        "Mutants",
        "Reached",
        "scx",
        "Compiling",
        "Running",
        "Builds",
        "Memory",
        "forge per mutant",
        "Speed-up",
        "Cold `forge test`",
        "scx in those",
        "Same verdict",
    ]);
    for subject in subjects {
        let scx = fastest(|| time_success(subject.copy().scx("mutate").arg("--no-cache")));
        let cold = fastest(|| time_tests(&mut subject.copy().forge_test())).seconds;
        let report = scx.report();
        let peer = Peer::warmed_up(subject);
        let mutants = sample(&report, sample_size, is_reached);
        let (mut total, mut agreed) = (0.0, 0);
        for &(path, mutant) in &mutants {
            let (status, timed) = peer.with_mutant(&report, path, mutant, || peer.judge());
            total += timed.seconds;
            if status.is_detected() == mutant.status.is_detected() && status != Status::CompileError {
                agreed += 1;
            } else {
                println!("{path} {}: scx {:?}, forge {status:?}", mutant.id, mutant.status);
            }
        }
        let per_mutant = total / mutants.len() as f64;
        let reached = report.mutants().filter(|(_, mutant)| is_reached(mutant.status)).count();
        let cost = report.scx.cost;
        row(&[
            subject.name.to_owned(),
            report.mutants().count().to_string(),
            reached.to_string(),
            in_seconds(scx.seconds),
            in_seconds(cost.compile_seconds),
            in_seconds(cost.run_seconds),
            cost.builds.to_string(),
            format!("{} MiB", scx.peak_mib),
            in_seconds(per_mutant),
            format!("{:.0}x", per_mutant * reached as f64 / scx.seconds),
            in_seconds(cold),
            format!("{:.1}", scx.seconds / cold),
            format!("{agreed} of {}", mutants.len()),
        ]);
    }
}

/// Both tools have their builds cached.
pub fn tests(subjects: &[Subject]) {
    heading(&["Project", "`scx test`", "`forge test`", "Speed-up"]);
    for subject in subjects {
        let copy = subject.copy();
        let warm = |run: &dyn Fn() -> Timed| {
            run();
            fastest(run).seconds
        };
        let scx = warm(&|| time_success(&mut copy.scx("test")));
        let forge = warm(&|| time_tests(&mut copy.forge_test()));
        row(&[subject.name.to_owned(), in_seconds(scx), in_seconds(forge), format!("{:.1}x", forge / scx)]);
    }
}

/// Builds are cached and verdicts are not. The two take turns, so that a slow spell of the machine meets both.
pub fn jobs(subjects: &[Subject]) {
    heading(&["Project", "Running, 1 job", "Running, 2 jobs", "Speed-up"]);
    for subject in subjects {
        let copy = subject.copy();
        let round = || {
            ["1", "2"].map(|jobs| {
                let cost = time_success(copy.scx("mutate").args(["--jobs", jobs])).report().scx.cost;
                std::fs::remove_file(copy.scratch.root.join("scx-out/cache/verdicts")).unwrap();
                cost.run_seconds
            })
        };
        let [_warm_up, first, second] = [(); 3].map(|()| round());
        let [one, two] = [0, 1].map(|place| first[place].min(second[place]));
        row(&[subject.name.to_owned(), in_seconds(one), in_seconds(two), format!("{:.2}x", one / two)]);
    }
}
