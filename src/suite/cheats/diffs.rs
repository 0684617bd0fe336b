//! `startStateDiffRecording`: every account and slot that calls touch, in order.

use revm::{bytecode::opcode as op, interpreter::Interpreter};

use super::table::prelude::*;
use crate::evm::{CallScheme, Create, Opcodes};

pub const OPCODES: Opcodes = Opcodes::of(&[
    op::SLOAD,
    op::SSTORE,
    op::SELFDESTRUCT,
    op::BALANCE,
    op::EXTCODESIZE,
    op::EXTCODEHASH,
    op::EXTCODECOPY,
]);

/// For each running frame, its own access and then those within it.
pub type Diffs = Vec<Vec<Access>>;

/// In the order of `Vm.AccountAccessKind`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Call,
    DelegateCall,
    CallCode,
    StaticCall,
    Create,
    SelfDestruct,
    /// A frame goes on after a call.
    Resume,
    Balance,
    CodeSize,
    CodeHash,
    CodeCopy,
}

#[derive(Clone, Default, PartialEq)]
pub struct Access {
    /// The fork's id and the chain's.
    chain: (u64, u64),
    kind: Kind,
    pub account: Address,
    accessor: Address,
    existed: bool,
    pub balance: [U256; 2],
    pub nonce: [u64; 2],
    deployed: Bytes,
    value: U256,
    data: Bytes,
    reverted: bool,
    pub slots: Vec<SlotAccess>,
    depth: u64,
}

/// The account, the slot, whether it is a write, the values before and after, and whether it was reverted.
type SlotAccess = (Address, B256, bool, B256, B256, bool);

pub fn add(vm: &mut Table) {
    vm.on("startStateDiffRecording", |cx, ()| {
        cx.cheats().recording.edit().mappings.get_or_insert_default();
        set(&mut cx.cheats().diffs, Some(Vec::new()))
    });
    vm.on("stopAndReturnStateDiff", |cx, ()| {
        let encoded = |it: Access| {
            let ([old_balance, new_balance], [old_nonce, new_nonce]) = (it.balance, it.nonce);
            #[rustfmt::skip]
            let fields = (
                it.chain, it.kind as u16, it.account, it.accessor, it.existed, old_balance, new_balance, it.deployed,
                it.value, it.data, it.reverted, it.slots, it.depth, old_nonce, new_nonce,
            );
            fields
        };
        give(cx.cheats().diffs.replace(Vec::new()).into_iter().flatten().flatten().map(encoded).collect::<Vec<_>>())
    });
    vm.on("getStorageAccesses", |cx, ()| give(accesses(cx).flat_map(|it| it.slots.clone()).collect::<Vec<_>>()));
}

pub fn accesses<'c>(cx: &'c Cx) -> impl Iterator<Item = &'c Access> {
    cx.session.cheats.diffs.iter().flatten().flatten()
}

impl Session<'_> {
    /// An access that has changed nothing so far.
    fn access(&self, evm: &mut Evm, kind: Kind, accessor: Address, account: Address) -> Access {
        Access {
            chain: (self.cheats.active_fork().unwrap_or_default() as u64, evm.env.block.chain_id),
            kind,
            account,
            accessor,
            existed: !evm.state.is_empty(account),
            balance: [evm.state.balance(account); 2],
            nonce: [evm.state.nonce(account); 2],
            depth: evm.depth() as u64,
            ..Access::default()
        }
    }

    pub(super) fn open_access(&mut self, evm: &mut Evm, call: &Call) {
        let kind = match call.scheme {
            _ if self.cheats.diffs.is_none() => return,
            CallScheme::Call => Kind::Call,
            CallScheme::DelegateCall => Kind::DelegateCall,
            CallScheme::CallCode => Kind::CallCode,
            CallScheme::StaticCall => Kind::StaticCall,
        };
        let access = self.access(evm, kind, call.caller, call.target);
        let access = Access { account: call.code_address, value: call.value, data: call.input.clone(), ..access };
        self.cheats.diffs.get_or_insert_default().push(vec![access]);
    }

    pub(super) fn open_creation(&mut self, evm: &mut Evm, create: &Create) {
        if self.cheats.diffs.is_some() {
            let address = evm.address_of(create);
            let access = Access {
                existed: true,
                balance: [U256::ZERO; 2],
                ..self.access(evm, Kind::Create, create.caller, address)
            };
            let access = Access { nonce: [0, 1], value: create.value, data: create.init_code.clone(), ..access };
            self.cheats.diffs.get_or_insert_default().push(vec![access]);
        }
    }

    /// `called` is none for a creation.
    pub(super) fn close_access(&mut self, evm: &mut Evm, reply: &Reply, called: Option<Address>) {
        let Some(diffs) = self.cheats.diffs.as_mut().filter(|_| evm.depth() > 0) else { return };
        let Some(mut closed) = diffs.pop() else { return };
        for access in closed.iter_mut().filter(|_| reply.status.is_revert()) {
            access.reverted = true;
            access.slots.iter_mut().for_each(|slot| slot.5 = true);
        }
        if let Some((own, account)) =
            closed.first_mut().filter(|own| own.depth == evm.depth() as u64).zip(called.or(reply.created))
        {
            (own.balance[1], own.nonce[1]) = (evm.state.balance(account), evm.state.nonce(account));
            own.deployed = if called.is_none() { evm.state.code(account).original_bytes() } else { Bytes::new() };
        }
        match diffs.last_mut() {
            Some(outer) => outer.extend(closed),
            None => diffs.push(closed),
        }
    }

    pub(super) fn record_access(&mut self, evm: &mut Evm, frame: &Interpreter, opcode: u8) {
        let (Some(_), Ok(top)) = (&self.cheats.diffs, frame.stack.peek(0)) else { return };
        let here = frame.input.target_address;
        let kind = match opcode {
            op::SLOAD | op::SSTORE => {
                let old = evm.state.slot(here, top);
                let new = if opcode == op::SSTORE { frame.stack.peek(1).unwrap_or_default() } else { old };
                return self
                    .record_slot((here, top.into(), opcode == op::SSTORE, old.into(), new.into(), false), evm.depth());
            }
            op::SELFDESTRUCT => Kind::SelfDestruct,
            op::BALANCE => Kind::Balance,
            op::EXTCODESIZE => Kind::CodeSize,
            op::EXTCODEHASH => Kind::CodeHash,
            op::EXTCODECOPY => Kind::CodeCopy,
            _ => return,
        };
        let mut access = self.access(evm, kind, here, Address::from_word(top.into()));
        if kind == Kind::SelfDestruct {
            access.value = evm.state.balance(here);
            access.balance[1] = access.balance[0].wrapping_add(access.value);
        }
        let diffs = self.cheats.diffs.get_or_insert_default();
        match diffs.last_mut() {
            Some(running) => running.push(access),
            None => diffs.push(vec![access]),
        }
    }

    /// It goes to the frame's own access, or to one that resumes it after a call.
    fn record_slot(&mut self, slot: SlotAccess, depth: usize) {
        let running = self.cheats.diffs.as_mut().and_then(|diffs| diffs.last_mut());
        let Some(running) = running.filter(|running| running[0].depth < depth as u64) else { return };
        if running.len() > 1 && running[running.len() - 1].kind != Kind::Resume {
            let Access { chain, account, accessor, existed, reverted, depth, .. } = running[0];
            running.push(Access {
                chain,
                kind: Kind::Resume,
                account,
                accessor,
                existed,
                reverted,
                depth,
                ..Access::default()
            });
        }
        let last = running.len() - 1;
        running[last].slots.push(slot);
    }
}
