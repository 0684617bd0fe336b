//! Default values, and which calls pend. Both need the types that solc gave the terms.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, B256, I256, U256, keccak256};

use super::{Entry, Function, Line, Parameter, Source, Spec, Values, combinations};
use crate::{
    fairness::solidity::{Stability, bases, comparison, constant, entry_points, find_contract, limits, reachable},
    syntax::{Integer, Kind, Node, Type},
};

/// The default values of a function are cut down to this many calls for each actor.
const MAX_CALLS: usize = 160;
const MAX_CONSTANTS: usize = 4;
/// One word, so that it hashes alike as a string, as bytes and as a number.
const SECRET: &[u8; 32] = b"a secret of exactly thirty-two b";
/// For a search for races, since a change of price may be lost in the rounding of small amounts.
const LARGE_AMOUNTS: [u64; 3] = [100, 10_000, 1_000_000_000_000_000_000];

/// What default values are drawn from.
struct Pool {
    /// The most telling first.
    constants: Vec<I256>,
    addresses: Vec<Address>,
    strings: Vec<String>,
    /// The hashes of the secret that the contract could compare with.
    hashes: Vec<B256>,
    /// Whether the code hashes anything.
    has_secret: bool,
    has_large_amounts: bool,
}

/// Fills in the default values. `terms` has each term's node in the tree of `contract`.
pub fn complete(spec: &mut Spec, contract: Node, terms: &[Node], for_races: bool) {
    let written = |values: &[Values]| -> Vec<usize> {
        let sources = values.iter().flat_map(|values| &values.sources);
        sources.filter_map(|source| if let Source::Written(term) = source { Some(*term) } else { None }).collect()
    };
    let deployed: Vec<_> = spec
        .deployments
        .iter()
        .flat_map(|deployment| written(&deployment.values))
        .filter_map(|term| constant(terms[term]))
        .collect();
    let own_code: Vec<_> = bases(contract)
        .into_iter()
        .flat_map(|base| base.list("nodes"))
        .filter(|member| !member.name().starts_with("scx"))
        .collect();
    let in_properties = compared_constants(terms);
    let pool_for = |spec: &Spec, code: &[Node]| {
        let mut constants =
            [compared_constants(code), in_properties.clone(), deployed.clone(), compared_constants(&own_code)].concat();
        constants.retain(|constant| !(I256::ZERO..=I256::ONE).contains(constant));
        let named = (0..spec.names.len()).filter(|&name| spec.names[name].is_address && name != spec.this());
        let nodes = || code.iter().flat_map(|node| node.descendants());
        let hashed =
            |kind: &str| own_code.iter().flat_map(|node| node.descendants()).any(|node| node.call_kind() == Some(kind));
        let sha256 = B256::from_slice(&revm::precompile::crypto().sha256(SECRET));
        Pool {
            constants: distinct(constants).into_iter().take(MAX_CONSTANTS).collect(),
            addresses: named.map(|name| spec.placeholder(name)).collect(),
            strings: nodes().filter(|&node| is_hashed_text(node)).map(|node| node.string("value").to_owned()).collect(),
            hashes: [("keccak256", keccak256(SECRET)), ("sha256", sha256)]
                .into_iter()
                .filter(|(kind, _)| hashed(kind))
                .map(|(_, hash)| hash)
                .collect(),
            has_secret: nodes().any(|node| matches!(node.call_kind(), Some("keccak256" | "sha256"))),
            has_large_amounts: for_races,
        }
    };
    let mut lines = std::mem::take(&mut spec.lines);
    for line in &mut lines {
        let function = &spec.functions[line.function];
        let instance =
            find_contract(contract.ast(), &function.contract.path, &function.contract.name).unwrap_or(contract);
        let definition =
            entry_points(instance).into_iter().find(|&definition| Function::entry_of(definition) == function.entry);
        fill_call(&mut line.values, &function.parameters, &pool_for(spec, &reachable(definition, instance)));
        line.pends = pends(spec, line);
    }
    spec.lines = lines;
    for assumption in &spec.assumptions {
        // With several calls to choose from, an actor may for ever sign one that no longer succeeds when it lands.
        let is_assumed =
            |line: &Line| assumption.functions.contains(&line.function) && line.by.contains(&assumption.actor);
        let has_choice = spec.lines.iter().filter(|line| is_assumed(line)).map(Line::combinations).sum::<usize>() > 1;
        spec.lines.iter_mut().filter(|line| is_assumed(line)).for_each(|line| line.pends |= has_choice);
    }
    let mut deployments = std::mem::take(&mut spec.deployments);
    for (place, deployment) in deployments.iter_mut().enumerate() {
        let mut pool = pool_for(spec, &own_code);
        // Only what is deployed already has an address, and the deployer is seldom the other party.
        pool.addresses.truncate(spec.actors + place);
        let others = pool.addresses.split_off(spec.actors);
        pool.addresses.rotate_left((deployment.by + 1) % spec.actors);
        fill_deployment(&mut deployment.values, &deployment.parameters, pool, &others);
    }
    spec.deployments = deployments;
}

