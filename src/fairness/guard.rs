//! The properties as a judge of changed code: compiled once, and searched once for each change.

use anyhow::Result;

use super::{
    machine::{Code, Fault, Machine, ProbeFactory},
    prepare::{Selection, Unit},
    search::{End, Finding, Limits, Space, Stuck, decide, explore},
    spec::{Claim, Spec},
};
use crate::{
    interrupt::{self, Interrupted},
    project::{Build, Project, Sources},
};

pub struct Guard<'a> {
    project: &'a Project,
    units: Vec<(Unit, Build)>,
    /// For each spec in order, what the unchanged code gave.
    baselines: Vec<Baseline>,
    /// `Contract.property`, for each property that the unchanged code does not violate.
    pub properties: Vec<String>,
    /// The same, for those that it violates or that have no verdict. They judge nothing.
    pub left_out: Vec<String>,
}

struct Baseline {
    held: Vec<usize>,
    limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// The first of [`Guard::properties`] that is violated.
    Violated(String),
    /// With the reason: a deployment or an expression now reverts, so `scx fairness` would fail.
    Broken(String),
    /// No property is violated within the depth that the unchanged code was searched to.
    Held,
    /// With the reason.
    Unknown(String),
}

impl<'a> Guard<'a> {
    /// `original` comes from [`read_sources`](super::read_sources), and gives the scenarios. The files of `woven`
    /// replace its own in the code that runs. `unchanged` makes a probe with which that code behaves as the original.
    pub fn new(
        project: &'a Project,
        selection: &Selection,
        original: &Sources,
        woven: &Sources,
        unchanged: ProbeFactory,
        limits: &Limits,
    ) -> Result<Self> {
        let mut guard =
            Self { project, units: Vec::new(), baselines: Vec::new(), properties: Vec::new(), left_out: Vec::new() };
        for mut unit in Unit::read_all(project, original, selection)?.into_iter().filter(|unit| !unit.specs.is_empty())
        {
            unit.type_terms(project, false)?;
            let build = unit.build(project, Some(woven))?;
            for spec in &unit.specs {
                let code = Code { project, sources: &unit.sources, build: &build };
                let machine = Machine::new(spec, code, Some(unchanged))?;
                let (space, explain) = (Space::new(&machine), |Stuck(fault, _)| machine.explain(fault, code));
                let graph = explore(&space, limits, &|_, _, _| {}, |_| false).map_err(explain)?;
                let mut held = Vec::new();
                for property in 0..spec.properties.len() {
                    let finding = decide(&space, &graph, property, limits).map_err(explain)?;
                    let is_held = matches!(
                        (finding, is_about_some_run(spec, property)),
                        (Finding::Absent, false) | (Finding::Found(_), true)
                    );
                    held.extend(is_held.then_some(property));
                    if is_held { &mut guard.properties } else { &mut guard.left_out }.push(name(spec, property));
                }
                // A change can make a finite scenario endless.
                let budget = (4 * graph.nodes.len()).clamp(2_000, limits.budget.max(2_000));
                let depth =
                    if let End::Depth(depth) | End::Memory(depth) = graph.end { Some(depth) } else { limits.depth };
                guard
                    .baselines
                    .push(Baseline { held, limits: Limits { depth, budget, is_parallel: false, ..*limits } });
            }
            guard.units.push((unit, build));
        }
        Ok(guard)
    }

    /// Searches on the calling thread alone, and stops at the first violation.
    pub fn judge(&self, probe: ProbeFactory) -> Result<Judgement, Interrupted> {
        let specs = self.units.iter().flat_map(|(unit, build)| {
            unit.specs.iter().map(move |spec| (spec, Code { project: self.project, sources: &unit.sources, build }))
        });
        let mut verdict = Judgement::Held;
        for ((spec, code), baseline) in specs.zip(&self.baselines).filter(|(_, baseline)| !baseline.held.is_empty()) {
            let judgement = match Machine::new(spec, code, Some(probe)) {
                Ok(machine) => search(&machine, baseline).unwrap_or_else(|Stuck(fault, _)| match fault {
                    Fault::Reverted(term, reason) => {
                        Judgement::Broken(format!("`{}` reverts: {reason}", spec.terms[term].text))
                    }
                    Fault::Limit(reason) => Judgement::Unknown(reason),
                    Fault::Interrupted => Judgement::Unknown(Interrupted.to_string()),
                }),
                Err(_) => Judgement::Broken(format!("{} can no longer be deployed", spec.contract.name)),
            };
            interrupt::check()?;
            match judgement {
                Judgement::Held => {}
                Judgement::Unknown(_) => verdict = judgement,
                caught => return Ok(caught),
            }
        }
        Ok(verdict)
    }
}

fn search(machine: &Machine, Baseline { held, limits }: &Baseline) -> Result<Judgement, Stuck> {
    let (spec, space) = (machine.spec, Space::new(machine));
    let graph = explore(&space, limits, &|_, _, _| {}, |graph| {
        held.iter().any(|&property| graph.violations[property].is_some())
    })?;
    let (broken, others): (Vec<usize>, Vec<usize>) =
        held.iter().partition(|&&property| graph.violations[property].is_some());
    let mut verdict = if let End::Memory(_) = graph.end {
        Judgement::Unknown("the search ran out of memory".into())
    } else {
        Judgement::Held
    };
    for property in broken.into_iter().chain(others) {
        match (decide(&space, &graph, property, limits)?, is_about_some_run(spec, property)) {
            (Finding::Found(_), false) => return Ok(Judgement::Violated(name(spec, property))),
            (Finding::Absent, true) if graph.end == End::Complete => {
                return Ok(Judgement::Violated(name(spec, property)));
            }
            (Finding::Absent, true) => {
                verdict = Judgement::Unknown(format!("the run that {} asks for was not found", name(spec, property)))
            }
            (Finding::Undecided(reason), _) => verdict = Judgement::Unknown(reason),
            _ => {}
        }
    }
    Ok(verdict)
}

pub(super) fn is_about_some_run(spec: &Spec, property: usize) -> bool {
    matches!(spec.properties[property].claim, Claim::Temporal { some_run: true, .. })
}

fn name(spec: &Spec, property: usize) -> String {
    format!("{}.{}", spec.contract.name, spec.properties[property].name)
}
