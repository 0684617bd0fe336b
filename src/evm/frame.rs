//! Runs calls and creations.

use alloy_primitives::{Address, Bytes, U256, hex};
use revm::{
    bytecode::Bytecode,
    interpreter::{
        CallInput, CallInputs, CreateInputs, CreateScheme, FrameInput, Gas, InputsImpl, Interpreter, InterpreterAction,
        interpreter::{ExtBytecode, RuntimeFlags},
        interpreter_types::Jumps,
    },
    precompile::PrecompileStatus,
    primitives::constants::CALL_STACK_LIMIT,
};

use super::{Call, Create, Evm, Hooks, Reply, Sent, SpecId, Status};

/// A frame whose memory grew past this is not kept for reuse.
const KEPT_MEMORY: usize = 1 << 20;
/// `Panic(0x11)`
const OVERFLOW: [u8; 36] = hex!("4e487b710000000000000000000000000000000000000000000000000000000000000011");

impl Evm {
    /// Runs a call. Only the frames that it starts go through the hooks.
    pub fn run_call(&mut self, call: &Call, hooks: &mut dyn Hooks) -> Reply {
        let ended = |status| Reply::free(status, Bytes::new(), call.gas_limit);
        if self.depth > CALL_STACK_LIMIT as usize {
            return ended(Status::CallTooDeep);
        }
        self.update_rules();
        self.announce((call.caller, call.target), call.value, &call.input, false);
        let checkpoint = self.state.checkpoint();
        if let Err(status) = self.state.transfer(call.caller, call.target, call.transfer().unwrap_or_default()) {
            return ended(status);
        }
        let reply = if let Some(reply) = self.run_precompile(call) {
            reply
        } else if call.code.is_empty() {
            ended(Status::Stop)
        } else {
            let input = InputsImpl {
                target_address: call.target,
                bytecode_address: Some(call.code_address),
                caller_address: call.caller,
                input: CallInput::Bytes(call.input.clone()),
                call_value: call.value,
                depth: self.depth,
            };
            self.interpret(call.code.clone(), input, call.gas_limit, call.is_static, hooks)
        };
        if !reply.is_ok() {
            self.state.revert_to(checkpoint);
        }
        reply
    }

    /// Where a creation would put its contract.
    pub fn address_of(&mut self, create: &Create) -> Address {
        match create.salt {
            Some(salt) => create.caller.create2(salt.to_be_bytes(), self.analyse(&create.init_code).hash_slow()),
            None => create.caller.create(self.state.nonce(create.caller)),
        }
    }

    /// Runs a creation. Only the frames that it starts go through the hooks.
    pub fn run_create(&mut self, create: &Create, hooks: &mut dyn Hooks) -> Reply {
        let ended = |status| Reply::free(status, Bytes::new(), create.gas_limit);
        if self.depth > CALL_STACK_LIMIT as usize {
            return ended(Status::CallTooDeep);
        }
        if self.state.balance(create.caller) < create.value {
            return ended(Status::OutOfFunds);
        }
        self.update_rules();
        let code = self.analyse(&create.init_code);
        let address = self.address_of(create);
        self.announce((create.caller, address), create.value, &create.init_code, true);
        if self.state.bump_nonce(create.caller).is_none() {
            return ended(Status::Return);
        }
        self.state.warm(address);
        let checkpoint = self.state.checkpoint();
        let opened = self.state.create(address);
        if let Err(status) = opened.and_then(|()| self.state.transfer(create.caller, address, create.value)) {
            self.state.revert_to(checkpoint);
            return ended(status);
        }
        if self.rules.spec >= SpecId::SPURIOUS_DRAGON {
            self.state.bump_nonce(address);
        }
        let input = InputsImpl {
            target_address: address,
            caller_address: create.caller,
            call_value: create.value,
            depth: self.depth,
            ..InputsImpl::default()
        };
        let mut reply = self.interpret(code, input, create.gas_limit, false, hooks);
        if reply.is_ok() {
            reply.status = self.deposit_code(address, &mut reply);
        }
        if !reply.is_ok() {
            self.state.revert_to(checkpoint);
        }
        Reply { created: Some(address), ..reply }
    }

