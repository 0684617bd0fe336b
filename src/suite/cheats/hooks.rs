//! Puts each topic's part into calls, creations and trapped opcodes, in forge's order.

use alloy_primitives::Log;
use revm::{
    bytecode::opcode as op,
    interpreter::{Gas, Interpreter},
};

use super::{CONSOLE, VM, console, diffs, memory, table::prelude::*};
use crate::evm::{CallScheme, Create, Hooks, Opcodes};

const LOGS: Opcodes = Opcodes::of(&[op::LOG0, op::LOG1, op::LOG2, op::LOG3, op::LOG4]);
/// An isolated call gets this on top of its gas, for the intrinsic cost of a transaction.
const TRANSACTION_GAS: u64 = 21_000;

impl Session<'_> {
    pub fn begin_transaction(&mut self, evm: &mut Evm) {
        self.cheats.snapshots.outlive_transaction();
        evm.meter.paused = self.cheats.gas.paused;
        self.set_traps(evm);
    }

    /// Only the opcodes that some cheatcode needs right now leave the fast path.
    pub(super) fn set_traps(&self, evm: &mut Evm) {
        let cheats = &self.cheats;
        let recording = cheats.recording.get();
        let wants_logs = !cheats.expected_emits.is_empty();
        let needs = [
            (wants_logs || recording.is_some_and(|recording| recording.logs.is_some()), LOGS),
            (recording.is_some(), recording.map_or(Opcodes::NONE, |recording| recording.opcodes())),
            (cheats.debug_steps.is_some(), Opcodes::ALL),
            (cheats.diffs.is_some(), diffs::OPCODES),
            (cheats.arbitrary.get().is_some(), Opcodes::of(&[op::SLOAD])),
            (!cheats.safe_memory.is_empty(), memory::OPCODES),
        ];
        let traps = needs.into_iter().filter(|(needed, _)| *needed).fold(Opcodes::NONE, |all, (_, more)| all | more);
        evm.meter.watched |= traps != Opcodes::NONE;
        evm.set_traps(traps);
    }

    fn ordinary_call(&mut self, evm: &mut Evm, call: &mut Call) -> Reply {
        self.cheats.redirect_mocked_function(evm, call);
        self.cheats.note_depth(evm.depth() + 1);
        self.cheats.count_expected_call(call);
        self.cheats.prank_call(evm, call);
        if let Some(reply) = self.cheats.mocked_reply(evm, call).or_else(|| self.broadcast_call(evm, call)) {
            return reply;
        }
        self.open_access(evm, call);
        let reply = match call.scheme {
            CallScheme::Call if self.isolates(evm) => {
                self.isolate(evm, (call.caller, Some(call.target)), &call.input, call.gas_limit, |session, evm, gas| {
                    evm.state.bump_nonce(call.caller);
                    evm.run_call(&Call { gas_limit: gas, ..call.clone() }, session)
                })
            }
            CallScheme::StaticCall if self.isolates(evm) => {
                evm.state.cool();
                evm.run_call(call, self)
            }
            _ => evm.run_call(call, self),
        };
        self.cheats.end_debug_frame(&reply);
        self.close_access(evm, &reply, Some(call.target));
        reply
    }

    fn isolates(&self, evm: &Evm) -> bool {
        self.config.isolate && !self.isolated && evm.depth() == 1
    }

    /// Runs a frame as a transaction of its own, which pays no fee.
    pub(super) fn isolate(
        &mut self,
        evm: &mut Evm,
        (from, to): (Address, Option<Address>),
        input: &[u8],
        gas_limit: u64,
        run: impl FnOnce(&mut Self, &mut Evm, u64) -> Reply,
    ) -> Reply {
        let outer = (evm.env.block.base_fee, evm.env.gas_price, evm.env.origin, self.isolated);
        (evm.env.block.base_fee, evm.env.gas_price, self.isolated) = (0, 0, true);
        let limit = gas_limit.saturating_add(TRANSACTION_GAS).min(evm.env.gas_limit);
        let reply = evm.isolated(from, to, input, limit, |evm, gas| {
            let gas = gas.saturating_sub(self.cheats.warm_access_list(evm));
            run(self, evm, gas)
        });
        (evm.env.block.base_fee, evm.env.gas_price, evm.env.origin, self.isolated) = outer;
        let mut gas = Gas::new(gas_limit);
        // As in forge, a transaction that costs more than the call had is free.
        let _ = gas.record_regular_cost(reply.gas_used());
        gas.set_refund(reply.gas.refunded());
        Reply { gas, ..reply }
    }

    fn end_call(&mut self, evm: &mut Evm, call: &Call, reply: &mut Reply) {
        let (depth, is_cheat) = (evm.depth(), call.target == VM || call.target == CONSOLE);
        if !is_cheat {
            self.cheats.end_prank(evm, false);
            self.cheats.end_broadcast(evm);
        }
        if self.settle_assumption(depth, is_cheat, call, reply) || self.settle_call_revert(evm, is_cheat, call, reply) {
            return;
        }
        if is_cheat {
            return;
        }
        self.cheats.gas.note_call(&reply.gas);
        if reply.status.is_revert() {
            return;
        }
        let mut unmet = if call.is_static { None } else { self.settle_emits(evm) };
        if depth == 0 && reply.is_ok() {
            unmet = unmet.or_else(|| self.cheats.unmet_call()).or_else(|| self.unmet_emit());
        }
        if let Some(message) = unmet {
            (reply.status, reply.output) = (Status::Revert, error_data(message));
        }
    }

    /// A creation, after pranks and broadcasts have had their say.
    pub(super) fn run_creation(&mut self, evm: &mut Evm, create: &Create) -> Reply {
        self.cheats.note_depth(evm.depth() + 1);
        self.open_creation(evm, create);
        let reply = if create.salt.is_none() && self.isolates(evm) {
            self.isolate(evm, (create.caller, None), &create.init_code, create.gas_limit, |session, evm, gas| {
                evm.run_create(&Create { gas_limit: gas, ..create.clone() }, session)
            })
        } else {
            evm.run_create(create, self)
        };
        self.close_access(evm, &reply, None);
        self.cheats.match_expected_create(evm, create, &reply);
        reply
    }
}

