//! `startBroadcast` and its kin, which tests meet in deploy scripts, and EIP-7702 delegations.

use alloy_primitives::keccak256;
use alloy_rlp::{Encodable, encode_list};
use revm::bytecode::Bytecode;

use super::{Cheats, keys, table::prelude::*};
use crate::evm::{Create, Hooks, SpecId};

#[derive(Clone, Copy, PartialEq)]
pub struct Broadcast {
    pub sender: Address,
    pub once: bool,
    script: Address,
    real_origin: Address,
    depth: usize,
}

const SIGNED_DELEGATION: &str = "(uint8,bytes32,bytes32,uint64,address)";

pub fn add(vm: &mut Table) {
    for (name, once) in [("broadcast", true), ("startBroadcast", false)] {
        vm.on(name, move |cx, ()| {
            let sender = cx.session.cheats.only_signer().unwrap_or(cx.evm.env.origin);
            start(cx, sender, once)
        });
        vm.on(name, move |cx, (sender,)| start(cx, sender, once));
        vm.on(name, move |cx, (key,)| {
            let sender = cx.cheats().remember_key(key)?;
            start(cx, sender, once)
        });
    }
    vm.on("stopBroadcast", |cx, ()| {
        cx.cheats().broadcast.take().map_or(Err("no broadcast to stop".into()), |_| done())
    });
    vm.on("attachBlob", |cx, _: (Bytes,)| super::block::since(cx, SpecId::CANCUN).and(done()));
    for (name, attaches) in [("signDelegation", false), ("signAndAttachDelegation", true)] {
        vm.on(name, move |cx, (code, key)| sign_delegation(cx, code, key, None, false, attaches));
        vm.on(name, move |cx, (code, key, nonce)| sign_delegation(cx, code, key, Some(nonce), false, attaches));
        vm.on(name, move |cx, (code, key, any_chain)| sign_delegation(cx, code, key, None, any_chain, attaches));
    }
    for more in ["", ",bool"] {
        vm.on_raw(&format!("attachDelegation({SIGNED_DELEGATION}{more})"), |cx, data| {
            let (parity, r, s, nonce, code) = <(U256, B256, B256, u64, Address)>::abi_decode(data)?;
            let digest = delegation_digest(cx, code, nonce, data.get(191) == Some(&1));
            attach(cx, keys::recover(digest, parity.bit(0), r, s)?, code, nonce)
        });
    }
}

fn start(cx: &mut Cx, sender: Address, once: bool) -> Answer {
    let (depth, script, real_origin) = (cx.depth(), cx.call.caller, cx.evm.env.origin);
    require!(cx.cheats().prank_at(depth).is_none(), "a prank is going on");
    require!(cx.cheats().broadcast.is_none(), "a broadcast is going on");
    cx.evm.state.warm(sender);
    set(&mut cx.cheats().broadcast, Some(Broadcast { sender, once, script, real_origin, depth }))
}

fn sign_delegation(
    cx: &mut Cx,
    code: Address,
    key: U256,
    nonce: Option<u64>,
    any_chain: bool,
    attaches: bool,
) -> Answer {
    let authority = keys::address_of(key)?;
    let nonce = nonce.unwrap_or_else(|| next_nonce(cx, authority));
    let (parity, r, s) = keys::sign(key, delegation_digest(cx, code, nonce, any_chain))?;
    if attaches {
        attach(cx, authority, code, nonce)?;
    }
    give((parity, r, s, nonce, code))
}

fn delegation_digest(cx: &Cx, code: Address, nonce: u64, any_chain: bool) -> B256 {
    authorisation_digest(if any_chain { 0 } else { cx.evm.env.block.chain_id }, code, nonce)
}

pub fn authorisation_digest(chain_id: u64, code: Address, nonce: u64) -> B256 {
    let mut message = vec![0x05];
    encode_list::<_, dyn Encodable>(&[&chain_id as &dyn Encodable, &code, &nonce], &mut message);
    keccak256(message)
}

