//! Balances, nonces and code.

use std::sync::LazyLock;

use alloy_primitives::{Address, B256, KECCAK256_EMPTY, U256};
use revm::{bytecode::Bytecode, interpreter::SelfDestructResult, state::AccountInfo};

use super::{Live, State, Undo};
use crate::evm::Status;

/// Stands in for the hash of any code. Only `EXTCODEHASH` needs the real one, and it hashes the code itself.
const SOME_CODE: B256 = B256::repeat_byte(1);

impl Live {
    pub fn code(&self) -> &Bytecode {
        static NONE: LazyLock<Bytecode> = LazyLock::new(Bytecode::default);
        self.info.code.as_ref().unwrap_or_else(|| &NONE)
    }

    pub(super) fn set_code(&mut self, code: Bytecode) {
        self.info.code_hash = if code.is_empty() { KECCAK256_EMPTY } else { SOME_CODE };
        self.info.code = Some(code);
    }
}

impl State {
    pub(in crate::evm) fn live(&mut self, address: Address) -> &mut Live {
        let live = self.accounts.entry(address).or_insert_with(|| {
            let (balance, nonce, code) = Self::fetched(&mut self.fault, || self.world.header(address));
            let code_hash = if code.is_some() { SOME_CODE } else { KECCAK256_EMPTY };
            let info = AccountInfo { balance, nonce, code_hash, code, account_id: None };
            Live { info, warmed: 0, created: 0, used: 0, looked_at: 0, destroyed: false, wiped: false, changed: false }
        });
        (live.used, live.looked_at) = (self.commits, live.looked_at.max(self.looking));
        live
    }

    pub(super) fn changed(&mut self, address: Address) -> &mut Live {
        let live = self.live(address);
        live.changed = true;
        live
    }

    /// Those that were read or written since the last commit, in no fixed order.
    pub fn accounts_in_use(&self) -> impl Iterator<Item = Address> {
        self.accounts.iter().filter(|(_, live)| live.used == self.commits).map(|(&address, _)| address)
    }

    /// Returns whether the account was cold.
    pub fn warm(&mut self, address: Address) -> bool {
        let clock = self.clock;
        let live = self.live(address);
        let was_cold = live.warmed < clock.warm_since;
        if was_cold {
            live.warmed = clock.now;
            self.journal.push(Undo::Warmed(address));
        }
        was_cold
    }

    pub fn balance(&mut self, address: Address) -> U256 {
        self.live(address).info.balance
    }

    pub fn nonce(&mut self, address: Address) -> u64 {
        self.live(address).info.nonce
    }

    pub fn code(&mut self, address: Address) -> &Bytecode {
        self.live(address).code()
    }

    /// Whether it has no balance, nonce or code.
    pub fn is_empty(&mut self, address: Address) -> bool {
        self.live(address).info.is_empty()
    }

    /// Outlasts the revert of a frame, though not that of the transaction.
    pub fn set_balance(&mut self, address: Address, balance: U256) {
        let old = std::mem::replace(&mut self.changed(address).info.balance, balance);
        self.forced.push(Undo::Balance(address, balance.wrapping_sub(old)));
    }

    /// Outlasts the revert of a frame, though not that of the transaction.
    pub fn set_nonce(&mut self, address: Address, nonce: u64) {
        let old = std::mem::replace(&mut self.changed(address).info.nonce, nonce);
        self.forced.push(Undo::Nonce(address, nonce.wrapping_sub(old)));
    }

    pub fn set_code(&mut self, address: Address, code: Bytecode) {
        let live = self.changed(address);
        let old = live.code().clone();
        live.set_code(code);
        self.journal.push(Undo::Code(address, old));
    }

    /// Returns the nonce before, unless it is the last there is.
    pub fn bump_nonce(&mut self, address: Address) -> Option<u64> {
        let info = &mut self.changed(address).info;
        let old = info.nonce;
        info.nonce = old.checked_add(1)?;
        self.journal.push(Undo::Nonce(address, 1));
        Some(old)
    }

    pub fn transfer(&mut self, from: Address, to: Address, value: U256) -> Result<(), Status> {
        if value.is_zero() {
            return Ok(());
        }
        if self.balance(from) < value {
            return Err(Status::OutOfFunds);
        }
        if from != to && self.balance(to).checked_add(value).is_none() {
            return Err(Status::OverflowPayment);
        }
        self.add_balance(from, value.wrapping_neg());
        self.add_balance(to, value);
        Ok(())
    }

    fn add_balance(&mut self, address: Address, difference: U256) {
        let info = &mut self.changed(address).info;
        info.balance = info.balance.wrapping_add(difference);
        self.journal.push(Undo::Balance(address, difference));
    }

    /// Makes an account ready for its constructor.
    pub(in crate::evm) fn create(&mut self, address: Address) -> Result<(), Status> {
        let now = self.clock.now;
        let live = self.changed(address);
        if live.info.nonce != 0 || !live.code().is_empty() {
            return Err(Status::CreateCollision);
        }
        live.created = now;
        let was_wiped = std::mem::replace(&mut live.wiped, true);
        self.journal.push(Undo::Created(address, was_wiped));
        Ok(())
    }

    /// Since Cancun, only an account that this transaction created goes away.
    pub(in crate::evm) fn self_destruct(
        &mut self,
        address: Address,
        heir: Address,
        cancun: bool,
    ) -> SelfDestructResult {
        let (began, target_exists) = (self.clock.transaction_began, !self.is_empty(heir));
        let live = self.changed(address);
        let (balance, previously_destroyed) = (live.info.balance, live.destroyed);
        let goes_away = !cancun || live.created >= began;
        if goes_away && !previously_destroyed {
            live.destroyed = true;
            self.any_destroyed = true;
            self.journal.push(Undo::Destroyed(address));
        }
        if heir != address {
            self.add_balance(heir, balance);
        }
        if heir != address || goes_away {
            self.add_balance(address, balance.wrapping_neg());
        }
        SelfDestructResult { had_value: !balance.is_zero(), target_exists, previously_destroyed }
    }
}
