//! forge at its best for one mutant: a warm cache, dynamic test linking and `--fail-fast`.

use std::process::Command;

use alloy_primitives::keccak256;
use scx::{
    mutate::results::{MutantResult, Report, Status},
    syntax::LineIndex,
};

use crate::{
    subjects::{Copy, Subject},
    timing::{Timed, time, time_success},
};

pub struct Peer(pub Copy);

impl Peer {
    pub fn warmed_up(subject: &Subject) -> Self {
        let peer = Self(subject.copy());
        time_success(&mut peer.test());
        peer
    }

    pub fn test(&self) -> Command {
        // forge would first replay the inputs that failed for the last mutant.
        for folder in ["cache/fuzz", "cache/invariant"] {
            let _ = std::fs::remove_dir_all(self.0.scratch.root.join(folder));
        }
        let mut forge = self.0.forge_test();
        forge.arg("--fail-fast").env("FOUNDRY_DYNAMIC_TEST_LINKING", "true");
        forge
    }

    /// Runs forge's tests on a mutant.
    pub fn judge(&self, report: &Report, path: &str, mutant: &MutantResult) -> (Status, Timed) {
        let timed = self.with_mutant(report, path, mutant, || time(&mut self.test()));
        let status = match timed.ran.code {
            Some(0) => Status::Survived,
            _ if timed.ran.stdout.contains("[FAIL") => Status::Killed,
            _ => Status::CompileError,
        };
        (status, timed)
    }

    /// The next run also recompiles what this one put back, unless it mutates the same file. See [`Self::settle`].
    pub fn with_mutant<T>(&self, report: &Report, path: &str, mutant: &MutantResult, work: impl FnOnce() -> T) -> T {
        let source = &report.files[path].source;
        let lines = LineIndex::new(source);
        let [start, end] = [mutant.location.start, mutant.location.end].map(|at| lines.offset(source, at).unwrap());
        self.0.scratch.write(path, &[&source[..start], &mutant.replacement, &source[end..]].concat());
        let result = work();
        self.0.scratch.write(path, source);
        result
    }

    /// Brings the cache up to date, off the clock.
    pub fn settle(&self) {
        time_success(self.test().arg("--list"));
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
