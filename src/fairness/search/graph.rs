//! The states that a search has found, and how it came to each.

use alloy_primitives::map::HashMap;

use super::{
    menu::EffectId,
    space::{Expansion, Space, State, Step, Successor},
};
use crate::fairness::{machine::Fault, spec::Bits};

pub type NodeId = u32;

/// A run from a start.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// A place in [`Machine::starts`](crate::fairness::machine::Machine::starts).
    pub start: usize,
    pub steps: Vec<Step>,
    /// A call at the end that `succeeds` or `reverts` is wrong about.
    pub probe: Option<EffectId>,
    /// The steps from here on repeat for ever. If there are none, nothing more happens.
    pub loops_from: Option<usize>,
}

/// A fault, and the run that comes to it.
#[derive(Clone, Debug)]
pub struct Stuck(pub Fault, pub Witness);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Complete,
    /// Every run of this many transactions has been tried.
    Depth(u32),
    /// The memory ran out after every run of this many.
    Memory(u32),
}

pub struct Node {
    pub state: State,
    /// None for a start.
    arrival: Option<(NodeId, Step)>,
    /// On the way here.
    pub transactions: u32,
    /// Those of the waits on the way here that could go on for ever.
    pub waits: u32,
    pub is_expanded: bool,
}

/// What temporal formulas need of a node.
#[derive(Default)]
pub struct Facts {
    pub atoms: Bits,
    pub excused: u32,
    pub edges: Vec<(NodeId, Step)>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    index: HashMap<State, NodeId>,
    /// For each node, if the spec has a temporal formula.
    pub facts: Vec<Facts>,
    /// For each start, its node.
    pub starts: Vec<NodeId>,
    /// For each property, the first state or step that broke it.
    pub violations: Vec<Option<Witness>>,
    pub end: End,
    pub transitions: usize,
    keeps_edges: bool,
}

impl Witness {
    pub fn transactions(&self) -> usize {
        self.steps.iter().filter(|step| step.is_transaction()).count()
    }
}

impl Node {
    /// The depth that it lies at.
    pub fn level(&self) -> u32 {
        self.transactions.max(self.waits)
    }
}

impl Graph {
    pub fn new(space: &Space) -> Self {
        let spec = space.machine.spec;
        let (nodes, index, facts, starts) = Default::default();
        let (violations, keeps_edges) = (vec![None; spec.properties.len()], spec.has_temporal_property());
        let mut graph =
            Self { nodes, index, facts, starts, violations, end: End::Complete, transitions: 0, keeps_edges };
        for state in space.starts() {
            let node = graph.find(state).unwrap_or_else(|| {
                graph.add(Node { state, arrival: None, transactions: 0, waits: 0, is_expanded: false })
            });
            graph.starts.push(node);
        }
        graph
    }

    pub fn find(&self, state: State) -> Option<NodeId> {
        self.index.get(&state).copied()
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        let id = self.nodes.len() as NodeId;
        self.index.insert(node.state, id);
        self.nodes.push(node);
        self.facts.extend(self.keeps_edges.then(Facts::default));
        id
    }

    /// A successor as it would be if it were first reached from this node.
    pub fn next(&self, from: NodeId, successor: &Successor, counts_waits: bool) -> Node {
        let Node { transactions, waits, .. } = self.nodes[from as usize];
        Node {
            state: successor.state,
            arrival: Some((from, successor.step)),
            transactions: transactions + u32::from(successor.step.is_transaction()),
            waits: waits + u32::from(counts_waits && matches!(successor.step, Step::Wait(_))),
            is_expanded: false,
        }
    }

    /// Notes what is so in a node's state.
    pub fn visit(&mut self, node: NodeId, expansion: &Expansion) {
        self.nodes[node as usize].is_expanded = true;
        if let Some(facts) = self.facts.get_mut(node as usize) {
            (facts.atoms, facts.excused) = (expansion.menu.atoms, expansion.excused);
            facts.edges.reserve_exact(expansion.successors.len());
        }
        for &(property, probe) in &expansion.menu.failures {
            if self.violations[property].is_none() {
                self.violations[property] = Some(Witness { probe, ..self.path(node) });
            }
        }
    }

    /// Notes a step, and what it breaks.
    pub fn link(&mut self, space: &Space, from: NodeId, to: NodeId, successor: &Successor) {
        self.transitions += 1;
        self.facts.get_mut(from as usize).into_iter().for_each(|facts| facts.edges.push((to, successor.step)));
        for property in self.newly_broken(space, successor) {
            let mut witness = self.path(from);
            witness.steps.push(successor.step);
            self.violations[property] = Some(witness);
        }
    }

    pub fn newly_broken(&self, space: &Space, successor: &Successor) -> Vec<usize> {
        let Some(effect) = successor.step.effect().filter(|_| successor.breaks) else { return Vec::new() };
        let broken = space.effects.get(effect).broken;
        (0..self.violations.len())
            .filter(|&property| broken >> property & 1 == 1 && self.violations[property].is_none())
            .collect()
    }

    pub fn path(&self, mut node: NodeId) -> Witness {
        let mut steps = Vec::new();
        while let Some((earlier, step)) = self.nodes[node as usize].arrival {
            steps.push(step);
            node = earlier;
        }
        steps.reverse();
        Witness { start: self.start_at(node), steps, ..Witness::default() }
    }

    pub fn start_at(&self, node: NodeId) -> usize {
        self.starts.iter().position(|&start| start == node).unwrap_or_default()
    }

    /// The expanded nodes, the nearest first.
    pub fn by_level(&self) -> Vec<NodeId> {
        let mut nodes: Vec<_> =
            (0..self.nodes.len() as NodeId).filter(|&node| self.nodes[node as usize].is_expanded).collect();
        nodes.sort_by_key(|&node| self.nodes[node as usize].level());
        nodes
    }

    pub fn bytes(&self) -> usize {
        let edges = if self.keeps_edges { self.transitions * size_of::<(NodeId, Step)>() } else { 0 };
        self.nodes.capacity() * size_of::<Node>()
            + self.facts.capacity() * size_of::<Facts>()
            + self.index.capacity() * 16
            + edges
    }
}
