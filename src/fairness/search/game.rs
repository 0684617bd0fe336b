//! `can`: whether some actors can force their way to a goal.
//!
//! They choose a call or a wait. Their opponents then make any number of moves, the call lands, and each receiver
//! chooses for its own side. The game is unfolded from each start only until it is won.

use std::{cell::LazyCell, sync::Arc};

use alloy_primitives::{
    Address,
    map::{HashMap, HashSet},
};
use rayon::prelude::*;

use super::{
    Effect, Finding, Space, Step,
    graph::{Graph, NodeId, Stuck},
    menu::{Arrival, ChainId},
    space::State,
};
use crate::{
    fairness::{
        machine::{Fault, Outcome, Scope, View},
        spec::{Can, NameId},
    },
    interrupt,
};

/// How many positions may be looked at from one start.
const BUDGET: usize = 60_000;
/// After so many starts with no answer, the rest are not tried.
const MAX_UNDECIDED: usize = 3;
/// How many of the opponents' states are tried, to show how they win.
const MAX_SPOILING: usize = 200;
const BATCH: usize = 512;

/// The positions that must be won for a position to be.
enum Need {
    Position(usize),
    All(Vec<Need>),
    Any(Vec<Need>),
}

struct Position {
    state: State,
    is_won: bool,
    need: Option<Need>,
}

struct Game<'a> {
    space: &'a Space<'a>,
    can: &'a Can,
    players: Vec<NameId>,
    /// What `old` is, if the goal has one.
    start: Option<ChainId>,
    positions: Vec<Position>,
    index: HashMap<State, usize>,
    spent: usize,
}

pub fn decide(space: &Space, graph: &Graph, can: &Can, is_parallel: bool) -> Result<Finding, Stuck> {
    let (mut seen, looks_back) = (HashSet::<State>::default(), space.machine.spec.looks_back(can.goal));
    let starts =
        graph.by_level().into_iter().map(|node| (node, space.keeping(graph.nodes[node as usize].state, &can.despite)));
    let starts: Vec<(NodeId, State)> = starts.filter(|&(_, state)| seen.insert(state)).collect();
    // What is won from one start is won from the next, unless the goal looks back.
    let (mut shared, mut undecided) = (Vec::<Game>::new(), 0);
    for batch in starts.chunks(BATCH) {
        let alone = |&(_, state): &(NodeId, State)| play(space, can, state, Some(state.chain), &mut Vec::new());
        let early: Vec<_> = if looks_back && is_parallel && undecided == 0 {
            batch.par_iter().map(alone).take_any_while(|won| *won == Ok(Some(true))).collect()
        } else {
            Vec::new()
        };
        for start in batch.iter().filter(|_| early.len() < batch.len()) {
            let won = if looks_back { alone(start) } else { play(space, can, start.1, None, &mut shared) };
            match won.map_err(|fault| Stuck(fault, graph.path(start.0)))? {
                Some(true) => {}
                Some(false) => {
                    let mut witness = graph.path(start.0);
                    witness.steps.extend(spoiling_moves(space, can, start.1).unwrap_or_default());
                    return Ok(Finding::Found(witness));
                }
                None => undecided += 1,
            }
            if undecided == MAX_UNDECIDED {
                break;
            }
        }
        if undecided == MAX_UNDECIDED {
            break;
        }
    }
    let reason = "from some state the goal was not found before the search ran out; give the calls and waits a `times`";
    Ok(if undecided > 0 { Finding::Undecided(reason.into()) } else { Finding::Absent })
}

