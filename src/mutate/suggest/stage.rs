//! Compiles the outlines with the mutants woven in, and sets their scenes up.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use alloy_primitives::{Address, Bytes, U256, keccak256};
use anyhow::Result;

use super::{
    scene::{
        NAMES, Named, Outline, Scene, address_of,
        catalogue::{Sight, has_tests, lineage},
    },
    search::{Moment, Suspect},
    write,
};
use crate::{
    mutate::{
        change::Change,
        judge::withheld,
        typecheck::rejection,
        weave::{self, Observation, Recorder, Woven},
    },
    project::{Project, Sources},
    suite::{Runner, Usage, VM, Watch, is_test_library},
    syntax::{Edit, Kind, Node, Span, apply_edits},
};

const FRESH: &str = "ScxFresh";
const MOST_DEPLOYABLE: usize = 24;
const SET_UP_GAS: u64 = 2_000_000_000;

/// The file and the contract that stand for an outline during the search.
pub fn contract_of(outline: &Outline, number: usize) -> (String, String) {
    match outline.suite {
        Some(suite) => (outline.path().to_owned(), suite.name().to_owned()),
        None => (format!("scx-fresh-{number}.sol"), FRESH.to_owned()),
    }
}

/// One build of all the outlines. A harness that solc rejects is left out, with its outline.
pub fn build<'a>(
    project: &Project,
    sources: &Sources,
    outlines: &[&Outline],
    changes: &BTreeMap<usize, &'a Change<'a>>,
) -> Result<(Sources, Woven)> {
    let mut sources = sources.clone();
    let mut edits = HashMap::<_, Vec<_>>::new();
    for (number, outline) in outlines.iter().enumerate() {
        let names = outline.names_function(number);
        if let Some(suite) = outline.suite {
            edits.entry(outline.file).or_default().push(Edit::new(Span::at(suite.span().end - 1), names));
            continue;
        }
        let whole = |members: &[super::scene::Member]| members.iter().map(|it| it.text.clone()).collect::<Vec<_>>();
        let harnesses = outline.harnesses.iter().map(|it| write::harness_text(it, whole(&it.members)));
        let fresh =
            write::definition(&format!("contract {FRESH}"), &[], [whole(&outline.members), vec![names]].concat());
        let mut symbols = outline.symbols.clone();
        symbols.retain(|name, _| outline.harnesses.iter().all(|harness| harness.name != *name));
        let file = write::with_head(project, outline.file, &symbols, &(harnesses.collect::<String>() + &fresh));
        let imports: Vec<_> = file.imports.iter().map(String::as_str).chain([outline.path()]).collect();
        sources.add_entry(contract_of(outline, number).0, file.text, &imports);
    }
    for (file, edits) in edits {
        let file = file.file();
        sources.set_text(&file.path, apply_edits(&file.text, Span::new(0, file.text.len()), &edits));
    }
    sources.allow_warnings();
    loop {
        let failure = match rejection(weave::build(project, &sources, changes.clone()))? {
            Ok((mut builds, _)) => return Ok((sources, builds.swap_remove(0))),
            Err(failure) => failure,
        };
        (project.trace)(&format!("the build for the search fails: {failure}"));
        let blamed: BTreeSet<_> = failure.errors.iter().filter_map(|error| Some(error.location()?.0)).collect();
        let is_harness = |path: &&str| path.starts_with("scx-fresh-");
        let names_one = blamed.iter().any(is_harness);
        let rest: Vec<_> =
            sources.entries().filter(|path| !is_harness(path) || names_one && !blamed.contains(path)).collect();
        if rest.len() == sources.entries().count() {
            return Err(failure.into());
        }
        sources = sources.narrowed(rest);
    }
}

/// A test must not copy secrets, nor what a chain holds today.
pub fn is_private(project: &Project, usage: &Usage) -> bool {
    usage.outside.fork || withheld(project, usage.outside.variables.iter().map(String::as_str)).is_some()
}

pub struct Stage<'s> {
    pub project: &'s Project,
    pub sources: &'s Sources,
    pub woven: &'s Woven,
    pub runner: &'s Runner<'s>,
}

