//! Searches each scenario unmutated, and then once for each mutant that could change it.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    rc::Rc,
    sync::{Arc, Mutex},
};

use alloy_primitives::U256;
use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Answer, Probes, Scenario, Specification};
use crate::{
    evm::{Probe, SharedProbe},
    interrupt,
    mutate::{
        docket::Docket,
        results::{Property, Status},
        typecheck::rejection,
        verdict::{Verdict, test_name},
        weave::{self, Recorder, Switch, Woven},
    },
    project::{Build, Project},
    suite::Outside,
};

pub struct Inquiry<'i> {
    project: &'i Project,
    docket: &'i Docket<'i>,
    properties: Vec<Property>,
    catches: Mutex<BTreeMap<usize, Vec<String>>>,
}

/// A specification, compiled and searched unmutated.
struct Baseline<'s> {
    specification: &'s dyn Specification,
    scenarios: Vec<Scenario>,
    builds: Vec<Woven>,
    /// For each scenario, the answer for each property.
    answers: Vec<Vec<Answer>>,
    /// For each scenario, the woven mutants that it reaches, each with whether it may differ.
    reach: Vec<BTreeMap<usize, bool>>,
}

/// What the scenarios make of one mutant.
#[derive(Default)]
struct Evidence {
    is_reached: bool,
    /// Each with the property's id.
    violations: Vec<(String, String)>,
    breakage: Option<String>,
    doubt: Option<String>,
    compile_error: Option<String>,
}

/// One recorder for all the threads of a search.
struct Shared(Arc<Mutex<Recorder>>);

impl Probe for Shared {
    fn read(&mut self, site: u32) -> u64 {
        self.0.lock().expect("no panic while recording").read(site)
    }

    fn report(&mut self, site: u32, a: U256, b: U256) {
        self.0.lock().expect("no panic while recording").report(site, a, b);
    }

    fn overflowed(&mut self) {
        self.0.lock().expect("no panic while recording").overflowed();
    }
}

impl<'i> Inquiry<'i> {
    pub fn new(project: &'i Project, docket: &'i Docket<'i>) -> Self {
        Self { project, docket, properties: Vec::new(), catches: Mutex::default() }
    }

    pub fn hold(&mut self, specifications: &[&dyn Specification]) -> Result<()> {
        let baselines: Vec<_> = specifications.iter().map(|it| self.baseline(*it)).collect::<Result<_>>()?;
        for (scenario, answers) in baselines.iter().flat_map(|it| it.scenarios.iter().zip(&it.answers)) {
            self.properties.extend(scenario.properties.iter().zip(answers).map(|(name, answer)| {
                let left_out = match answer {
                    Answer::Holds => None,
                    Answer::Violated(_) => Some("it is violated unmutated".to_owned()),
                    Answer::Broken(reason) | Answer::Unknown(reason) => {
                        Some(format!("it is unknown unmutated: {reason}"))
                    }
                };
                Property { name: test_name(&id_of(scenario, name)), id: id_of(scenario, name), left_out }
            }));
        }
        let held: Vec<_> = self.properties.iter().filter(|it| it.left_out.is_none()).map(|it| it.id.clone()).collect();
        ensure!(!held.is_empty(), "no property holds before any mutation; `scx fairness` shows why");
        self.docket.add_tests(held);

        let open = self.docket.open();
        self.docket.progress.stage("Mutants to judge", Some(open.len()));
        // Each search may fill the memory that it is allowed, so there is one at a time on each thread.
        let queue = Mutex::new(open.into_iter());
        let next = || queue.lock().expect("no panic while taking").next();
        let judge = |mutant| {
            let mut evidence = Evidence::default();
            baselines.iter().try_for_each(|baseline| self.examine(mutant, baseline, &mut evidence))?;
            interrupt::check()?;
            self.record(mutant, evidence);
            anyhow::Ok(())
        };
        (0..rayon::current_num_threads()).into_par_iter().try_for_each(|_| std::iter::from_fn(next).try_for_each(judge))
    }

    /// The properties, and for each killed mutant the ids of those that it violates.
    pub fn close(self) -> (Vec<Property>, BTreeMap<usize, Vec<String>>) {
        (self.properties, self.catches.into_inner().expect("no panic while noting"))
    }

