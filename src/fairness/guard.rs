//! The properties as a judge of changed code: compiled once, and searched once for each change.

use std::sync::OnceLock;

use anyhow::Result;

use super::{
    machine::{Code, Fault, Machine, ProbeFactory},
    prepare::{Selection, Unit, read_sources},
    results::Verdict,
    search::{End, Graph, Limits, Space, Stuck, Witness, decide, explore},
    spec::{Claim, Spec},
    story::Replay,
    verdicts::Decision,
};
use crate::{
    interrupt,
    project::{Build, Project, Sources},
};

/// The scenarios of files that one compiler reads.
pub struct Guard<'a> {
    project: &'a Project,
    unit: Unit,
    /// For each spec, once the unchanged code has been searched.
    baselines: Vec<OnceLock<Baseline>>,
}

struct Baseline {
    held: Vec<usize>,
    limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// It is not violated within the depth that the unchanged code was searched to.
    Held,
    /// With the calls that lead there.
    Violated(Vec<String>),
    /// With the reason: a deployment or an expression now reverts, so `scx fairness` would fail.
    Broken(String),
    /// With the reason.
    Unknown(String),
}

impl<'a> Guard<'a> {
    pub fn all(project: &'a Project, selection: &Selection) -> Result<Vec<Self>> {
        let mut sources = read_sources(project, selection)?;
        sources.allow_warnings();
        let mut units = Unit::read_all(project, &sources, selection)?;
        units.retain(|unit| unit.specs.iter().any(|spec| !spec.properties.is_empty()));
        let guard = |mut unit: Unit| {
            unit.type_terms(project, false)?;
            Ok(Self { project, baselines: unit.specs.iter().map(|_| OnceLock::new()).collect(), unit })
        };
        units.into_iter().map(guard).collect()
    }

    pub fn sources(&self) -> &Sources {
        &self.unit.sources
    }

    /// The file, the contract and the properties of each scenario.
    pub fn scenarios(&self) -> impl Iterator<Item = (&str, &str, Vec<String>)> {
        self.unit.specs.iter().map(|spec| {
            let properties = spec.properties.iter().map(|property| property.name.to_string()).collect();
            (spec.contract.path.as_str(), spec.contract.name.as_str(), properties)
        })
    }

    /// The scenarios stay those of the unchanged sources.
    pub fn compile(&self, changed: &Sources) -> Result<Build> {
        self.unit.build(self.project, Some(changed))
    }

    /// Judges each property of a scenario. The first search must be of unchanged code, and bounds the later ones.
    pub fn search(&self, scenario: usize, build: &Build, probe: ProbeFactory) -> Result<Vec<Judgement>> {
        let (spec, known) = (&self.unit.specs[scenario], self.baselines[scenario].get());
        if spec.properties.is_empty() {
            return Ok(Vec::new());
        }
        let code = Code { project: self.project, sources: &self.unit.sources, build };
        let for_all = |judgement| Ok(vec![judgement; spec.properties.len()]);
        let machine = Machine::new(spec, code, Some(probe));
        interrupt::check()?;
        let machine = match machine {
            Err(_) if known.is_some() => {
                return for_all(Judgement::Broken(format!("{} can no longer be deployed", spec.contract.name)));
            }
            machine => machine?,
        };
        let everything = Baseline { held: (0..spec.properties.len()).collect(), limits: Limits::default() };
        match judge(&machine, known.unwrap_or(&everything)) {
            Ok((judgements, graph)) => {
                self.baselines[scenario].get_or_init(|| Baseline::after(&judgements, &graph));
                Ok(judgements)
            }
            Err(Stuck(Fault::Reverted(term, reason), _)) if known.is_some() => {
                for_all(Judgement::Broken(format!("`{}` reverts: {reason}", spec.terms[term].text)))
            }
            Err(Stuck(Fault::Limit(reason), _)) => for_all(Judgement::Unknown(reason)),
            Err(Stuck(fault, _)) => Err(machine.explain(fault, code)),
        }
    }
}

impl Baseline {
    fn after(judgements: &[Judgement], graph: &Graph) -> Self {
        let depth = if let End::Depth(depth) | End::Memory(depth) = graph.end { Some(depth) } else { None };
        Self {
            held: (0..judgements.len()).filter(|&property| judgements[property] == Judgement::Held).collect(),
            limits: Limits { depth, is_parallel: false, ..Limits::default() },
        }
    }
}

fn judge(machine: &Machine, Baseline { held, limits }: &Baseline) -> Result<(Vec<Judgement>, Graph), Stuck> {
    let (spec, space) = (machine.spec, Space::new(machine));
    let are_all_violated = |graph: &Graph| held.iter().all(|&property| graph.violations[property].is_some());
    let graph = explore(&space, limits, &|_, _, _| {}, are_all_violated)?;
    let mut judgements = vec![Judgement::Unknown("it did not hold before".to_owned()); spec.properties.len()];
    for &property in held {
        let finding = decide(&space, &graph, property, limits)?;
        let decision = Decision::of(finding, is_about_some_run(spec, property), &graph);
        judgements[property] = match decision.verdict {
            Verdict::Holds | Verdict::Bounded => Judgement::Held,
            Verdict::Violated => Judgement::Violated(decision.witness.map(|it| calls(&space, &it)).unwrap_or_default()),
            Verdict::Unknown => Judgement::Unknown(decision.reason.unwrap_or_default()),
        };
    }
    Ok((judgements, graph))
}

/// Such as `bob: submit(42)`.
fn calls(space: &Space, witness: &Witness) -> Vec<String> {
    let trace = Replay::of(space, witness).map(|replay| replay.trace()).unwrap_or_default();
    let call = |step: super::results::TraceCall| {
        let value = if step.value == "0" { String::new() } else { format!("{{value: {}}}", step.value) };
        format!("{}: {}{value}({})", step.actor, step.call, step.args.join(", "))
    };
    trace.into_iter().map(call).collect()
}

pub(super) fn is_about_some_run(spec: &Spec, property: usize) -> bool {
    matches!(spec.properties[property].claim, Claim::Temporal { some_run: true, .. })
}