impl Stage<'_> {
    /// With the mutants that `setUp` reaches.
    pub fn set_up<'a>(
        &self,
        outline: &'a Outline<'a>,
        number: usize,
        suite: usize,
    ) -> Option<(Scene<'a>, Observation)> {
        let recorder = Rc::new(RefCell::new(Recorder::new(self.woven.switchboard.clone())));
        let (fixture, usage) = self.runner.set_up(suite, &Watch { probe: Some(recorder.clone()), ..Watch::default() });
        let fixture = fixture.ok().filter(|_| !is_private(self.project, &usage))?;
        let ask = Bytes::copy_from_slice(&keccak256(format!("{NAMES}{number}()"))[..4]);
        let parties = (fixture.env().origin, fixture.address());
        let reply = self.runner.transact(&fixture, parties, U256::ZERO, ask, &Watch::default()).0.ok()?.reply;
        let words = reply.output.chunks_exact(32).filter(|_| reply.is_ok());
        let addresses: Vec<_> = words.map(|word| address_of(U256::from_be_slice(word))).collect();
        let (&sender, addresses) = addresses.split_first()?;
        let mut scene = Scene {
            outline,
            is_pranked: sender != fixture.address(),
            fixture,
            named: Vec::new(),
            contracts: Vec::new(),
            functions: Vec::new(),
            events: HashMap::new(),
            errors: HashMap::new(),
        };
        self.furnish(&mut scene, &contract_of(outline, number).0, addresses);
        let observation = recorder.borrow_mut().take(false);
        Some((scene, observation))
    }

    fn furnish<'a>(&self, scene: &mut Scene<'a>, path: &str, addresses: &[Address]) {
        let outline = scene.outline;
        let harnesses =
            outline.harnesses.iter().map(|harness| (path, harness.name.as_str(), None, harness.base.is_some()));
        let deployable = deployable(outline);
        let typed = outline.names.iter().filter_map(|(_, ty)| *ty).filter(|ty| !deployable.contains(ty));
        let defined =
            |can_deploy| move |node: Node<'a>| (node.file().path.as_str(), node.name(), Some(node), can_deploy);
        let all = harnesses.chain(deployable.iter().copied().map(defined(true))).chain(typed.map(defined(false)));
        let mut seen = BTreeSet::new();
        let mut sight: Sight = self.sources.closure([path]);
        for (path, name, definition, can_deploy) in all.filter(|it| seen.insert((it.0, it.1))) {
            let artifacts = &self.woven.build.artifacts;
            let Some(artifact) = artifacts.iter().find(|it| it.path == path && it.name == name) else { continue };
            let creation = can_deploy.then(|| self.runner.creation_code(artifact)).filter(|code| !code.is_empty());
            let own_sight = self.sources.closure([artifact.path.as_str()]);
            scene.add_contract((name, definition), (&artifact.abi, creation), outline.catalogue, &own_sight);
            sight.extend(own_sight);
        }
        let in_sight = |path: &str| sight.contains(path) && !is_test_library(path);
        for artifact in self.woven.build.artifacts.iter().filter(|artifact| in_sight(&artifact.path)) {
            scene.add_signals(&artifact.abi, outline.catalogue, &sight);
        }
        for ((expression, ty), &address) in outline.names.iter().zip(addresses) {
            let harness = outline.harnesses.iter().find(|harness| harness.variable.as_ref() == Some(expression));
            let is_its_type = |contract: &super::scene::Contract| match harness {
                Some(harness) => contract.name == harness.name,
                None => ty.is_some() && contract.definition == *ty,
            };
            let has_code = scene.fixture.world().account(address).is_some_and(|account| !account.code.is_empty());
            let contract = scene.contracts.iter().position(is_its_type).filter(|_| has_code);
            if !address.is_zero() && address != VM && address != scene.address() {
                let is_plain = ty.is_none() && harness.is_none();
                scene.named.push(Named { expression: expression.clone(), address, contract, is_plain });
            }
        }
    }

    /// Nothing if the mutant is not woven, or `setUp` fails with it.
    pub fn suspect(&self, scene: &Scene, in_set_up: &Observation, mutant: usize) -> Option<Suspect> {
        let switchboard = &self.woven.switchboard;
        let switch = switchboard.mutants().any(|woven| woven == mutant).then(|| switchboard.switch(mutant))?;
        let mut start = None;
        if in_set_up.contains(&(mutant as u32, true)) {
            let watch =
                Watch { probe: Some(Rc::new(RefCell::new(switch))), gas_budget: Some(SET_UP_GAS), ..Watch::default() };
            let fixture = self.runner.set_up(scene.fixture.suite(), &watch).0.ok()?;
            start = (fixture.world() != scene.fixture.world()).then(|| Moment::of(&fixture));
        }
        Some(Suspect { mutant, switch, start })
    }
}

/// The contracts that an outline's file names, then those that derive from one of them.
fn deployable<'a>(outline: &Outline<'a>) -> Vec<Node<'a>> {
    let is_named = |node: Node| node.is(Kind::ContractDefinition) && outline.symbols.get(node.name()) == Some(&node);
    let is_of_tests = |node: Node| is_test_library(&node.file().path);
    let mut all: Vec<_> = outline.catalogue.contracts().filter(|&it| it.string("contractKind") == "contract").collect();
    all.retain(|&it| {
        !it.flag("abstract") && !has_tests(it) && !lineage(it).any(is_of_tests) && lineage(it).any(is_named)
    });
    // Two of one name could not both be imported.
    all.retain(|it| outline.symbols.get(it.name()).is_none_or(|named| named == it));
    all.sort_by_key(|&it| (!is_named(it), !lineage(it).any(|base| base.parent() == Some(outline.file))));
    all.truncate(MOST_DEPLOYABLE);
    all
}
