//! Runs every operator's table of cases through solc, and keeps the book's table true.

use std::fmt::Write;

use super::{ALL, Context, Operator, Set};
use crate::{
    mutate::{change::Change, generate, typecheck},
    project::{Project, ProjectOptions},
    syntax::Span,
};

const FRAME: &str = "pragma solidity 0.8.28;
contract Base { function hook() internal virtual {} }
contract Frame is Base {
    enum Phase { Open, Closed }
    error Failed();
    event Paid(address to, uint256 amount);
    uint256 constant FEE = 30;
    address owner;
    uint256 total;
    uint256[] list;
    Phase phase;
    modifier onlyOwner() { _; }
    function view1() external view {}
    function move(address, address, uint256) internal {}
    function least(uint256, uint256) internal returns (uint256) {}
    function halfDown(uint256) internal returns (uint256) {}
    function halfUp(uint256) internal returns (uint256) {}
    MEMBER
}";
const FUNCTION: &str =
    "function f(uint256 a, uint256 b, int256 i, bool p, bool q, address to) public payable returns (uint256) { CODE }";

fn framed(code: &str) -> (String, Span) {
    let member = if code.starts_with("function") { code.to_owned() } else { FUNCTION.replace("CODE", code) };
    let source = FRAME.replace("MEMBER", &member);
    let start = source.rfind(code).unwrap();
    (source, Span::new(start, start + code.len()))
}

fn label(change: &Change) -> String {
    let mark = match (change.equivalent, change.subsumed) {
        (Some(_), _) => " (equivalent)",
        (_, true) => " (subsumed)",
        _ => "",
    };
    format!("{}{mark}", change.edit.text)
}

fn book_row(operator: &Operator, before: &str, after: &str) -> String {
    let sets =
        [(Set::Default, "default"), (Set::Musc, "musc")].into_iter().filter(|(set, _)| operator.sets.contains(set));
    let sets = sets.map(|(_, name)| name).collect::<Vec<_>>().join(", ");
    let after = if after.is_empty() {
        "(nothing)".to_owned()
    } else {
        format!("`{}`", after.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let cells =
        [operator.code, operator.summary, &format!("`{before}`"), &after, &sets].map(|cell| cell.replace('|', "\\|"));
    format!("| {} |", cells.join(" | "))
}

#[test]
fn each_operator_makes_the_mutants_of_its_table_and_they_compile() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("foundry.toml"), "[profile.default]\nsolc = '0.8.28'").unwrap();
    let project = Project::open(&ProjectOptions::at(folder.path())).unwrap();
    let path = |operator: &Operator, row: usize| format!("{}{row}.sol", operator.code);
    let mut sources = project.read_sources([""; 0]).unwrap();
    for operator in ALL {
        for (row, (code, _)) in operator.cases.iter().enumerate() {
            sources.add_entry(path(operator, row), framed(code).0, &[]);
        }
    }
    let analysis = project.analyse(&sources).unwrap().remove(0);
    let context = Context { solc: &analysis.solc };

    let (mut all, mut wrong, mut book_table) = (Vec::new(), String::new(), String::new());
    for operator in ALL {
        for (row, &(code, expected)) in operator.cases.iter().enumerate() {
            let span = framed(code).1;
            let nodes = analysis.ast.root(&path(operator, row)).unwrap().descendants();
            let mut changes: Vec<_> = nodes.flat_map(|node| generate::changes(operator, node, &context)).collect();
            changes.retain(|change| span.contains(change.edit.span));
            changes.sort_by_key(|change| change.edit.span.start);
            let (mut found, mut expected) = (changes.iter().map(label).collect::<Vec<_>>(), expected.to_vec());
            found.sort();
            expected.sort_unstable();
            if found != expected {
                writeln!(wrong, "{} on `{code}` made {found:?}, not {expected:?}", operator.code).unwrap();
            }
            if let Some(example) = changes.iter().find(|change| row == 0 && !change.subsumed) {
                writeln!(book_table, "{}", book_row(operator, code, &example.applied(span))).unwrap();
            }
            all.extend(changes);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    let errors = typecheck::errors(&project, &sources, &all.iter().collect::<Vec<_>>()).unwrap();
    let rejected: Vec<_> = all.iter().zip(errors).filter_map(|(change, error)| Some((change.path(), error?))).collect();
    assert_eq!(rejected, []);
    assert_eq!(book_table.lines().count(), ALL.len());
    let book =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/book/src/operators.md")).unwrap_or_default();
    assert!(book.contains(&book_table), "book/src/operators.md must have this table:\n{book_table}");
}

#[test]
fn the_musc_set_has_its_24_operators() {
    assert_eq!(ALL.iter().filter(|operator| operator.is_named("musc")).count(), 24);
}
