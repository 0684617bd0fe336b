//! Evaluating terms, and answering them when they ask for their inputs.

use alloy_dyn_abi::DynSolType;
use alloy_primitives::{Address, B256, Bytes, U256};
use revm::{bytecode::opcode, interpreter::Interpreter};

use super::{Fault, Machine, Outcome, View, balance};
use crate::{
    evm::{Call, Create, Evm, Hooks, Opcodes, Reply, Status},
    fairness::{
        instrument::ORACLE,
        solidity::is_word,
        spec::{FunctionId, InputId, InputKind, Parameter, TermId},
    },
};

/// The bit of a history for callers that have no name, or whose name does not matter.
pub(super) const ANY_CALLER: usize = 255;
const TERM_GAS: u64 = 200_000_000;

/// What a term can see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub now: &'a View,
    pub old: Option<&'a View>,
    pub call: Option<&'a CallFacts<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct CallFacts<'a> {
    pub sender: Address,
    pub value: U256,
    pub function: Option<FunctionId>,
    pub input: &'a [u8],
    pub output: &'a [u8],
    /// The values of the function's remembered inputs. A nested call has none: it is signed as it lands.
    pub remembered: &'a [Outcome<Bytes>],
}

impl<'a> Scope<'a> {
    pub fn of(now: &'a View) -> Self {
        Self { now, old: None, call: None }
    }

    pub fn before(now: &'a View, call: &'a CallFacts<'a>) -> Self {
        Self { now, old: None, call: Some(call) }
    }
}

impl Machine<'_> {
    /// A term's value, ABI-encoded.
    pub fn evaluate(&self, term: TermId, scope: Scope) -> Outcome<Bytes> {
        self.evaluate_in(self.address(self.spec.this()), term, scope)
    }

    pub fn number(&self, term: TermId, scope: Scope) -> Outcome<U256> {
        self.evaluate(term, scope).map(|value| U256::from_be_slice(&value[..32]))
    }

    pub fn holds(&self, term: TermId, scope: Scope) -> Outcome<bool> {
        self.number(term, scope).map(|value| !value.is_zero())
    }

    pub(super) fn evaluate_in(&self, contract: Address, term: TermId, scope: Scope) -> Outcome<Bytes> {
        let mut oracle = Oracle { machine: self, term, scope, fault: None };
        let reply = self.with_evm(self.world(scope.now), self.clock(scope.now), |evm| {
            if self.throughout.iter().any(|&(_, known)| known == term) {
                evm.set_traps(Opcodes::of(&[opcode::TLOAD]));
            }
            self.call_term(evm, contract, term, scope, &mut oracle)
        })?;
        match oracle.fault {
            Some(fault) => Err(fault),
            None if !reply.is_ok() => Err(Fault::Reverted(term, self.show_revert(&reply))),
            None if reply.output.len() < 32 => Err(Fault::Reverted(term, "the contract's code is gone".into())),
            None => Ok(reply.output),
        }
    }

    pub(super) fn call_term(
        &self,
        evm: &mut Evm,
        contract: Address,
        term: TermId,
        scope: Scope,
        hooks: &mut dyn Hooks,
    ) -> Reply {
        evm.env.origin = scope.call.map_or(Address::ZERO, |call| call.sender);
        let call = evm.plain_call(evm.env.origin, contract, U256::ZERO, self.selectors[term].clone(), TERM_GAS);
        evm.run_call(&Call { is_static: true, ..call }, hooks)
    }

    /// Many calls start from one state, so what they ask of it is kept.
    pub(super) fn recall(&self, term: TermId, view: &View, call: Option<&CallFacts>) -> Outcome<Bytes> {
        let sender = call.map_or(Address::ZERO, |call| call.sender);
        let known =
            view.known.borrow().iter().find(|known| (known.0, known.1) == (term, sender)).map(|known| known.2.clone());
        if let Some(value) = known {
            return Ok(value);
        }
        let value = self.evaluate(term, Scope { now: view, old: None, call })?;
        if self.is_of_state[term] {
            view.known.borrow_mut().push((term, sender, value.clone()));
        }
        Ok(value)
    }

    /// Answers a term's call to the oracle.
    pub(super) fn answer(&self, question: &[u8], scope: Scope) -> Outcome<Bytes> {
        let id = question
            .get(..32)
            .and_then(|id| U256::from_be_slice(id).try_into().ok())
            .filter(|&id: &InputId| id < self.spec.inputs.len());
        let (Some(id), Some(address)) = (id, question.get(44..64).map(Address::from_slice)) else {
            return Ok(Bytes::new());
        };
        let (now, old, call) = (scope.now, scope.old.unwrap_or(scope.now), scope.call.copied().unwrap_or_default());
        let function = || &self.spec.functions[call.function.expect("a term with parameters is about a function")];
        let remembered = || {
            let place = call.function.and_then(|_| function().remembered.iter().position(|&input| input == id));
            place.and_then(|place| call.remembered.get(place).cloned())
        };
        let word = match self.spec.inputs[id].kind {
            InputKind::Name(name) => self.names[name].into(),
            InputKind::Ghost(ghost) => now.ghost(ghost),
            InputKind::Value => call.value,
            InputKind::Selector => B256::right_padding_from(&call.input[..call.input.len().min(4)]).into(),
            InputKind::Gained => balance(self.world(now), address).wrapping_sub(balance(self.world(old), address)),
            InputKind::Net => self.net(now, address),
            InputKind::Called(history) => {
                let bit = if self.spec.histories[history].by_caller { self.caller_bit(address) } else { ANY_CALLER };
                U256::from(now.notes()[self.history_note(history)].bit(bit))
            }
            InputKind::Possible(goal) => U256::from(self.is_possible(address, goal, scope)?),
            InputKind::Upon { who, trial, term } => return self.upon(who, trial, term, scope),
            InputKind::Data => return Ok(alloy_dyn_abi::DynSolValue::Bytes(call.input.to_vec()).abi_encode().into()),
            InputKind::Argument(place) => return Ok(field(&function().parameters, place, &call.input[4..])),
            InputKind::Result(place) => return Ok(field(&function().returns, place, call.output)),
            InputKind::Old(term) => return self.recall(term, old, scope.call),
            InputKind::Seen(term) => return remembered().unwrap_or_else(|| self.recall(term, old, scope.call)),
            InputKind::Quoted(term) => return remembered().unwrap_or_else(|| self.evaluate(term, scope)),
        };
        Ok(word.to_be_bytes_vec().into())
    }

    pub(super) fn caller_bit(&self, caller: Address) -> usize {
        self.name_of(caller).map_or(ANY_CALLER, |name| name.min(ANY_CALLER))
    }
}

