//! The states that runs start from: the deployments, or what a test's `setUp` leaves.

use std::{collections::HashMap, sync::OnceLock};

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use anyhow::{Context, Result, anyhow, bail, ensure};
use revm::bytecode::Bytecode;

use super::{
    Fault, Machine, ProbeFactory, Scope, View, balance,
    view::{GHOSTS, LEAD, TIME},
};
use crate::{
    evm::{Env, World, spec_of},
    fairness::{
        problem::{Problem, Problems},
        spec::{ContractName, Deployment, InputKind, On, Origin, Source, Spec, Values, combinations, pick},
    },
    interrupt::Interrupted,
    project::{Artifact, Build, LinkReference, Project, Sources},
    suite::{Runner, TestFilter, Watch},
};

/// What each actor has, as in a Foundry test.
pub const FUNDS: U256 = U256::from_limbs([0, 1 << 32, 0, 0]);
/// That of a block, so that an endless loop soon ends.
const CALL_GAS: u64 = 60_000_000;
/// A time far from any block number.
pub(super) const REAL_TIME: u64 = 1_700_000_000;
const MAX_STARTS: usize = 256;
const MAX_DEPLOYMENT_TRIES: usize = 5_000;

/// What a machine is made from.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub project: &'a Project,
    /// As the user wrote them.
    pub sources: &'a Sources,
    /// With the terms in it.
    pub build: &'a Build,
}

#[derive(Clone, Default)]
pub struct Start {
    /// For each deployment, its arguments and its ether.
    pub deployed: Vec<(Vec<DynSolValue>, U256)>,
    world: World,
    notes: Vec<U256>,
}

/// Values that a constructor does not take.
#[derive(Default)]
struct Refusal {
    way: String,
    reason: String,
}

impl Start {
    pub fn view(&self) -> View {
        View::new(self.notes.clone(), Some(self.world.clone()), None)
    }
}

impl Code<'_> {
    fn artifact(&self, path: &str, name: &str) -> Result<&Artifact> {
        let found = self.build.artifacts.iter().find(|artifact| artifact.path == path && artifact.name == name);
        found.with_context(|| format!("solc gave no code for {name}"))
    }

    pub fn problem(&self, origin: &Origin, message: String, help: &str) -> anyhow::Error {
        let mut problems = Problems::default();
        if let Some(text) = self.sources.text(&origin.path) {
            problems.add(&origin.path, text, Problem::new(origin.span, &message).help(help));
        }
        problems.into_result().err().map_or_else(|| anyhow!(message), Into::into)
    }
}

impl<'a> Machine<'a> {
    pub fn new(spec: &'a Spec, code: Code, probe: Option<ProbeFactory<'a>>) -> Result<Self> {
        let mut machine = Self::blank(spec, code, probe);
        let mut starts = match &spec.setup {
            Some(test) => machine.set_up(test, code),
            None => machine.deploy_all(code),
        }?;
        machine.base = starts[0].world.clone();
        machine.env.gas_limit = CALL_GAS;
        for start in &mut starts {
            for (index, ghost) in spec.ghosts.iter().enumerate() {
                start.notes[GHOSTS + index] = machine
                    .number(ghost.initial, Scope::of(&start.view()))
                    .map_err(|fault| machine.explain(fault, code))?;
            }
        }
        Ok(Self { starts, ..machine })
    }

    fn blank(spec: &'a Spec, code: Code, probe: Option<ProbeFactory<'a>>) -> Self {
        let is_observed =
            |on: On| spec.ensured(on).next().is_some() || spec.updates.iter().any(|update| update.on == on);
        let is_remembered =
            |function: usize| spec.histories.iter().any(|history| history.functions.contains(&function));
        let is_of_state = |term: usize| {
            let mut kinds = spec.inputs_of(term).into_iter().map(|input| spec.inputs[input].kind);
            kinds.all(|kind| {
                matches!(kind, InputKind::Name(_) | InputKind::Ghost(_) | InputKind::Net | InputKind::Called(_))
            })
        };
        let selector = |term: usize| Bytes::copy_from_slice(&keccak256(spec.term_function(term) + "()")[..4]);
        let mut notes = GHOSTS + spec.ghosts.len() + spec.histories.len();
        let counters = spec.lines.iter().map(|line| line.times.map(|_| (notes, notes += spec.actors).0)).collect();
        let placeholders: Vec<_> = (0..spec.names.len()).map(|name| spec.placeholder(name)).collect();
        let mut machine = Self {
            spec,
            names: placeholders.iter().map(Address::into_word).collect(),
            placeholders,
            starts: Vec::new(),
            refused: Vec::new(),
            base: World::default(),
            before: World::default(),
            env: Env { spec: spec_of(code.project.config.evm_version), ..Env::default() },
            probe,
            selectors: (0..spec.terms.len()).map(selector).collect(),
            is_of_state: (0..spec.terms.len()).map(is_of_state).collect(),
            is_observed: (0..spec.functions.len())
                .map(|function| is_observed(On::Call(function)) || is_remembered(function))
                .collect(),
            observes_every_step: is_observed(On::EveryStep),
            throughout: spec.throughout().collect(),
            timed_terms: Vec::new(),
            counters,
            fixed_offers: (0..spec.lines.len() * spec.actors).map(|_| OnceLock::new()).collect(),
            errors: code.build.artifacts.iter().flat_map(|artifact| artifact.abi.errors().cloned()).collect(),
            cells: Default::default(),
            codes: Default::default(),
            txs: Default::default(),
            premises_met: spec.properties.iter().map(|_| false.into()).collect(),
        };
        machine.timed_terms = machine.find_timed_terms();
        machine
    }

