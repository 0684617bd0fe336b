//! What `scx test` prints, and how it ends.

use crate::support::{Ran, Scratch};

const VM: &str = "
    interface Vm {
        function setEnv(string calldata, string calldata) external;
        function envOr(string calldata, uint256) external returns (uint256);
        function envUint(string calldata) external returns (uint256);
        function assertEq(uint256, uint256) external;
        function expectRevert(bytes calldata) external;
        function ffi(string[] calldata) external returns (bytes memory);
        function fromTheFuture(uint256) external;
    }
    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
";

fn project_of(tests: &str) -> Scratch {
    Scratch::with_files(&[("test/T.t.sol", &format!("{VM}{tests}"))])
}

#[test]
fn failures_show_their_decoded_reason_their_input_and_their_logs() {
    let project = project_of(
        r#"
        contract Counter { uint256 public n; function up() external { n++; } function idle(uint8) external {} }
        contract T {
            error Odd(uint256 number, string note);
            Counter counter = new Counter();
            function test_odd(bool b) public view {
                address(0x636F6e736F6c652e6c6f67).staticcall(abi.encodeWithSignature("log(string,uint256)", "at %d\x1b", 4));
                if (b) revert Odd(3, "three");
            }
            function invariant_small() public view { require(counter.n() < 2, "large"); }
        }"#,
    );
    let ran = project.scx(&["test"]).exits(1).prints(r#"[FAIL] test_odd(bool): Odd(3, "three"); arguments: (true)"#);
    let ran =
        ran.prints("at 4").prints("invariant_small(): large; calls: Counter.up() from").prints("0 passed, 2 failed");
    assert_eq!((ran.stdout.matches("Counter.").count(), ran.stdout.contains('\x1b')), (2, false), "{}", ran.stdout);
}

#[test]
fn what_scx_cannot_run_is_named_and_is_neither_a_pass_nor_a_failure() {
    let project = project_of(
        r#"contract T {
            function test_caught() public { try vm.fromTheFuture(1) {} catch {} }
            function unset() external { vm.envUint("SCX_UNSET"); }
            function test_wording() public { vm.expectRevert("vm.envUint: other words"); this.unset(); }
            function test_noCheatcode() public { (bool ok,) = address(vm).call(abi.encodeWithSignature("name()")); require(!ok); }
        }"#,
    );
    let ran = project.scx(&["test"]).exits(4).prints("scx lacks the cheatcode `vm.fromTheFuture(uint256)`");
    ran.prints("1 passed, 0 failed, 0 skipped, 2 not run");
}

#[test]
fn the_environment_stays_apart_for_each_run_and_out_of_the_output() {
    let project = project_of(
        r#"contract T {
            function test_sets(uint256) public { require(vm.envOr("SCX_OWN", 0) == 0); vm.setEnv("SCX_OWN", "1"); }
            function test_tells() public { vm.assertEq(vm.envUint("SCX_KEY"), 1); }
            function test_ffi() public { vm.ffi(new string[](1)); }
        }"#,
    );
    project.write(".env", "FOUNDRY_FFI=true\n");
    let ran = Ran::of(project.scx_command().arg("test").env("SCX_KEY", "0x123456789abcdef0123")).exits(1);
    ran.prints("[PASS] test_sets").prints("assertion failed: $SCX_KEY != 1").prints("FFI is disabled");
    project.scx(&["test", "--ffi"]).prints("the command is empty");
}

#[test]
fn an_input_that_forge_would_seldom_draw_is_a_note_and_no_failure() {
    let project = project_of("contract T { function test_any(address a) public pure { require(a != address(0)); } }");
    project.scx(&["test"]).exits(0).prints("seldom").prints("0x0000000000000000000000000000000000000000");
}

#[test]
fn an_address_that_only_another_contract_logs_is_seldom_drawn_as_under_forge() {
    let project = project_of(
        "contract Pool { event Paid(address to); function pay() public { emit Paid(address(this)); } }
        contract Handler {
            Pool immutable pool = new Pool();
            bool public paidItself;
            function pay(address to) public { pool.pay(); paidItself = to == address(pool); }
        }
        contract T {
            Handler handler = new Handler();
            function targetContracts() public view returns (address[] memory all) {
                all = new address[](1);
                all[0] = address(handler);
            }
            function invariant_paysOthers() public view { require(!handler.paidItself()); }
        }",
    );
    project.write(".env", "FOUNDRY_INVARIANT_RUNS=4\nFOUNDRY_INVARIANT_DEPTH=50\n");
    project.scx(&["test"]).exits(0).prints("seldom");
}

#[test]
fn only_the_chosen_tests_are_compiled() {
    let project = Scratch::with_files(&[
        ("test/Base.sol", "abstract contract Base { function test_inherited(uint x) public {} }"),
        ("test/A.t.sol", "import './Base.sol'; contract A is Base { function test_own() public { revert(); } }"),
        ("test/B.t.sol", "contract B { function test_broken() public { undeclared(); } }"),
    ]);
    project.scx(&["test", "--mt", r"inherited\(uint256"]).exits(0).prints("1 passed, 0 failed");
    project.scx(&["test", "--nmc", "B", "--nmt", "own", "--fuzz-runs", "3"]).exits(0).prints("(3 runs)");
    project.scx(&["test", "test/A.t.sol"]).exits(1);
    project.scx(&["test"]).exits(2).says("test/B.t.sol:1");
    project.scx(&["test", "--mc", "Nothing"]).exits(2).says("no tests match");
}

#[test]
fn bad_settings_are_refused_with_their_place() {
    let inline = "contract T {\r\n/// forge-config: default.fuzz.runs = 'many'\r\nfunction test_a(uint) public {} }";
    let project = Scratch::with_files(&[("test/T.t.sol", inline)]);
    project.scx(&["test"]).exits(2).says("test/T.t.sol:2: bad value for `fuzz.runs`");
    project.scx(&["test", "--mt", "("]).exits(2).says("unclosed group");
    Scratch::with_files(&[("src/A.sol", "contract A {}")]).scx(&["test"]).exits(2).says("no tests found");
}
