//! Inputs on which a plain use of SPIN fails or never ends. Each property's name starts with its verdict.

use crate::{language::assert_verdicts, support::Scratch};

#[track_caller]
fn check(directives: &[String], contract: &str) {
    let tags: String = directives.iter().map(|directive| format!("/// @custom:fairness {directive}\n")).collect();
    let scratch = Scratch::with_files(&[("src/A.sol", &format!("{tags}contract A {{ {contract} }}"))]);
    assert_verdicts(&scratch.scx(&["fairness", "--json", "--engine", "spin"]).exits(1).json(), "spin", 2);
}

#[test]
fn fairness_holds_between_one_actor_s_calls_with_many_processes_and_four_assumptions() {
    let mut directives = vec![
        "actors a0, a1, a2, a3, a4, a5, a6".to_owned(),
        "ltl holds_assumed: <> (done0 && done1 && done2 && done3)".to_owned(),
        "ltl violated_notAssumed: <> done4".to_owned(),
    ];
    let mut contract = String::new();
    for (number, actor) in ["a0", "a0", "a6", "a6", "a6"].into_iter().enumerate() {
        contract += &format!("bool done{number}; function f{number}() external {{ done{number} = true; }}");
        directives.push(format!("call f{number}() by {actor}"));
        directives.extend((number < 4).then(|| format!("assume {actor} eventually calls f{number}")));
    }
    check(&directives, &contract);
}

#[test]
fn a_formula_of_3000_characters_is_checked_on_a_function_of_700_statements() {
    let long = (1000..1200).map(|value| format!("count != {value}")).collect::<Vec<_>>().join(" && ");
    let directives = [
        "call tick() by alice times 1".to_owned(),
        format!("ltl holds_long: [] ({long})"),
        format!("ltl violated_long: [] ({long} && count != 700)"),
    ];
    check(&directives, &format!("uint256 count; function tick() external {{ {} }}", "count += 1; ".repeat(700)));
}