    fn first_notes(&self, lead: u64) -> Vec<U256> {
        let counted = self.counters.iter().flatten().count() * self.spec.actors;
        let mut notes = vec![U256::ZERO; self.history_note(self.spec.histories.len()) + counted];
        (notes[TIME], notes[LEAD]) = (self.env.block.timestamp + U256::from(lead), U256::from(lead));
        notes
    }

    /// A fault outside any run, as an error.
    pub fn explain(&self, fault: Fault, code: Code) -> anyhow::Error {
        match fault {
            Fault::Reverted(term, reason) => code.problem(
                &self.spec.terms[term].origin,
                format!("this expression reverts: {reason}"),
                "it does so before any call is made",
            ),
            Fault::Interrupted => Interrupted.into(),
            Fault::Limit(reason) => anyhow!(reason),
        }
    }

    fn fund(&self, world: &mut World) {
        for address in (0..self.spec.actors).map(|actor| self.address(actor)) {
            if balance(world, address).is_zero() {
                world.edit(address, |account| account.balance = FUNDS);
            }
        }
    }

    fn set_up(&mut self, test: &ContractName, code: Code) -> Result<Vec<Start>> {
        let mut runner = Runner::new(code.project, code.sources, code.build, &TestFilter::default())?;
        let suite = runner.add_suite(&test.path, &test.name)?;
        let watch = Watch { probe: self.probe.map(|make| make()), ..Watch::default() };
        let fixture = runner.set_up(suite, &watch).0.map_err(|outcome| match outcome {
            crate::suite::Outcome::Failed(failure) => anyhow!("the `setUp` of {} fails: {}", test.name, failure.reason),
            crate::suite::Outcome::Unsupported(reason) => anyhow!("cannot run the `setUp` of {}: {reason}", test.name),
            _ => anyhow!("the `setUp` of {} does not run to its end", test.name),
        })?;
        ensure!(
            fixture.world().fork().is_none(),
            "the `setUp` of {} selects a fork, which `setup` cannot start from",
            test.name
        );
        self.env = fixture.env().clone();
        let mut world = fixture.world().clone();
        let view = View::new(self.first_notes(0), Some(world.clone()), None);
        for (name, getter) in self.spec.names.iter().enumerate().filter_map(|(name, known)| Some((name, known.getter?)))
        {
            let value = self
                .evaluate_in(fixture.address(), getter, Scope::of(&view))
                .map_err(|fault| self.explain(fault, code))?;
            // An actor whose variable was never set keeps its own address.
            if name >= self.spec.actors || value[..32] != [0; 32] {
                self.names[name] = B256::from_slice(&value[..32]);
            }
        }
        let is_deployed = world.account(self.address(self.spec.this())).is_some_and(|account| !account.code.is_empty());
        ensure!(is_deployed, "the `setUp` of {} does not deploy {}", test.name, self.spec.contract.name);
        if let Some(twin) = (0..self.spec.actors).find(|&actor| self.actor_at(self.address(actor)) != Some(actor)) {
            bail!("in {}, the actor `{}` has the address of another actor", test.name, self.spec.names[twin].name);
        }
        self.fund(&mut world);
        self.before = world.clone();
        Ok(vec![Start { world, notes: self.first_notes(0), deployed: Vec::new() }])
    }

