//! `expectCall` and `expectCreate`, which are checked when the test ends.

use super::{Cheats, table::prelude::*};
use crate::evm::Create;

/// What a call with value gets on top of the gas that it names.
const STIPEND: u64 = 2300;

#[derive(Clone, PartialEq)]
pub struct ExpectedCall {
    callee: Address,
    /// The start of the calldata.
    data: Bytes,
    value: Option<U256>,
    gas: Option<std::ops::RangeInclusive<u64>>,
    count: u64,
    /// More calls than `count` fail too.
    exact: bool,
    seen: u64,
}

#[derive(Clone, PartialEq)]
pub struct ExpectedCreate {
    code: Bytes,
    deployer: Address,
    salted: bool,
}

pub fn add(vm: &mut Table) {
    let forms: [(_, &[_]); 4] = [
        ("expectCall", &["address", "bytes"]),
        ("expectCall", &["address", "uint256", "bytes"]),
        ("expectCall", &["address", "uint256", "uint64", "bytes"]),
        ("expectCallMinGas", &["address", "uint256", "uint64", "bytes"]),
    ];
    for ((name, types), counted) in forms.into_iter().flat_map(|form| [(form, &[][..]), (form, &["uint64"])]) {
        vm.on_values(name, &[types, counted].concat(), move |cx, values| {
            let number = |place: usize| values.get(place)?.as_uint().map(|(number, _)| number);
            let value = number(1);
            let stipend = if value.is_some_and(|value| !value.is_zero()) { STIPEND } else { 0 };
            let gas = number(2).filter(|_| types.len() == 4).map(|gas| gas.to::<u64>().saturating_add(stipend));
            cx.evm.meter.saw_gas |= gas.is_some() && name != "expectCall";
            cx.cheats().expect_call(ExpectedCall {
                callee: values[0].as_address().unwrap_or_default(),
                data: Bytes::copy_from_slice(values[types.len() - 1].as_bytes().unwrap_or_default()),
                value,
                gas: gas.map(|gas| gas..=if name == "expectCall" { gas } else { u64::MAX }),
                count: number(types.len()).map_or(1, |count| count.to()),
                exact: !counted.is_empty(),
                seen: 0,
            })
        });
    }
    for (name, salted) in [("expectCreate", false), ("expectCreate2", true)] {
        vm.on(name, move |cx, (code, deployer)| {
            cx.cheats().expected_creates.push(ExpectedCreate { code, deployer, salted });
            done()
        });
    }
    vm.on("interceptInitcode", |cx, ()| {
        require!(!cx.cheats().intercepts_create, "the next creation is already intercepted");
        set(&mut cx.cheats().intercepts_create, true)
    });
}

impl Cheats {
    fn expect_call(&mut self, new: ExpectedCall) -> Answer {
        match self.expected_calls.iter_mut().find(|known| known.callee == new.callee && known.data == new.data) {
            Some(known) => {
                require!(!known.exact && !new.exact, "a call that is expected with a count can be expected only once");
                known.count += 1;
            }
            None => self.expected_calls.push(new),
        }
        done()
    }

    pub(super) fn count_expected_call(&mut self, call: &Call) {
        for expected in self.expected_calls.iter_mut().filter(|expected| expected.callee == call.code_address) {
            let matches = call.input.starts_with(&expected.data)
                && (expected.value.is_none() || expected.value == call.transfer())
                && expected.gas.as_ref().is_none_or(|gas| gas.contains(&call.gas_limit));
            expected.seen += u64::from(matches);
        }
    }

    pub(super) fn match_expected_create(&mut self, evm: &mut Evm, create: &Create, reply: &Reply) {
        let Some(address) = reply.created.filter(|_| !self.expected_creates.is_empty()) else { return };
        let code = evm.state.code(address).original_bytes();
        let made = ExpectedCreate { code, deployer: create.caller, salted: create.salt.is_some() };
        if let Some(place) = self.expected_creates.iter().position(|expected| *expected == made) {
            self.expected_creates.remove(place);
        }
    }

    pub(super) fn unmet_call(&self) -> Option<String> {
        let call = self.expected_calls.iter().find(|it| it.seen < it.count || it.exact && it.seen > it.count);
        let call = call.map(|ExpectedCall { callee, data, count, seen, .. }| {
            format!("expected {count} of the call to {callee} with data {data}, but got {seen}")
        });
        call.or_else(|| {
            Some(format!("expected a creation by {}, but got none", self.expected_creates.first()?.deployer))
        })
    }
}
