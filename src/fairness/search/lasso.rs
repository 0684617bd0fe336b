//! Finds a fair run that breaks a temporal formula: a prefix that nothing can mend, or a stem and a loop.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque, hash_map::Entry},
};

use alloy_primitives::map::HashMap;

use super::{
    Finding, Space, Step,
    graph::{Graph, NodeId, Stuck, Witness},
    tableau::Tableau,
};
use crate::{
    fairness::{machine::Fault, spec::Formula},
    interrupt,
};

const MAX_PAIRS: usize = 20_000_000;

/// A node of the graph, and a state of the automaton.
type Pair = (NodeId, u32);
/// The pair before, and the step from it.
type Arrival = (u32, Option<Step>);
/// The assumptions that an edge meets, and above them the eventualities that it keeps. A loop needs all.
type Marks = u128;
const ALL: Marks = (1 << 96) - 1;

#[derive(Clone, Copy)]
struct Edge {
    to: Pair,
    /// None where nobody does anything.
    step: Option<Step>,
    marks: Marks,
}

struct Product<'a> {
    space: &'a Space<'a>,
    graph: &'a Graph,
    tableau: Tableau,
    /// In the order of their distance, each with the way there.
    pairs: Vec<(Pair, Option<Arrival>)>,
    index: HashMap<Pair, u32>,
    met: HashMap<u32, u32>,
}

pub fn find(space: &Space, graph: &Graph, formula: &Formula<usize>) -> Result<Finding, Stuck> {
    let Some(tableau) = Tableau::against(formula) else {
        return Ok(Finding::Undecided("the formula has more than 64 temporal operators".into()));
    };
    let mut product =
        Product { space, graph, tableau, pairs: Vec::new(), index: HashMap::default(), met: HashMap::default() };
    let starts = graph.starts.iter().filter(|&&start| graph.nodes[start as usize].is_expanded);
    // By transactions, then steps, then the order of finding.
    let mut waiting: BinaryHeap<_> = starts.enumerate().map(|(order, _)| Reverse((0_u32, 0_u32, order))).collect();
    let mut found: Vec<_> = graph
        .starts
        .iter()
        .filter(|&&start| graph.nodes[start as usize].is_expanded)
        .map(|&start| ((start, Tableau::START), None))
        .collect();
    let mut best = HashMap::<Pair, (u32, u32)>::default();
    while let Some(Reverse((transactions, steps, order))) = waiting.pop() {
        let (pair, arrival) = found[order];
        let id = product.pairs.len() as u32;
        let Entry::Vacant(entry) = product.index.entry(pair) else { continue };
        entry.insert(id);
        product.pairs.push((pair, arrival));
        interrupt::check().map_err(|_| Stuck(Fault::Interrupted, Witness::default()))?;
        if product.pairs.len() > MAX_PAIRS {
            return Ok(Finding::Undecided("the formula and the scenario have too many states together".into()));
        }
        for edge in product.edges(pair) {
            if edge.to.1 == Tableau::DONE {
                return Ok(Finding::Found(product.stem(id)));
            }
            let distance = (
                transactions + u32::from(edge.step.is_some_and(Step::is_transaction)),
                steps + u32::from(edge.step.is_some()),
            );
            if best.get(&edge.to).is_none_or(|&known| distance < known) {
                best.insert(edge.to, distance);
                waiting.push(Reverse((distance.0, distance.1, found.len())));
                found.push((edge.to, Some((id, edge.step))));
            }
        }
    }
    let components = product.components();
    let mut marks = vec![0; components.len()];
    for id in 0..components.len() {
        for edge in product.edges(product.pairs[id].0) {
            if components[product.index[&edge.to] as usize] == components[id] {
                marks[components[id] as usize] |= edge.marks;
            }
        }
    }
    let Some(entry) = components.iter().position(|&component| marks[component as usize] == ALL) else {
        return Ok(Finding::Absent);
    };
    let mut witness = product.stem(entry as u32);
    witness.loops_from = Some(witness.steps.len());
    witness.steps.extend(product.fair_loop(entry as u32, &components));
    Ok(Finding::Found(witness))
}

