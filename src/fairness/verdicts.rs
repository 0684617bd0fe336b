//! Verdicts, from what the engines find.
//!
//! The evm engine always walks the scenario: that sizes it, and shows the calls that never succeed. SPIN's verdict
//! counts where its trail replays on the bytecode, or where the walk agrees that there is none.

use anyhow::Result;
use rayon::prelude::*;

use super::{
    check::Engine,
    external::spin::{Answer, Sizes, Tools, Trail},
    guard::is_about_some_run,
    model::{Model, promela},
    results::Verdict,
    search::{End, Finding, Graph, Limits, Space, Witness, decide, follow},
};

const FAULT: &str = "this is a fault of scx, please report it";

#[derive(Clone, Debug)]
pub struct Decision {
    pub verdict: Verdict,
    pub engine: Engine,
    pub states: usize,
    pub reason: Option<String>,
    pub witness: Option<Witness>,
}

impl Decision {
    pub fn of(finding: Finding, some_run: bool, graph: &Graph) -> Self {
        let (verdict, reason) = match (&finding, graph.end) {
            (Finding::Found(_), _) => (if some_run { Verdict::Holds } else { Verdict::Violated }, None),
            (Finding::Undecided(reason), _) => (Verdict::Unknown, Some(reason.clone())),
            (_, End::Complete) if some_run => (Verdict::Violated, Some("no run of the scenario is like that".into())),
            (_, End::Complete) => (Verdict::Holds, None),
            (_, End::Memory(depth)) => (
                Verdict::Unknown,
                Some(format!(
                    "the search reached its memory limit after every run of {depth} transactions; raise --memory-limit or lower the depth"
                )),
            ),
            (_, End::Depth(depth)) if some_run => {
                (Verdict::Unknown, Some(format!("no such run of up to {depth} transactions; raise the depth")))
            }
            (_, End::Depth(_)) => (Verdict::Bounded, None),
        };
        let witness = if let Finding::Found(witness) = finding { Some(witness) } else { None };
        Self { verdict, engine: Engine::Evm, states: graph.nodes.len(), reason, witness }
    }

    pub fn unknown(engine: Engine, reason: String) -> Self {
        Self { verdict: Verdict::Unknown, engine, states: 0, reason: Some(reason), witness: None }
    }
}

/// SPIN's decision on each property, or why it has none. `own` are the evm engine's.
pub fn ask_spin(
    tools: &Tools,
    model: &Model,
    space: &Space,
    graph: &Graph,
    own: &[Decision],
    limits: &Limits,
) -> Result<Vec<Result<Decision, String>>> {
    let mut decisions = vec![Err("LTL cannot say `can`".to_owned()); own.len()];
    if model.claims.is_empty() {
        return Ok(decisions);
    }
    let sizes =
        Sizes { states: graph.nodes.len(), depth: 100_000, vector: promela::vector_size(model), memory: limits.memory };
    let verifier = match tools.compile(&promela::print(model), sizes) {
        Ok(verifier) => verifier,
        Err(error) => {
            return crate::interrupt::check().map(|()| vec![Err(format!("{error:#}")); own.len()]).map_err(Into::into);
        }
    };
    let answers = model.claims.par_iter().map(|claim| verifier.search(&claim.name)).collect::<Result<Vec<_>>>()?;
    for (claim, answer) in model.claims.iter().zip(answers) {
        let (property, own) = (claim.property, &own[claim.property]);
        let decided = |finding: Finding, states: usize| Decision {
            engine: Engine::Spin,
            states,
            ..Decision::of(finding, is_about_some_run(space.machine.spec, property), graph)
        };
        decisions[property] = match answer {
            Answer::GaveUp(reason) => Err(reason),
            Answer::Absent { states } if own.witness.is_none() => Ok(decided(Finding::Absent, states)),
            // A model that counts its transactions has no loops through them, and stops short of the walk's last states.
            Answer::Absent { .. } if graph.end != End::Complete => Err("the run lies past the model's depth".into()),
            Answer::Absent { .. } => Err(format!("SPIN missed a run that the bytecode has; {FAULT}")),
            Answer::Trail { states, log } => {
                replay(&Trail::read(&log), model, space, property, limits).and_then(|witness| match &own.witness {
                    None if graph.end == End::Complete => {
                        Err(format!("the evm engine missed a run that SPIN found; {FAULT}"))
                    }
                    // SPIN searches depth first.
                    Some(shorter)
                        if (shorter.transactions(), shorter.steps.len())
                            < (witness.transactions(), witness.steps.len()) =>
                    {
                        Ok(decided(Finding::Found(shorter.clone()), states))
                    }
                    _ => Ok(decided(Finding::Found(witness), states)),
                })
            }
        };
    }
    Ok(decisions)
}

/// Runs a trail on the bytecode, and checks the property on that run alone.
fn replay(trail: &Trail, model: &Model, space: &Space, property: usize, limits: &Limits) -> Result<Witness, String> {
    if let Some(limit) = trail.limit.and_then(|limit| model.limits.get(limit)) {
        return Err(limit.to_string());
    }
    let failed = |why: &str| format!("SPIN's trail does not replay on the bytecode ({why}); {FAULT}");
    let graph = follow(space, trail.start, &trail.moves)
        .map_err(|_| failed("an expression reverts"))?
        .map_err(|why| failed(&why))?;
    match decide(space, &graph, property, limits) {
        Ok(Finding::Found(witness)) => Ok(witness),
        _ => Err(failed("the property holds on it")),
    }
}

/// Chooses between the engines' decisions.
pub fn choose(wanted: Engine, own: Decision, spin: Result<Decision, String>) -> Decision {
    match spin {
        Ok(decision) => decision,
        // Neither engine is trusted where they differ, except for a run that has been seen on the bytecode.
        Err(reason) if reason.contains(FAULT) && own.witness.is_none() => Decision::unknown(Engine::Spin, reason),
        Err(reason) if reason.contains(FAULT) => Decision { reason: Some(reason), ..own },
        Err(reason) if wanted == Engine::Spin => Decision::unknown(Engine::Spin, reason),
        Err(_) => own,
    }
}
