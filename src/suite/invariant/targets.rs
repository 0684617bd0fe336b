//! Whom an invariant test calls, and as whom: the answers of `targetContracts()` and its kin.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use alloy_json_abi::{Event, Function, StateMutability};
use alloy_primitives::{Address, B256, Selector, keccak256};
use alloy_sol_types::{SolType, SolValue};

use crate::{
    evm::Evm,
    project::Artifact,
    suite::{
        TestKind,
        cheats::{CONSOLE, CREATE2_FACTORY, VM},
        fuzz::Parameters,
        session::Session,
    },
};

#[derive(Clone, Default, PartialEq)]
pub struct Targets {
    pub functions: Vec<Target>,
    pub senders: Vec<Address>,
    excluded_senders: Vec<Address>,
    /// With no `targetContract`, the contracts that a sequence creates are called too.
    pub grows: bool,
    /// By their places in the build. Where no selector is listed, all count.
    artifacts: BTreeMap<usize, Vec<Selector>>,
    excluded_artifacts: BTreeSet<usize>,
}

#[derive(Clone, PartialEq)]
pub struct Target {
    pub address: Address,
    /// Such as `Handler.deposit`.
    pub name: String,
    pub parameters: Parameters,
    /// The first topics of its contract's events.
    pub events: Arc<[B256]>,
}

/// What to call of one contract.
#[derive(Default)]
struct Choice {
    abis: Vec<usize>,
    only: Vec<Selector>,
    except: Vec<Selector>,
}

impl Targets {
    pub fn read(session: &mut Session, evm: &mut Evm) -> Result<Self, String> {
        let mut targets = Self { excluded_senders: list(session, evm, "excludeSenders"), ..Self::default() };
        targets.excluded_senders.extend([VM, CONSOLE, CREATE2_FACTORY]);
        targets.excluded_senders.extend((0..=17).map(Address::with_last_byte));
        targets.senders =
            list(session, evm, "targetSenders").into_iter().filter(|&one| targets.may_send(one)).collect();
        targets.read_artifacts(session, evm)?;
        for (address, choice) in targets.read_contracts(session, evm)? {
            let artifacts = session.runner.contracts.artifacts();
            targets.functions.extend(choice.functions(artifacts, address, address == session.address)?);
        }
        if targets.functions.is_empty() { Err("no contract to call".to_owned()) } else { Ok(targets) }
    }

    fn read_artifacts(&mut self, session: &mut Session, evm: &mut Evm) -> Result<(), String> {
        for (name, selectors) in list::<(String, Vec<Selector>)>(session, evm, "targetArtifactSelectors") {
            self.artifacts.entry(named(session, &name)?).or_default().extend(selectors);
        }
        for name in list::<String>(session, evm, "excludeArtifacts") {
            self.excluded_artifacts.insert(named(session, &name)?);
        }
        for name in list::<String>(session, evm, "targetArtifacts") {
            let index = named(session, &name)?;
            if !self.excluded_artifacts.contains(&index) {
                self.artifacts.entry(index).or_default();
            }
        }
        Ok(())
    }

    fn read_contracts(&mut self, session: &mut Session, evm: &mut Evm) -> Result<BTreeMap<Address, Choice>, String> {
        let chosen = list::<Address>(session, evm, "targetContracts");
        let excluded = list::<Address>(session, evm, "excludeContracts");
        self.grows = chosen.is_empty();
        let (world, contracts) = (evm.state.world(), &session.runner.contracts);
        let created = world.accounts().filter(|(_, account)| account.nonce > 0);
        let deployed: BTreeMap<_, _> = created
            .filter_map(|(address, account)| Some((address, contracts.identify(account.code.original_byte_slice())?)))
            .collect();
        let mut choices = BTreeMap::<Address, Choice>::new();
        for (&address, &index) in &deployed {
            let by_address = (chosen.is_empty() || chosen.contains(&address)) && !excluded.contains(&address);
            if if address == session.address { chosen.contains(&address) } else { by_address && self.admits(index) } {
                choices.insert(address, Choice { abis: vec![index], ..Choice::default() });
            }
        }
        let interfaces = list::<(Address, Vec<String>)>(session, evm, "targetInterfaces");
        choices.retain(|address, _| interfaces.iter().all(|(behind, _)| behind != address));
        for (address, names) in interfaces {
            choices.entry(address).or_default().abis.extend(names.iter().filter_map(|name| named(session, name).ok()));
        }
        let by_artifact = deployed.iter().filter_map(|(&at, index)| Some((at, self.artifacts.get(index)?.clone())));
        let only: Vec<_> = by_artifact.chain(list(session, evm, "targetSelectors")).collect();
        let except = list::<(Address, Vec<Selector>)>(session, evm, "excludeSelectors");
        let lists = only.into_iter().map(|list| (list, true)).chain(except.into_iter().map(|list| (list, false)));
        for ((address, selectors), wanted) in lists.filter(|((_, selectors), _)| !selectors.is_empty()) {
            let choice = choices.entry(address).or_default();
            if choice.abis.is_empty() {
                choice.abis.push(*deployed.get(&address).ok_or_else(|| format!("{address} is no known contract"))?);
            }
            if wanted { &mut choice.only } else { &mut choice.except }.extend(selectors);
        }
        Ok(choices)
    }