impl Product<'_> {
    fn edges(&mut self, (node, state): Pair) -> Vec<Edge> {
        let facts = &self.graph.facts[node as usize];
        let steps = facts
            .edges
            .iter()
            .filter(|(to, _)| self.graph.nodes[*to as usize].is_expanded)
            .map(|&(to, step)| (to, Some(step)));
        let (transitions, mut edges) = (self.tableau.transitions(state, facts.atoms), Vec::new());
        for (to, step) in [(node, None)].into_iter().chain(steps).filter(|_| !transitions.is_empty()) {
            let effect = step.and_then(|step| Some((step, step.effect()?)));
            let met = effect.map_or(0, |(step, effect)| {
                *self.met.entry(effect).or_insert_with(|| self.space.assumptions_met(step))
            });
            let marks = |kept: u64| Marks::from(kept) << 32 | Marks::from(facts.excused | met);
            edges.extend(transitions.iter().map(|transition| Edge {
                to: (to, transition.to),
                step,
                marks: marks(transition.kept),
            }));
        }
        edges
    }

    fn stem(&self, mut id: u32) -> Witness {
        let mut steps = Vec::new();
        while let Some((earlier, step)) = self.pairs[id as usize].1 {
            steps.extend(step);
            id = earlier;
        }
        steps.reverse();
        Witness { start: self.graph.start_at(self.pairs[id as usize].0.0), steps, ..Witness::default() }
    }

    /// For each pair, one member of its strongly connected component, by Tarjan's algorithm.
    fn components(&mut self) -> Vec<u32> {
        const NONE: u32 = u32::MAX;
        let count = self.pairs.len();
        let (mut order, mut lowest, mut components) = (vec![NONE; count], vec![0; count], vec![NONE; count]);
        let (mut open, mut calls, mut visited) = (Vec::new(), Vec::<(usize, Vec<u32>)>::new(), 0);
        for root in 0..count {
            let mut entering = Some(root).filter(|&root| order[root] == NONE);
            loop {
                if let Some(id) = entering.take() {
                    (order[id], lowest[id]) = (visited, visited);
                    visited += 1;
                    open.push(id);
                    calls.push((id, self.edges(self.pairs[id].0).iter().map(|edge| self.index[&edge.to]).collect()));
                }
                let Some((id, rest)) = calls.last_mut() else { break };
                let id = *id;
                match rest.pop().map(|next| next as usize) {
                    Some(next) if order[next] == NONE => entering = Some(next),
                    Some(next) if components[next] == NONE => lowest[id] = lowest[id].min(order[next]),
                    Some(_) => {}
                    None => {
                        calls.pop();
                        while lowest[id] == order[id] && components[id] == NONE {
                            components[open.pop().expect("a pair is open until its component is known")] = id as u32;
                        }
                        calls
                            .last()
                            .into_iter()
                            .for_each(|&(caller, _)| lowest[caller] = lowest[caller].min(lowest[id]));
                    }
                }
            }
        }
        components
    }

    /// From a pair back to it, through an edge of each mark.
    fn fair_loop(&mut self, entry: u32, components: &[u32]) -> Vec<Step> {
        let (mut steps, mut marks, mut at) = (Vec::new(), 0, entry);
        while marks != ALL || at != entry {
            let (mut queue, mut came_by) = (VecDeque::from([at]), HashMap::<u32, (u32, Edge)>::default());
            let (mut from, last) = 'search: loop {
                let from = queue.pop_front().expect("a component has its marks within reach");
                for edge in self.edges(self.pairs[from as usize].0) {
                    let to = self.index[&edge.to];
                    if components[to as usize] != components[entry as usize] {
                        continue;
                    }
                    if if marks == ALL { to == entry } else { edge.marks & !marks != 0 } {
                        break 'search (from, edge);
                    }
                    if to != at && !came_by.contains_key(&to) {
                        came_by.insert(to, (from, edge));
                        queue.push_back(to);
                    }
                }
            };
            let mut leg = vec![last];
            while let Some(&(earlier, edge)) = came_by.get(&from) {
                leg.push(edge);
                from = earlier;
            }
            marks = leg.iter().fold(marks, |marks, edge| marks | edge.marks);
            steps.extend(leg.iter().rev().filter_map(|edge| edge.step));
            at = self.index[&last.to];
        }
        steps
    }
}
