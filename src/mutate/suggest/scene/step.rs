//! What a test does, one thing at a time.

use std::collections::HashMap;

use alloy_primitives::{Address, U256};

use super::{
    Scene, address_of,
    types::{Ty, Value, Word},
    word_of,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Call(Call),
    Advance(Dial, U256),
    /// Looks at an account's ether.
    Balance(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dial {
    Time,
    Block,
    Chain,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Its place in the scene.
    pub function: usize,
    /// For a constructor, where the contract comes to be.
    pub target: Address,
    pub sender: U256,
    pub value: U256,
    pub arguments: Vec<Value>,
}

/// One word of a step that can be given another value.
pub struct Slot<'s, 'a> {
    pub step: usize,
    pub role: Role,
    pub ty: Word<'a>,
    pub word: &'s mut U256,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Argument,
    Sender,
    Value,
    Advance,
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }
}

impl<'a> Scene<'a> {
    pub fn only_looks(&self, step: &Step) -> bool {
        matches!(step, Step::Balance(_)) || step.call().is_some_and(|call| self.function(call).only_reads())
    }

    pub fn slots<'s>(&self, steps: &'s mut [Step]) -> Vec<Slot<'s, 'a>> {
        let mut slots = Vec::new();
        for (step, item) in steps.iter_mut().enumerate() {
            match item {
                Step::Advance(_, word) => slots.push(Slot { step, role: Role::Advance, ty: Word::uint(40), word }),
                Step::Balance(_) => {}
                Step::Call(Call { function, sender, value, arguments, .. }) => {
                    let function = &self.functions[*function];
                    if function.mutability != alloy_json_abi::StateMutability::Pure {
                        slots.push(Slot { step, role: Role::Sender, ty: Word::ADDRESS, word: sender });
                    }
                    if function.is_payable() {
                        slots.push(Slot { step, role: Role::Value, ty: Word::uint(128), word: value });
                    }
                    for (input, argument) in function.inputs.iter().zip(arguments) {
                        add_slots(step, &input.ty, argument, &mut slots);
                    }
                }
            }
        }
        slots
    }

    /// Every word of some steps, with its type.
    pub fn words(&self, steps: &[Step]) -> Vec<(Word<'a>, U256)> {
        self.slots(&mut steps.to_vec()).into_iter().map(|slot| (slot.ty, *slot.word)).collect()
    }

    /// After an edit: drops the calls to contracts that are gone, and follows those that now get other addresses.
    pub fn mend(&self, steps: &mut Vec<Step>) {
        let mut moved = HashMap::new();
        let mut deployed = HashMap::new();
        let mut nonces = HashMap::new();
        steps.retain_mut(|step| {
            if !moved.is_empty() {
                let slots = self.slots(std::slice::from_mut(step)).into_iter().filter(|slot| slot.ty.is_address());
                for slot in slots {
                    *slot.word = moved.get(&address_of(*slot.word)).map_or(*slot.word, |&to| word_of(to));
                }
            }
            let Step::Call(call) = step else { return true };
            let function = self.function(call);
            if function.is_constructor() {
                let sender = address_of(call.sender);
                let first = || self.fixture.world().account(sender).map_or(0, |account| account.nonce);
                let nonce = nonces.entry(sender).or_insert_with(first);
                moved.insert(call.target, sender.create(*nonce));
                deployed.insert(call.target, function.contract);
                *nonce += 1;
            }
            let exists = deployed.get(&call.target) == Some(&function.contract)
                || self.targets(&[]).any(|target| target == (call.target, function.contract));
            call.target = moved.get(&call.target).copied().unwrap_or(call.target);
            exists
        });
    }
}

fn add_slots<'s, 'a>(step: usize, ty: &Ty<'a>, value: &'s mut Value, slots: &mut Vec<Slot<'s, 'a>>) {
    match value {
        Value::Word(word) => slots.extend(ty.word().map(|ty| Slot { step, role: Role::Argument, ty, word })),
        Value::Bytes(_) => {}
        Value::List(items) => {
            items.iter_mut().enumerate().for_each(|(place, item)| add_slots(step, ty.part(place), item, slots));
        }
    }
}