    fn baseline<'s>(&self, specification: &'s dyn Specification) -> Result<Baseline<'s>> {
        let (sources, scenarios) = (specification.sources(), specification.scenarios());
        let changes = self.docket.open().into_iter().map(|mutant| (mutant, &self.docket.mutants[mutant].change));
        let changes = changes.filter(|(_, change)| sources.text(change.path()).is_some()).collect();
        self.docket.progress.stage("Compiling", None);
        let (builds, _) = weave::build_with(self.project, sources, changes, &|woven| specification.compile(woven))?;
        self.docket.progress.stage("Checking the properties unmutated", None);
        let search = |scenario: usize| {
            let (mut answers, mut reach) = (Vec::new(), BTreeMap::new());
            for woven in &builds {
                let recorder = Arc::new(Mutex::new(Recorder::new(woven.switchboard.clone())));
                let probes = || Rc::new(RefCell::new(Shared(recorder.clone()))) as SharedProbe;
                answers = specification.check(scenario, &woven.build, &probes)?;
                let observation = recorder.lock().expect("no panic while recording").take(true);
                reach.extend(observation.into_iter().map(|(mutant, differs)| (mutant as usize, differs)));
            }
            anyhow::Ok((answers, reach))
        };
        let (answers, reach) = (0..scenarios.len()).into_par_iter().map(search).collect::<Result<_>>()?;
        interrupt::check()?;
        Ok(Baseline { specification, scenarios, builds, answers, reach })
    }

    fn examine(&self, mutant: usize, baseline: &Baseline, evidence: &mut Evidence) -> Result<()> {
        let (change, sources) = (&self.docket.mutants[mutant].change, baseline.specification.sources());
        let judging = (0..baseline.scenarios.len()).filter(|&it| baseline.answers[it].contains(&Answer::Holds));
        if let Some(woven) = baseline.builds.iter().find(|it| it.switchboard.mutants().any(|other| other == mutant)) {
            let switch = woven.switchboard.switch(mutant);
            for (scenario, &differs) in judging.filter_map(|it| Some((it, baseline.reach[it].get(&mutant)?))) {
                evidence.is_reached = true;
                if differs {
                    baseline.search(scenario, &woven.build, &|| Rc::new(RefCell::new(switch)), evidence);
                }
            }
        } else if sources.text(change.path()).is_some() {
            let mut patched = sources.clone();
            patched.set_text(change.path(), change.patched_file());
            match baseline.specification.compile(&patched).map_err(|error| rejection::<()>(Err(error))) {
                Ok(build) => judging.for_each(|scenario| {
                    evidence.is_reached = true;
                    baseline.search(scenario, &build, &|| Rc::new(RefCell::new(Switch::default())), evidence);
                }),
                Err(Ok(Err(failure))) => evidence.compile_error = Some(failure.first_message()),
                Err(other) => evidence.doubt = other.err().map(|error| format!("{error:#}")),
            }
        }
        Ok(())
    }

    fn record(&self, mutant: usize, Evidence { is_reached, violations, breakage, doubt, compile_error }: Evidence) {
        let verdict = match (compile_error, violations.first(), breakage, doubt) {
            (Some(error), ..) => Verdict::because(Status::CompileError, error),
            (_, Some((id, reason)), ..) => Verdict::killed(id.clone(), false, reason.clone()),
            (_, _, Some(reason), _) => Verdict::because(Status::Killed, reason),
            (.., Some(doubt)) => Verdict::because(Status::RuntimeError, doubt),
            _ => Verdict::new(if is_reached { Status::Survived } else { Status::NoCoverage }),
        };
        let ids = violations.into_iter().map(|(id, _)| id).collect();
        self.catches.lock().expect("no panic while noting").insert(mutant, ids);
        self.docket.record(mutant, verdict, &Outside::default());
    }
}

impl Baseline<'_> {
    fn search(&self, number: usize, build: &Build, probes: Probes, evidence: &mut Evidence) {
        let scenario = &self.scenarios[number];
        let answers = match self.specification.check(number, build, probes) {
            Ok(answers) => answers,
            Err(error) => return evidence.doubt = Some(format!("{}: {error:#}", scenario.contract)),
        };
        let all = scenario.properties.iter().zip(&self.answers[number]).zip(answers);
        for ((name, _), answer) in all.filter(|((_, before), _)| **before == Answer::Holds) {
            let id = id_of(scenario, name);
            match answer {
                Answer::Holds => {}
                Answer::Violated(calls) => {
                    let after =
                        if calls.is_empty() { String::new() } else { format!(" after {}", calls.join(", then ")) };
                    evidence.violations.push((id, format!("{name} is violated{after}")));
                }
                Answer::Broken(reason) => evidence.breakage = Some(reason),
                Answer::Unknown(reason) => evidence.doubt = Some(format!("{} is unknown: {reason}", test_name(&id))),
            }
        }
    }
}

/// In the form of a test's.
fn id_of(scenario: &Scenario, property: &str) -> String {
    format!("{}:{}:{property}", scenario.path, scenario.contract)
}
