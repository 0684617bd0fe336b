//! Transactions. They are not signed or paid for, and a call leaves its sender's nonce as it is.

use alloy_primitives::{Address, Bytes, U256};
use revm::interpreter::Gas;

use super::{Call, CallScheme, Create, Evm, Hooks, Reply, SpecId, Status};

impl Evm {
    /// Sends a call and keeps its effects.
    pub fn call(&mut self, from: Address, to: Address, value: U256, input: Bytes) -> Reply {
        let reply = self.execute(from, Some(to), value, input, &mut ());
        self.state.commit();
        reply
    }

    /// Deploys a contract and keeps its effects. The address is in [`Reply::created`].
    pub fn deploy(&mut self, from: Address, value: U256, init_code: Bytes) -> Reply {
        let reply = self.execute(from, None, value, init_code, &mut ());
        self.state.commit();
        reply
    }

    /// Runs a transaction, which creates if it is to no one.
    /// Follow it with [`State::commit`](super::State::commit) or [`State::roll_back`](super::State::roll_back).
    pub fn execute(
        &mut self,
        from: Address,
        to: Option<Address>,
        value: U256,
        input: Bytes,
        hooks: &mut dyn Hooks,
    ) -> Reply {
        self.env.origin = from;
        self.state.begin();
        self.charged(from, to, &input.clone(), self.env.gas_limit, |evm, gas_limit| match to {
            Some(to) => {
                let call = evm.plain_call(from, to, value, input, gas_limit);
                hooks.call(evm, call)
            }
            None => hooks.create(evm, Create { caller: from, salt: None, value, init_code: input, gas_limit }),
        })
    }

    /// A `CALL`, which follows the target's EIP-7702 delegation.
    pub fn plain_call(&mut self, caller: Address, target: Address, value: U256, input: Bytes, gas_limit: u64) -> Call {
        let holder = self.state.code(target).eip7702_address().unwrap_or(target);
        self.state.warm(holder);
        let code = self.state.code(holder).clone();
        let (scheme, code_address) = (CallScheme::Call, target);
        Call { scheme, caller, target, code_address, code, value, input, gas_limit, is_static: false }
    }

    /// Runs a frame as a transaction within the running one: all is cold, and transient storage is its own.
    /// `run` is given the gas that is left after the intrinsic cost.
    pub fn isolated(
        &mut self,
        from: Address,
        to: Option<Address>,
        input: &[u8],
        gas_limit: u64,
        run: impl FnOnce(&mut Self, u64) -> Reply,
    ) -> Reply {
        let outer = self.state.begin_inner();
        let reply = self.charged(from, to, input, gas_limit, run);
        self.state.end_inner(outer);
        reply
    }

    /// Adds what a transaction does around its frame: first accesses, the intrinsic cost and the refund.
    fn charged(
        &mut self,
        from: Address,
        to: Option<Address>,
        input: &[u8],
        gas_limit: u64,
        run: impl FnOnce(&mut Self, u64) -> Reply,
    ) -> Reply {
        self.update_rules();
        let spec = self.rules.spec;
        let intrinsic = self.rules.gas.initial_tx_gas(input, to.is_none(), 0, 0, 0, None);
        if gas_limit < intrinsic.initial_regular_gas.max(intrinsic.floor_gas) {
            self.meter.saw_gas = true;
            return Reply::free(Status::Revert, Bytes::new(), gas_limit);
        }
        let coinbase = (spec >= SpecId::SHANGHAI).then_some(self.env.block.coinbase);
        for address in [Some(from), to, coinbase].into_iter().flatten() {
            self.state.warm(address);
        }
        let reply = run(self, gas_limit - intrinsic.initial_regular_gas);
        let left = if reply.status.is_halt() { 0 } else { reply.gas.remaining() };
        let spent = gas_limit.saturating_sub(left);
        let earned = if reply.is_ok() { reply.gas.refunded().max(0) as u64 } else { 0 };
        let refund = earned.min(spent / if spec >= SpecId::LONDON { 5 } else { 2 });
        let mut gas = Gas::new(gas_limit);
        gas.set_spent((spent - refund).max(intrinsic.floor_gas));
        gas.set_refund(if spent - refund < intrinsic.floor_gas { 0 } else { refund as i64 });
        Reply { gas, ..reply }
    }
}
