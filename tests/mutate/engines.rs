//! The in-process engine gives the verdicts that forge gives.

use scx::mutate::results::{Report, Status};

use crate::{
    project::{mutant, project, report, statuses},
    support::{SOLC, Scratch},
};

/// forge cannot tell that no test reaches a mutant, and stops at whichever test fails first.
#[track_caller]
fn agreed(scratch: &Scratch, flags: &[&str]) -> Report {
    let report = scratch.mutate(flags);
    let [ours, forges] = [&report, &scratch.mutate(&[flags, &["--engine", "forge"]].concat())].map(|report| {
        let coarse = |status| match status {
            Status::NoCoverage => Status::Survived,
            Status::Timeout => Status::Killed,
            status => status,
        };
        statuses(report).into_iter().map(|(name, status)| (name, coarse(status))).collect::<Vec<_>>()
    });
    let differences: Vec<_> = ours.iter().zip(&forges).filter(|(ours, forges)| ours != forges).collect();
    assert!(differences.is_empty() && ours.len() == forges.len(), "scx, then forge: {differences:#?}");
    assert!(ours.iter().any(|(_, status)| *status == Status::Killed), "{ours:#?}");
    report
}

#[test]
fn on_code_that_is_built_to_break_weaving() {
    let scratch = Scratch::copy_of("tests/fixtures/weaving");
    let report = agreed(&scratch, &[]);
    for status in [Status::Timeout, Status::Survived, Status::CompileError] {
        assert!(report.mutants().any(|(_, mutant)| mutant.status == status), "no mutant is {status:?}");
    }
    let notes = report.scx.notes.concat();
    assert!(notes.contains("GasTest.test_stipend()") && notes.contains("SizeTest.test_codeHash()"), "{notes}");
}

#[test]
fn via_ir_where_operands_are_evaluated_the_other_way() {
    let scratch = Scratch::copy_of("tests/fixtures/weaving");
    scratch.write("foundry.toml", &scratch.read("foundry.toml").replace("[profile.ir]", ""));
    agreed(&scratch, &["src/Order.sol", "src/Stack.sol", "--match-path", "test/{Order,Stack}.t.sol"]);
}

#[test]
fn where_an_optimizer_sees_the_probes() {
    let scratch = project(
        "function check(uint256 x) public pure returns (bool) { require(x != 0); return x > 1; }
        function guard() public payable { assembly { if callvalue() { revert(0, 0) } } }",
        "function test_zero() public { vm.expectRevert(); a.check(0); }
        function test_two() public view { require(a.check(2)); }
        function test_paid() public { vm.expectRevert(); a.guard{value: 1}(); }",
    );
    let expected = statuses(&agreed(&scratch, &[]));
    for (solc, via_ir) in [(SOLC, false), (SOLC, true), ("0.8.14", true)] {
        scratch
            .write("foundry.toml", &format!("[profile.default]\nsolc = '{solc}'\noptimizer = true\nvia_ir = {via_ir}"));
        let report = scratch.mutate(&[]);
        assert_eq!(statuses(&report), expected, "{solc}, via IR: {via_ir}");
        assert_eq!(report.scx.cost.builds, 1, "{solc}, via IR: {via_ir}");
    }
}

#[test]
fn a_mutant_that_is_too_deep_in_the_stack_leaves_its_neighbours_woven() {
    let locals: String = (1..=13).map(|number| format!("uint256 v{number}; ")).collect();
    let scratch = project(
        &format!(
            "function f(uint256 x) public pure returns (uint256 r) {{ {locals}
                check(x, v1);
                r = 3;
                if (v13 == 0) r += 4;
            }}
            function check(uint256 x, uint256 y) internal pure {{ require(x > y); }}"
        ),
        "function test() public view { require(a.f(1) == 7); }",
    );
    let report = agreed(&scratch, &["--operators", "ASW,SDL"]);
    assert_eq!(mutant(&report, "v1, x").status, Status::CompileError);
    assert_eq!(report.scx.cost.builds, 3, "one that fails, one woven, and the mutant's own");
}

