//! How a campaign grows with its mutants and with its tests.

use crate::{heading, in_seconds, row, support::Scratch, timing::time_success};

const CONTRACT: &str = "contract NAME {
    mapping(address => uint256) public balances;
    uint256 public total;
    event Moved(address who, uint256 amount);
    function deposit(uint256 amount) external {
        require(amount > 0 && amount < 1e30);
        balances[msg.sender] += amount - amount / 100;
        total += amount;
        emit Moved(msg.sender, amount);
    }
    function withdraw(uint256 amount) external returns (uint256) {
        require(balances[msg.sender] >= amount);
        balances[msg.sender] -= amount;
        total -= amount;
        return amount * 3 / 2;
    }
}";

const TEST: &str = "function testFuzz_NUMBER(uint64 seed) public {
    uint256 amount = uint256(seed) + 100 + NUMBER;
    subject.deposit(amount);
    require(subject.total() == amount);
    require(subject.withdraw(10) == 15);
}";

pub fn scale() {
    heading(&["Project", "Mutants", "Tests", "Time", "Memory", "Time grows", "Memory grows"]);
    let mut base = None;
    for (name, contracts, tests_each) in [("generated", 10, 5), ("10x the mutants", 100, 5), ("10x the tests", 10, 50)]
    {
        let scratch = project(contracts, tests_each);
        let timed = time_success(scratch.scx_command().args(["mutate", "--json", "--no-cache"]));
        let (seconds, mib) = *base.get_or_insert((timed.seconds, timed.peak_mib as f64));
        row(&[
            name.to_owned(),
            timed.report().mutants().count().to_string(),
            (contracts * tests_each).to_string(),
            in_seconds(timed.seconds),
            format!("{} MiB", timed.peak_mib),
            format!("{:.1}x", timed.seconds / seconds),
            format!("{:.1}x", timed.peak_mib as f64 / mib),
        ]);
    }
}

fn project(contracts: usize, tests_each: usize) -> Scratch {
    let scratch = Scratch::with_files(&[]);
    let tests: String = (0..tests_each).map(|number| TEST.replace("NUMBER", &number.to_string())).collect();
    for name in (0..contracts).map(|number| format!("Bank{number}")) {
        scratch.write(&format!("src/{name}.sol"), &CONTRACT.replace("NAME", &name));
        let suite =
            format!("import '../src/{name}.sol'; contract {name}Test {{ {name} subject = new {name}(); {tests} }}");
        scratch.write(&format!("test/{name}.t.sol"), &suite);
    }
    scratch
}
