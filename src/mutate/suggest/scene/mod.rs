//! A scene is a state that a test starts from, with all that a test could call and name in it.

pub mod catalogue;
mod outline;
pub mod step;
pub mod types;

use std::{collections::HashMap, ops::Range};

use alloy_json_abi::{JsonAbi, StateMutability};
use alloy_primitives::{Address, B256, Bytes, Selector, U256, address, hex};

pub use self::outline::{Member, NAMES, Outline, title_of};
use self::{
    catalogue::{Catalogue, Sight},
    step::{Call, Step},
    types::{Field, Ty},
};
use crate::{suite::Fixture, syntax::Node};

/// The accounts that a test brings along.
pub const ACTORS: [(&str, Address); 2] = [
    ("alice", address!("0x00000000000000000000000000000000000a11ce")),
    ("bob", address!("0x0000000000000000000000000000000000000b0b")),
];

pub struct Scene<'a> {
    pub outline: &'a Outline<'a>,
    pub fixture: Fixture,
    /// Whether `setUp` leaves a prank on.
    pub is_pranked: bool,
    pub named: Vec<Named>,
    pub contracts: Vec<Contract<'a>>,
    pub functions: Vec<Function<'a>>,
    /// By their first topic and the number of topics.
    pub events: HashMap<(B256, usize), Event<'a>>,
    pub errors: HashMap<Selector, Error<'a>>,
}

/// An address that the test contract has a name for.
pub struct Named {
    pub expression: String,
    pub address: Address,
    /// The contract that is its type.
    pub contract: Option<usize>,
    /// Its type is `address`.
    pub is_plain: bool,
}

pub struct Contract<'a> {
    pub name: String,
    /// A harness has none.
    pub definition: Option<Node<'a>>,
    pub functions: Range<usize>,
}

pub struct Function<'a> {
    pub contract: usize,
    pub entry: Entry,
    pub name: String,
    pub inputs: Vec<Field<'a>>,
    /// Nothing if a test could not spell them.
    pub outputs: Option<Vec<Field<'a>>>,
    pub mutability: StateMutability,
    /// Another has the same name and as many parameters.
    pub is_ambiguous: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Entry {
    Selector(Selector),
    Receive,
    /// With the creation code.
    Constructor(Bytes),
}

pub struct Event<'a> {
    pub name: String,
    /// Each with whether it is indexed.
    pub fields: Vec<(Field<'a>, bool)>,
    pub definition: Option<Node<'a>>,
}

pub struct Error<'a> {
    pub name: String,
    pub signature: String,
    pub fields: Vec<Field<'a>>,
    pub definition: Option<Node<'a>>,
}

impl Function<'_> {
    pub fn is_constructor(&self) -> bool {
        matches!(self.entry, Entry::Constructor(_))
    }

    pub fn only_reads(&self) -> bool {
        matches!(self.mutability, StateMutability::Pure | StateMutability::View)
    }

    pub fn is_payable(&self) -> bool {
        self.mutability == StateMutability::Payable
    }
}

