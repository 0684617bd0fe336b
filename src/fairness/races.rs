//! `--races`: pairs of calls by different parties, where it costs one of them that the other lands first.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, I256, U256};
use rayon::prelude::*;

use super::{
    machine::{Detail, Machine, Outcome, Scope, Tx, View, ether},
    search::{Graph, NodeId, Space},
    solidity::is_word,
    spec::{FunctionId, NameId},
    story::Replay,
};
use crate::syntax::Node;

/// How many pairs of calls are tried in all, from the states nearest to the start.
const MAX_PAIRS: usize = 150_000;
const MAX_PAIRS_IN_A_STATE: usize = 6_000;
const BATCH: usize = 16;
const MAX_REPEATS: usize = 8;

pub struct Race<'a> {
    pub name: String,
    pub victim: FunctionId,
    pub summary: String,
    /// The directives that would guard against it.
    pub guard: String,
    pub replay: Replay<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The victim's call gives less than it would have.
    Slippage,
    /// The rival's call is the victim's own, with its secret.
    Copy,
    /// The rival takes from the victim both before and after the victim's call.
    DoubleSpend,
}

/// What a party can have more or less of.
#[derive(Clone, PartialEq, Eq)]
enum Asset {
    Ether,
    Token(Address),
    /// A mapping of the contract's own, by its name.
    Ledger(String),
}

struct Found {
    kind: Kind,
    victim: Tx,
    rival: Tx,
    asset: usize,
    /// What the victim was to get, and what it got.
    amounts: [I256; 2],
    repeats: usize,
}

struct Finder<'a> {
    machine: &'a Machine<'a>,
    assets: Vec<Asset>,
    /// For each function, whether it hashes.
    hashes: &'a [bool],
}

/// A call that succeeds, the state after it, and what it brings each actor of each asset.
struct Tried {
    tx: Tx,
    after: View,
    gains: Vec<Vec<I256>>,
}

/// Whether a function compares a hash of one of its parameters.
pub fn checks_secret(function: Node) -> bool {
    let parameters = super::solidity::parameters(function);
    let hashes =
        function.descendants().filter(|node| matches!(node.call_kind(), Some("keccak256" | "sha256" | "ecrecover")));
    hashes
        .flat_map(Node::descendants)
        .any(|node| node.declaration().is_some_and(|declared| parameters.contains(&declared)))
}

/// The races, and how many states were searched for them.
pub fn find<'a>(space: &Space<'a>, graph: &Graph, hashes: &[bool]) -> Outcome<(Vec<Race<'a>>, usize)> {
    let machine = space.machine;
    let (tokens, this) = (machine.tokens(), machine.address(machine.spec.this()));
    let is_ledger = |name: &&str| {
        !tokens.contains(&this)
            && ["balance", "share", "token", "credit"].iter().any(|word| name.to_lowercase().contains(word))
    };
    let ledgers = machine.spec.watches.iter().filter(|watch| {
        watch.holder == Some(0) && matches!(watch.shown_as.abi, DynSolType::Uint(_)) && watch.label.ends_with(']')
    });
    let ledgers: Vec<_> = ledgers
        .filter_map(|watch| watch.label.split('[').next())
        .filter(is_ledger)
        .map(|name| Asset::Ledger(name.into()))
        .collect();
    let finder = Finder {
        machine,
        hashes,
        assets: [vec![Asset::Ether], tokens.iter().copied().map(Asset::Token).collect(), ledgers].concat(),
    };
    let mut seen = std::collections::HashSet::new();
    let nodes: Vec<NodeId> =
        graph.by_level().into_iter().filter(|&node| seen.insert(graph.nodes[node as usize].state.chain)).collect();
    let (mut races, mut known, mut pairs, mut states) = (Vec::new(), Vec::new(), 0, 0);
    for batch in nodes.chunks(BATCH).take_while(|_| !crate::interrupt::requested()) {
        let search = |&node: &NodeId| finder.in_state(&space.view(graph.nodes[node as usize].state.chain), &known);
        for (&node, (found, tried)) in batch.iter().zip(batch.par_iter().map(search).collect::<Outcome<Vec<_>>>()?) {
            (pairs, states) = (pairs + tried, states + 1);
            for found in found {
                if !known.contains(&finder.key(&found.victim, &found.rival)) {
                    known.push(finder.key(&found.victim, &found.rival));
                    races.push(finder.race(found, Replay::of(space, &graph.path(node))?)?);
                }
            }
        }
        if pairs > MAX_PAIRS {
            break;
        }
    }
    Ok((races, states))
}