    fn announce(&self, (from, to): (Address, Address), value: U256, input: &Bytes, creates: bool) {
        if let Some(probe) = self.probe.as_ref().filter(|_| self.depth == 1) {
            probe.borrow_mut().sent(Sent { from, to, value, input: input.clone(), creates }, &self.env.block);
        }
    }

    fn deposit_code(&mut self, address: Address, reply: &mut Reply) -> Status {
        if self.rules.spec >= SpecId::SPURIOUS_DRAGON && reply.output.len() > self.env.code_size_limit {
            return Status::CreateContractSizeLimit;
        }
        if self.rules.spec >= SpecId::LONDON && reply.output.first() == Some(&0xef) {
            return Status::CreateContractStartingWithEF;
        }
        let price = if self.meter.paused { 0 } else { self.rules.gas.code_deposit_cost(reply.output.len()) };
        if !reply.gas.record_regular_cost(price) {
            return self.halted(Status::OutOfGas);
        }
        let code = self.analyse(&reply.output);
        self.state.set_code(address, code);
        Status::Return
    }

    fn run_precompile(&mut self, call: &Call) -> Option<Reply> {
        let precompile = self.rules.precompiles.get(&call.code_address)?;
        let key = (call.code_address, call.input.clone());
        let result = match self.precompiled.get(&key).filter(|(price, _)| *price <= call.gas_limit) {
            Some(known) => Ok(known.clone()),
            None => match precompile.execute(&call.input, call.gas_limit, 0) {
                Ok(output) if matches!(output.status, PrecompileStatus::Success) => {
                    // Only the curve operations take longer than a lookup.
                    if output.gas_used >= 3000 {
                        let weight = call.input.len() + output.bytes.len() + 128;
                        self.precompiled.insert(key, (output.gas_used, output.bytes.clone()), weight);
                    }
                    Ok((output.gas_used, output.bytes))
                }
                Ok(output) if output.halt_reason().is_some_and(|why| why.is_oog()) => Err(Status::PrecompileOOG),
                _ => Err(Status::PrecompileError),
            },
        };
        Some(match result {
            Ok((price, output)) => {
                let mut reply = Reply::free(Status::Return, output, call.gas_limit);
                reply.gas.set_spent(if self.meter.paused { 0 } else { price });
                self.meter.work = self.meter.work.saturating_add(price);
                reply
            }
            Err(status) => Reply::free(self.halted(status), Bytes::new(), call.gas_limit),
        })
    }

    fn halted(&mut self, status: Status) -> Status {
        if matches!(status, Status::OutOfGas | Status::MemoryOOG | Status::PrecompileOOG | Status::ReentrancySentryOOG)
        {
            (self.meter.saw_gas, self.meter.ran_out) = (true, true);
        }
        status
    }

    fn interpret(
        &mut self,
        code: Bytecode,
        input: InputsImpl,
        gas_limit: u64,
        is_static: bool,
        hooks: &mut dyn Hooks,
    ) -> Reply {
        let mut frame = self.idle_frames.pop().unwrap_or_default();
        let outer = self.program.replace(self.rules.programs.of(&code));
        frame.bytecode = ExtBytecode::new(code);
        frame.input = input;
        frame.gas = Gas::new(gas_limit);
        frame.runtime_flag = RuntimeFlags { is_static, spec_id: self.rules.spec };
        frame.memory.set_memory_limit(self.env.memory_limit.saturating_sub(self.memory_held));
        self.depth += 1;
        let (status, output) = self.drive(&mut frame, hooks);
        self.depth -= 1;
        self.program = outer;
        if let Some(probe) = self.probe.as_ref().filter(|_| !status.is_ok_or_revert() || output[..] == OVERFLOW) {
            probe.borrow_mut().overflowed();
        }
        let mut reply = Reply { status: self.halted(status), output, gas: frame.gas, created: None };
        // Other halts forfeit their gas too, unless `vm.expectRevert` turns them into a success.
        if status == Status::OutOfGas {
            reply.gas.spend_all();
        }
        if frame.memory.len() <= KEPT_MEMORY {
            frame.memory.resize(0);
            frame.stack.data_mut().clear();
            frame.return_data.0 = Bytes::new();
            self.idle_frames.push(frame);
        }
        reply
    }

