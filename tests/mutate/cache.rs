//! Verdicts are reused only while all that they depend on is unchanged.

use std::fs;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use scx::mutate::results::{Report, Status};

use crate::{
    project::{project, report, statuses},
    support::{Ran, Scratch},
};

fn judged(report: &Report) -> usize {
    report.mutants().filter(|(_, mutant)| mutant.status != Status::Ignored).count()
}

/// Two contracts, whose tests check more or less as a file, a variable, a setting and an import say.
#[derive(Default)]
struct World {
    knobs: [bool; 7],
}

impl World {
    fn write(&self, scratch: &Scratch) {
        let [by_test, by_file, _, by_import, by_setting, by_source, has_b] = self.knobs;
        let members =
            format!("function f(uint256 x) public pure returns (uint256) {{ return x + {}; }}", u8::from(by_source));
        let check =
            |condition: &str, x: u8| format!("if ({condition}) require(a.f({x}) == {});", x + u8::from(by_source));
        let tests = format!(
            "function test() public view {{ {} {} {} {} {} }}",
            check(&by_test.to_string(), 0),
            check("bytes(vm.readFile('knob.txt')).length == 4", 1),
            check("vm.envOr('KNOB', 0) == 1", 2),
            check("STRICT", 3),
            check("block.chainid == 1", 4),
        );
        scratch.write(
            "foundry.toml",
            "[profile.default]\nsolc = '0.8.28'\nfs_permissions = [{ access = 'read', path = '.' }]\n",
        );
        scratch.configure(if by_setting { "chain_id = 1" } else { "" });
        scratch.add_contract("A", &members, &tests);
        scratch.write("test/A.t.sol", &format!("import './Strict.sol';\n{}", scratch.read("test/A.t.sol")));
        scratch.write("test/Strict.sol", &format!("bool constant STRICT = {by_import};"));
        scratch.write("knob.txt", &by_file.to_string());
        let b_test = if has_b { "require(new A().f(9) > 8);" } else { "" };
        let import = if has_b { "import '../src/A.sol';" } else { "" };
        scratch.write("test/B.t.sol", &format!("{import} contract BTest {{ function test() public {{ {b_test} }} }}"));
    }

    fn mutate(&self, scratch: &Scratch, flags: &[&str]) -> Report {
        let mut command = scratch.scx_command();
        command
            .args(["mutate", "--json", "--operators", "AOR,RVR"])
            .args(flags)
            .env("KNOB", u8::from(self.knobs[2]).to_string());
        report(&Ran::of(&mut command).exits(0))
    }
}

#[test]
fn after_random_edits_the_verdicts_are_those_of_a_run_without_the_cache() {
    let (cached, fresh, mut world) = (Scratch::empty(), Scratch::empty(), World::default());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut seen = std::collections::BTreeSet::new();
    // Each knob is turned on alone, so that none hides another; then some at random.
    for turn in 0..=world.knobs.len() + 2 {
        world.knobs = std::array::from_fn(|knob| if turn > 7 { random.random() } else { knob + 1 == turn });
        [&cached, &fresh].into_iter().for_each(|scratch| world.write(scratch));
        let expected = statuses(&world.mutate(&fresh, &["--no-cache"]));
        assert_eq!(statuses(&world.mutate(&cached, &[])), expected, "with {:?}", world.knobs);
        seen.insert(expected);
    }
    assert!(seen.len() >= 4, "the edits changed too few verdicts: {seen:#?}");
    let again = world.mutate(&cached, &[]);
    assert_eq!((again.scx.cost.reused, again.scx.cost.builds), (judged(&again), 0));
}

#[test]
fn an_edit_keeps_other_files_verdicts_but_a_test_that_it_breaks_is_noticed() {
    let (members, test) = (
        "function f() public pure returns (uint256) { return 7; }",
        "function test() public view { require(a.f() == 7); }",
    );
    let scratch = project(members, test);
    scratch.add_contract("B", members, test);
    let first = scratch.mutate(&[]);
    scratch.write("src/B.sol", &format!("{}// edited", scratch.read("src/B.sol")));
    let second = scratch.mutate(&[]);
    assert_eq!(second.scx.cost.reused, judged(&first) / 2);
    assert_eq!(second.test_files, first.test_files);
    scratch.write("src/B.sol", &scratch.read("src/B.sol").replace('7', "8"));
    scratch.scx(&["mutate", "src/A.sol"]).exits(3).says("BTest:test()");
}

#[test]
fn a_corrupt_cache_or_two_runs_at_once_do_no_harm() {
    let scratch = Scratch::copy_of("examples/vault");
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| scratch.mutate(&[]))).map(|run| run.join().unwrap())
    });
    assert_eq!(statuses(&first), statuses(&second));
    let journal = scratch.read("scx-out/cache/verdicts").replace("\"Killed\"", "\"Survived\"");
    fs::write(
        scratch.root.join("scx-out/cache/verdicts"),
        [&journal.as_bytes()[..journal.len() - 9], b"\xff\0"].concat(),
    )
    .unwrap();
    let third = scratch.mutate(&[]);
    assert_eq!(statuses(&third), statuses(&first));
    assert!((1..judged(&first)).contains(&third.scx.cost.reused));
}
