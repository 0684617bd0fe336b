//! Values and calls in words.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, I256, U256, hex};

use super::{Machine, Tx, View};
use crate::{
    evm::{Call, Reply, Status},
    fairness::{
        instrument::string_literal,
        spec::{Deployment, Function, Parameter},
    },
};

/// An amount of ether, in the unit that makes it short.
pub fn ether(wei: U256) -> String {
    let (whole, fraction) = wei.div_rem(U256::from(10_u64.pow(18)));
    if wei < U256::from(10_u64.pow(14)) {
        return format!("{wei} wei");
    }
    format!("{} ether", format!("{whole}.{:018}", fraction.to::<u64>()).trim_end_matches('0').trim_end_matches('.'))
}

/// A value's text, with a long number made short.
pub fn briefly(text: String) -> String {
    let Some(number) = text.parse::<U256>().ok().filter(|_| !text.starts_with("0x")) else { return text };
    let zeros = text.len() - text.trim_end_matches('0').len();
    match number {
        U256::MAX => "2^256-1".into(),
        _ if zeros >= 15 => ether(number).replace(" ether", "e18"),
        _ => text,
    }
}

/// A change of ether, with its sign.
pub fn signed_ether(change: U256) -> String {
    let change = I256::from_raw(change);
    format!(
        "{}{}",
        if change.is_negative() {
            "-"
        } else if change.is_zero() {
            ""
        } else {
            "+"
        },
        ether(change.unsigned_abs())
    )
}

impl Machine<'_> {
    pub fn function_of(&self, tx: &Tx) -> &Function {
        &self.spec.functions[self.spec.lines[tx.line].function]
    }

    pub fn arguments(&self, tx: &Tx) -> Vec<DynSolValue> {
        let types =
            DynSolType::Tuple(self.function_of(tx).parameters.iter().map(|parameter| parameter.abi.clone()).collect());
        let decoded = types.abi_decode_params(tx.input.get(4..).unwrap_or_default());
        decoded.ok().and_then(|values| values.as_tuple().map(<[_]>::to_vec)).unwrap_or_default()
    }

    pub fn show_arguments(&self, tx: &Tx) -> Vec<String> {
        self.arguments(tx)
            .iter()
            .zip(&self.function_of(tx).parameters)
            .map(|(value, parameter)| self.show_as(value, parameter))
            .collect()
    }

    /// Such as `bid(3) with 2 wei`.
    pub fn show_call(&self, tx: &Tx) -> String {
        let arguments = Vec::from_iter(self.show_arguments(tx).into_iter().map(briefly)).join(", ");
        let value = if tx.value.is_zero() { String::new() } else { format!(" with {}", ether(tx.value)) };
        format!("{}({arguments}){value}", self.function_of(tx).name)
    }

    /// Such as ` Vault(3) with 2 wei`.
    pub fn show_deployment(&self, deployment: &Deployment, arguments: &[DynSolValue], value: U256) -> String {
        let shown: Vec<_> = arguments
            .iter()
            .zip(&deployment.parameters)
            .map(|(value, parameter)| briefly(self.show_as(value, parameter)))
            .collect();
        let value = if value.is_zero() { String::new() } else { format!(" with {}", ether(value)) };
        format!(" {}({}){value}", deployment.contract.name, shown.join(", "))
    }

    /// The contracts that answer `balanceOf` at the start.
    pub fn tokens(&self) -> Vec<Address> {
        let view = self.starts[0].view();
        let contracts =
            self.base.accounts().filter(|(_, account)| !account.code.is_empty()).map(|(address, _)| address);
        let mut tokens: Vec<_> =
            contracts.filter(|&token| self.token_balance(&view, token, self.address(0)).is_some()).collect();
        tokens.sort();
        tokens
    }

    pub fn token_balance(&self, view: &View, token: Address, holder: Address) -> Option<U256> {
        const BALANCE_OF: [u8; 4] = hex!("70a08231");
        let reply = self.with_evm(self.world(view), self.clock(view), |evm| {
            let call = evm.plain_call(
                holder,
                token,
                U256::ZERO,
                [&BALANCE_OF, holder.into_word().as_slice()].concat().into(),
                1_000_000,
            );
            evm.run_call(&Call { is_static: true, ..call }, &mut ())
        });
        reply
            .ok()
            .filter(|reply| reply.is_ok() && reply.output.len() == 32)
            .map(|reply| U256::from_be_slice(&reply.output))
    }

    pub fn show_address(&self, address: Address) -> String {
        match self.name_of(address) {
            _ if address.is_zero() => "address(0)".into(),
            Some(name) if name == self.spec.this() => self.spec.contract.name.clone(),
            Some(name) => self.spec.names[name].name.clone(),
            None => address.to_string(),
        }
    }

    pub fn show_as(&self, value: &DynSolValue, parameter: &Parameter) -> String {
        let member = value.as_uint().and_then(|(number, _)| parameter.members.get(usize::try_from(number).ok()?));
        member.cloned().unwrap_or_else(|| self.show(value))
    }

    pub fn show(&self, value: &DynSolValue) -> String {
        let list = |values: &[DynSolValue]| values.iter().map(|value| self.show(value)).collect::<Vec<_>>().join(", ");
        match value {
            DynSolValue::Bool(value) => value.to_string(),
            DynSolValue::Int(value, _) => value.to_string(),
            DynSolValue::Uint(value, _) => value.to_string(),
            DynSolValue::Address(address) => self.show_address(*address),
            DynSolValue::FixedBytes(word, size) => hex::encode_prefixed(&word[..*size]),
            DynSolValue::Bytes(bytes) => hex::encode_prefixed(bytes),
            DynSolValue::String(text) => string_literal(text.as_bytes()),
            DynSolValue::Array(values) | DynSolValue::FixedArray(values) => format!("[{}]", list(values)),
            other => other.as_fixed_seq().map_or_else(
                || hex::encode_prefixed(other.abi_encode_packed()),
                |values| format!("({})", list(values)),
            ),
        }
    }

    pub(super) fn show_revert(&self, reply: &Reply) -> String {
        let is_it = |error: &&alloy_json_abi::Error| reply.output.starts_with(error.selector().as_slice());
        match reply.status {
            Status::Revert if reply.output.is_empty() => "no reason given".into(),
            Status::Revert => match self.errors.iter().find(is_it) {
                Some(error) => error.name.clone(),
                None => {
                    let reason = alloy_sol_types::decode_revert_reason(&reply.output)
                        .filter(|reason| !reason.contains(char::is_control));
                    reason.map_or_else(
                        || reply.output.to_string(),
                        |reason| reason.trim_start_matches("revert: ").to_owned(),
                    )
                }
            },
            Status::OutOfFunds => "not enough ether".into(),
            Status::OutOfGas => "out of gas".into(),
            other => format!("{other:?}"),
        }
    }
}
