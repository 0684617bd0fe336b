//! The properties as a judge of woven code.

use std::{cell::RefCell, rc::Rc};

use alloy_primitives::U256;
use scx::{
    evm::{Probe, SharedProbe, marker},
    fairness::{Guard, Judgement, Limits, Selection, read_sources},
    project::{Project, ProjectOptions},
};

use crate::support::Scratch;

struct Step(u64);

impl Probe for Step {
    fn read(&mut self, _: u32) -> u64 {
        self.0
    }

    fn report(&mut self, _: u32, _: U256, _: U256) {}
}

#[test]
fn one_build_is_judged_under_many_probes() {
    let source = "/// @custom:fairness call add() by bob times 2
/// @custom:fairness always small: total <= 4
/// @custom:fairness always wrong: total == 0
contract A { uint total; function add() external { total += 1; } }";
    let scratch = Scratch::with_files(&[("src/A.sol", source)]);
    let project = Project::open(&ProjectOptions::at(&scratch.root)).unwrap();
    let selection = Selection { files: vec!["src/A.sol".into()], ..Selection::default() };
    let original = read_sources(&project, &selection).unwrap();
    let mut woven = original.clone();
    woven.set_text(
        "src/A.sol",
        source.replace(
            "total += 1;",
            &format!("uint extra; assembly {{ extra := calldataload({}) }} total += 1 + extra;", marker(0)),
        ),
    );
    let probe = |extra: u64| move || -> SharedProbe { Rc::new(RefCell::new(Step(extra))) };
    let guard = Guard::new(&project, &selection, &original, &woven, &probe(0), &Limits::default()).unwrap();
    assert_eq!(
        (&guard.properties[..], &guard.left_out[..]),
        (&["A.small".to_owned()][..], &["A.wrong".to_owned()][..])
    );
    assert_eq!(
        [1, 2].map(|extra| guard.judge(&probe(extra)).unwrap()),
        [Judgement::Held, Judgement::Violated("A.small".into())]
    );
}
