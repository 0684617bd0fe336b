//! The smallest projects with a gap in their tests, and with an unfair contract.

use std::collections::BTreeMap;

use scx::mutate::results::{Report, Status};

use crate::support::{Ran, SOLC, Scratch};

/// The tests kill every mutant of line 2. On line 3 they miss the boundary.
const SOURCE: &str = "contract Limits {
    function low(uint256 x) public pure returns (bool) { return x < 5; }
    function high(uint256 x) public pure returns (bool) { return x > 50; }
}
";
const TESTS: &str = "import {Limits} from '../src/Limits.sol';
contract LimitsTest {
    Limits limits = new Limits();
    function test_low() public view { require(limits.low(4) && !limits.low(5) && !limits.low(6)); }
    function test_high() public view { require(limits.high(99) && !limits.high(0)); }
}
";
/// The price can rise between a buyer's signing and the purchase.
const SHOP: &str = "/// @custom:fairness actors seller, buyer
/// @custom:fairness call raise() by seller times 1
/// @custom:fairness call buy() by buyer times 1
contract Shop {
    uint8 price = 1;
    uint8 owed;
    function raise() external { price = 2; }
    /// @custom:fairness ensures pricedAsSeen: owed == seen(price)
    function buy() external { owed = price; }
}
";

impl Scratch {
    pub fn shop() -> Self {
        Self::with_files(&[("src/Shop.sol", SHOP)])
    }

    /// `folder` is empty, or ends in `/`.
    pub fn limits(folder: &str) -> Self {
        let scratch = Self::empty();
        let config = format!("[profile.default]\nsolc = '{SOLC}'\n");
        for (path, text) in [("foundry.toml", &*config), ("src/Limits.sol", SOURCE), ("test/Limits.t.sol", TESTS)] {
            scratch.write(&format!("{folder}{path}"), text);
        }
        scratch
    }

    /// Changes line 3 alone.
    pub fn raise_the_limit(&self, folder: &str) {
        self.replace(&format!("{folder}src/Limits.sol"), "x > 50", "x > 60");
    }

    /// Closes the gap of the raised limit.
    pub fn test_the_boundary(&self, folder: &str) {
        let stricter = "limits.high(61) && !limits.high(60) && !limits.high(0)";
        self.replace(&format!("{folder}test/Limits.t.sol"), "limits.high(99) && !limits.high(0)", stricter);
    }

    pub fn stored_report(&self, folder: &str) -> Report {
        serde_json::from_str(&self.read(&format!("{folder}scx-out/mutation.json"))).unwrap()
    }
}

impl Ran {
    #[track_caller]
    pub fn report(&self) -> Report {
        serde_json::from_value(self.json()).unwrap()
    }
}

/// By id.
pub fn statuses(report: &Report) -> BTreeMap<String, Status> {
    report.mutants().map(|(_, mutant)| (mutant.id.clone(), mutant.status)).collect()
}

/// The lines that have mutants.
pub fn mutated_lines(report: &Report) -> Vec<usize> {
    let mut lines: Vec<_> = report.mutants().map(|(_, mutant)| mutant.location.start.line).collect();
    lines.dedup();
    lines
}

pub fn count(report: &Report, status: Status) -> usize {
    report.mutants().filter(|(_, mutant)| mutant.status == status).count()
}
