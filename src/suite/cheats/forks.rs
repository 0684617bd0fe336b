//! Making, selecting and rolling forks.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Cheats, Shared, block::small, table::prelude::*, transactions};
use crate::evm::{Account, Block, Fork, World};

#[derive(Clone, Default, PartialEq)]
pub struct Forks {
    /// By id. The active one's world is out of date: the machine has it.
    opened: Vec<(World, Block)>,
    active: Option<usize>,
    /// The accounts that go along from fork to fork.
    persistent: BTreeSet<Address>,
    /// What the transaction that first selected a fork had deployed by then. Every fork starts with it.
    deployed_before: BTreeMap<Address, Arc<Account>>,
}

pub fn add(vm: &mut Table) {
    for (name, selects) in [("createFork", false), ("createSelectFork", true)] {
        vm.on(name, move |cx, (alias,)| create(cx, alias, None, selects).and_then(give));
        vm.on(name, move |cx, (alias, block)| create(cx, alias, Some(small(block)?), selects).and_then(give));
        vm.on(name, move |cx, (alias, hash)| {
            let id = create(cx, alias, None, selects)?;
            transactions::roll_to(cx, id, hash).and(give(id))
        });
    }
    vm.on("selectFork", |cx, (id,)| select(cx, id));
    vm.on("activeFork", |cx, ()| give(active(cx)?));
    vm.on("rollFork", |cx, (block,)| roll(cx, active(cx)?, small(block)?));
    vm.on("rollFork", |cx, (id, block)| roll(cx, id, small(block)?));
    vm.on("rollFork", |cx, (hash,)| transactions::roll_to(cx, active(cx)?, hash));
    vm.on("rollFork", |cx, (id, hash)| transactions::roll_to(cx, id, hash));
    // forge lets only some accounts of a fork call cheatcodes. scx lets all.
    vm.on("allowCheatcodes", |_, _: (Address,)| done());
    for (name, persists) in [("makePersistent", true), ("revokePersistent", false)] {
        for types in [&["address"][..], &["address"; 2], &["address"; 3], &["address[]"]] {
            vm.on_values(name, types, move |cx, values| {
                let persistent = &mut cx.cheats().forks.edit().persistent;
                for account in values[0].as_array().unwrap_or(values).iter().filter_map(|value| value.as_address()) {
                    _ = if persists { persistent.insert(account) } else { persistent.remove(&account) };
                }
                done()
            });
        }
    }
    vm.on("isPersistent", |cx, (account,): (Address,)| give(cx.cheats().forks.edit().persistent.contains(&account)));
}

pub fn active(cx: &Cx) -> Result<U256, Stop> {
    cx.session.cheats.active_fork().map(U256::from).ok_or("no active fork".into())
}

pub fn fork_of(cx: &mut Cx, id: U256) -> Result<Fork, Stop> {
    let opened = cx.cheats().forks.edit().opened.get(id.saturating_to::<usize>());
    opened.and_then(|(world, _)| world.fork().cloned()).ok_or_else(|| format!("there is no fork {id}").into())
}

fn create(cx: &mut Cx, alias: String, block: Option<u64>, selects: bool) -> Result<U256, Stop> {
    let url = cx.session.rpc_url(&alias)?;
    let opened = cx.session.open_fork(&url, block).map_err(Stop::Unsupported)?;
    let caller = cx.call.caller;
    let forks = cx.cheats().forks.edit();
    forks.persistent.insert(caller);
    forks.opened.push(opened);
    let id = U256::from(forks.opened.len() - 1);
    if selects { select(cx, id).map(|_| id) } else { Ok(id) }
}

pub fn select(cx: &mut Cx, id: U256) -> Answer {
    require!(cx.cheats().broadcast.is_none(), "a broadcast is going on");
    fork_of(cx, id)?;
    if cx.cheats().active_fork() != Some(id.to()) {
        let left = leave(cx);
        enter(cx, id.to(), &left);
    }
    done()
}

