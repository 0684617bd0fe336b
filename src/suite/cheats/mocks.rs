//! `mockCall` and its kin.

use std::collections::{BTreeMap, VecDeque};

use alloy_primitives::Selector;
use revm::bytecode::Bytecode;

use super::{Cheats, table::prelude::*};

/// The start of the calldata, and the value if that must match too.
type Pattern = (Bytes, Option<U256>);

#[derive(Clone, Default, PartialEq)]
pub struct Mocks {
    /// The last answer is repeated. Of the patterns that match a call, the closest sorts last.
    calls: BTreeMap<Address, BTreeMap<Pattern, (Status, VecDeque<Bytes>)>>,
    functions: BTreeMap<Address, BTreeMap<Bytes, Address>>,
}

pub fn add(vm: &mut Table) {
    for (name, status) in [("mockCall", Status::Return), ("mockCallRevert", Status::Revert)] {
        vm.on(name, move |cx, (callee, data, answer)| mock(cx, callee, (data, None), status, vec![answer]));
        vm.on(name, move |cx, (callee, value, data, answer)| {
            mock(cx, callee, (data, Some(value)), status, vec![answer])
        });
        vm.on(name, move |cx, (callee, selector, answer): (_, Selector, _)| {
            mock(cx, callee, (selector.into(), None), status, vec![answer])
        });
        vm.on(name, move |cx, (callee, value, selector, answer): (_, _, Selector, _)| {
            mock(cx, callee, (selector.into(), Some(value)), status, vec![answer])
        });
    }
    vm.on("mockCalls", |cx, (callee, data, answers)| mock(cx, callee, (data, None), Status::Return, answers));
    vm.on("mockCalls", |cx, (callee, value, data, answers)| {
        mock(cx, callee, (data, Some(value)), Status::Return, answers)
    });
    vm.on("mockFunction", |cx, (callee, stand_in, data): (Address, Address, Bytes)| {
        cx.cheats().mocks.edit().functions.entry(callee).or_default().insert(data, stand_in);
        done()
    });
    vm.on("clearMockedCalls", |cx, ()| set(&mut cx.cheats().mocks.edit().calls, BTreeMap::new()));
}

fn mock(cx: &mut Cx, callee: Address, pattern: Pattern, status: Status, answers: Vec<Bytes>) -> Answer {
    cx.evm.state.warm(callee);
    // Solidity does not call an account with no code.
    if cx.evm.state.code(callee).is_empty() {
        cx.evm.state.set_code(callee, Bytecode::new_legacy(Bytes::from_static(&[0])));
    }
    cx.cheats().mocks.edit().calls.entry(callee).or_default().insert(pattern, (status, answers.into()));
    done()
}

impl Cheats {
    /// What the mocks make of a call, with none of their answers used up.
    pub fn peek_at_mocks(&self, evm: &mut Evm, call: &mut Call) -> Option<Reply> {
        self.mocks.get()?;
        self.redirect_mocked_function(evm, call);
        self.clone().mocked_reply(evm, call)
    }

    pub(super) fn redirect_mocked_function(&self, evm: &mut Evm, call: &mut Call) {
        let Some(functions) = self.mocks.get().and_then(|mocks| mocks.functions.get(&call.code_address)) else {
            return;
        };
        if let Some(&stand_in) = functions.get(&call.input).or_else(|| functions.get(call.input.get(..4)?)) {
            (call.code_address, call.code) = (stand_in, evm.state.code(stand_in).clone());
        }
    }

    pub(super) fn mocked_reply(&mut self, evm: &mut Evm, call: &Call) -> Option<Reply> {
        let matches =
            |(data, value): &Pattern| call.input.starts_with(data) && (value.is_none() || *value == call.transfer());
        let mocks = self.mocks.get()?.calls.get(&call.code_address)?;
        let (pattern, (status, answers)) = mocks.iter().rfind(|(pattern, _)| matches(pattern))?;
        let reply = Reply::free(*status, answers.front()?.clone(), call.gas_limit);
        let start = evm.state.checkpoint();
        if let Err(status) = evm.state.transfer(call.caller, call.target, call.transfer().unwrap_or_default()) {
            return Some(Reply::free(status, Bytes::new(), call.gas_limit));
        }
        if !reply.is_ok() {
            evm.state.revert_to(start);
        }
        if answers.len() > 1 {
            let pattern = pattern.clone();
            self.mocks.edit().calls.get_mut(&call.code_address)?.get_mut(&pattern)?.1.pop_front();
        }
        Some(reply)
    }
}
