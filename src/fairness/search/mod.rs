//! The evm engine: every state of a scenario, breadth first, and the properties over them.

mod explore;
mod game;
mod graph;
mod lasso;
mod menu;
mod space;
mod tableau;

pub use explore::{Limits, explore, follow};
pub use graph::{End, Graph, NodeId, Stuck, Witness};
pub use menu::{Action, Effect};
pub use space::{Move, Space, Step};

use super::spec::Claim;

/// What a graph says of one property. For a formula about some run, `Found` is that run.
#[derive(Clone, Debug)]
pub enum Finding {
    Found(Witness),
    Absent,
    /// With the reason.
    Undecided(String),
}

/// Looks for a run that breaks a property.
pub fn decide(space: &Space, graph: &Graph, property: usize, limits: &Limits) -> Result<Finding, Stuck> {
    match &space.machine.spec.properties[property].claim {
        Claim::Can(can) => game::decide(space, graph, can, limits.is_parallel),
        Claim::Temporal { formula, .. } => lasso::find(space, graph, formula),
        _ => Ok(graph.violations[property].clone().map_or(Finding::Absent, Finding::Found)),
    }
}
