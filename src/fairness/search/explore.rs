//! Breadth-first search by the number of transactions. States are expanded on all cores and merged in order, so that
//! every run gives the same traces.

use alloy_primitives::map::HashSet;
use rayon::prelude::*;

use super::{
    graph::{End, Graph, NodeId, Stuck},
    space::{Expansion, Move, Space, Successor},
};
use crate::{
    fairness::{
        machine::{Fault, Outcome},
        spec::{Repeated, Time},
    },
    interrupt,
};

/// How many states are expanded between two looks at the limits. The first batches are small, in case each is dear.
const MAX_BATCH: usize = 2048;
/// In calls on the EVM, as far as the states so far tell.
const MAX_BATCH_COST: usize = 200_000;
/// A budget of states comes with one of this many calls on the EVM for each.
const COST_PER_STATE: usize = 4;

/// Takes the depth, the states and the transitions so far.
pub type Progress<'a> = &'a (dyn Fn(u32, usize, usize) + Sync);

#[derive(Clone, Debug)]
pub struct Limits {
    /// Without it, the budget sets the depth.
    pub depth: Option<u32>,
    /// In states.
    pub budget: usize,
    /// In bytes.
    pub memory: usize,
    pub is_parallel: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: None, budget: 300_000, memory: 2 << 30, is_parallel: true }
    }
}

/// `is_done` may end the search after each depth.
pub fn explore(
    space: &Space,
    limits: &Limits,
    progress: Progress,
    is_done: impl Fn(&Graph) -> bool,
) -> Result<Graph, Stuck> {
    let spec = space.machine.spec;
    let graph = Graph::new(space);
    let mut search = Search {
        space,
        depth: limits.depth.or(spec.depth),
        counts_waits: !matches!(
            spec.time,
            Time::Jumps(Repeated { times: Some(_), .. }) | Time::Deadlines { hidden: None, .. }
        ),
        queues: [(0..graph.nodes.len() as NodeId).collect(), Vec::new()],
        graph,
        level: 0,
        beyond: Vec::new(),
    };
    let (mut cost, mut expanded, mut costed) = (0, 0, HashSet::<u32>::default());
    loop {
        let mut done = 0;
        while done < search.queues[0].len() {
            let size = (search.graph.transitions / 64).min(MAX_BATCH_COST.saturating_mul(expanded) / (cost + 1));
            let end = search.queues[0].len().min(done + (16 + size).min(MAX_BATCH));
            let batch: Vec<_> = search.queues[0][done..end]
                .iter()
                .copied()
                .filter(|&node| !search.graph.nodes[node as usize].is_expanded)
                .collect();
            (done, expanded) = (end, expanded + batch.len());
            let expand = |&node: &NodeId| {
                if interrupt::requested() {
                    Err(Fault::Interrupted)
                } else {
                    space.expand(search.graph.nodes[node as usize].state)
                }
            };
            let expansions: Vec<Outcome<_>> = if limits.is_parallel {
                batch.par_iter().map(expand).collect()
            } else {
                batch.iter().map(expand).collect()
            };
            for (node, expansion) in batch.into_iter().zip(expansions) {
                let expansion = expansion.map_err(|fault| Stuck(fault, search.graph.path(node)))?;
                if space.menus.is_none() || costed.insert(search.graph.nodes[node as usize].state.chain) {
                    cost += expansion.menu.cost as usize;
                }
                search.merge(node, &expansion);
            }
            let graph = &mut search.graph;
            progress(search.level, graph.nodes.len(), graph.transitions);
            let is_unfinished = done < search.queues[0].len();
            let finished = if is_unfinished { search.level.saturating_sub(1) } else { search.level };
            // The first two transactions are worth more than the budget.
            let budget = limits.budget.saturating_mul(if search.level > 1 { 1 } else { 4 });
            let is_spent =
                search.depth.is_none() && (graph.nodes.len() > budget || cost > budget.saturating_mul(COST_PER_STATE));
            if (is_unfinished || !search.queues[1].is_empty())
                && (is_spent || graph.bytes() + space.bytes() + size_of_val(&search.beyond[..]) > limits.memory)
            {
                graph.end = if is_spent { End::Depth(finished) } else { End::Memory(finished) };
                return Ok(search.graph);
            }
        }
        search.queues = [std::mem::take(&mut search.queues[1]), Vec::new()];
        search.queues[0].retain(|&node| !search.graph.nodes[node as usize].is_expanded);
        if search.queues[0].is_empty() || is_done(&search.graph) {
            let is_complete = search.queues[0].is_empty() && search.close();
            search.graph.end = if is_complete { End::Complete } else { End::Depth(search.level) };
            return Ok(search.graph);
        }
        search.level += 1;
    }
}