fn next_nonce(cx: &mut Cx, authority: Address) -> u64 {
    let cheats = &cx.session.cheats;
    let pending = cheats.keys.get().and_then(|keys| keys.delegations.iter().rfind(|(signer, _)| *signer == authority));
    let sends_it = cheats.broadcast.is_some_and(|broadcast| broadcast.sender == authority);
    pending.map_or_else(
        || cx.evm.state.nonce(authority).saturating_add(sends_it.into()),
        |(_, nonce)| nonce.saturating_add(1),
    )
}

fn attach(cx: &mut Cx, authority: Address, code: Address, nonce: u64) -> Answer {
    let expected = next_nonce(cx, authority);
    require!(nonce == expected, "invalid nonce for {authority:#x}: expected {expected}, got {nonce}");
    delegate(cx.evm, authority, code);
    cx.cheats().keys.edit().delegations.push((authority, nonce));
    done()
}

pub fn delegate(evm: &mut Evm, authority: Address, code: Address) {
    evm.state.set_code(authority, if code.is_zero() { Bytecode::default() } else { Bytecode::new_eip7702(code) });
}

impl Cheats {
    /// Returns whether the broadcast applies.
    pub(super) fn broadcast_caller(&self, evm: &mut Evm, caller: &mut Address) -> bool {
        let applies = |broadcast: &Broadcast| broadcast.depth == evm.depth() && broadcast.script == *caller;
        let Some(broadcast) = self.broadcast.filter(applies) else { return false };
        (*caller, evm.env.origin) = (broadcast.sender, broadcast.sender);
        true
    }

    pub(super) fn end_broadcast(&mut self, evm: &mut Evm) {
        if let Some(broadcast) = self.broadcast.filter(|broadcast| broadcast.depth == evm.depth()) {
            evm.env.origin = broadcast.real_origin;
            self.broadcast.take_if(|broadcast| broadcast.once);
        }
    }
}

impl Session<'_> {
    /// A reply is a refusal.
    pub(super) fn broadcast_call(&mut self, evm: &mut Evm, call: &mut Call) -> Option<Reply> {
        let once = self.cheats.broadcast?.once;
        if !self.cheats.broadcast_caller(evm, &mut call.caller) {
            return None;
        }
        if call.is_static {
            let refusal = "a static call cannot follow `broadcast`; use `startBroadcast`";
            return once.then(|| Reply::free(Status::Revert, error_data(refusal), call.gas_limit));
        }
        let delegations = std::mem::take(&mut self.cheats.keys.edit().delegations);
        let own = delegations.iter().filter(|(authority, _)| *authority == call.caller).count() as u64;
        let nonce = evm.state.nonce(call.caller);
        evm.state.set_nonce(call.caller, nonce.saturating_add(own + u64::from(!self.config.isolate)));
        None
    }

    /// An account with no code cannot run `CREATE2`, so a broadcast one goes through the factory.
    pub(super) fn create_through_factory(&mut self, evm: &mut Evm, create: &Create) -> Option<Reply> {
        let (salt, broadcast) = (create.salt?, self.cheats.broadcast);
        let depth = self.cheats.prank_at(evm.depth()).map(|prank| prank.depth).or(broadcast.map(|it| it.depth));
        if evm.depth() != depth.unwrap_or(1) || broadcast.is_none() && !self.config.always_use_create_2_factory {
            return None;
        }
        let input = [&salt.to_be_bytes::<32>()[..], &create.init_code].concat().into();
        let call = evm.plain_call(create.caller, self.config.create2_deployer, create.value, input, create.gas_limit);
        let reply = self.call(evm, call);
        Some(match Address::try_from(&reply.output[..]) {
            _ if !reply.is_ok() => reply,
            Ok(address) => Reply { created: Some(address), ..reply },
            Err(_) => {
                Reply { status: Status::Revert, output: error_data("the CREATE2 factory gave no address"), ..reply }
            }
        })
    }
}