    pub fn may_send(&self, sender: Address) -> bool {
        !self.excluded_senders.contains(&sender)
    }

    fn admits(&self, artifact: usize) -> bool {
        (self.artifacts.is_empty() || self.artifacts.contains_key(&artifact))
            && !self.excluded_artifacts.contains(&artifact)
    }

    /// What to call of a contract that a sequence has created.
    pub fn of_new_contract(&self, artifacts: &[Artifact], index: usize, address: Address) -> Vec<Target> {
        let only = self.artifacts.get(&index).cloned().unwrap_or_default();
        if only.is_empty() && !self.admits(index) {
            return Vec::new();
        }
        Choice { abis: vec![index], only, except: Vec::new() }.functions(artifacts, address, false).unwrap_or_default()
    }
}

impl Choice {
    fn functions(&self, artifacts: &[Artifact], address: Address, is_test: bool) -> Result<Vec<Target>, String> {
        let mut all: Vec<(&Artifact, &Function, Selector)> = Vec::new();
        for artifact in self.abis.iter().map(|&index| &artifacts[index]) {
            all.extend(artifact.abi.functions().map(|function| (artifact, function, function.selector())));
        }
        let events: Arc<[B256]> =
            self.abis.iter().flat_map(|&index| artifacts[index].abi.events()).map(Event::selector).collect();
        let target = |&(artifact, function, _): &(&Artifact, &Function, Selector)| Target {
            address,
            name: format!("{}.{}", artifact.name, function.name),
            parameters: Parameters::of(function),
            events: events.clone(),
        };
        if !self.only.is_empty() {
            // A selector that is listed twice is called twice as often.
            let find = |wanted: &Selector| {
                let found = all.iter().find(|(.., selector)| selector == wanted);
                found.map(target).ok_or_else(|| format!("the contract at {address} has no function {wanted}"))
            };
            return self.only.iter().map(find).collect();
        }
        let is_called = |(_, function, selector): &&(&Artifact, &Function, Selector)| {
            let writes = !matches!(function.state_mutability, StateMutability::View | StateMutability::Pure);
            writes && !self.except.contains(selector) && !(is_test && is_reserved(&function.name))
        };
        Ok(all.iter().filter(is_called).map(target).collect())
    }
}

fn named(session: &Session, name: &str) -> Result<usize, String> {
    let is_named = |artifact: &Artifact| match name.rsplit_once(':') {
        Some((path, name)) => artifact.name == name && artifact.path == path,
        None => artifact.name == name,
    };
    let index = session.runner.contracts.artifacts().iter().position(is_named);
    index.ok_or_else(|| format!("the project has no contract {name}"))
}

fn is_reserved(name: &str) -> bool {
    TestKind::of(name, false).is_some()
        || name.starts_with("fixture")
        || ["setUp", "beforeTestSetup", "afterInvariant"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// The array that a function of the test contract returns, or an empty one.
fn list<T>(session: &mut Session, evm: &mut Evm, name: &str) -> Vec<T>
where
    T: SolValue<SolType: SolType<RustType = T>>,
{
    let output = session.ask(evm, keccak256(format!("{name}()"))[..4].to_vec().into());
    output.and_then(|output| Vec::<T>::abi_decode(&output).ok()).unwrap_or_default()
}
