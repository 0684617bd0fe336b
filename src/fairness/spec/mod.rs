//! One contract's scenario and properties, with every name resolved. Both engines work from this.

mod builder;
mod built_in;
mod clocks;
mod deadlines;
mod derived;
mod expand;
mod functions;
mod placed;
mod properties;
mod scenario;
mod start;
mod term;
mod trials;
mod values;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, Selector, keccak256};

pub use builder::build;
pub use expand::BUILT_INS;
pub use placed::{Annotations, Placed, read_directives};
pub use term::{Goal, Input, InputId, InputKind, Piece, Term, TermId};
pub use values::{complete, distinct};

pub use super::annotation::{Formula, Habit};
use super::solidity::Imports;
use crate::syntax::{Node, Span};

/// A set of properties, or of the atoms of their formulas.
pub type Bits = u128;
/// A place in [`Spec::names`]. The actors come first.
pub type NameId = usize;
pub type FunctionId = usize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContractName {
    pub path: String,
    pub name: String,
}

impl ContractName {
    pub fn of(contract: Node) -> Self {
        Self { path: contract.file().path.clone(), name: contract.name().to_owned() }
    }
}

/// A place in the sources as the user wrote them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub path: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub contract: ContractName,
    pub origin: Origin,
    /// Tells this spec's generated functions from those of the others in one build.
    pub number: usize,
    /// The actors, then the contract itself, then what `deploy … as` and `setup` name.
    pub names: Vec<Name>,
    pub actors: usize,
    /// In order. There are none with a `setup`.
    pub deployments: Vec<Deployment>,
    pub setup: Option<ContractName>,
    pub functions: Vec<Function>,
    pub lines: Vec<Line>,
    pub trials: Vec<Trial>,
    pub time: Time,
    /// Whether the code compares a time with a block number, so that runs also start with the two far apart.
    pub mixes_clocks: bool,
    pub forced: Option<Repeated>,
    /// For each actor.
    pub habits: Vec<Vec<Habit>>,
    pub frontrunners: Vec<NameId>,
    pub assumptions: Vec<Assumption>,
    pub ghosts: Vec<Ghost>,
    pub updates: Vec<Update>,
    pub histories: Vec<History>,
    pub depth: Option<u32>,
    pub properties: Vec<Property>,
    /// Of all the temporal formulas.
    pub atoms: Vec<TermId>,
    /// The state variables that a counterexample shows.
    pub watches: Vec<Watch>,
    pub terms: Vec<Term>,
    pub inputs: Vec<Input>,
    pub imports: Imports,
    /// Private variables of bases that the annotations of an heir read.
    pub exposed: Vec<(ContractName, String)>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub name: String,
    /// Its Solidity type.
    pub ty: String,
    pub is_address: bool,
    /// Reads it from the `setup` contract.
    pub getter: Option<TermId>,
}

#[derive(Clone, Debug)]
pub struct Deployment {
    pub name: NameId,
    pub contract: ContractName,
    /// How generated code spells the contract.
    pub ty: String,
    pub parameters: Vec<Parameter>,
    /// One for each parameter, then one for the ether.
    pub values: Vec<Values>,
    pub by: NameId,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub target: NameId,
    /// What the target is known to be.
    pub contract: ContractName,
    /// `f`, or `token.f`.
    pub name: String,
    /// `f(uint256)`.
    pub signature: String,
    pub entry: Entry,
    pub parameters: Vec<Parameter>,
    pub returns: Vec<Parameter>,
    pub is_payable: bool,
    pub is_view: bool,
    /// The `seen` and `quoted` inputs that signing a call of it must keep.
    pub remembered: Vec<InputId>,
}

/// What makes a message run a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Selector(Selector),
    Receive,
    Fallback,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub abi: DynSolType,
    pub ty: String,
    pub is_contract: bool,
    /// The members of an enum.
    pub members: Vec<String>,
}

/// One way in which a function is called.
#[derive(Clone, Debug)]
pub struct Line {
    pub function: FunctionId,
    /// One for each parameter, then one for the ether.
    pub values: Vec<Values>,
    /// Empty where only `succeeds`, `reverts` and trials try it.
    pub by: Vec<NameId>,
    pub times: Option<u32>,
    /// Whether the time between signing and landing can matter. If not, the two are one step.
    pub pends: bool,
    pub origin: Option<Origin>,
}

/// A call that an expression tries.
#[derive(Clone, Debug)]
pub struct Trial {
    pub function: FunctionId,
    /// One for each parameter, then one for the ether.
    pub values: Vec<Source>,
}

#[derive(Clone, Debug, Default)]
pub struct Values {
    pub sources: Vec<Source>,
    pub is_default: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Addresses in it are [placeholders](Spec::placeholder).
    Literal(DynSolValue),
    Written(TermId),
    /// What the function compares the parameter with, plus a neighbour's offset. It is left out where it reverts.
    Compared(TermId, i8),
}

