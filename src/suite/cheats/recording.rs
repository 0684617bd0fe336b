//! Recording logs, the slots that code reads and writes, and the keys of its mappings.

use std::collections::BTreeMap;

use alloy_primitives::{Log, keccak256};
use revm::{bytecode::opcode as op, interpreter::Interpreter};
use serde_json::json;

use super::{Cheats, table::prelude::*};
use crate::evm::Opcodes;

#[derive(Clone, Default, PartialEq)]
pub struct Recording {
    pub logs: Option<Vec<Log>>,
    records_slots: bool,
    /// Each account's reads and writes. A write is a read too.
    slots: BTreeMap<Address, (Vec<U256>, Vec<U256>)>,
    pub mappings: Option<BTreeMap<Address, Mappings>>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Mappings {
    /// The key and the mapping's slot behind each hash of two words.
    hashed: BTreeMap<B256, (B256, B256)>,
    /// The slots written in each mapping.
    written: BTreeMap<B256, Vec<B256>>,
}

pub fn add(vm: &mut Table) {
    vm.on("recordLogs", |cx, ()| set(&mut recording(cx).logs, Some(Vec::new())));
    vm.on("getRecordedLogs", |cx, ()| {
        give(take_logs(cx).map(|log| (log.topics().to_vec(), log.data.data, log.address)).collect::<Vec<_>>())
    });
    vm.on("getRecordedLogsJson", |cx, ()| {
        let entry =
            |log: Log| json!({ "topics": log.topics(), "data": log.data.data, "emitter": log.address.to_string() });
        give(serde_json::to_string(&take_logs(cx).map(entry).collect::<Vec<_>>())?)
    });
    vm.on("record", |cx, ()| {
        recording(cx).slots.clear();
        set(&mut recording(cx).records_slots, true)
    });
    vm.on("stopRecord", |cx, ()| set(&mut recording(cx).records_slots, false));
    vm.on("accesses", |cx, (account,)| Ok(recording(cx).slots.entry(account).or_default().abi_encode_params().into()));
    vm.on("startMappingRecording", |cx, ()| {
        recording(cx).mappings.get_or_insert_default();
        done()
    });
    vm.on("stopMappingRecording", |cx, ()| set(&mut recording(cx).mappings, None));
    vm.on("getMappingLength", |cx, (account, slot)| give(U256::from(entries(cx, account, slot).len())));
    vm.on("getMappingSlotAt", |cx, (account, slot, index): (_, _, U256)| {
        give(entries(cx, account, slot).get(index.saturating_to::<usize>()).copied().unwrap_or_default())
    });
    vm.on("getMappingKeyAndParentOf", |cx, (account, slot): (_, B256)| {
        let found = mappings(cx, account).and_then(|mappings| mappings.hashed.get(&slot));
        give(found.map(|&(key, parent)| (true, key, parent)).unwrap_or_default())
    });
}

fn recording<'c>(cx: &'c mut Cx) -> &'c mut Recording {
    cx.cheats().recording.edit()
}

fn take_logs(cx: &mut Cx) -> impl Iterator<Item = Log> + use<> {
    recording(cx).logs.replace(Vec::new()).into_iter().flatten()
}

fn mappings<'c>(cx: &'c Cx, account: Address) -> Option<&'c Mappings> {
    cx.session.cheats.recording.get()?.mappings.as_ref()?.get(&account)
}

fn entries<'c>(cx: &'c Cx, account: Address, slot: B256) -> &'c [B256] {
    mappings(cx, account).and_then(|mappings| mappings.written.get(&slot)).map_or(&[], Vec::as_slice)
}

impl Recording {
    pub fn opcodes(&self) -> Opcodes {
        let slots = if self.records_slots { Opcodes::of(&[op::SLOAD, op::SSTORE]) } else { Opcodes::NONE };
        slots | if self.mappings.is_some() { Opcodes::of(&[op::KECCAK256, op::SSTORE]) } else { Opcodes::NONE }
    }
}

impl Cheats {
    pub(super) fn record_log(&mut self, log: &Log) {
        if self.recording.get().is_some_and(|recording| recording.logs.is_some()) {
            self.recording.edit().logs.get_or_insert_default().push(log.clone());
        }
    }

    pub(super) fn record_opcode(&mut self, frame: &Interpreter, opcode: u8) {
        let (Some(_), Ok(top)) = (self.recording.get(), frame.stack.peek(0)) else { return };
        let (recording, account) = (self.recording.edit(), frame.input.target_address);
        if recording.records_slots && matches!(opcode, op::SLOAD | op::SSTORE) {
            let (reads, writes) = recording.slots.entry(account).or_default();
            reads.push(top);
            writes.extend((opcode == op::SSTORE).then_some(top));
        }
        let Some(mappings) = recording.mappings.as_mut().map(|all| all.entry(account).or_default()) else { return };
        let memory = frame.memory.context_memory();
        let hashed = memory.get(top.saturating_to::<usize>()..).and_then(<[u8]>::first_chunk::<64>);
        if let (op::KECCAK256, Some(words)) = (opcode, hashed.filter(|_| frame.stack.peek(1) == Ok(U256::from(64)))) {
            mappings.hashed.insert(keccak256(words), (B256::from_slice(&words[..32]), B256::from_slice(&words[32..])));
        }
        let mut slot = B256::from(top);
        while let (op::SSTORE, Some(&(_, parent))) = (opcode, mappings.hashed.get(&slot)) {
            let written = mappings.written.entry(parent).or_default();
            if !written.contains(&slot) {
                written.push(slot);
            }
            slot = parent;
        }
    }
}