impl<'a> Finder<'a> {
    fn key(&self, victim: &Tx, rival: &Tx) -> [FunctionId; 2] {
        [victim, rival].map(|tx| self.machine.spec.lines[tx.line].function)
    }

    fn holdings(&self, view: &View, actor: NameId) -> Vec<U256> {
        let (machine, holder) = (self.machine, self.machine.address(actor));
        let amount = |asset: &Asset| match asset {
            Asset::Ether => Some(machine.net(view, holder)),
            Asset::Token(token) => machine.token_balance(view, *token, holder),
            Asset::Ledger(name) => {
                let watch = machine
                    .spec
                    .watches
                    .iter()
                    .find(|watch| watch.holder == Some(actor) && watch.label.split('[').next() == Some(name))?;
                machine.number(watch.term, Scope::of(view)).ok()
            }
        };
        self.assets.iter().map(|asset| amount(asset).unwrap_or_default()).collect()
    }

    fn after(&self, view: &View, tx: &Tx) -> Outcome<Option<View>> {
        self.machine.run(view, tx, &[], Detail::Effects).map(|run| run.after)
    }

    fn gains(&self, before: &View, after: &View, actor: NameId) -> Vec<I256> {
        let changes = self.holdings(after, actor).into_iter().zip(self.holdings(before, actor));
        changes.map(|(after, before)| I256::from_raw(after.wrapping_sub(before))).collect()
    }

    /// What a call brings its sender, if it succeeds.
    fn own_gains(&self, view: &View, tx: &Tx) -> Outcome<Option<Vec<I256>>> {
        Ok(self.after(view, tx)?.map(|after| self.gains(view, &after, tx.actor)))
    }

    fn attempt(&self, view: &View, tx: Tx) -> Outcome<Option<Tried>> {
        let gains = |after: &View| (0..self.machine.spec.actors).map(|actor| self.gains(view, after, actor)).collect();
        Ok(self.after(view, &tx)?.map(|after| Tried { gains: gains(&after), after, tx }))
    }

    /// The races in a state, and how many pairs were tried.
    fn in_state(&self, view: &View, known: &[[FunctionId; 2]]) -> Outcome<(Vec<Found>, usize)> {
        let (machine, mut calls, mut found, mut pairs) = (self.machine, Vec::new(), Vec::<Found>::new(), 0);
        for actor in 0..machine.spec.actors {
            for line in machine.lines_open_to(view, actor) {
                for offer in machine.offers(view, line, actor, false)?.iter() {
                    calls.extend(self.attempt(view, (*offer.tx).clone())?);
                    pairs += 1;
                }
            }
        }
        let packed = machine.pack(view);
        calls.retain(|call| machine.pack(&call.after) != packed);
        for victim in calls.iter().filter(|call| self.hashes[machine.spec.lines[call.tx.line].function]) {
            for copier in (0..machine.spec.actors).filter(|&copier| copier != victim.tx.actor) {
                found.extend(self.copy(view, victim, copier)?);
            }
        }
        let moves = |call: &Tried, actor: NameId| call.gains[actor].iter().any(|gain| !gain.is_zero());
        let candidates = calls.iter().flat_map(|victim| calls.iter().map(move |rival| (victim, rival)));
        let candidates: Vec<_> = candidates
            .filter(|(victim, rival)| {
                victim.tx.actor != rival.tx.actor && (moves(victim, victim.tx.actor) || moves(rival, victim.tx.actor))
            })
            .collect();
        // A stride that shares no factor with the count samples all functions.
        let stride = (candidates.len() / MAX_PAIRS_IN_A_STATE) | 1;
        for &(victim, rival) in candidates.iter().step_by(stride) {
            let key = self.key(&victim.tx, &rival.tx);
            if !known.contains(&key) && !found.iter().any(|found| self.key(&found.victim, &found.rival) == key) {
                pairs += 1;
                found.extend(if moves(victim, victim.tx.actor) {
                    self.slippage(view, victim, rival)?
                } else {
                    self.double_spend(view, victim, rival)?
                });
            }
        }
        Ok((found, pairs))
    }