impl Hooks for Session<'_> {
    fn call(&mut self, evm: &mut Evm, mut call: Call) -> Reply {
        let mut reply = if call.target == VM {
            let reply = self.cheat(evm, &call);
            self.set_traps(evm);
            reply
        } else if call.target == CONSOLE && !console::is_log(&call.input) {
            Reply::free(Status::Revert, error_data("that is no `console.log`"), call.gas_limit)
        } else if call.target == CONSOLE {
            // It goes among the logs as one of the console's, with its calldata.
            if let Some(logs) = &mut evm.logs {
                logs.push(Log::new_unchecked(CONSOLE, Vec::new(), call.input.clone()));
            }
            evm.run_call(&call, self)
        } else {
            self.ordinary_call(evm, &mut call)
        };
        let reverted = reply.status.is_revert();
        self.end_call(evm, &call, &mut reply);
        if reverted {
            self.reverter.get_or_insert(call.target);
        }
        reply
    }

    fn create(&mut self, evm: &mut Evm, mut create: Create) -> Reply {
        if let Some(reply) = self.create_through_factory(evm, &create) {
            return reply;
        }
        let mut reply = if std::mem::take(&mut self.cheats.intercepts_create) {
            Reply::free(Status::Revert, create.init_code.clone(), create.gas_limit)
        } else {
            self.cheats.prank_caller(evm, &mut create.caller);
            self.cheats.broadcast_caller(evm, &mut create.caller);
            self.run_creation(evm, &create)
        };
        self.cheats.end_prank(evm, true);
        self.cheats.end_broadcast(evm);
        self.settle_create_revert(evm, &mut reply);
        reply
    }

    fn before(&mut self, evm: &mut Evm, frame: &mut Interpreter, opcode: u8) -> Result<(), Bytes> {
        if let (op::SLOAD, Ok(key)) = (opcode, frame.stack.peek(0)) {
            self.cheats.fill_arbitrary_slot(evm, frame.input.target_address, key);
        }
        self.cheats.record_debug_step(evm, frame, opcode);
        self.cheats.record_opcode(frame, opcode);
        self.record_access(evm, frame, opcode);
        self.cheats.safe_memory.check(evm.depth(), frame, opcode)
    }

    fn log(&mut self, log: Log) -> Result<(), Bytes> {
        self.cheats.record_log(&log);
        self.cheats.match_emit(&log)
    }
}
