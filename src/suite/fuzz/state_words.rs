//! The values that the state after `setUp` holds.

use std::collections::BTreeSet;

use alloy_primitives::U256;

use crate::suite::{
    Fixture, Runner,
    cheats::{CREATE2_FACTORY, VM},
    contracts::LIBRARY_DEPLOYER,
};

/// Each list is sorted.
pub struct StateWords {
    /// Slots' values, balances and immutables.
    pub values: Vec<U256>,
    /// Accounts, and values that look like addresses.
    pub addresses: Vec<U256>,
    /// The functions of the contracts that are deployed.
    pub selectors: Vec<U256>,
}

impl StateWords {
    pub fn of(runner: &Runner, fixture: &Fixture) -> Self {
        let (mut values, mut addresses, mut contracts) = (BTreeSet::new(), BTreeSet::<U256>::new(), BTreeSet::new());
        let is_machinery = |address| {
            [VM, CREATE2_FACTORY, LIBRARY_DEPLOYER].contains(&address)
                || runner.contracts.libraries().any(|(_, library)| library == address)
        };
        for (address, account) in fixture.world().accounts().filter(|(address, _)| !is_machinery(*address)) {
            addresses.insert(address.into_word().into());
            values.insert(account.balance);
            values.extend(account.storage.values());
            let code = account.code.original_byte_slice();
            if let Some(index) = runner.contracts.identify(code) {
                values.extend(runner.contracts.immutables(index, code));
                contracts.extend((address != fixture.address()).then_some(index));
            }
        }
        // forge-std's and ds-test's flags sit in the byte or two below a test contract's first address.
        let shifted = values.iter().filter(|value| (161..=176).contains(&value.bit_len()));
        addresses.extend(shifted.map(|value: &U256| *value >> (value.bit_len() - 160).next_multiple_of(8)));
        addresses.extend(values.iter().filter(|value| looks_like_address(value)));
        let functions = contracts.into_iter().flat_map(|index| runner.contracts.artifacts()[index].abi.functions());
        let selectors: BTreeSet<_> = functions.map(|function| U256::from_be_slice(&function.selector()[..])).collect();
        Self {
            values: Vec::from_iter(values),
            addresses: Vec::from_iter(addresses),
            selectors: Vec::from_iter(selectors),
        }
    }
}

pub fn looks_like_address(value: &U256) -> bool {
    (140..=160).contains(&value.bit_len())
}