    fn slippage(&self, view: &View, victim: &Tried, rival: &Tried) -> Outcome<Option<Found>> {
        let promised = &victim.gains[victim.tx.actor];
        let Some(got) = self.own_gains(&rival.after, &victim.tx)? else { return Ok(None) };
        // The rival's call may have paid the victim in its place.
        let given = got
            .iter()
            .zip(&rival.gains[victim.tx.actor])
            .map(|(got, &given)| got.saturating_add(given.max(I256::ZERO)));
        let Some(asset) = shortfall(promised, &Vec::from_iter(given)) else { return Ok(None) };
        // It is no race if one of the call's numbers can be set so that it gives what it promised or nothing.
        let watched =
            self.machine.spec.watches.iter().filter_map(|watch| self.machine.number(watch.term, Scope::of(view)).ok());
        let limits: Vec<_> = promised.iter().map(|gain| gain.unsigned_abs()).chain(watched).collect();
        let (function, arguments) = (self.machine.function_of(&victim.tx), self.machine.arguments(&victim.tx));
        for (place, &limit) in (0..arguments.len())
            .filter(|&place| is_word(&function.parameters[place].abi))
            .flat_map(|place| limits.iter().map(move |limit| (place, limit)))
        {
            let mut arguments = arguments.clone();
            arguments[place] = DynSolValue::Uint(limit, 256);
            let careful = Tx {
                input: [function.entry.prefix(), &DynSolValue::Tuple(arguments).abi_encode_params()].concat().into(),
                ..victim.tx.clone()
            };
            if self.own_gains(view, &careful)?.as_ref() == Some(promised)
                && self.own_gains(&rival.after, &careful)?.is_none_or(|got| shortfall(promised, &got).is_none())
            {
                return Ok(None);
            }
        }
        Ok(Some(Found {
            kind: Kind::Slippage,
            victim: victim.tx.clone(),
            rival: rival.tx.clone(),
            asset,
            amounts: [promised[asset], got[asset]],
            repeats: 0,
        }))
    }

    fn copy(&self, view: &View, victim: &Tried, copier: NameId) -> Outcome<Option<Found>> {
        let Some(copy) = self.attempt(view, Tx { actor: copier, ..victim.tx.clone() })? else { return Ok(None) };
        let (promised, got) = (
            &victim.gains[victim.tx.actor],
            self.own_gains(&copy.after, &victim.tx)?.unwrap_or(vec![I256::ZERO; self.assets.len()]),
        );
        let asset = (0..got.len()).find(|&asset| {
            copy.gains[copier][asset].is_positive() && promised[asset].is_positive() && got[asset] < promised[asset]
        });
        Ok(asset.map(|asset| Found {
            kind: Kind::Copy,
            victim: victim.tx.clone(),
            rival: copy.tx,
            asset,
            amounts: [promised[asset], got[asset]],
            repeats: 0,
        }))
    }

