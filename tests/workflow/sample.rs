//! Reports made without running a campaign.

use scx::{
    mutate::results::{Cost, FileResult, Location, MutantResult, Report, Risk, Run, Status, TestFile, TestName},
    syntax::LineIndex,
};

use crate::support::Scratch;

pub const BANK: &str = "\
contract Bank {
    function take(uint amount) external {
        emit Taken(amount);
        require(amount < limit && open);
        total = total
            - amount;
    }
    function close() external onlyOwner {
        open = false;
        total = 0;
    }
}
";

/// A mutant of the first `original` in a text.
pub fn mutant(id: &str, source: &str, original: &str, replacement: &str, status: Status) -> MutantResult {
    let (start, lines) = (source.find(original).unwrap(), LineIndex::new(source));
    MutantResult {
        id: id.to_owned(),
        mutator_name: if replacement.is_empty() { "SDL" } else { "ROR" }.to_owned(),
        location: Location {
            start: lines.position(source, start),
            end: lines.position(source, start + original.len()),
        },
        replacement: replacement.to_owned(),
        description: format!("change {id}"),
        status,
        status_reason: None,
        killed_by: Vec::new(),
        covered_by: Vec::new(),
        function: None,
        risk: Risk::default(),
        advice: None,
        failing_input: None,
        failing_calls: Vec::new(),
        suggested_test: None,
        suggestion: None,
        search: None,
    }
}

fn test_id(number: usize) -> String {
    format!("test/Bank.t.sol:BankTest:test_{number}()")
}

pub fn report(files: Vec<(&str, &str, Vec<MutantResult>)>) -> Report {
    let file = |source: &str, mutants| FileResult { language: "solidity".into(), source: source.into(), mutants };
    let files = files.into_iter().map(|(path, source, mutants)| (path.to_owned(), file(source, mutants)));
    let tests = (1..=5).map(|number| TestName { id: test_id(number), name: format!("BankTest.test_{number}()") });
    let cost =
        Cost { compile_seconds: 1.5, run_seconds: 0.5, builds: 1, analyses: 2, reused: 3, suggest_seconds: None };
    let run = Run { fingerprint: "f1".into(), notes: vec!["A note.".into()], cost, ..Run::default() };
    Report::new(files.collect(), [("test/Bank.t.sol".into(), TestFile { tests: tests.collect() })].into(), run)
}

/// Two of its nine scored mutants are detected, and one more could not be judged.
pub fn bank() -> Report {
    use {Risk::*, Status::*};
    let of = |id, function: &str, risk, original, replacement, status| MutantResult {
        function: Some(format!("Bank.{function}")),
        risk,
        ..mutant(id, BANK, original, replacement, status)
    };
    let mut mutants = vec![
        of("m1", "take", Event, "emit Taken(amount);", "", Survived),
        of("m2", "take", Check, "require(amount < limit && open);", "", Survived),
        of("m3", "take", Check, "amount < limit", "amount <= limit", Survived),
        of("m4", "take", Check, "amount < limit", "amount > limit", Killed),
        of("m5", "take", StateChange, "total\n            - amount", "total\n            + amount", Survived),
        of("m6", "close", AccessControl, "onlyOwner", "", NoCoverage),
        of("m7", "close", StateChange, "false", "true", NoCoverage),
        of("m8", "close", StateChange, "total = 0;", "", NoCoverage),
    ];
    mutants[1].covered_by = (1..=5).rev().map(test_id).collect();
    mutants[2].covered_by = vec![test_id(1)];
    mutants[2].advice = Some("No test has `amount` equal to `limit`.".into());
    mutants[2].suggested_test = Some("scx-out/suggested/m3.t.sol".into());
    mutants[3].killed_by = vec![test_id(2)];
    let math = "uint constant A = 1 + 2 + 3 + 4;\n";
    let mut others = vec![
        mutant("n1", math, "1", "0", Timeout),
        mutant("n2", math, "2", "0", Ignored),
        mutant("n3", math, "3", "0", CompileError),
        mutant("n4", math, "4", "0", RuntimeError),
    ];
    others[3].status_reason = Some("vm.sleep is not supported".into());
    report(vec![("src/Bank.sol", BANK, mutants), ("src/util/Math.sol", math, others)])
}

impl Scratch {
    pub fn save(&self, path: &str, report: &Report) {
        self.write(path, &serde_json::to_string(report).unwrap());
    }

    /// A project whose last campaign gave this report.
    pub fn after(report: &Report) -> Self {
        let scratch = Self::with_files(&[]);
        scratch.save("scx-out/mutation.json", report);
        scratch
    }
}
