//! An automaton for the runs that break a formula, built as the search needs it.
//!
//! Its states are sets of obligations. Reading a state of the scenario turns them into those for the next one.

use std::{collections::BTreeSet, rc::Rc};

use alloy_primitives::map::HashMap;

use crate::fairness::spec::{Bits, Formula};

/// With negation on atoms only. Operands are places in [`Tableau::parts`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Constant(bool),
    Atom(usize, bool),
    And(usize, usize),
    Or(usize, usize),
    Until(usize, usize),
    Release(usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub to: u32,
    /// A bit for each `Until`: set unless its goal has been put off again.
    pub kept: u64,
}

#[derive(Default)]
pub struct Tableau {
    parts: Vec<Part>,
    untils: Vec<usize>,
    atoms: Bits,
    states: Vec<BTreeSet<usize>>,
    known: HashMap<(u32, Bits), Rc<[Transition]>>,
}

/// A way to meet some obligations: what is left for the next state, and which goals that puts off.
type Way = (BTreeSet<usize>, u64);

impl Tableau {
    /// Nothing is owed any more, so the run breaks the formula however it goes on.
    pub const DONE: u32 = 0;
    pub const START: u32 = 1;

    /// None if the formula has more eventualities than a transition has bits.
    pub fn against(formula: &Formula<usize>) -> Option<Self> {
        let mut tableau = Self::default();
        let root = tableau.add(formula, false);
        tableau.states = vec![BTreeSet::new(), BTreeSet::from([root])];
        (tableau.untils.len() <= 64).then_some(tableau)
    }

    fn add(&mut self, formula: &Formula<usize>, is_true: bool) -> usize {
        let pair =
            |this: &mut Self, a: &Formula<usize>, b: &Formula<usize>| (this.add(a, is_true), this.add(b, is_true));
        let (and, or) = (Part::And as fn(_, _) -> _, Part::Or as fn(_, _) -> _);
        let (until, release) = (Part::Until as fn(_, _) -> _, Part::Release as fn(_, _) -> _);
        let ((and, or), (until, release)) =
            if is_true { ((and, or), (until, release)) } else { ((or, and), (release, until)) };
        let part = match formula {
            Formula::Not(inner) => return self.add(inner, !is_true),
            Formula::Atom(atom) => {
                self.atoms |= 1 << atom;
                Part::Atom(*atom, is_true)
            }
            Formula::Always(inner) => release(self.place(Part::Constant(!is_true)), self.add(inner, is_true)),
            Formula::Eventually(inner) => until(self.place(Part::Constant(is_true)), self.add(inner, is_true)),
            Formula::Implies(a, b) => or(self.add(a, !is_true), self.add(b, is_true)),
            Formula::And(a, b) | Formula::Or(a, b) | Formula::Until(a, b) | Formula::WeakUntil(a, b) => {
                let (a, b) = pair(self, a, b);
                match formula {
                    Formula::And(..) => and(a, b),
                    Formula::Or(..) => or(a, b),
                    Formula::Until(..) => until(a, b),
                    _ => release(b, self.place(or(a, b))),
                }
            }
        };
        self.place(part)
    }

    fn place(&mut self, part: Part) -> usize {
        self.parts.iter().position(|known| *known == part).unwrap_or_else(|| {
            self.untils.extend(matches!(part, Part::Until(..)).then_some(self.parts.len()));
            self.parts.push(part);
            self.parts.len() - 1
        })
    }

    pub fn transitions(&mut self, from: u32, atoms: Bits) -> Rc<[Transition]> {
        let key = (from, atoms & self.atoms);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let ways = self.states[from as usize]
            .iter()
            .fold(vec![Way::default()], |ways, &part| both(&ways, &self.ways(part, atoms)));
        let transition = |(next, put_off): Way| {
            if !self.states.contains(&next) {
                self.states.push(next.clone());
            }
            Transition { to: self.states.iter().take_while(|state| **state != next).count() as u32, kept: !put_off }
        };
        let transitions: Rc<[_]> = ways.into_iter().map(transition).collect();
        self.known.insert(key, transitions.clone());
        transitions
    }

    fn ways(&self, part: usize, atoms: Bits) -> Vec<Way> {
        let now = |is_true: bool| vec![Way::default(); usize::from(is_true)];
        match self.parts[part] {
            Part::Constant(is_true) => now(is_true),
            Part::Atom(atom, is_true) => now((atoms >> atom & 1 == 1) == is_true),
            Part::And(a, b) => both(&self.ways(a, atoms), &self.ways(b, atoms)),
            Part::Or(a, b) => least([self.ways(a, atoms), self.ways(b, atoms)].concat()),
            Part::Until(a, b) => {
                let later =
                    (BTreeSet::from([part]), 1 << self.untils.iter().take_while(|&&until| until != part).count());
                least([self.ways(b, atoms), both(&self.ways(a, atoms), &[later])].concat())
            }
            Part::Release(a, b) => {
                both(&self.ways(b, atoms), &[self.ways(a, atoms), vec![(BTreeSet::from([part]), 0)]].concat())
            }
        }
    }
}

fn both(first: &[Way], second: &[Way]) -> Vec<Way> {
    least(first.iter().flat_map(|a| second.iter().map(move |b| (&a.0 | &b.0, a.1 | b.1))).collect())
}

/// Drops each way that owes all that another does.
fn least(ways: Vec<Way>) -> Vec<Way> {
    let is_within = |a: &Way, b: &Way| a.0.is_subset(&b.0) && a.1 & !b.1 == 0;
    ways.into_iter().fold(Vec::new(), |mut kept: Vec<Way>, way| {
        if !kept.iter().any(|known| is_within(known, &way)) {
            kept.retain(|known| !is_within(&way, known));
            kept.push(way);
        }
        kept
    })
}
