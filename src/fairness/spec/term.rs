//! Expressions, ready to be compiled into a copy of the contract.

use super::{ContractName, NameId, Origin, Spec};
use crate::{fairness::solidity::Stability, syntax::Span};

pub type TermId = usize;
pub type InputId = usize;

/// A Solidity expression that becomes a view function.
#[derive(Clone, Debug)]
pub struct Term {
    /// The contract in whose scope it is.
    pub host: ContractName,
    pub origin: Origin,
    /// As the user wrote it.
    pub text: String,
    pub pieces: Vec<Piece>,
    /// The function's return type, with its data location. That of `old(…)` is known only once solc has seen it.
    pub ty: Option<String>,
    pub stability: Stability,
    /// Whether it names the clock, or calls a function.
    pub may_read_clock: bool,
}

#[derive(Clone, Debug)]
pub enum Piece {
    /// With the place that it comes from, in the file of the term's origin.
    Text(String, Span),
    /// With the address that it takes, if any.
    Input(InputId, Vec<Piece>, Span),
}

/// A value that the contract cannot know, and that an engine supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub kind: InputKind,
    pub host: ContractName,
    /// With its data location. Empty where it is that of a term.
    pub ty: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Name(NameId),
    Ghost(usize),
    Value,
    Selector,
    Data,
    Argument(usize),
    Result(usize),
    Gained,
    Net,
    /// A place in [`Spec::histories`].
    Called(usize),
    Old(TermId),
    Seen(TermId),
    Quoted(TermId),
    Possible(Goal),
    /// The value of `term` once `who` has made one of [`Spec::trials`].
    Upon {
        who: TermId,
        trial: usize,
        term: TermId,
    },
}

/// What `possible` and `surely` ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    pub term: TermId,
    /// A place in [`Spec::trials`], if only that call may reach it.
    pub trial: Option<usize>,
    /// Whether it must be reached whatever the receivers do.
    pub is_sure: bool,
}

impl InputKind {
    /// The term that it is the value of at another moment.
    pub fn moved_term(self) -> Option<TermId> {
        match self {
            Self::Old(term) | Self::Seen(term) | Self::Quoted(term) | Self::Upon { term, .. } => Some(term),
            _ => None,
        }
    }

    pub fn inner_term(self) -> Option<TermId> {
        if let Self::Possible(goal) = self { Some(goal.term) } else { self.moved_term() }
    }
}

impl Spec {
    /// The inputs of a term itself, not those of the terms inside it.
    pub fn inputs_of(&self, term: TermId) -> Vec<InputId> {
        fn collect(pieces: &[Piece], found: &mut Vec<InputId>) {
            for piece in pieces {
                if let Piece::Input(input, argument, _) = piece {
                    if !found.contains(input) {
                        found.push(*input);
                    }
                    collect(argument, found);
                }
            }
        }
        let mut found = Vec::new();
        collect(&self.terms[term].pieces, &mut found);
        found
    }

    /// Whether a term looks back at an earlier state.
    pub fn looks_back(&self, term: TermId) -> bool {
        let kinds = self.inputs_of(term).into_iter().map(|input| self.inputs[input].kind);
        kinds.into_iter().any(|kind| kind == InputKind::Gained || kind.moved_term().is_some())
    }

    /// With its data location.
    pub fn input_type(&self, input: InputId) -> &str {
        let Input { kind, ty, .. } = &self.inputs[input];
        kind.moved_term().map_or(ty, |term| self.terms[term].ty.as_deref().unwrap_or_default())
    }

    pub fn term_function(&self, term: TermId) -> String {
        format!("scx{}_term{term}", self.number)
    }

    pub fn input_function(&self, input: InputId) -> String {
        format!("scx{}_input{input}", self.number)
    }
}
