//! The accounts of a chain between two transactions.

use std::{cell::RefCell, sync::Arc};

use alloy_primitives::{
    Address, U256,
    map::{AddressMap, HashMap},
};
use revm::bytecode::Bytecode;

use super::{Fork, Memo};

const OWN_CODE_BYTES: usize = 8 << 20;

/// A clone shares everything, also between threads, until it is written to.
///
/// Off a fork it holds no empty account and no zero slot, so worlds that behave alike are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct World {
    accounts: Arc<AddressMap<Arc<Account>>>,
    /// Where the other accounts come from.
    fork: Option<Fork>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub balance: U256,
    pub nonce: u64,
    pub code: Bytecode,
    pub storage: HashMap<U256, U256>,
    /// Where the other slots come from.
    pub remote: Option<Fork>,
}

impl Account {
    pub fn set_slot(&mut self, key: U256, value: U256) {
        if value.is_zero() && self.remote.is_none() {
            self.storage.remove(&key);
        } else {
            self.storage.insert(key, value);
        }
    }

    fn is_blank(&self) -> bool {
        self.balance.is_zero() && self.nonce == 0 && self.code.is_empty() && self.storage.is_empty()
    }
}

impl World {
    pub fn on_fork(fork: Fork) -> Self {
        Self { accounts: Arc::default(), fork: Some(fork) }
    }

    pub fn fork(&self) -> Option<&Fork> {
        self.fork.as_ref()
    }

    /// The accounts that are held here, not on the fork, in no fixed order.
    pub fn accounts(&self) -> impl Iterator<Item = (Address, &Arc<Account>)> {
        self.accounts.iter().map(|(address, account)| (*address, account))
    }

    /// An account that is held here, not on the fork.
    pub fn account(&self, address: Address) -> Option<&Arc<Account>> {
        self.accounts.get(&address)
    }

    pub fn set_account(&mut self, address: Address, account: Arc<Account>) {
        Arc::make_mut(&mut self.accounts).insert(address, account);
    }

    /// Changes an account. On a fork, one that is not held here starts with the fork's storage and nothing else.
    pub fn edit(&mut self, address: Address, change: impl FnOnce(&mut Account)) {
        let accounts = Arc::make_mut(&mut self.accounts);
        let new = || Arc::new(Account { remote: self.fork.clone(), ..Account::default() });
        let account = Arc::make_mut(accounts.entry(address).or_insert_with(new));
        change(account);
        if self.fork.is_none() && account.is_blank() {
            accounts.remove(&address);
        }
    }

    /// An account's balance, nonce and code, if it has any.
    pub(super) fn header(&self, address: Address) -> Result<(U256, u64, Option<Bytecode>), String> {
        match (self.accounts.get(&address), &self.fork) {
            (Some(account), _) => Ok((account.balance, account.nonce, own_copy(&account.code))),
            (None, Some(fork)) => fork.header(address).map(|(balance, nonce, code)| (balance, nonce, own_copy(&code))),
            (None, None) => Ok(Default::default()),
        }
    }

    /// Fails only if a fork's endpoint does.
    pub fn slot(&self, address: Address, key: U256) -> Result<U256, String> {
        let account = self.accounts.get(&address);
        if let Some(value) = account.and_then(|account| account.storage.get(&key)) {
            return Ok(*value);
        }
        let remote = account.map_or(&self.fork, |account| &account.remote);
        remote.as_ref().map_or(Ok(U256::ZERO), |fork| fork.slot(address, key))
    }
}

/// Each call counts references to its code. Threads that shared the count would wait for each other.
fn own_copy(code: &Bytecode) -> Option<Bytecode> {
    thread_local! {
        /// By the original's address in memory, which the entry keeps from being reused.
        static COPIES: RefCell<Memo<usize, [Bytecode; 2]>> = RefCell::new(Memo::holding(OWN_CODE_BYTES));
    }
    if code.is_empty() {
        return None;
    }
    if !code.is_legacy() {
        return Some(code.clone());
    }
    let address = std::ptr::from_ref(code.bytecode()).addr();
    COPIES.with_borrow_mut(|copies| {
        copies.get(&address).map(|[_, copy]| copy.clone()).or_else(|| {
            let copy = Bytecode::new_legacy(code.original_bytes());
            copies.insert(address, [code.clone(), copy.clone()], code.len() + 256);
            Some(copy)
        })
    })
}