/// A call whose values are the same whenever it is signed might as well be signed as it lands.
fn pends(spec: &Spec, line: &Line) -> bool {
    let varies =
        |source: &Source| matches!(source, Source::Written(term) if spec.terms[*term].stability == Stability::Varies);
    let is_copied = spec.frontrunners.iter().any(|copier| line.by.iter().any(|actor| actor != copier));
    is_copied
        || !spec.functions[line.function].remembered.is_empty()
        || line.values.iter().flat_map(|values| &values.sources).any(varies)
}

fn compared_constants(code: &[Node]) -> Vec<I256> {
    let nodes = code.iter().flat_map(|node| node.descendants());
    let sides = nodes.filter_map(comparison).filter(|sides| sides.iter().any(|side| side.ty().integer().is_some()));
    sides.flatten().filter_map(constant).collect()
}

fn is_hashed_text(node: Node) -> bool {
    node.is(Kind::Literal)
        && node.ty() == Type::StringLiteral
        && node.ancestors().any(|above| matches!(above.call_kind(), Some("keccak256" | "sha256")))
}

pub fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    values.into_iter().fold(Vec::new(), |mut kept, value| {
        if !kept.contains(&value) {
            kept.push(value);
        }
        kept
    })
}

fn fill_call(values: &mut [Values], parameters: &[Parameter], pool: &Pool) {
    for (place, values) in values.iter_mut().enumerate().filter(|(_, values)| values.is_default) {
        let literals = match parameters.get(place) {
            Some(parameter) if !parameter.members.is_empty() => {
                (0..parameter.members.len()).map(|member| DynSolValue::Uint(U256::from(member), 8)).collect()
            }
            Some(parameter) => pool.values(&parameter.abi),
            None => pool.amounts(),
        };
        let compared = std::mem::take(&mut values.sources);
        values.sources = literals.into_iter().map(Source::Literal).collect();
        let early = values.sources.len().min(2);
        values.sources.splice(early..early, compared);
    }
    while combinations(values) > MAX_CALLS {
        let longest = values.iter_mut().filter(|values| values.is_default).max_by_key(|values| values.sources.len());
        let Some(longest) = longest.filter(|values| values.sources.len() > 1) else { break };
        longest.sources.pop();
    }
}

/// The first of these with which the constructor succeeds is taken.
fn fill_deployment(values: &mut [Values], parameters: &[Parameter], mut pool: Pool, contracts: &[Address]) {
    let usual: &[u64] = if pool.has_large_amounts { &[10_000, 2, 100, 1_000_000] } else { &[2, 10, 100, 10_000] };
    let usual = usual.iter().map(|&amount| I256::from_raw(U256::from(amount)));
    let amounts: Vec<_> = usual
        .chain(pool.constants.iter().flat_map(|&constant| [constant, constant.saturating_add(I256::ONE)]))
        .collect();
    for (place, values) in values.iter_mut().enumerate().filter(|(_, values)| values.is_default) {
        let parameter = parameters.get(place).cloned().unwrap_or(Parameter::of_type(DynSolType::Uint(256)));
        let preferred = match &parameter.abi {
            _ if !parameter.members.is_empty() => vec![DynSolValue::Uint(U256::ZERO, 8)],
            DynSolType::Uint(_) | DynSolType::Int(_) => {
                amounts.iter().filter_map(|&amount| integer(&parameter.abi, amount)).collect()
            }
            DynSolType::Address if parameter.is_contract => contracts.iter().map(|&address| address.into()).collect(),
            DynSolType::FixedBytes(32) => pool.hashes.iter().map(|&hash| DynSolValue::FixedBytes(hash, 32)).collect(),
            DynSolType::String => vec![DynSolValue::String(String::from_utf8_lossy(SECRET).into())],
            DynSolType::Array(_) => pool.values(&parameter.abi).into_iter().rev().collect(),
            _ => Vec::new(),
        };
        values.sources = distinct(preferred.into_iter().chain(pool.values(&parameter.abi)))
            .into_iter()
            .map(Source::Literal)
            .collect();
        if parameter.abi == DynSolType::Address {
            pool.addresses.rotate_left(1);
        }
    }
}