/// One of several encoded values, encoded alone.
fn field(list: &[Parameter], place: usize, encoded: &[u8]) -> Bytes {
    if list[..=place].iter().all(|parameter| is_word(&parameter.abi)) {
        return Bytes::copy_from_slice(encoded.get(32 * place..32 * (place + 1)).unwrap_or(&[0; 32]));
    }
    let decoded =
        DynSolType::Tuple(list.iter().map(|parameter| parameter.abi.clone()).collect()).abi_decode_params(encoded).ok();
    decoded.and_then(|values| Some(values.as_tuple()?[place].abi_encode().into())).unwrap_or_default()
}

struct Oracle<'a> {
    machine: &'a Machine<'a>,
    term: TermId,
    scope: Scope<'a>,
    fault: Option<Fault>,
}

impl Hooks for Oracle<'_> {
    fn call(&mut self, evm: &mut Evm, call: Call) -> Reply {
        if call.target != ORACLE {
            return evm.run_call(&call, self);
        }
        match self.machine.answer(&call.input, self.scope) {
            Ok(answer) => Reply::free(Status::Return, answer, call.gas_limit),
            Err(fault) => {
                self.fault = Some(fault);
                Reply::free(Status::Revert, Bytes::new(), call.gas_limit)
            }
        }
    }

    fn create(&mut self, evm: &mut Evm, create: Create) -> Reply {
        evm.run_create(&create, self)
    }

    /// A world has no transient storage, so inside a transaction `TLOAD` would give a false zero.
    fn before(&mut self, _: &mut Evm, _: &mut Interpreter, _: u8) -> Result<(), Bytes> {
        self.fault = Some(Fault::Reverted(self.term, "`throughout` cannot read transient storage".into()));
        Err(Bytes::new())
    }
}
