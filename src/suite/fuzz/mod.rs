//! Inputs for fuzz, table and invariant tests.
//!
//! Even cases are drawn with the odds of forge's fuzzer. Odd ones are *sharp*: edge values, the project's constants,
//! known addresses, short arrays and equal arguments come up far more often, which is what tells mutants apart.
//! Nothing is drawn from bytecode, so that all builds of a project get the same inputs.

mod draw;
mod examples;
mod literals;
mod rng;
mod sharp;
mod state_words;

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{Function, Param};
use alloy_primitives::{Bytes, Selector, U256, hex, keccak256};

pub use draw::Draw;
pub use examples::Examples;
pub use literals::{Literals, SourceLiterals};
pub use rng::Rng;
pub use state_words::StateWords;

use super::reasons;

pub fn is_sharp(case: u32) -> bool {
    case % 2 == 1
}

/// Each test has its own inputs, so that tests of the same code try different ones.
pub fn seed_of(test: &str, seed: Option<U256>) -> u64 {
    let hash = keccak256([&seed.unwrap_or_default().to_be_bytes::<32>(), test.as_bytes()].concat());
    U256::from_be_bytes(hash.0).wrapping_to()
}

/// How to call a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameters {
    selector: Selector,
    /// Each name is in the form that `fixture…` functions are matched by.
    inputs: Vec<(String, DynSolType)>,
}

impl Parameters {
    pub fn of(function: &Function) -> Self {
        // Only fixed-point types are not resolved, and they fill one word too.
        let input = |input: &Param| (examples::key(&input.name), input.resolve().unwrap_or(DynSolType::Uint(8)));
        Self { selector: function.selector(), inputs: function.inputs.iter().map(input).collect() }
    }

    fn encode(&self, values: Vec<DynSolValue>) -> Bytes {
        [&self.selector[..], &DynSolValue::Tuple(values).abi_encode_params()].concat().into()
    }

    /// The arguments in some calldata.
    pub fn describe(&self, calldata: &[u8]) -> String {
        let types = DynSolType::Tuple(self.inputs.iter().map(|(_, ty)| ty.clone()).collect());
        match types.abi_decode_params(calldata.get(4..).unwrap_or_default()) {
            Ok(DynSolValue::Tuple(values)) => reasons::list(&values),
            _ => hex::encode_prefixed(calldata),
        }
    }
}