    fn double_spend(&self, view: &View, victim: &Tried, rival: &Tried) -> Outcome<Option<Found>> {
        let repeats = |from: &View| -> Outcome<usize> {
            let (mut state, mut count) = (from.clone(), 0);
            while let Some(next) = self.after(&state, &rival.tx)?.filter(|_| count < MAX_REPEATS) {
                (state, count) = (next, count + 1);
            }
            Ok(count)
        };
        let Some(asset) = rival.gains[victim.tx.actor].iter().position(|gain| gain.is_negative()) else {
            return Ok(None);
        };
        let Some(both) = self.after(&rival.after, &victim.tx)? else { return Ok(None) };
        let (again, meant) = (repeats(&both)?, repeats(view)?.max(repeats(&victim.after)?));
        let amounts = [meant, again + 1]
            .map(|count| rival.gains[victim.tx.actor][asset].saturating_mul(I256::from_raw(U256::from(count))));
        Ok((again >= meant && meant < MAX_REPEATS).then(|| Found {
            kind: Kind::DoubleSpend,
            victim: victim.tx.clone(),
            rival: rival.tx.clone(),
            asset,
            amounts,
            repeats: again,
        }))
    }

    fn race<'r>(
        &self,
        Found { kind, victim, rival, asset, amounts, repeats }: Found,
        mut replay: Replay<'r>,
    ) -> Outcome<Race<'r>> {
        let (machine, spec) = (self.machine, self.machine.spec);
        replay.sign(victim.clone());
        replay.call(rival.clone(), &[], false, false)?;
        replay.call(victim.clone(), &[], true, false)?;
        (0..repeats).try_for_each(|_| replay.call(rival.clone(), &[], false, false))?;
        let [who, other] = [&victim, &rival].map(|tx| &spec.names[tx.actor].name);
        let ([call, first], function) =
            ([&victim, &rival].map(|tx| machine.show_call(tx)), &machine.function_of(&victim).name);
        let holding = |holder: &str| match &self.assets[asset] {
            Asset::Ether => format!("net({holder})"),
            Asset::Token(token) if machine.name_of(*token) == Some(spec.this()) => {
                format!("int256(this.balanceOf({holder}))")
            }
            Asset::Token(token) => format!("int256({}.balanceOf({holder}))", machine.show_address(*token)),
            Asset::Ledger(name) => format!("int256({name}[{holder}])"),
        };
        let amount = |amount: I256| match &self.assets[asset] {
            Asset::Ether => ether(amount.unsigned_abs()),
            Asset::Token(token) => format!("{} of {}", amount.unsigned_abs(), machine.show_address(*token)),
            Asset::Ledger(name) => format!("{} in `{name}`", amount.unsigned_abs()),
        };
        let (own, loss) = (holding("msg.sender"), amount(amounts[0].saturating_sub(amounts[1])));
        let gain = if self.assets[asset] == Asset::Ether {
            "gained(msg.sender)".into()
        } else {
            format!("{own} - old({own})")
        };
        let (summary, guard) = match kind {
            Kind::Slippage => (
                format!(
                    "{who} lost {loss}: {other}'s {first} landed after {who} signed {call}, which still succeeds, on worse terms."
                ),
                format!("ensures asQuoted on {function}: {gain} >= quoted({gain})"),
            ),
            Kind::Copy => (
                format!("{who} lost {loss}: {other} copied the secret in the pending {call}, and landed first."),
                format!(
                    "frontrunner {other}\ncall {function}({}) by {who}\nensures notCopied on {function}: msg.sender != {other}",
                    machine.show_arguments(&victim).join(", ")
                ),
            ),
            Kind::DoubleSpend => (
                format!(
                    "{who} lost {loss}: {other}'s {first} landed both before and after {who}'s {call}, and took {} where either order alone allows {}.",
                    amount(amounts[1]),
                    amount(amounts[0])
                ),
                format!("ensures notSpentMeanwhile on {function}: old({own}) >= seen({own})"),
            ),
        };
        let name = format!("race_{function}_{}", machine.function_of(&rival).name).replace('.', "_");
        Ok(Race { name, victim: spec.lines[victim.line].function, summary, guard, replay })
    }
}

/// An asset of which there is less, where there is more of none.
fn shortfall(promised: &[I256], got: &[I256]) -> Option<usize> {
    promised
        .iter()
        .zip(got)
        .position(|(promised, got)| got < promised)
        .filter(|_| promised.iter().zip(got).all(|(promised, got)| got <= promised))
}