    /// Runs a frame to its end, from one call or trap to the next.
    fn drive(&mut self, frame: &mut Interpreter, hooks: &mut dyn Hooks) -> (Status, Bytes) {
        let mut at_trap = false;
        loop {
            if !self.meter.start(&mut frame.gas) || self.state.fault.is_some() {
                return (Status::FatalExternalError, Bytes::new());
            }
            self.only_site = self.probe.as_ref().and_then(|probe| probe.borrow().only_site());
            let stop = match std::mem::take(&mut at_trap) {
                true => self.rules.table.clone().step(frame, self).err(),
                false => Some(self.table.clone().run(frame, self)),
            };
            let mut action = frame.bytecode.action.is_some().then(|| frame.take_next_action());
            self.meter.stop(&mut frame.gas, &mut action, stop == Some(Status::OutOfGas));
            let hooked = match (stop, action) {
                (_, Some(InterpreterAction::Return(result))) => return (result.result, result.output),
                (_, Some(InterpreterAction::NewFrame(child))) => {
                    let held = frame.memory.len() as u64;
                    self.memory_held += held;
                    match child {
                        FrameInput::Call(call) => self.call_from(frame, *call, hooks),
                        FrameInput::Create(create) => self.create_from(frame, &create, hooks),
                        FrameInput::Empty => unreachable!("no opcode starts an empty frame"),
                    }
                    self.memory_held -= held;
                    Ok(())
                }
                (Some(Status::Suspend), None) => {
                    frame.bytecode.relative_jump(-1);
                    (at_trap, self.last_log) = (true, None);
                    hooks.before(self, frame, frame.bytecode.opcode())
                }
                (Some(status), None) => return (status, Bytes::new()),
                (None, None) => self.last_log.take().map_or(Ok(()), |log| hooks.log(log)),
            };
            if let Err(output) = hooked {
                return (Status::Revert, output);
            }
        }
    }

    fn call_from(&mut self, frame: &mut Interpreter, inputs: CallInputs, hooks: &mut dyn Hooks) {
        let input = match inputs.input.is_empty() {
            true => Bytes::new(),
            false => Bytes::copy_from_slice(&inputs.input.as_bytes_memory(&frame.memory)),
        };
        let call = Call {
            scheme: inputs.scheme,
            caller: inputs.caller,
            target: inputs.target_address,
            code_address: inputs.bytecode_address,
            code: inputs.known_bytecode.1,
            value: inputs.value.get(),
            input,
            gas_limit: inputs.gas_limit,
            is_static: inputs.is_static,
        };
        let is_capped = call.gas_limit < frame.gas.remaining();
        let reply = hooks.call(self, call);
        // At real prices, a frame with a stipend might not have got so far.
        self.meter.saw_gas |= self.meter.cheap_gas && is_capped && reply.gas_used() > reply.gas.limit() / 8;
        let room = inputs.return_memory_offset;
        frame.memory.set(room.start, &reply.output[..room.len().min(reply.output.len())]);
        resume(frame, &reply, U256::from(reply.is_ok()));
        frame.return_data.0 = reply.output;
    }

    fn create_from(&mut self, frame: &mut Interpreter, inputs: &CreateInputs, hooks: &mut dyn Hooks) {
        let create = Create {
            caller: inputs.caller(),
            salt: if let CreateScheme::Create2 { salt } = inputs.scheme() { Some(salt) } else { None },
            value: inputs.value(),
            init_code: inputs.init_code().clone(),
            gas_limit: inputs.gas_limit(),
        };
        let reply = hooks.create(self, create);
        resume(frame, &reply, reply.created.filter(|_| reply.is_ok()).unwrap_or_default().into_word().into());
        frame.return_data.0 = if reply.status == Status::Revert { reply.output } else { Bytes::new() };
    }
}

fn resume(frame: &mut Interpreter, reply: &Reply, result: U256) {
    // The opcode's own operands have made room.
    let _ = frame.stack.push(result);
    if reply.status.is_ok_or_revert() {
        frame.gas.set_remaining(frame.gas.remaining().saturating_add(reply.gas.remaining()));
    }
    if reply.is_ok() {
        frame.gas.record_refund(reply.gas.refunded());
    }
}
