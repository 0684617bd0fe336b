//! forge at its best for one mutant: a warm cache, dynamic test linking and `--fail-fast`.

use std::process::Command;

use alloy_primitives::keccak256;
use scx::{
    mutate::results::{MutantResult, Report, Status},
    syntax::LineIndex,
};

use crate::{
    subjects::{BUILT, Copy, Subject},
    support::{Scratch, copy_folder},
    timing::{Timed, time, time_tests},
};

/// With a copy of what forge has built.
pub struct Peer(pub Copy, Scratch);

impl Peer {
    pub fn warmed_up(subject: &Subject) -> Self {
        let peer = Self(subject.copy(), Scratch::empty());
        time_tests(&mut peer.test());
        for built in BUILT.into_iter().filter(|folder| peer.0.scratch.root.join(folder).exists()) {
            copy_folder(&peer.0.scratch.root.join(built), &peer.1.root.join(built));
        }
        peer
    }

    pub fn test(&self) -> Command {
        let mut forge = self.0.forge_test();
        forge.arg("--fail-fast").env("FOUNDRY_DYNAMIC_TEST_LINKING", "true");
        forge
    }

    /// Runs forge's tests on the sources as they are.
    pub fn judge(&self) -> (Status, Timed) {
        let timed = time(&mut self.test());
        let status = match timed.ran.code {
            Some(0) => Status::Survived,
            _ if timed.ran.stdout.contains("[FAIL") => Status::Killed,
            _ => Status::CompileError,
        };
        (status, timed)
    }

    /// Puts forge's cache back too, so that the next run compiles only for its own mutant.
    pub fn with_mutant<T>(&self, report: &Report, path: &str, mutant: &MutantResult, work: impl FnOnce() -> T) -> T {
        let source = &report.files[path].source;
        let lines = LineIndex::new(source);
        let [start, end] = [mutant.location.start, mutant.location.end].map(|at| lines.offset(source, at).unwrap());
        self.0.scratch.write(path, &[&source[..start], &mutant.replacement, &source[end..]].concat());
        let result = work();
        self.0.scratch.write(path, source);
        copy_folder(&self.1.root, &self.0.scratch.root);
        result
    }
}

/// The same on every run, in source order.
pub fn sample(report: &Report, size: usize, wanted: impl Fn(Status) -> bool) -> Vec<(&str, &MutantResult)> {
    let mut mutants: Vec<_> = report.mutants().filter(|(_, mutant)| wanted(mutant.status)).collect();
    mutants.sort_by_cached_key(|(_, mutant)| keccak256(&mutant.id));
    mutants.truncate(size);
    mutants.sort_by_key(|(path, mutant)| (*path, mutant.location));
    mutants
}

pub fn is_reached(status: Status) -> bool {
    status.is_detected() || status == Status::Survived
}
