//! What each status means, and what a report says of it.

use scx::mutate::results::Status;

use crate::{
    project::{mutant, project, report, statuses},
    support::{Ran, Scratch},
};

const DOUBLE: &str = "function double(uint256 x) public pure returns (uint256) { return x * 2; }";

#[test]
fn the_example_has_the_gaps_that_its_readme_lists_whatever_the_number_of_jobs() {
    let scratch = Scratch::copy_of("examples/vault");
    let before = scratch.read("src/Vault.sol");
    let ran = scratch.scx(&["mutate", "--jobs", "1", "--min-score", "90"]).exits(1).says("under the minimum of 90%");
    for gap in
        ["deleted `onlyOwner`", "no test reaches", "Vault.collectFees", "replaced `>=` with `>`", "vm.expectEmit"]
    {
        assert!(ran.stdout.contains(gap), "no `{gap}` in {}", ran.stdout);
    }
    let alone: scx::mutate::results::Report = serde_json::from_str(&scratch.read("scx-out/mutation.json")).unwrap();
    assert_eq!(alone.files, scratch.mutate(&["--jobs", "4", "--no-cache"]).files);
    assert_eq!(alone.scx.cost.builds, 1);
    assert_eq!(scratch.read("src/Vault.sol"), before);
    assert!(!scratch.root.join("out").exists() && !scratch.root.join("cache").exists());
}

#[test]
fn a_kill_names_its_test_and_input_and_a_survivor_the_tests_that_reach_it() {
    let scratch = project(
        &format!("{DOUBLE}\nfunction unused(uint256 y) public pure returns (uint256) {{ return y + 1; }}"),
        "function test_zero() public view { a.double(0); }
         function test_nothing() public {}
         function testFuzz_even(uint64 x) public view { require(a.double(x) % 2 == 0, 'odd'); }",
    );
    let report = scratch.mutate(&["--operators", "AOR,RVR"]);
    let killed = mutant(&report, "x + 2");
    assert_eq!(killed.killed_by, ["test/A.t.sol:ATest:testFuzz_even(uint64)"]);
    assert!(killed.status_reason.as_ref().unwrap().contains("odd"), "{killed:?}");
    assert!(killed.failing_input.as_ref().unwrap().ends_with(['1', '3', '5', '7', '9', 'b', 'd', 'f']), "{killed:?}");
    let survivor = report.mutants().find(|(_, mutant)| mutant.status == Status::Survived).unwrap().1;
    assert_eq!(survivor.covered_by.len(), 2, "{survivor:?}");
    assert_eq!(mutant(&report, "y - 1").status, Status::NoCoverage);
    assert_eq!(report.test_files["test/A.t.sol"].tests.len(), 3);
}

#[test]
fn a_slow_mutant_passes_if_its_plain_code_fits_the_gas_limit() {
    let scratch = project(
        "function spin(uint256 a, uint256 b) public pure { for (uint256 i; i < a / b; i++) {} }",
        "function test() public view { a.spin(300, 300); }",
    );
    scratch.configure("gas_limit = 20_000_000\noptimizer = true");
    let report = scratch.mutate(&["--operators", "AOR,CSC"]);
    assert_eq!(mutant(&report, "a * b").status, Status::Survived);
    assert!(report.mutants().any(|(_, mutant)| mutant.status == Status::Timeout), "{:#?}", statuses(&report));
}

#[test]
fn a_mutant_that_only_the_last_of_many_long_tests_kills_is_killed() {
    let burn = "a.double(0); for (uint256 i = 9; i < 4_000; i++) assembly { sstore(i, 1) }";
    let long: String = (0..4).map(|number| format!("function test_{number}() public {{ {burn} }}")).collect();
    let last = format!("function test_last() public {{ {burn} {burn} require(a.double(3) == 6); }}");
    let report = project(DOUBLE, &format!("{long} {last}")).mutate(&["--operators", "RVR"]);
    assert_eq!(Vec::from_iter(statuses(&report).into_values()), [Status::Killed]);
}

#[test]
fn a_test_runs_again_only_if_it_reads_what_a_mutant_changes_in_set_up() {
    let scratch = project(
        "uint256 public slot; uint256 public immutable fixedValue; uint256 public read = 7;
        constructor() { slot = block.number + 1; fixedValue = block.number + 2; }",
        "function testFuzz_long(uint8) public view { for (uint256 i; i < 50; i++) require(a.read() == 7); }",
    );
    let ran = scratch.scx(&["mutate", "--operators", "AOR", "-vv"]).exits(0);
    let gas_after = |word| {
        let found = regex::Regex::new(&format!(r"{word} (\d+) gas")).unwrap();
        Vec::from_iter(found.captures_iter(&ran.stderr).map(|found| found[1].parse::<u64>().unwrap()))
    };
    let (test, survivors) = (gas_after("takes")[0], gas_after("Survived after"));
    assert!(survivors.len() >= 2 && survivors.iter().all(|&gas| gas < test / 10), "{test} against {survivors:?}");
}