#[test]
fn on_arithmetic_that_wraps_in_one_place_only() {
    let scratch = project(
        "function less(uint256 x, uint256 y) public pure returns (uint256) { return x - y; }
        function safe(uint256 x, uint256 y) public pure returns (uint256) { return y - x; }",
        "function test_wraps() public { try a.less(1, 2) { revert(); } catch {} }
        function test_safe() public view { require(a.safe(1, 2) == 1); }",
    );
    let report = agreed(&scratch, &["--operators", "UCK"]);
    assert_eq!(Vec::from_iter(statuses(&report).into_values()), [Status::Killed, Status::Survived]);
}

#[test]
fn via_ir_where_tests_fetch_the_code_that_they_deploy() {
    let scratch = project(
        "struct Terms { uint8 fee; string name; }
        uint256 public fee; address public owner = msg.sender;
        constructor(Terms memory terms, bytes32) { require(terms.fee < 9, 'dear'); fee = terms.fee; }",
        "",
    );
    let tests = "import {A as B} from '../src/A.sol';
        interface Vm { function prank(address) external; function expectRevert(bytes calldata) external; }
        contract T {
            Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
            B first = new B(B.Terms(3, 'a'), 'tag');
            function test_fee() public view { require(first.fee() == 3); }
            function test_prank() public { vm.prank(address(7)); require(new B(B.Terms(1, ''), 0).owner() == address(7)); }
            function test_revert() public { vm.expectRevert('dear'); new B(B.Terms(9, ''), 0); }
            function test_salt() public {
                bytes32 hash = keccak256(bytes.concat(type(B).creationCode, abi.encode(B.Terms(1, ''), 0)));
                address made = address(new B{salt: 0}(B.Terms(1, ''), 0));
                require(uint160(made) == uint160(uint256(keccak256(abi.encodePacked(hex'ff', this, uint256(0), hash)))));
            }
        }";
    scratch.write("test/A.t.sol", tests);
    let expected = statuses(&agreed(&scratch, &["--operators", "SDL,ROR,AVR"]));
    scratch.configure("optimizer = true\nvia_ir = true");
    let ran = scratch.scx(&["mutate", "--json", "-vv", "--operators", "SDL,ROR,AVR"]).exits(0);
    assert!(!ran.stderr.contains("have to hold"), "{}", ran.stderr);
    let report = report(&ran);
    assert_eq!((statuses(&report), report.scx.cost.builds), (expected, 1));
}

#[test]
fn on_a_compiler_with_no_checked_arithmetic_and_no_memory_safe_flag() {
    let scratch = Scratch::with_files(&[
        ("foundry.toml", "[profile.default]\nsolc = '0.6.12'"),
        ("src/A.sol", "contract A { function f(uint8 a) public pure returns (uint8 r) { if (a > 1) r = a + 200; } }"),
        (
            "test/A.t.sol",
            "import '../src/A.sol'; contract T { function test() public { require(new A().f(100) == 44); } }",
        ),
    ]);
    agreed(&scratch, &[]);
}

#[test]
fn where_a_warning_fails_the_build() {
    let scratch = project(
        "uint256 public total; function add(uint256 x) external { total += x; emit Added(); } event Added();",
        "function test() public { a.add(1); require(a.total() == 1); }",
    );
    scratch.configure(
        "deny = 'warnings'\nignored_error_codes = ['license', 'pragma-solidity']\n[lint]\nlint_on_build = false",
    );
    assert_eq!(mutant(&agreed(&scratch, &["--operators", "SDL,ASR"]), "").status, Status::CompileError);
}

