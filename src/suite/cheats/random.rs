//! Random values, and storage that holds them.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::I256;

use super::{Cheats, table::prelude::*};
use crate::suite::fuzz::Rng;

/// Every case has values of its own, unless the test has set a seed.
#[derive(Clone, PartialEq)]
pub struct Randomness {
    rng: Rng,
    seeded: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct ArbitraryStorage {
    /// For each account: whose values it has, and whether they replace those that it had.
    accounts: BTreeMap<Address, (Address, bool)>,
    values: BTreeMap<(Address, U256), U256>,
    filled: BTreeSet<(Address, U256)>,
}

impl Default for Randomness {
    fn default() -> Self {
        Self { rng: Rng::new(0), seeded: false }
    }
}

pub fn add(vm: &mut Table) {
    vm.on("setSeed", |cx, (seed,): (U256,)| {
        let rng = Rng::new(seed.as_limbs().iter().fold(0, |all, limb| all.rotate_left(17) ^ limb));
        set(&mut cx.cheats().randomness, Randomness { rng, seeded: true })
    });
    vm.on("randomUint", |cx, ()| give(rng(cx).bits(256)));
    vm.on("randomInt", |cx, ()| give(rng(cx).bits(256)));
    vm.on("randomUint", |cx, (bits,)| give(rng(cx).bits(width(bits)?)));
    vm.on("randomInt", |cx, (bits,)| give(I256::from_raw(rng(cx).bits(256)).asr(256 - width(bits)?)));
    vm.on("randomUint", |cx, (low, high): (U256, U256)| {
        require!(low <= high, "{low} is more than {high}");
        give(between(cx, low, high))
    });
    vm.on("randomAddress", |cx, ()| give(rng(cx).bits(160)));
    vm.on("randomBool", |cx, ()| give(rng(cx).bits(1)));
    vm.on("randomBytes4", |cx, ()| give(rng(cx).bits(32) << 224_usize));
    vm.on("randomBytes8", |cx, ()| give(rng(cx).bits(64) << 192_usize));
    vm.on("randomBytes", |cx, (length,): (U256,)| {
        require!(length <= U256::from(cx.evm.env.memory_limit), "{length} bytes do not fit in memory");
        give(Bytes::from(rng(cx).bytes(length.to())))
    });
    vm.on("bound", |cx, (value, low, high): (U256, U256, U256)| {
        another(cx, (low..=high).contains(&value), [value, low, high])
    });
    vm.on("bound", |cx, (value, low, high): (I256, I256, I256)| {
        another(cx, (low..=high).contains(&value), [value, low, high].map(I256::into_raw))
    });
    vm.on("sort", |_, (mut numbers,): (Vec<U256>,)| {
        numbers.sort();
        give(numbers)
    });
    vm.on("shuffle", |cx, (mut numbers,): (Vec<U256>,)| {
        (1..numbers.len()).rev().for_each(|last| numbers.swap(last, rng(cx).below(last + 1)));
        give(numbers)
    });
    vm.on("setArbitraryStorage", |cx, (account,)| make_arbitrary(cx, account, (account, false)));
    vm.on("setArbitraryStorage", |cx, (account, replaces)| make_arbitrary(cx, account, (account, replaces)));
    vm.on("copyStorage", |cx, (from, to)| {
        let is_arbitrary = |cx: &Cx, account| {
            cx.session.cheats.arbitrary.get().and_then(|it| it.accounts.get(&account)).is_some_and(|it| it.0 == account)
        };
        require!(!is_arbitrary(cx, to), "the target's storage is arbitrary");
        // As in forge, the target loses what this transaction has written to it.
        for (key, value) in cx.evm.state.slots_before_writes(to).into_iter().chain(cx.evm.state.slots_in_use(from)) {
            cx.evm.state.sstore(to, key, value);
        }
        if is_arbitrary(cx, from) { make_arbitrary(cx, to, (from, false)) } else { done() }
    });
}

fn rng<'c>(cx: &'c mut Cx) -> &'c mut Rng {
    &mut cx.cheats().randomness.rng
}

fn width(bits: U256) -> Result<usize, Stop> {
    require!(bits <= U256::from(256), "a number has at most 256 bits");
    Ok(bits.to())
}

/// The range may wrap around, as a signed one does.
fn between(cx: &mut Cx, low: U256, high: U256) -> U256 {
    let word = rng(cx).bits(256);
    low.wrapping_add(word.checked_rem(high.wrapping_sub(low).wrapping_add(U256::ONE)).unwrap_or(word))
}

/// `vm.bound` gives some other value of the range. forge-std's `bound` does not use it.
fn another(cx: &mut Cx, in_range: bool, [value, low, high]: [U256; 3]) -> Answer {
    require!(in_range && low != high, "the value is not one of several in the range");
    let drawn = between(cx, low, high.wrapping_sub(U256::ONE));
    give(if drawn == value { high } else { drawn })
}

fn make_arbitrary(cx: &mut Cx, account: Address, source: (Address, bool)) -> Answer {
    cx.cheats().arbitrary.edit().accounts.insert(account, source);
    done()
}

impl Cheats {
    pub fn vary_randomness(&mut self, seed: u64) {
        if !self.randomness.seeded {
            self.randomness.rng = Rng::new(seed);
        }
    }

    /// Gives a slot of arbitrary storage its value, just before it is first read.
    pub(super) fn fill_arbitrary_slot(&mut self, evm: &mut Evm, account: Address, key: U256) {
        let Some(&(source, replaces)) = self.arbitrary.get().and_then(|it| it.accounts.get(&account)) else { return };
        let untouched = evm.state.is_cold_slot(account, key) && evm.state.slot(account, key).is_zero();
        let arbitrary = self.arbitrary.edit();
        if arbitrary.filled.insert((account, key)) && replaces || untouched {
            let value = *arbitrary.values.entry((source, key)).or_insert_with(|| self.randomness.rng.bits(256));
            evm.state.sstore(account, key, value);
        }
    }
}
