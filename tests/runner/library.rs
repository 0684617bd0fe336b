//! What the mutation engine relies on.

use std::{cell::RefCell, rc::Rc, sync::LazyLock};

use alloy_primitives::U256;
use scx::{
    evm::{Probe, marker},
    project::{Build, Project, ProjectOptions, Sources},
    suite::*,
};

use crate::support::{Ran, Scratch};

/// `Woven.on` is a switch, as in a woven build.
const SOURCE: &str = r#"
    contract Woven {
        uint256 public stored = on();
        function on() public pure returns (uint256 value) { assembly { value := calldataload(MARKER) } }
        function pay() external payable {}
    }
    contract Plain {}
    interface Vm {
        function snapshotGasLastCall(string calldata) external returns (uint256);
        function envOr(string calldata, bool) external returns (bool);
        function exists(string calldata) external returns (bool);
    }
    contract T {
        Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
        Woven woven = new Woven();
        function isContract(address account) internal view returns (bool) {
            uint256 size;
            assembly { size := extcodesize(account) }
            return size > 0;
        }
        function test_ordinary() public {
            woven.pay{value: 1}();
            vm.snapshotGasLastCall("unused");
            payable(address(0xA11CE)).transfer(1);
            require(address(woven).code.length != 0 && address(woven).code.length > 0 && isContract(address(woven)));
            require(address(new Plain{salt: 0}()).codehash != 0);
        }
        function test_gas() public view { require(gasleft() > 0); }
        function test_gasStipend() public { try woven.pay{gas: 10}() {} catch {} }
        function test_outside() public { vm.envOr("SCX_UNSET", true); vm.exists("out/absent"); }
        function test_long() public view { for (uint256 i; woven.on() == 1; i++) {} }
        function test_boundary(uint256 a, uint256 b) public view { require(woven.on() == 0 || a != b || a < 1e9); }
    }"#;

static BUILT: LazyLock<(Scratch, Project, Sources, Build)> = LazyLock::new(|| {
    let scratch = Scratch::with_files(&[("test/T.t.sol", &SOURCE.replace("MARKER", &format!("{:#x}", marker(0))))]);
    let project = Project::open(&ProjectOptions::at(&scratch.root)).unwrap();
    let sources = test_sources(&project, &TestFilter::default()).unwrap();
    let build = project.build(&sources).unwrap();
    (scratch, project, sources, build)
});

struct On;

impl Probe for On {
    fn read(&mut self, _: u32) -> u64 {
        1
    }

    fn report(&mut self, _: u32, _: U256, _: U256) {}
}

fn switched_on() -> Watch {
    Watch { probe: Some(Rc::new(RefCell::new(On))), ..Watch::default() }
}

fn run(name: &str, watch: &Watch) -> TestRun {
    let runner = Runner::new(&BUILT.1, &BUILT.2, &BUILT.3, &TestFilter::default()).unwrap();
    let test = runner.suites()[0].tests.iter().position(|test| test.function.name == name).unwrap();
    runner.run_test(&runner.set_up(0, &Watch::default()).0.unwrap(), test, watch)
}

#[test]
fn only_tests_that_can_tell_the_price_of_gas_are_said_to_see_it() {
    for name in ["test_ordinary", "test_gas", "test_gasStipend"] {
        let TestRun { outcome, usage, .. } = run(name, &Watch::default());
        assert_eq!((outcome, usage.saw_gas), (Outcome::Passed, name.contains("gas")), "{name}");
    }
}

#[test]
fn a_run_names_the_files_and_variables_that_it_asked_for() {
    let outside = run("test_outside", &Watch::default()).usage.outside;
    assert_eq!((outside.files, outside.variables), (["out/absent".into()].into(), ["SCX_UNSET".into()].into()));
}

#[test]
fn a_budget_sets_a_long_run_aside() {
    assert_eq!(run("test_long", &Watch { gas_budget: Some(100_000), ..switched_on() }).outcome, Outcome::OverBudget);
}

#[test]
fn fixtures_differ_only_where_the_probe_changed_their_state() {
    let runner = Runner::new(&BUILT.1, &BUILT.2, &BUILT.3, &TestFilter::default()).unwrap();
    let [plain, cheap, switched] = [Watch::default(), Watch { cheap_gas: true, ..Watch::default() }, switched_on()]
        .map(|watch| runner.set_up(0, &watch).0.unwrap());
    assert!(plain.same_state(&cheap) && !plain.same_state(&switched));
}

