//! Runs SPIN. Its verifier, pan, exits with 0 whatever it finds and counts no error when it gives up, so its text
//! is what counts.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Result, bail};
use regex::Regex;
use tempfile::TempDir;

use super::{run, run_within};
use crate::fairness::search::Move;

pub const INSTALL: &str = "install SPIN and a C compiler, as with `apt install spin gcc` or `brew install spin`";
const MODEL: &str = "model.pml";
const MAX_DEPTH: u64 = 200_000_000;
const MAX_VECTOR: usize = 1 << 20;
/// For SPIN to write a verifier, and again for the compiler: the work grows exponentially with a formula.
const BUILD_SECONDS: u32 = 60;

pub struct Tools {
    spin: PathBuf,
    compiler: PathBuf,
    build_seconds: u32,
}

/// What pan is first given. A limit that proves too small is raised.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub states: usize,
    pub depth: u64,
    pub vector: usize,
    /// In bytes, and never raised.
    pub memory: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// After a complete search.
    Absent { states: usize },
    /// With what the trail printed.
    Trail { states: usize, log: String },
    /// With the reason.
    GaveUp(String),
}

/// A run as a model's trail tells it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Trail {
    pub start: usize,
    /// Each with the choices of its receivers.
    pub moves: Vec<(Move, Vec<usize>)>,
    /// The limit that stopped the model.
    pub limit: Option<usize>,
}

/// A model's verifier, in a folder that goes away with it.
pub struct Verifier<'a> {
    tools: &'a Tools,
    folder: TempDir,
    sizes: Sizes,
}

impl Tools {
    /// The error names what is missing.
    pub fn find() -> Result<Self, &'static str> {
        let spin = which::which("spin").or(Err("SPIN is not installed"))?;
        // Other programs have that name too.
        if !run(&spin, &["-V"], &std::env::temp_dir()).is_ok_and(|(_, text)| text.starts_with("Spin Version")) {
            return Err("the `spin` on PATH is not the model checker");
        }
        let compilers = std::env::var("CC").into_iter().chain(["cc", "gcc", "clang"].map(String::from));
        let compiler = compilers.filter_map(|name| which::which(name).ok()).next().ok_or("SPIN has no C compiler")?;
        Ok(Self { spin, compiler, build_seconds: BUILD_SECONDS })
    }

    pub fn compile(&self, promela: &str, sizes: Sizes) -> Result<Verifier<'_>> {
        let verifier = Verifier { tools: self, folder: tempfile::Builder::new().prefix("scx-spin").tempdir()?, sizes };
        let folder = verifier.folder.path();
        fs::write(folder.join(MODEL), promela)?;
        // SPIN would call gcc by name to preprocess.
        let (is_done, text) = run(&self.compiler, &["-E", "-P", "-x", "c", "-o", "plain.pml", MODEL], folder)?;
        let (is_done, text) = if is_done {
            run_within(self.build_seconds, &self.spin, &["-Pcat", "-a", "plain.pml"], folder)?
        } else {
            (false, text)
        };
        if !is_done || !folder.join("pan.c").exists() {
            bail!("SPIN rejects the model: {}", first_error(&text));
        }
        verifier.build(folder, sizes.vector)?;
        Ok(verifier)
    }
}

fn first_error(text: &str) -> &str {
    text.lines().find(|line| line.to_lowercase().contains("error")).or(text.lines().last()).unwrap_or_default()
}

impl Verifier<'_> {
    fn build(&self, into: &Path, vector: usize) -> Result<()> {
        // Optimising takes longer than a small search does.
        let level = if self.sizes.states > 50_000 { "-O1" } else { "-O0" };
        let (vector, memory) =
            (format!("-DVECTORSZ={vector}"), format!("-DMEMLIM={}", (self.sizes.memory >> 20).max(1)));
        let source = self.folder.path().join("pan.c").to_string_lossy().into_owned();
        let (is_done, text) = run_within(
            self.tools.build_seconds,
            &self.tools.compiler,
            &[level, "-w", "-DNOREDUCE", "-DNOFAIR", &vector, &memory, "-o", "pan", &source],
            into,
        )?;
        if !is_done {
            bail!("SPIN's verifier does not compile: {}", first_error(&text));
        }
        Ok(())
    }

    /// Looks for a run that breaks one claim.
    pub fn search(&self, claim: &str) -> Result<Answer> {
        // Every search writes a trail of the same name.
        let folder = tempfile::tempdir_in(self.folder.path())?;
        let (mut pan, Sizes { mut depth, mut vector, .. }) = (self.folder.path().join("pan"), self.sizes);
        let table = format!("-w{}", (self.sizes.states.max(1).ilog2() + 4).clamp(16, 27));
        loop {
            let (_, text) = run(&pan, &["-a", "-n", "-b", "-N", claim, &table, &format!("-m{depth}")], folder.path())?;
            let states = number_before(&text, " states, stored");
            if text.contains("VECTORSZ") && vector < MAX_VECTOR {
                vector *= 4;
                if let Err(error) = self.build(folder.path(), vector) {
                    crate::interrupt::check()?;
                    return Ok(Answer::GaveUp(format!("{error:#}")));
                }
                pan = folder.path().join("pan");
            } else if (text.contains("max search depth too small") || text.contains("depth limit reached"))
                && depth < MAX_DEPTH
            {
                depth *= 8;
            } else if ["MEMLIM", "out of memory"].iter().any(|sign| text.contains(sign)) {
                return Ok(Answer::GaveUp("SPIN ran out of memory".into()));
            } else if ["assertion violated", "acceptance cycle (at", "end state in claim reached"]
                .iter()
                .any(|sign| text.contains(sign))
            {
                let (_, log) = run(&pan, &["-r", "-S", "-N", claim], folder.path())?;
                return Ok(Answer::Trail { states: states.unwrap_or(0), log });
            } else {
                let is_complete = text.contains("errors: 0")
                    && text.contains(&format!("({claim})"))
                    && !text.contains("Search not completed")
                    && !text.contains("too small");
                let failure = || {
                    Answer::GaveUp(format!(
                        "SPIN did not finish: {}",
                        text.lines().find(|line| line.starts_with("pan")).unwrap_or("it crashed")
                    ))
                };
                return Ok(states.filter(|_| is_complete).map_or_else(failure, |states| Answer::Absent { states }));
            }
        }
    }
}