#[derive(Clone, Debug)]
pub enum Time {
    Jumps(Repeated),
    Deadlines {
        known: Vec<Deadline>,
        /// A use of the clock that no term stands for, so that deadlines must also be found by running the code.
        hidden: Option<Origin>,
    },
}

#[derive(Clone, Debug)]
pub struct Deadline {
    pub term: TermId,
    pub is_block: bool,
}

#[derive(Clone, Debug)]
pub struct Repeated {
    pub amounts: Vec<TermId>,
    pub times: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Assumption {
    pub actor: NameId,
    pub functions: Vec<FunctionId>,
}

#[derive(Clone, Debug)]
pub struct Ghost {
    pub name: String,
    pub ty: String,
    pub initial: TermId,
}

/// An `after` directive.
#[derive(Clone, Debug)]
pub struct Update {
    pub ghost: usize,
    pub on: On,
    pub value: TermId,
}

/// What `called` asks about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    pub functions: Vec<FunctionId>,
    pub by_caller: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum On {
    Call(FunctionId),
    EveryStep,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub origin: Origin,
    /// The directive, on one line.
    pub text: String,
    pub claim: Claim,
    /// Of a property about states: where it is never true, the property says nothing.
    pub premise: Option<TermId>,
}

#[derive(Clone, Debug)]
pub enum Claim {
    Always(TermId),
    Throughout(TermId),
    Ensures(Vec<Condition>),
    Outcome {
        succeeds: bool,
        cases: Vec<Condition>,
    },
    Can(Can),
    /// The atoms are places in [`Spec::atoms`]. With `some_run`, the property is that some run breaks the formula.
    Temporal {
        formula: Formula<usize>,
        some_run: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub on: On,
    pub term: TermId,
    pub premise: Option<TermId>,
}

#[derive(Clone, Debug)]
pub struct Can {
    /// Each gives the address of an actor.
    pub who: Vec<TermId>,
    pub goal: TermId,
    pub when: Option<TermId>,
    pub despite: Vec<NameId>,
}

#[derive(Clone, Debug)]
pub struct Watch {
    pub label: String,
    pub term: TermId,
    pub shown_as: Parameter,
    /// The actor whose entry in a mapping it is.
    pub holder: Option<NameId>,
}

impl Spec {
    /// The name of the contract under check.
    pub fn this(&self) -> NameId {
        self.actors
    }

    /// An actor's address, unless a `setup` gives it another. In a literal, it stands for any name's real address.
    pub fn placeholder(&self, name: NameId) -> Address {
        Address::from_word(keccak256(&self.names[name].name))
    }

    pub fn has_habits(&self) -> bool {
        self.habits.iter().any(|habits| !habits.is_empty())
    }

    pub fn has_temporal_property(&self) -> bool {
        !self.atoms.is_empty()
    }

    /// The `throughout` terms, each with its property.
    pub fn throughout(&self) -> impl Iterator<Item = (usize, TermId)> {
        self.properties.iter().enumerate().filter_map(|(index, property)| match property.claim {
            Claim::Throughout(term) => Some((index, term)),
            _ => None,
        })
    }

    /// The `ensures` conditions, each with its property.
    pub fn ensured(&self, on: On) -> impl Iterator<Item = (usize, &Condition)> {
        let conditions = self.properties.iter().enumerate().flat_map(|(index, property)| match &property.claim {
            Claim::Ensures(conditions) => conditions.iter().map(|condition| (index, condition)).collect(),
            _ => Vec::new(),
        });
        conditions.filter(move |(_, condition)| condition.on == on)
    }

    /// The `succeeds` and `reverts` conditions on a function, each with its property and whether it must succeed.
    pub fn expected(&self, function: FunctionId) -> impl Iterator<Item = (usize, bool, &Condition)> {
        let cases = self.properties.iter().enumerate().flat_map(|(index, property)| match &property.claim {
            Claim::Outcome { succeeds, cases } => cases.iter().map(|case| (index, *succeeds, case)).collect(),
            _ => Vec::new(),
        });
        cases.filter(move |(_, _, case)| case.on == On::Call(function))
    }
}

impl Line {
    /// How many ways there are to pick its values.
    pub fn combinations(&self) -> usize {
        combinations(&self.values)
    }
}

pub fn combinations(values: &[Values]) -> usize {
    values.iter().fold(1, |count: usize, values| count.saturating_mul(values.sources.len()))
}

/// The sources of one combination. The last position changes fastest.
pub fn pick(values: &[Values], mut combination: usize) -> Vec<&Source> {
    let mut picked = Vec::with_capacity(values.len());
    for values in values.iter().rev() {
        picked.push(&values.sources[combination % values.sources.len()]);
        combination /= values.sources.len();
    }
    picked.reverse();
    picked
}
