//! The calls that an actor may sign in a state.

use std::{borrow::Cow, sync::Arc};

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Bytes, I256, U256};

use super::{CallFacts, Detail, Fault, Machine, Outcome, Scope, View};
use crate::fairness::{
    solidity::Stability,
    spec::{InputKind, NameId, Parameter, Source, Values, pick},
};

pub type TxId = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tx {
    pub actor: NameId,
    pub line: usize,
    pub input: Bytes,
    pub value: U256,
    /// The values of the function's `seen` and `quoted` inputs, once it is signed.
    pub remembered: Vec<Outcome<Bytes>>,
}

#[derive(Clone, Debug)]
pub struct Offer {
    /// Which of its line's values it has.
    pub combination: usize,
    pub id: TxId,
    pub tx: Arc<Tx>,
}

impl Machine<'_> {
    /// The lines that name an actor and whose `times` it has not used up.
    pub fn lines_open_to(&self, view: &View, actor: NameId) -> impl Iterator<Item = usize> {
        (0..self.spec.lines.len())
            .filter(move |&line| self.spec.lines[line].by.contains(&actor) && self.has_turns(view, line, actor, 0))
    }

    /// Every call of a line, whether or not it would succeed.
    /// Unless `is_strict`, a written value that reverts is left out, and is no fault.
    pub fn offers(&self, view: &View, line: usize, actor: NameId, is_strict: bool) -> Outcome<Cow<'_, [Offer]>> {
        let fixed = &self.fixed_offers[line * self.spec.actors + actor];
        if let Some(offers) = fixed.get() {
            return Ok(offers.into());
        }
        let (values, function) = (&self.spec.lines[line].values, &self.spec.functions[self.spec.lines[line].function]);
        let sender = CallFacts { sender: self.address(actor), ..CallFacts::default() };
        let mut partial = vec![(0, Vec::new())];
        let mut is_whole = true;
        for (place, values) in values.iter().enumerate() {
            let mut choices: Vec<(usize, DynSolValue)> = Vec::new();
            for (index, source) in values.sources.iter().enumerate() {
                match self.value_of(source, function.parameters.get(place), Scope::before(view, &sender)) {
                    Ok(Some(value))
                        if matches!(source, Source::Written(_))
                            || !choices.iter().any(|(_, known)| same(known, &value)) =>
                    {
                        choices.push((index, value))
                    }
                    Ok(_) => {}
                    Err(Fault::Reverted(..)) if !is_strict || matches!(source, Source::Compared(..)) => {
                        is_whole = false
                    }
                    Err(fault) => return Err(fault),
                }
            }
            let longer = |(combination, chosen): &(usize, Vec<DynSolValue>), (index, value): &(usize, DynSolValue)| {
                (combination * values.sources.len() + index, [chosen.as_slice(), std::slice::from_ref(value)].concat())
            };
            partial =
                partial.iter().flat_map(|shorter| choices.iter().map(move |choice| longer(shorter, choice))).collect();
        }
        let offer = |(combination, chosen)| self.offer(combination, self.tx(actor, line, chosen));
        let offers: Vec<_> = partial.into_iter().map(offer).collect();
        Ok(if is_whole && self.is_fixed(values) { fixed.get_or_init(|| offers).into() } else { offers.into() })
    }

    /// The combination that stands among the offers for all that have the same values.
    pub fn first_alike(&self, view: &View, line: usize, actor: NameId, combination: usize) -> usize {
        let (values, function) = (&self.spec.lines[line].values, &self.spec.functions[self.spec.lines[line].function]);
        let sender = CallFacts { sender: self.address(actor), ..CallFacts::default() };
        values.iter().zip(pick(values, combination)).enumerate().fold(0, |first, (place, (values, picked))| {
            let value = |source| {
                self.value_of(source, function.parameters.get(place), Scope::before(view, &sender)).ok().flatten()
            };
            let is_alike =
                |source| values.is_default && value(source).zip(value(picked)).is_some_and(|(a, b)| same(&a, &b));
            first * values.sources.len()
                + values.sources.iter().take_while(|&source| !std::ptr::eq(source, picked) && !is_alike(source)).count()
        })
    }

    /// `values` are the arguments, then the ether.
    pub(super) fn tx(&self, actor: NameId, line: usize, mut values: Vec<DynSolValue>) -> Tx {
        let value = values.pop().and_then(|ether| ether.as_word()).unwrap_or_default().into();
        let prefix = self.spec.functions[self.spec.lines[line].function].entry.prefix();
        let input = [prefix, &DynSolValue::Tuple(values).abi_encode_params()].concat().into();
        Tx { actor, line, input, value, remembered: Vec::new() }
    }

    fn offer(&self, combination: usize, tx: Tx) -> Offer {
        Offer { combination, id: self.txs.intern(&tx), tx: tx.into() }
    }

    fn is_fixed(&self, values: &[Values]) -> bool {
        let most = if self.starts.len() == 1 { Stability::PerDeployment } else { Stability::Fixed };
        values.iter().flat_map(|values| &values.sources).all(|source| match source {
            Source::Literal(_) => true,
            Source::Written(term) | Source::Compared(term, _) => self.spec.terms[*term].stability <= most,
        })
    }

    /// None for a neighbour that its type does not have. No parameter stands for the ether.
    pub(super) fn value_of(
        &self,
        source: &Source,
        parameter: Option<&Parameter>,
        scope: Scope,
    ) -> Outcome<Option<DynSolValue>> {
        let (term, offset) = match *source {
            Source::Literal(ref value) => return Ok(Some(self.with_real_addresses(value))),
            Source::Written(term) => (term, 0),
            Source::Compared(term, offset) => (term, offset),
        };
        let encoded = self.recall(term, scope.now, scope.call)?;
        let value =
            parameter.map_or(&alloy_dyn_abi::DynSolType::Uint(256), |parameter| &parameter.abi).abi_decode(&encoded);
        let offset = I256::try_from(offset).unwrap_or_default();
        Ok(match value.map_err(|error| Fault::Reverted(term, error.to_string()))? {
            DynSolValue::Uint(value, bits) => {
                let moved = if offset.is_negative() {
                    value.checked_sub(offset.unsigned_abs())
                } else {
                    value.checked_add(offset.into_raw())
                };
                moved.filter(|moved| moved.bit_len() <= bits).map(|moved| DynSolValue::Uint(moved, bits))
            }
            DynSolValue::Int(value, bits) => value
                .checked_add(offset)
                .filter(|moved| moved.bits() as usize <= bits)
                .map(|moved| DynSolValue::Int(moved, bits)),
            value => Some(value),
        })
    }

    pub(super) fn with_real_addresses(&self, value: &DynSolValue) -> DynSolValue {
        let all = |values: &[DynSolValue]| values.iter().map(|value| self.with_real_addresses(value)).collect();
        match value {
            DynSolValue::Address(address) => {
                let name = self.placeholders.iter().position(|placeholder| placeholder == address);
                name.map_or(*address, |name| self.address(name)).into()
            }
            DynSolValue::Array(values) => DynSolValue::Array(all(values)),
            DynSolValue::FixedArray(values) => DynSolValue::FixedArray(all(values)),
            DynSolValue::Tuple(values) => DynSolValue::Tuple(all(values)),
            other => other.clone(),
        }
    }

    /// What terms know of a call before it runs.
    pub fn facts<'t>(&self, tx: &'t Tx) -> CallFacts<'t> {
        let function = Some(self.spec.lines[tx.line].function);
        CallFacts {
            sender: self.address(tx.actor),
            value: tx.value,
            function,
            input: &tx.input,
            output: &[],
            remembered: &tx.remembered,
        }
    }

    /// Whether signing it would add something to a call.
    pub fn must_remember(&self, tx: &Tx) -> bool {
        tx.remembered.len() < self.spec.functions[self.spec.lines[tx.line].function].remembered.len()
    }

    /// The call with what its sender sees now. None if it would not succeed.
    pub fn sign(&self, view: &View, tx: &Tx) -> Outcome<Option<Tx>> {
        let Some(run) = self.runs(view, tx, Detail::Effects)?.into_iter().find(|run| run.after.is_some()) else {
            return Ok(None);
        };
        let call = CallFacts { output: &run.output, ..self.facts(tx) };
        let remember = |&input: &usize| match self.spec.inputs[input].kind {
            InputKind::Quoted(term) => self
                .evaluate(term, Scope { now: run.after.as_ref().unwrap_or(view), old: Some(view), call: Some(&call) }),
            kind => self.recall(kind.moved_term().unwrap_or_default(), view, Some(&call)),
        };
        let remembered =
            self.spec.functions[self.spec.lines[tx.line].function].remembered.iter().map(remember).collect();
        Ok(Some(Tx { remembered, ..tx.clone() }))
    }
}

fn same(a: &DynSolValue, b: &DynSolValue) -> bool {
    a == b || (a.is_word() && a.as_word() == b.as_word())
}