#[test]
fn a_mutant_that_reads_what_only_it_has_set_up_is_killed() {
    let scratch = project(
        "uint256 public hidden;
        constructor() { if (isOn(1)) hidden = 1; }
        function isOn(uint256 x) internal pure returns (bool) { return x > 5; }
        function step(uint8 luck) public { if (isOn(2) && luck == 77) require(hidden == 0); }",
        "function setUp() public { a = new A(); }
        /// forge-config: default.invariant.fail_on_revert = true
        function invariant_noRevert() public {}",
    );
    scratch.configure("[invariant]\nruns = 999\ndepth = 1");
    scratch.write("test/A.t.sol", &scratch.read("test/A.t.sol").replace("A a = new A();", "A a;"));
    assert_eq!(mutant(&scratch.mutate(&["--operators", "RVR"]), "true").status, Status::Killed);
}

#[test]
fn a_mutant_that_makes_a_fuzz_test_reject_every_input_is_killed() {
    let scratch = project(
        "function accepts(uint256) public pure returns (bool) { return true; }",
        "function testFuzz(uint256 x) public view { vm.assume(a.accepts(x)); }",
    );
    let report = scratch.mutate(&["--operators", "BLR"]);
    assert!(mutant(&report, "false").status_reason.as_ref().unwrap().starts_with("`vm.assume` let 0 of"));
}

#[test]
fn a_survivor_with_the_same_optimised_bytecode_is_ignored() {
    let scratch = project(
        "function f(bool p) external pure returns (uint256 r) { r = 10; r = 20; if (p) r = 30; }",
        "function test() public view { a.f(true); }",
    );
    let report = scratch.mutate(&["--operators", "NLR"]);
    assert_eq!(["11", "21"].map(|new| mutant(&report, new).status), [Status::Ignored, Status::Survived]);
}

#[test]
fn a_change_to_the_metadata_hash_alone_is_no_kill() {
    let scratch = project(DOUBLE, "function test() public view { require(address(a).codehash == HASH); }");
    scratch.write(
        "src/A.sol",
        &(scratch.read("src/A.sol") + "function unused(uint256 y) pure returns (uint256) { return y + 1; }"),
    );
    let template = scratch.read("test/A.t.sol");
    scratch.write("test/A.t.sol", &template.replace("HASH", "0"));
    let code = scratch.forge(&["inspect", "A", "deployedBytecode"]).exits(0).stdout;
    let hash = alloy_primitives::keccak256(alloy_primitives::hex::decode(code.trim()).unwrap());
    scratch.write("test/A.t.sol", &template.replace("HASH", &hash.to_string()));
    let report = scratch.mutate(&["--operators", "NLR"]);
    assert_eq!(mutant(&report, "3").status, Status::Killed);
    assert_eq!(mutant(&report, "0").status, Status::Survived);
}

#[test]
fn a_secret_that_a_test_reads_is_in_no_report_or_cache() {
    let scratch =
        project(DOUBLE, "function test() public view { require(a.double(3) == 6, vm.envString('API_KEY')); }");
    let ran = Ran::of(scratch.scx_command().args(["mutate", "--json"]).env("API_KEY", "hunter2-hunter2")).exits(0);
    assert!(report(&ran).mutants().any(|(_, mutant)| mutant.status == Status::Killed));
    for file in
        walkdir::WalkDir::new(scratch.root.join("scx-out")).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains("hunter2"), "{file:?}");
    }
}

#[test]
fn a_short_password_is_not_shown_when_a_test_fails_unmutated() {
    let scratch = project(DOUBLE, "function test() public view { require(a.double(3) == 0, vm.envString('PIN')); }");
    for command in ["test", "mutate"] {
        let ran = Ran::of(scratch.scx_command().arg(command).env("PIN", "hunter22"));
        let said = ran.stdout + &ran.stderr;
        assert!(said.contains("$PIN") && !said.contains("hunter22"), "{said}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_mutants_and_verdicts() {
    let members = "// prix en € 😀\nfunction f(uint256 x) public pure returns (uint256) {\n    /* é😀 */ return x\n        + 1; // fin\n}";
    let scratch = project(members, "function test() public view { require(a.f(1) == 2); }");
    let clean = statuses(&scratch.mutate(&[]));
    for path in ["src/A.sol", "test/A.t.sol", "foundry.toml"] {
        scratch.write(path, &scratch.read(path).replace("    ", "\t").replace('\n', "\r\n"));
    }
    let report = scratch.mutate(&[]);
    assert_eq!(statuses(&report), clean);
    let start = report.mutants().find(|(_, mutant)| mutant.mutator_name == "RVR").unwrap().1.location.start;
    assert_eq!((start.line, start.column), (4, 19));
}