struct Search<'a> {
    space: &'a Space<'a>,
    graph: Graph,
    depth: Option<u32>,
    /// Whether there may be no end to waiting, so that the depth must bound it too.
    counts_waits: bool,
    level: u32,
    /// The nodes of this level and of the next.
    queues: [Vec<NodeId>; 2],
    /// Steps past the depth, each with the node that it starts from.
    beyond: Vec<(NodeId, Successor)>,
}

impl Search<'_> {
    /// Adds the steps past the depth that lead to nothing new after all. Returns whether all do.
    fn close(&mut self) -> bool {
        let mut is_closed = true;
        for (node, successor) in std::mem::take(&mut self.beyond) {
            match self
                .graph
                .find(successor.state)
                .filter(|_| self.graph.newly_broken(self.space, &successor).is_empty())
            {
                Some(target) => self.graph.link(self.space, node, target, &successor),
                None => is_closed = false,
            }
        }
        is_closed
    }

    fn merge(&mut self, node: NodeId, expansion: &Expansion) {
        self.graph.visit(node, expansion);
        for successor in &expansion.successors {
            let next = self.graph.next(node, successor, self.counts_waits);
            let (level, known) = (next.level(), self.graph.find(successor.state));
            if self.depth.is_some_and(|depth| level > depth)
                && (known.is_none() || !self.graph.newly_broken(self.space, successor).is_empty())
            {
                self.beyond.push((node, *successor));
                continue;
            }
            let queue = &mut self.queues[usize::from(level > self.level)];
            let target = match known {
                None => {
                    queue.push(self.graph.nodes.len() as NodeId);
                    self.graph.add(next)
                }
                Some(known)
                    if level < self.graph.nodes[known as usize].level()
                        && !self.graph.nodes[known as usize].is_expanded =>
                {
                    queue.push(known);
                    self.graph.nodes[known as usize] = next;
                    known
                }
                Some(known) => known,
            };
            self.graph.link(self.space, node, target, successor);
        }
    }
}

/// The graph of just the run that a model's trail describes. Each move has the choices of its receivers.
/// The error says which move the contracts do not allow.
pub fn follow(space: &Space, start: usize, moves: &[(Move, Vec<usize>)]) -> Result<Result<Graph, String>, Stuck> {
    let mut graph = Graph::new(space);
    let Some(mut node) = graph.starts.get(start).copied() else {
        return Ok(Err("its deployment is none of the scenario's".into()));
    };
    for (index, wanted) in moves.iter().map(Some).chain([None]).enumerate() {
        let expansion =
            space.expand(graph.nodes[node as usize].state).map_err(|fault| Stuck(fault, graph.path(node)))?;
        graph.visit(node, &expansion);
        let Some(&(mut name, ref picks)) = wanted else { break };
        if let Move::Call(actor, line, combination) = &mut name {
            let view = space.view(graph.nodes[node as usize].state.chain);
            *combination =
                space.machine.first_alike(&view, *line as usize, (*actor).into(), (*combination).into()) as u16;
        }
        let effect = |successor: &Successor| successor.step.effect().map(|effect| space.effects.get(effect));
        let is_exact = |successor: &&Successor| {
            effect(successor).is_none_or(|effect| effect.choices.iter().map(|choice| &choice.picked).eq(picks))
        };
        // Of the ways in which a pending call reverts, only the first is a step.
        let reverts = |successor: &&Successor| effect(successor).is_some_and(|effect| !effect.succeeds);
        let named = || expansion.successors.iter().filter(|successor| successor.name == name);
        let Some(successor) = named().find(is_exact).or_else(|| named().find(reverts)) else {
            return Ok(Err(format!("its step {} is not possible", index + 1)));
        };
        let target = graph.find(successor.state).unwrap_or_else(|| graph.add(graph.next(node, successor, false)));
        graph.link(space, node, target, successor);
        node = target;
    }
    Ok(Ok(graph))
}