#[test]
fn large_equal_arguments_are_found_and_are_the_same_every_time() {
    let found = run("test_boundary", &switched_on()).rare_failure;
    assert!(found.is_some());
    assert_eq!(found, run("test_boundary", &switched_on()).rare_failure);
}

/// forge is looked for on `PATH`, so the test runs itself again with one that has it.
#[test]
fn forge_judges_edits_in_a_copy_and_replays_an_input() {
    if !std::env::var("PATH").unwrap().starts_with(crate::support::tool("bin").to_str().unwrap()) {
        let mut again = Scratch::empty().command(std::env::current_exe().unwrap());
        Ran::of(again.current_dir(".").arg("forge_judges_edits")).exits(0).prints("1 passed");
        return;
    }
    let source = "contract A { function f(uint x) external pure returns (uint) { return x; } }";
    let test = "import '../src/A.sol'; contract T { function test_f(uint x) public { require(new A().f(x) == x); } }";
    let scratch = Scratch::with_files(&[
        ("src/A.sol", source),
        ("test/T.t.sol", test),
        ("script/S.s.sol", "contract S is Broken {}"),
    ]);
    let project = Project::open(&ProjectOptions::at(&scratch.root)).unwrap();
    let sources = test_sources(&project, &TestFilter::default()).unwrap();
    let build = project.build(&sources).unwrap();
    let runner = Runner::new(&project, &sources, &build, &TestFilter::default()).unwrap();
    let (suite, test) = (&runner.suites()[0], &runner.suites()[0].tests[0]);
    let workspace = ForgeWorkspace::new(&project, &sources).unwrap();
    let statuses = || match workspace.test(&TestFilter::only([(suite, test)]).unwrap(), true).unwrap() {
        ForgeRun::Ran(results) => Some(results.iter().map(|result| result.status).collect::<Vec<_>>()),
        ForgeRun::CompileError(_) => None,
    };

    workspace.write("src/A.sol", &source.replace("return x", "return x % 1000003 == 77770 + 7 ? 0 : x")).unwrap();
    let calldata =
        [&test.function.selector()[..], &U256::from(1_000_003 * 5 + 77_777).to_be_bytes::<32>()].concat().into();
    workspace.replay(suite, test, &Input::Call { calldata, arguments: String::new() }).unwrap();
    assert_eq!(statuses(), Some(vec![ForgeStatus::Failure]));
    workspace.write("src/A.sol", &source.replace("return x", "return y")).unwrap();
    assert_eq!(statuses(), None);
    workspace.write("src/A.sol", source).unwrap();
    assert_eq!(statuses(), Some(vec![ForgeStatus::Success]));
    assert!(!scratch.root.join("out").exists() && !scratch.root.join("cache").exists());
}

#[test]
fn every_cheatcode_of_forge_std_has_a_handler() {
    let scratch =
        Scratch::with_files(&[("test/T.t.sol", "import 'forge-std/Vm.sol'; contract T { function test() public {} }")])
            .with_forge_std();
    let project = Project::open(&ProjectOptions::at(&scratch.root)).unwrap();
    let sources = test_sources(&project, &TestFilter::default()).unwrap();
    let build = project.build(&sources).unwrap();
    let runner = Runner::new(&project, &sources, &build, &TestFilter::default()).unwrap();
    let fixture = runner.set_up(0, &Watch::default()).0.unwrap();
    let route = (fixture.address(), "0x7109709ECfa91a80626fF3989D68f67F5b1DD12D".parse().unwrap());
    let interface = &build.artifacts.iter().find(|artifact| artifact.name == "Vm").unwrap().abi;
    let is_missing = |function: &&alloy_json_abi::Function| {
        runner.transact(&fixture, route, U256::ZERO, function.selector().into(), &Watch::default()).0.is_err()
    };
    assert!(interface.functions().count() > 300);
    // forge itself has dropped this one.
    assert_eq!(
        Vec::from_iter(interface.functions().filter(is_missing).map(|function| function.signature())),
        ["getScriptWallets()"]
    );
}