/// The opponents' fewest moves after which the players cannot win even alone. There are none where the opponents
/// must keep on answering.
fn spoiling_moves(space: &Space, can: &Can, start: State) -> Outcome<Vec<Step>> {
    let (alone, view) = (Can { despite: Vec::new(), ..can.clone() }, space.view(start.chain));
    let players = players(space, can, &view)?;
    let is_opponent = |actor: NameId| can.despite.contains(&actor) && !players.contains(&actor);
    let mut game = Game::new(space, &alone, players.clone(), Some(start.chain));
    let mut reached = vec![(start, Vec::new())];
    for next in 0..MAX_SPOILING {
        let Some((state, steps)) = reached.get(next).cloned() else { break };
        match game.solve(space.keeping(state, &[]), &view)? {
            Some(true) => {}
            Some(false) => return Ok(steps),
            None => break,
        }
        for successor in space.expand(state)?.successors {
            if successor.name.actor().is_some_and(is_opponent)
                && reached.iter().all(|(known, _)| *known != successor.state)
            {
                reached.push((successor.state, [steps.clone(), vec![successor.step]].concat()));
            }
        }
    }
    Ok(Vec::new())
}

fn players(space: &Space, can: &Can, view: &View) -> Outcome<Vec<NameId>> {
    let addresses =
        can.who.iter().map(|&who| space.machine.number(who, Scope::of(view))).collect::<Outcome<Vec<_>>>()?;
    Ok(addresses.into_iter().filter_map(|address| space.machine.actor_at(Address::from_word(address.into()))).collect())
}

/// Whether the property holds in a state. None if the budget runs out.
fn play<'a>(
    space: &'a Space<'a>,
    can: &'a Can,
    state: State,
    start: Option<ChainId>,
    games: &mut Vec<Game<'a>>,
) -> Outcome<Option<bool>> {
    let (machine, view) = (space.machine, space.view(state.chain));
    if !can.when.map_or(Ok(true), |when| machine.holds(when, Scope::of(&view)))? {
        return Ok(Some(true));
    }
    let players = players(space, can, &view)?;
    let place = games.iter().position(|game| game.players == players).unwrap_or_else(|| {
        games.push(Game::new(space, can, players, start));
        games.len() - 1
    });
    games[place].solve(state, &view)
}

impl Need {
    fn is_met(&self, positions: &[Position]) -> bool {
        match self {
            Self::Position(position) => positions[*position].is_won,
            Self::All(needs) => needs.iter().all(|need| need.is_met(positions)),
            Self::Any(needs) => needs.iter().any(|need| need.is_met(positions)),
        }
    }

    fn for_each(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Self::Position(position) => visit(*position),
            Self::All(needs) | Self::Any(needs) => needs.iter().for_each(|need| need.for_each(visit)),
        }
    }
}

impl<'a> Game<'a> {
    fn new(space: &'a Space<'a>, can: &'a Can, players: Vec<NameId>, start: Option<ChainId>) -> Self {
        Self { space, can, players, start, positions: Vec::new(), index: HashMap::default(), spent: 0 }
    }

    fn solve(&mut self, state: State, view: &View) -> Outcome<Option<bool>> {
        self.spent = 0;
        let root = self.position(state, view)?;
        let (mut reached, mut is_reached, mut users) =
            (vec![root], HashSet::<usize>::from_iter([root]), HashMap::<usize, Vec<usize>>::default());
        let mut next = 0;
        while !self.positions[root].is_won {
            let Some(&position) = reached.get(next) else { return Ok(Some(false)) };
            next += 1;
            interrupt::check().map_err(|_| Fault::Interrupted)?;
            if self.positions[position].is_won {
                continue;
            }
            if self.positions[position].need.is_none() {
                let Some(need) = self.unfold(self.positions[position].state, view)? else { return Ok(None) };
                self.positions[position].need = Some(need);
            }
            self.positions[position].need.iter().for_each(|need| {
                need.for_each(&mut |needed| {
                    users.entry(needed).or_default().push(position);
                    reached.extend(is_reached.insert(needed).then_some(needed));
                });
            });
            let mut changed = vec![position];
            while let Some(position) = changed.pop() {
                let Position { is_won, need, .. } = &self.positions[position];
                if !is_won && need.as_ref().is_some_and(|need| need.is_met(&self.positions)) {
                    self.positions[position].is_won = true;
                    changed.extend(users.remove(&position).into_iter().flatten());
                }
            }
        }
        Ok(Some(true))
    }