impl<'a> Scene<'a> {
    /// Adds a contract's functions, and its constructor if there is code to deploy. Returns its place.
    pub fn add_contract(
        &mut self,
        (name, definition): (&str, Option<Node<'a>>),
        (abi, creation): (&JsonAbi, Option<Bytes>),
        catalogue: &Catalogue<'a>,
        sight: &Sight,
    ) -> usize {
        let (contract, first) = (self.contracts.len(), self.functions.len());
        let function = |entry, name: &str, inputs, mutability| {
            let (name, inputs, outputs) = (name.to_owned(), catalogue.fields(inputs, sight)?, Some(Vec::new()));
            Some(Function { contract, entry, name, inputs, outputs, mutability, is_ambiguous: false })
        };
        self.functions.extend(abi.functions().filter_map(|item| {
            let is_alike = |other: &&alloy_json_abi::Function| other.inputs.len() == item.inputs.len();
            Some(Function {
                outputs: catalogue.fields(&item.outputs, sight),
                is_ambiguous: abi.function(&item.name)?.iter().filter(is_alike).count() > 1,
                ..function(Entry::Selector(item.selector()), &item.name, &item.inputs, item.state_mutability)?
            })
        }));
        let receive = abi.receive.map(|item| item.state_mutability).or(abi.fallback.map(|item| item.state_mutability));
        self.functions.extend(receive.and_then(|mutability| function(Entry::Receive, "receive", &[], mutability)));
        let (inputs, mutability) = match &abi.constructor {
            Some(constructor) => (&constructor.inputs[..], constructor.state_mutability),
            None => (&[][..], StateMutability::NonPayable),
        };
        let constructor = |code| function(Entry::Constructor(code), "constructor", inputs, mutability);
        self.functions.extend(creation.and_then(constructor));
        self.contracts.push(Contract { name: name.to_owned(), definition, functions: first..self.functions.len() });
        contract
    }

    /// Adds a contract's events and errors.
    pub fn add_signals(&mut self, abi: &JsonAbi, catalogue: &Catalogue<'a>, sight: &Sight) {
        for event in abi.events().filter(|event| !event.anonymous) {
            let field = |input: &alloy_json_abi::EventParam| {
                let ty: Ty = catalogue.ty(&input.ty, input.internal_type.as_ref(), &input.components, sight)?;
                Some((Field { name: input.name.clone(), ty }, input.indexed))
            };
            let Some(fields) = event.inputs.iter().map(field).collect::<Option<Vec<_>>>() else { continue };
            // Events that differ only in what they index share a selector.
            let definition = catalogue.signal(&hex::encode(event.selector()), sight).filter(|definition| {
                let parameters = definition.child("parameters").into_iter().flat_map(Node::children);
                parameters.map(|parameter| parameter.flag("indexed")).eq(fields.iter().map(|(_, indexed)| *indexed))
            });
            let known = self.events.entry((event.selector(), event.num_topics()));
            known.or_insert(Event { name: event.name.clone(), fields, definition });
        }
        for error in abi.errors() {
            let Some(fields) = catalogue.fields(&error.inputs, sight) else { continue };
            let definition = catalogue.signal(&hex::encode(error.selector()), sight);
            let known = self.errors.entry(error.selector());
            known.or_insert(Error { name: error.name.clone(), signature: error.signature(), fields, definition });
        }
    }

    /// The test contract's.
    pub fn address(&self) -> Address {
        self.fixture.address()
    }

    /// The contracts that a test can call after some steps, each with its type.
    pub fn targets<'s>(&'s self, steps: &'s [Step]) -> impl Iterator<Item = (Address, usize)> {
        let named = self.named.iter().filter_map(|named| Some((named.address, named.contract?)));
        let deployed = steps.iter().filter_map(Step::call).filter(|call| self.function(call).is_constructor());
        named.chain(deployed.map(|call| (call.target, self.function(call).contract)))
    }

    pub fn function(&self, call: &Call) -> &Function<'a> {
        &self.functions[call.function]
    }

    /// Those that `setUp` named and gave no code, then the test's own.
    pub fn people(&self) -> impl Iterator<Item = Address> {
        let has_code = |address| self.fixture.world().account(address).is_some_and(|account| !account.code.is_empty());
        let is_sink = |name: &str| ["dead", "burn", "factory"].iter().any(|word| name.to_lowercase().contains(word));
        let named = self.named.iter().filter(move |named| named.is_plain && !is_sink(&named.expression));
        let named = named.map(|named| named.address).filter(move |&address| !has_code(address));
        named.take(4).chain(ACTORS.map(|(_, address)| address))
    }
}

pub fn word_of(address: Address) -> U256 {
    address.into_word().into()
}

pub fn address_of(word: U256) -> Address {
    Address::from_word(word.into())
}