fn integer(ty: &DynSolType, value: I256) -> Option<DynSolValue> {
    let (signed, bits) = match *ty {
        DynSolType::Int(bits) => (true, bits),
        DynSolType::Uint(bits) => (false, bits),
        _ => return None,
    };
    let (min, max) = limits(Integer { signed, bits: bits as u16 });
    (min <= value && max.is_none_or(|max| value <= max))
        .then(|| if signed { DynSolValue::Int(value, bits) } else { DynSolValue::Uint(value.into_raw(), bits) })
}

impl Pool {
    /// The most telling first, since the list may be cut short.
    fn numbers(&self) -> [Vec<I256>; 2] {
        let small = |number: u64| I256::from_raw(U256::from(number));
        let large = LARGE_AMOUNTS.map(small).into_iter().filter(|_| self.has_large_amounts);
        let first = [1, 0].map(small).into_iter().chain(self.constants.iter().copied()).chain(large).chain([small(2)]);
        let neighbours = self
            .constants
            .iter()
            .flat_map(|constant| [I256::MINUS_ONE, I256::ONE].map(|step| constant.saturating_add(step)));
        [first.collect(), neighbours.collect()]
    }

    fn amounts(&self) -> Vec<DynSolValue> {
        distinct(self.numbers().concat().into_iter().filter_map(|amount| integer(&DynSolType::Uint(96), amount)))
    }

    fn values(&self, ty: &DynSolType) -> Vec<DynSolValue> {
        let secret = Some(B256::new(*SECRET)).filter(|_| self.has_secret);
        let texts = || {
            self.strings
                .iter()
                .cloned()
                .chain(secret.map(|_| String::from_utf8_lossy(SECRET).into()))
                .chain([String::new(), "a".into()])
        };
        distinct(match *ty {
            DynSolType::Bool => vec![false.into(), true.into()],
            DynSolType::Address => {
                self.addresses.iter().chain([&Address::ZERO]).map(|&address| address.into()).collect()
            }
            DynSolType::Uint(bits) | DynSolType::Int(bits) => {
                let [first, neighbours] =
                    self.numbers().map(|numbers| numbers.into_iter().filter_map(|number| integer(ty, number)));
                let extremes = match ty {
                    DynSolType::Uint(_) => vec![DynSolValue::Uint(U256::MAX >> (256 - bits), bits)],
                    _ => [I256::MINUS_ONE, I256::MAX.asr(256 - bits), I256::MIN.asr(256 - bits)]
                        .map(|value| DynSolValue::Int(value, bits))
                        .into(),
                };
                let secret =
                    secret.filter(|_| *ty == DynSolType::Uint(256)).map(|secret| DynSolValue::Uint(secret.into(), 256));
                first.chain(secret).chain(extremes).chain(neighbours).collect()
            }
            DynSolType::FixedBytes(size) => {
                let words = secret.into_iter().chain(self.hashes.iter().copied()).filter(|_| size == 32);
                let words = words.chain([B256::ZERO, B256::right_padding_from(&[1])]);
                words.map(|word| DynSolValue::FixedBytes(word, size)).collect()
            }
            DynSolType::String => texts().map(DynSolValue::String).collect(),
            DynSolType::Bytes => texts().map(|text| DynSolValue::Bytes(text.into_bytes())).collect(),
            DynSolType::Array(ref element) => {
                let values = self.values(element);
                let (first, other) = (&values[0], values.get(2).unwrap_or(&values[values.len() - 1]));
                [vec![], vec![first.clone()], vec![first.clone(), first.clone()], vec![first.clone(), other.clone()]]
                    .map(DynSolValue::Array)
                    .into()
            }
            DynSolType::FixedArray(ref element, length) => {
                self.diagonals(&vec![(**element).clone(); length]).map(DynSolValue::FixedArray).collect()
            }
            DynSolType::Tuple(ref fields) => self.diagonals(fields).map(DynSolValue::Tuple).collect(),
            _ => vec![DynSolValue::Function(Default::default())],
        })
    }

    /// The first value of every field, then the second of every field, and so on.
    fn diagonals(&self, fields: &[DynSolType]) -> impl Iterator<Item = Vec<DynSolValue>> {
        let columns: Vec<_> = fields.iter().map(|field| self.values(field)).collect();
        (0..4).map(move |row| columns.iter().map(|column| column[row % column.len()].clone()).collect())
    }
}

impl Entry {
    /// What the data of a call starts with.
    pub fn prefix(&self) -> &[u8] {
        match self {
            Self::Selector(selector) => selector.as_slice(),
            Self::Receive => &[],
            Self::Fallback => &[0xff; 4],
        }
    }
}