#[test]
fn on_declarations_which_cannot_be_woven() {
    let scratch = project(
        "function pay() public payable {}\nfunction unused() internal {}",
        "function test() public { (bool paid,) = address(a).call{value: 1}(abi.encodeCall(a.pay, ())); require(paid); }",
    );
    let report = agreed(&scratch, &["--operators", "PKD,FVC"]);
    assert_eq!(mutant(&report, "").status, Status::Killed);
    assert_eq!(mutant(&report, "internal").status, Status::CompileError);
}

#[test]
fn on_an_invariant_that_few_sequences_break_and_that_most_changes_leave_alone() {
    let scratch = project(
        "uint256 public count; uint256 public limit = 12; event Stepped(uint256 from, uint256 to);
        function step(uint8 luck) public {
            if (luck < 40 || count == limit) return;
            emit Stepped(0, count);
            count += 1;
        }
        function refuse(uint256 x) public { require(x > 9, 'early'); revert('late'); }",
        "function setUp() public { a = new A(); }
        function invariant_withinLimit() public view { require(a.count() <= a.limit()); }",
    );
    scratch.configure("[invariant]\nruns = 300\ndepth = 20");
    scratch.write("test/A.t.sol", &scratch.read("test/A.t.sol").replace("A a = new A();", "A a;"));
    let report = agreed(&scratch, &["--operators", "COR,RSD,ASW"]);
    let killed = report.mutants().find(|(_, mutant)| mutant.status == Status::Killed).unwrap().1;
    assert_eq!(killed.status_reason.as_ref().unwrap().matches("step(").count(), 13, "{killed:?}");
    let step = &alloy_primitives::keccak256("step(uint8)")[..4];
    assert_eq!(killed.failing_calls.iter().filter(|call| call.calldata.starts_with(step)).count(), 13, "{killed:?}");
}

#[test]
fn on_what_a_constructor_leaves_for_tests_to_read_in_different_ways() {
    let scratch = project(
        "uint256 public slot; uint256 public blank; mapping(uint256 => uint256) public entries;
        uint256 public immutable early; uint256 public immutable late; uint256 immutable etched;
        uint256 public immutable copied;
        constructor(uint256 x) {
            slot = x + 1; copied = x + 2; blank = x - 9; entries[1] = x + 3; entries[2] = 9 - x;
            early = x + 4; late = x + 5; etched = x + 6;
        }
        function pick(uint256 i) public view returns (uint256) { return i < 90 ? early : late; }
        function etchedValue() public view returns (uint256) { return etched; }",
        "function test_slot() public view { require(a.slot() == 10); }
        function test_blank() public view { require(a.blank() == 0); }
        function test_entry() public view { require(a.entries(1) == 12); }
        function test_blankEntry() public view { require(a.entries(2) == 0); }
        function test_hotCode() public view { for (uint256 i; i < 99; i++) require(a.pick(i) == 13 + i / 90); }
        function test_copy() public {
            vm.cloneAccount(address(a), address(0xC10E));
            require(A(address(0xC10E)).copied() == 11);
        }
        function test_etch() public {
            vm.etch(address(0xE7C4), bytes.concat(address(a).code, hex'00'));
            require(A(address(0xE7C4)).etchedValue() == 15);
        }",
    );
    scratch.write("test/A.t.sol", &scratch.read("test/A.t.sol").replace("new A();", "new A(9);"));
    let report = agreed(&scratch, &["--operators", "AOR"]);
    assert_eq!(mutant(&report, "x * 6").status, Status::Killed);
}

#[test]
fn on_a_shift_in_the_header_of_a_loop_which_needs_no_build_of_its_own() {
    let scratch = project(
        "function sum(uint8 x) public pure returns (uint256 n) { for (x >>= 2; x > 9; x <<= 3) n += x; }",
        "function test() public view { require(a.sum(200) == 322); }",
    );
    let report = agreed(&scratch, &["--operators", "NLR"]);
    assert_eq!(report.scx.cost.builds, 1, "{:#?}", statuses(&report));
}
