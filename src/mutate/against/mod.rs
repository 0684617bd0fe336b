//! `--against fairness`: a mutant is killed when a property that held is violated.

mod inquiry;
mod tally;

use std::time::Instant;

use alloy_primitives::{hex, keccak256};
use anyhow::{Result, ensure};

use self::inquiry::Inquiry;
use super::{
    Options, Progress,
    campaign::{cost, open_docket, reject_ill_typed},
    choice::Targets,
    results::{Report, Run},
    summary,
};
use crate::{
    evm::SharedProbe,
    interrupt,
    project::{Build, Project, Sources},
};

/// Makes the probe of a run, on whichever thread needs one.
pub type Probes<'p> = &'p (dyn Fn() -> SharedProbe + Sync);

/// Scenarios with their properties, whose contracts are compiled together.
pub trait Specification: Sync {
    fn sources(&self) -> &Sources;
    fn scenarios(&self) -> Vec<Scenario>;
    /// Compiles a changed copy of the sources, with whatever evaluates the properties.
    fn compile(&self, sources: &Sources) -> Result<Build>;
    /// Searches a scenario on such a build. The answers are in the order of its properties.
    /// The first search of each scenario is of unmutated code.
    fn check(&self, scenario: usize, build: &Build, probes: Probes) -> Result<Vec<Answer>>;
}

pub struct Scenario {
    pub path: String,
    pub contract: String,
    pub properties: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The search met no violation.
    Holds,
    /// With the calls that lead there.
    Violated(Vec<String>),
    /// The scenario itself fails, as a `setUp` may, for this reason.
    Broken(String),
    /// With the reason.
    Unknown(String),
}

/// After Ctrl-C, the report has what was judged until then.
pub fn run(
    project: &Project,
    options: &Options,
    specifications: &[&dyn Specification],
    progress: &dyn Progress,
) -> Result<Report> {
    let started = Instant::now();
    let scenarios = specifications.iter().flat_map(|specification| specification.scenarios());
    ensure!(
        scenarios.flat_map(|scenario| scenario.properties).next().is_some(),
        "no `@fairness` properties are about the files to mutate, so no mutant can be judged by them"
    );
    let targets = Targets::analyse(project, Targets::read(project, options)?)?;
    let choice = targets.choose(project, options)?;
    let docket = open_docket(&choice, progress, None);
    let mut inquiry = Inquiry::new(project, &docket);
    let judged = reject_ill_typed(project, &targets.sources, &[], &docket).and_then(|()| inquiry.hold(specifications));
    judged.or_else(|error| if interrupt::requested() { Ok(()) } else { Err(error) })?;
    let (properties, catches) = inquiry.close();

    let all = specifications.iter().map(|specification| specification.sources()).chain([&targets.sources]);
    let texts: Vec<_> = all.flat_map(Sources::iter).collect();
    let identity = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), "fairness", texts, &choice.campaign_ids))?;
    let fingerprint = hex::encode(keccak256(identity));
    let run = Run { fingerprint, shard: options.shard, cost: cost(project, started, 0), properties, ..Run::default() };
    let mut report = summary::report(&choice.mutants, docket.close(), run);
    tally::complete(&mut report, catches.into_iter().map(|(mutant, ids)| (&choice.mutants[mutant].id, ids)).collect());
    Ok(report)
}
