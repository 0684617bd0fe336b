//! What starts a frame, what it ends with, and how to come between.

use alloy_primitives::{Address, Bytes, Log, U256};
pub use revm::interpreter::{CallScheme, InstructionResult as Status};
use revm::{
    bytecode::Bytecode,
    interpreter::{Gas, Interpreter},
};

use super::Evm;

#[derive(Clone, Debug)]
pub struct Call {
    pub scheme: CallScheme,
    pub caller: Address,
    /// Whose storage and balance the code works on.
    pub target: Address,
    pub code_address: Address,
    pub code: Bytecode,
    pub value: U256,
    pub input: Bytes,
    pub gas_limit: u64,
    pub is_static: bool,
}

impl Call {
    /// The value that changes hands. A delegate call only shows one.
    pub fn transfer(&self) -> Option<U256> {
        (self.scheme != CallScheme::DelegateCall).then_some(self.value)
    }
}

#[derive(Clone, Debug)]
pub struct Create {
    pub caller: Address,
    /// Makes it a `CREATE2`.
    pub salt: Option<U256>,
    pub value: U256,
    pub init_code: Bytes,
    pub gas_limit: u64,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: Status,
    pub output: Bytes,
    pub gas: Gas,
    /// Where a constructor ran, even if it failed.
    pub created: Option<Address>,
}

impl Reply {
    /// A reply that costs no gas, unless its status is one that costs all.
    pub fn free(status: Status, output: Bytes, gas_limit: u64) -> Self {
        Self { status, output, gas: Gas::new(gas_limit), created: None }
    }

    pub fn is_ok(&self) -> bool {
        self.status.is_ok()
    }

    /// Of a transaction: what its sender would pay for.
    pub fn gas_used(&self) -> u64 {
        self.gas.total_gas_spent()
    }
}

/// Stands between a frame and the frames it starts. `()` does nothing more than the EVM.
pub trait Hooks {
    /// Answers a call, usually through [`Evm::run_call`].
    fn call(&mut self, evm: &mut Evm, call: Call) -> Reply;

    /// Answers a creation, usually through [`Evm::run_create`].
    fn create(&mut self, evm: &mut Evm, create: Create) -> Reply;

    /// The frame is about to run an opcode that [`Evm::set_traps`] named. An error reverts it with that data.
    fn before(&mut self, _evm: &mut Evm, _frame: &mut Interpreter, _opcode: u8) -> Result<(), Bytes> {
        Ok(())
    }

    /// A trapped opcode has logged. An error reverts its frame with that data.
    fn log(&mut self, _log: Log) -> Result<(), Bytes> {
        Ok(())
    }
}

impl Hooks for () {
    fn call(&mut self, evm: &mut Evm, call: Call) -> Reply {
        evm.run_call(&call, self)
    }

    fn create(&mut self, evm: &mut Evm, create: Create) -> Reply {
        evm.run_create(&create, self)
    }
}