    fn position(&mut self, state: State, start: &View) -> Outcome<usize> {
        self.spent += 1;
        if let Some(&known) = self.index.get(&state) {
            return Ok(known);
        }
        let is_won = self.space.machine.holds(
            self.can.goal,
            Scope { now: &self.space.view(state.chain), old: self.start.map(|_| start), call: None },
        )?;
        self.index.insert(state, self.positions.len());
        self.positions.push(Position { state, is_won, need: None });
        Ok(self.positions.len() - 1)
    }

    /// The players' options, up to the first that wins. None if the budget runs out.
    fn unfold(&mut self, state: State, start: &View) -> Outcome<Option<Need>> {
        let (space, menu) = (self.space, self.space.menu(state.chain)?);
        let Some(disturbed) = self.disturbances(state)? else { return Ok(None) };
        let calls = menu.calls.iter().filter(|call| self.players.contains(&call.actor.into())).map(Ok);
        let mut options = Vec::new();
        for option in Vec::from_iter(calls.chain(menu.waits.iter().map(Err))) {
            let mut needs = Vec::new();
            for &landed_in in &disturbed {
                let view = LazyCell::new(|| space.view(landed_in.chain));
                let arrivals = match option {
                    Ok(call) if landed_in.chain == state.chain => menu.arrivals(call).to_vec(),
                    Ok(call) => space.landing(landed_in.chain, call.tx, &view)?.arrivals.clone(),
                    Err(&(_, arrival)) if landed_in.chain == state.chain => vec![arrival],
                    Err(&(time, _)) => vec![space.wait(landed_in.chain, &view, time)?],
                };
                let ways: Vec<_> =
                    arrivals.into_iter().map(|arrival| (space.effects.get(arrival.effect), arrival)).collect();
                needs.push(self.choices(&ways, 0, landed_in.pending, start)?);
            }
            options.push(Need::All(needs));
            if options[options.len() - 1].is_met(&self.positions) {
                break;
            }
            if self.spent > BUDGET {
                return Ok(None);
            }
        }
        Ok(Some(Need::Any(options)))
    }

    /// The receivers' choices from the one at `depth` on.
    fn choices(&mut self, ways: &[(Arc<Effect>, Arrival)], depth: usize, pending: u32, start: &View) -> Outcome<Need> {
        let (first, arrival) = &ways[0];
        let Some(choice) = first.choices.get(depth).filter(|_| ways.len() > 1) else {
            return self.position(State { chain: arrival.chain, pending }, start).map(Need::Position);
        };
        let branches = ways.chunk_by(|a, b| a.0.choices.get(depth) == b.0.choices.get(depth));
        let needs = branches.map(|branch| self.choices(branch, depth + 1, pending, start)).collect::<Outcome<_>>()?;
        Ok(if self.players.contains(&choice.actor) { Need::Any(needs) } else { Need::All(needs) })
    }

    /// Every state that the opponents can bring about. None if the budget runs out.
    fn disturbances(&mut self, state: State) -> Outcome<Option<Vec<State>>> {
        let is_opponent = |actor: NameId| self.can.despite.contains(&actor) && !self.players.contains(&actor);
        let (mut states, mut known, mut next) = (vec![state], HashSet::<State>::from_iter([state]), 0);
        while let Some(&state) = states.get(next).filter(|_| !self.can.despite.is_empty()) {
            let successors = self
                .space
                .expand(state)?
                .successors
                .into_iter()
                .filter(|successor| successor.name.actor().is_some_and(is_opponent));
            states.extend(successors.map(|successor| successor.state).filter(|&state| known.insert(state)));
            next += 1;
            if states.len() > BUDGET / 16 {
                return Ok(None);
            }
        }
        Ok(Some(states))
    }
}