fn number_before(text: &str, label: &str) -> Option<usize> {
    text.split_once(label)?.0.split_whitespace().last()?.parse::<f64>().ok().map(|number| number as usize)
}

impl Trail {
    pub fn read(log: &str) -> Self {
        static ENTRY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)\[([a-z]+)((?: \d+)*)\]\s*$").expect("valid pattern"));
        let (mut trail, mut choices) = (Self::default(), Vec::new());
        for entry in ENTRY.captures_iter(log) {
            let numbers: Vec<u64> = entry[2].split_whitespace().filter_map(|number| number.parse().ok()).collect();
            let mut add = |name: Move| trail.moves.push((name, choices.clone()));
            match (&entry[1], numbers.as_slice()) {
                ("call", &[actor, line, combination]) => add(Move::Call(actor as u16, line as u32, combination as u16)),
                ("land", &[actor]) => add(Move::Land(actor as u16)),
                ("wait", &[time]) => add(Move::Wait(time)),
                ("force", &[amount]) => add(Move::Force(amount as u16)),
                ("choice", &[picked]) => choices.push(picked as usize),
                ("start", &[start]) => trail.start = start as usize,
                ("limit", &[limit]) => trail.limit = trail.limit.or(Some(limit as usize)),
                _ => choices.clear(),
            }
        }
        trail
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Sizes = Sizes { states: 1, depth: 10, vector: 64, memory: 1 << 30 };

    fn search(model: &str, sizes: Sizes) -> Answer {
        Tools::find().expect(INSTALL).compile(model, sizes).unwrap().search("claim").unwrap()
    }

    #[test]
    fn a_violation_past_the_depth_and_the_vector_is_found_by_raising_them() {
        let model = "int n; int wide[40]; init { do :: n < 500 -> wide[1] = wide[n % 40]; n++ :: else -> printf(\"[wait 7]\\n\"); n = -1; break od } ltl claim { [] (n >= 0) }";
        let Answer::Trail { log, .. } = search(model, SMALL) else { panic!("no trail") };
        assert_eq!(Trail::read(&log).moves, [(Move::Wait(7), Vec::new())]);
    }

    #[test]
    fn a_false_liveness_claim_is_found_and_only_the_named_claim_counts() {
        let model = "bit b, c; init { do :: b = !b od } ltl other { [] !c } ltl claim { <> c }";
        assert!(matches!(search(model, SMALL), Answer::Trail { .. }));
        assert!(matches!(search(&model.replace("<> c", "[] <> b"), SMALL), Answer::Absent { states: 1.. }));
    }

    #[test]
    #[cfg(unix)]
    fn a_formula_that_spin_would_take_hours_to_translate_is_given_up() {
        let premises = Vec::from_iter((0..9).map(|value| format!("([] <> (n == {value}))"))).join(" && ");
        let model = format!("int n; init {{ n++ }} ltl claim {{ ({premises}) -> [] <> (n == 9) }}");
        let tools = Tools { build_seconds: 1, ..Tools::find().expect(INSTALL) };
        let error = tools.compile(&model, SMALL).err().expect("SPIN cannot finish");
        assert!(error.to_string().ends_with("did not finish in 1 s"), "{error}");
    }

    #[test]
    fn running_out_of_memory_or_crashing_is_no_pass() {
        let endless = "int n, m; init { do :: n = (n + 1) % 3000 :: m = (m + 1) % 3000 od } ltl claim { [] (n >= 0) }";
        assert_eq!(
            search(endless, Sizes { memory: 8 << 20, ..SMALL }),
            Answer::GaveUp("SPIN ran out of memory".into())
        );
        let crashing = "int n; int a[2]; init { n = 5; a[n] = 1 } ltl claim { [] (a[0] == 0) }";
        assert!(!matches!(search(crashing, SMALL), Answer::Absent { .. }));
    }
}