/// The fork starts afresh at another block. The active one keeps what this transaction has deployed.
pub fn roll(cx: &mut Cx, id: U256, block: u64) -> Answer {
    let fork = fork_of(cx, id)?;
    let (mut world, block) = cx.session.open_fork(fork.url(), Some(block)).map_err(Stop::Unsupported)?;
    if cx.cheats().active_fork() != Some(id.to()) {
        return set(&mut cx.cheats().forks.edit().opened[id.to::<usize>()], (world, block));
    }
    let left = leave(cx);
    carry(cx.evm.state.accounts_created(), &left, &mut world);
    cx.cheats().forks.edit().opened[id.to::<usize>()] = (world, block);
    enter(cx, id.to(), &left);
    done()
}

/// Puts the machine's world aside, and returns it.
fn leave(cx: &mut Cx) -> World {
    let (forks, state) = (cx.session.cheats.forks.edit(), &mut cx.evm.state);
    forks.persistent.insert(cx.call.caller);
    // So that the world holds even those that have only been read.
    for &account in &forks.persistent {
        let balance = state.balance(account);
        state.set_balance(account, balance);
    }
    let world = state.world();
    match forks.active {
        Some(id) => {
            let (left, block) = &mut forks.opened[id];
            (*left, block.number, block.timestamp) =
                (world.clone(), cx.evm.env.block.number, cx.evm.env.block.timestamp);
        }
        None => {
            forks.deployed_before =
                state.accounts_created().filter_map(|at| Some((at, world.account(at)?.clone()))).collect()
        }
    }
    world
}

fn enter(cx: &mut Cx, id: usize, left: &World) {
    let forks = cx.session.cheats.forks.edit();
    let (mut world, block) = forks.opened[id].clone();
    for (&address, account) in &forks.deployed_before {
        if world.account(address).is_none() {
            world.set_account(address, account.clone());
        }
    }
    carry(forks.persistent.iter().copied(), left, &mut world);
    forks.active = Some(id);
    cx.evm.state.switch(&world);
    cx.evm.env.block = block;
    cx.evm.env.block_hashes.clear();
}

fn carry(accounts: impl Iterator<Item = Address>, from: &World, to: &mut World) {
    accounts.for_each(|address| to.set_account(address, from.account(address).cloned().unwrap_or_default()));
}

impl Cheats {
    pub fn persist(&mut self, accounts: impl IntoIterator<Item = Address>) {
        self.forks.edit().persistent.extend(accounts);
    }

    pub(super) fn active_fork(&self) -> Option<usize> {
        self.forks.get()?.active
    }

    /// A snapshot holds only the fork that was active.
    pub(super) fn restore_forks(&mut self, earlier: &Shared<Forks>) {
        let active = earlier.get().and_then(|forks| forks.active);
        if active != self.active_fork() {
            self.forks.edit().active = active;
        }
    }
}

impl Session<'_> {
    fn open_fork(&mut self, url: &str, block: Option<u64>) -> Result<(World, Block), String> {
        self.outside.fork = true;
        let fork = self.runner.shared.surroundings.endpoints.fork(url, block)?;
        let block = Block { chain_id: self.config.chain.chain_id.unwrap_or(fork.block().chain_id), ..fork.block() };
        Ok((World::on_fork(fork), block))
    }

    /// Moves an untouched machine to the fork that `--fork-url` names, if it names one.
    pub fn start_on_fork(&mut self, evm: &mut Evm) -> Result<(), String> {
        let chain = &self.config.chain;
        let Some(alias) = &chain.eth_rpc_url else { return Ok(()) };
        let url = self
            .rpc_url(alias)
            .map_err(|_| "the fork's endpoint is neither a URL nor a usable name in `rpc_endpoints`")?;
        let (world, block) = self.open_fork(&url, chain.fork_block_number)?;
        let price = |fork: &Fork| fork.endpoint().request::<U256>("eth_gasPrice", serde_json::json!([])).ok();
        evm.env.gas_price = chain.gas_price.or_else(|| Some(price(world.fork()?)?.saturating_to())).unwrap_or_default();
        evm.env.block = block;
        evm.state.switch(&world);
        evm.state.commit();
        let forks = self.cheats.forks.edit();
        (forks.opened, forks.active) = (vec![(world, block)], Some(0));
        Ok(())
    }
}