    fn deploy_all(&mut self, code: Code) -> Result<Vec<Start>> {
        let (mut world, mut libraries) = (World::default(), HashMap::new());
        self.fund(&mut world);
        let mut nonces = vec![0; self.spec.actors];
        let mut programs = Vec::new();
        for deployment in &self.spec.deployments {
            self.names[deployment.name] = self.address(deployment.by).create(nonces[deployment.by]).into_word();
            nonces[deployment.by] += 1;
            let artifact = code.artifact(&deployment.contract.path, &deployment.contract.name)?;
            programs.push(artifact.creation.linked(|link| self.library(link, code, &mut world, &mut libraries))?);
        }
        // The arguments of constructors are terms of a contract that is not there yet.
        let artifact = code.artifact(&self.spec.contract.path, &self.spec.contract.name)?;
        let reader =
            Bytecode::new_legacy(artifact.runtime.linked(|link| self.library(link, code, &mut world, &mut libraries))?);
        self.before = world.clone();
        let leads = [0].into_iter().chain(self.spec.mixes_clocks.then_some(REAL_TIME - 1));
        let mut starts = Vec::from_iter(leads.map(|lead| Start {
            world: world.clone(),
            notes: self.first_notes(lead),
            deployed: Vec::new(),
        }));
        for (place, (deployment, program)) in self.spec.deployments.iter().zip(programs).enumerate() {
            let (mut next, mut reason) = (Vec::new(), None);
            for start in &starts {
                let mut world = start.world.clone();
                world.edit(self.address(self.spec.this()), |account| account.code = reader.clone());
                let view = View::new(start.notes.clone(), Some(world), None);
                for values in written_combinations(&deployment.values).take(MAX_STARTS + 1) {
                    match self.deploy(start, &view, deployment, &program, &values, code)? {
                        Ok(start) => next.push(start),
                        Err(refusal) => {
                            self.refused.push((place, refusal.way));
                            reason.get_or_insert(refusal.reason);
                        }
                    }
                }
                if next.len() + self.refused.len() > MAX_STARTS {
                    return Err(code.problem(
                        &deployment.origin,
                        format!("this makes more than {MAX_STARTS} ways to start"),
                        "list fewer values",
                    ));
                }
            }
            if next.is_empty() {
                return Err(code.problem(
                    &deployment.origin,
                    format!("the constructor of {} reverts: {}", deployment.contract.name, reason.unwrap_or_default()),
                    "give it other values with `deploy(ARGS) value V`, or start from a test with `setup`",
                ));
            }
            starts = next;
        }
        Ok(starts)
    }

    /// Deploys with the first default values that the constructor accepts, the most telling first.
    fn deploy(
        &self,
        start: &Start,
        view: &View,
        deployment: &Deployment,
        program: &Bytes,
        values: &[Values],
        code: Code,
    ) -> Result<Result<Start, Refusal>> {
        let shortened = |length: usize| {
            Vec::from_iter(
                values
                    .iter()
                    .map(|values| Values { sources: values.sources.iter().take(length).cloned().collect(), ..*values }),
            )
        };
        let lists: Vec<_> =
            (1..=values.iter().map(|values| values.sources.len()).max().unwrap_or(1)).map(shortened).collect();
        let tries =
            lists.iter().flat_map(|values| (0..combinations(values)).map(move |combination| pick(values, combination)));
        let mut refusal = None;
        for sources in tries.take(MAX_DEPLOYMENT_TRIES) {
            let value_of = |(place, source): (usize, &Source)| {
                self.value_of(source, deployment.parameters.get(place), Scope::of(view))
            };
            let chosen = sources.into_iter().enumerate().map(value_of).collect::<Result<Option<Vec<_>>, _>>();
            let mut arguments = chosen.map_err(|fault| self.explain(fault, code))?.unwrap_or_default();
            let ether = arguments.pop().and_then(|ether| ether.as_word()).unwrap_or_default().into();
            let input = [program, &DynSolValue::Tuple(arguments.clone()).abi_encode_params()[..]].concat().into();
            let deployed = self.with_evm(&start.world, self.clock(view), |evm| {
                (evm.deploy(self.address(deployment.by), ether, input), evm.state.world())
            });
            let (reply, world) = deployed.map_err(|fault| self.explain(fault, code))?;
            if reply.is_ok() {
                return Ok(Ok(Start {
                    deployed: [start.deployed.clone(), vec![(arguments, ether)]].concat(),
                    world,
                    notes: start.notes.clone(),
                }));
            }
            refusal.get_or_insert_with(|| Refusal {
                way: self.show_deployment(deployment, &arguments, ether),
                reason: self.show_revert(&reply),
            });
        }
        Ok(Err(refusal.unwrap_or_default()))
    }

    fn library(
        &self,
        link: &LinkReference,
        code: Code,
        world: &mut World,
        deployed: &mut HashMap<(String, String), Address>,
    ) -> Result<Address> {
        let key = (link.path.clone(), link.name.clone());
        if let Some(&address) = deployed.get(&key) {
            return Ok(address);
        }
        let address = Address::from_word(keccak256(format!("{}:{}", link.path, link.name)));
        deployed.insert(key, address);
        let runtime =
            code.artifact(&link.path, &link.name)?.runtime.linked(|link| self.library(link, code, world, deployed))?;
        world.edit(address, |account| account.code = Bytecode::new_legacy(runtime));
        Ok(address)
    }
}

/// Each way to pick the written values, with the default ones left open.
fn written_combinations(values: &[Values]) -> impl Iterator<Item = Vec<Values>> {
    let written: Vec<_> = values.iter().filter(|values| !values.is_default).cloned().collect();
    (0..combinations(&written)).map(move |combination| {
        let mut picked = pick(&written, combination).into_iter().cloned();
        let narrowed = |values: &Values| {
            if values.is_default {
                values.clone()
            } else {
                Values { sources: picked.next().into_iter().collect(), is_default: false }
            }
        };
        values.iter().map(narrowed).collect()
    })
}
