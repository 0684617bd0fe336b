//! Small projects, and reading their reports.

use std::collections::BTreeMap;

use scx::mutate::results::{MutantResult, Report, Status};

use crate::support::{Ran, Scratch};

const VM: &str = "interface Vm {
    function assume(bool) external pure;
    function cloneAccount(address, address) external;
    function envOr(string calldata, uint256) external view returns (uint256);
    function envString(string calldata) external view returns (string memory);
    function etch(address, bytes calldata) external;
    function expectRevert() external;
    function readFile(string calldata) external view returns (string memory);
}
Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);";

/// `src/A.sol` has these members of `contract A`, and `test/A.t.sol` these of a suite in which `a` is one.
pub fn project(members: &str, tests: &str) -> Scratch {
    let scratch = Scratch::with_files(&[]);
    scratch.add_contract("A", members, tests);
    scratch
}

impl Scratch {
    pub fn add_contract(&self, name: &str, members: &str, tests: &str) {
        self.write(&format!("src/{name}.sol"), &format!("contract {name} {{\n{members}\n}}\n"));
        let suite = format!("contract {name}Test {{\n{name} a = new {name}();\n{tests}\n}}\n");
        self.write(
            &format!("test/{name}.t.sol"),
            &format!("import {{{name}}} from '../src/{name}.sol';\n{VM}\n{suite}"),
        );
    }

    /// Adds lines to the default profile, or sections after it.
    pub fn configure(&self, lines: &str) {
        self.write("foundry.toml", &format!("{}{lines}\n", self.read("foundry.toml")));
    }

    #[track_caller]
    pub fn mutate(&self, flags: &[&str]) -> Report {
        report(&self.scx(&[&["mutate", "--json"], flags].concat()).exits(0))
    }
}

#[track_caller]
pub fn report(ran: &Ran) -> Report {
    serde_json::from_value(ran.json()).unwrap()
}

/// Each mutant's status, under a name that reads well in a failure.
pub fn statuses(report: &Report) -> BTreeMap<String, Status> {
    let name = |path, mutant: &MutantResult| {
        format!("{path}:{} {} {}", mutant.location.start.line, mutant.description, mutant.id)
    };
    report.mutants().map(|(path, mutant)| (name(path, mutant), mutant.status)).collect()
}

/// The one mutant with this replacement.
#[track_caller]
pub fn mutant<'a>(report: &'a Report, replacement: &str) -> &'a MutantResult {
    let found: Vec<_> = report.mutants().filter(|(_, mutant)| mutant.replacement == replacement).collect();
    assert_eq!(found.len(), 1, "`{replacement}` among {:#?}", statuses(report));
    found[0].1
}
