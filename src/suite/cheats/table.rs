//! The `Vm` interface: each handler's argument types give its signature, its selector and its decoder.

use std::{fmt::Display, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Bytes, Selector, keccak256, map::HashMap};
use alloy_sol_types::{SolError, SolType, SolValue, abi::TokenSeq};

use super::*;
use crate::{
    evm::{Abort, Call, Evm, Reply, Status},
    suite::{reasons::CheatcodeError, session::Session},
};

/// A cheatcode call in progress.
pub struct Cx<'c, 'a> {
    pub session: &'c mut Session<'a>,
    pub evm: &'c mut Evm,
    pub call: &'c Call,
}

/// Why a cheatcode does not return. Any error converts to a `Message`.
pub enum Stop {
    /// It reverts with this, after its own name.
    Message(String),
    Data(Bytes),
    /// It is beyond scx, which ends the run.
    Unsupported(String),
}

pub type Answer = Result<Bytes, Stop>;
type Handler = Box<dyn Fn(&mut Cx, &[u8]) -> Answer + Send + Sync>;

#[derive(Default)]
pub struct Table(HashMap<Selector, (String, Handler)>);

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    #[rustfmt::skip]
    let topics: [fn(&mut Table); 31] = [
        accounts::add, artifacts::add, asserts::add, block::add, broadcast::add, chains::add, control::add, debug::add,
        deployments::add, diff_summary::add, diffs::add, eip712::add, emits::add, environment::add, expected_calls::add,
        ffi::add, files::add, forks::add, gas::add, json::add, keys::add, memory::add, mocks::add, pranks::add,
        random::add, recording::add, reverts::add, rpc::add, snapshots::add, strings::add, transactions::add,
    ];
    let mut table = Table::default();
    topics.into_iter().for_each(|add| add(&mut table));
    table
});

impl Table {
    pub fn on<A>(&mut self, name: &str, handler: impl Fn(&mut Cx, A) -> Answer + Send + Sync + 'static)
    where
        A: SolValue<SolType: SolType<RustType = A>>,
        for<'t> <A::SolType as SolType>::Token<'t>: TokenSeq<'t>,
    {
        let signature = format!("{name}{}", A::SolType::SOL_NAME);
        self.on_raw(&signature, move |cx, data| handler(cx, A::abi_decode_params(data)?));
    }

    /// For families of cheatcodes that differ only in a type.
    pub fn on_values(
        &mut self,
        name: &str,
        types: &[&str],
        handler: impl Fn(&mut Cx, &[DynSolValue]) -> Answer + Send + Sync + 'static,
    ) {
        let tuple = DynSolType::Tuple(types.iter().map(|ty| ty.parse().expect("a valid type")).collect());
        self.on_raw(&format!("{name}({})", types.join(",")), move |cx, data| {
            handler(cx, tuple.abi_decode_params(data)?.as_fixed_seq().unwrap_or_default())
        });
    }

    pub fn on_raw(&mut self, signature: &str, handler: impl Fn(&mut Cx, &[u8]) -> Answer + Send + Sync + 'static) {
        let name = signature.split('(').next().unwrap_or(signature).to_owned();
        let earlier = self.0.insert(Selector::from_slice(&keccak256(signature)[..4]), (name, Box::new(handler)));
        debug_assert!(earlier.is_none(), "{signature} has two handlers");
    }
}

impl Session<'_> {
    pub(super) fn cheat(&mut self, evm: &mut Evm, call: &Call) -> Reply {
        let revert = |output| Reply::free(Status::Revert, output, call.gas_limit);
        let Some((selector, arguments)) = call.input.split_first_chunk::<4>() else {
            return revert(error_data("a call to the cheatcodes needs a selector"));
        };
        let selector = Selector::from(selector);
        let (name, answer) = match TABLE.0.get(&selector) {
            Some((name, handler)) => (&name[..], handler(&mut Cx { session: self, evm, call }, arguments)),
            None => ("", Err(self.unknown_cheatcode(selector))),
        };
        self.consulted_cheats |= !name.starts_with("assert") && !matches!(name, "toString" | "load");
        match answer {
            Ok(output) => Reply::free(Status::Return, output, call.gas_limit),
            Err(Stop::Message(text)) => revert(error_data(format!("vm.{name}: {text}"))),
            Err(Stop::Data(output)) => revert(output),
            Err(Stop::Unsupported(why)) => {
                evm.meter.abort.get_or_insert(Abort::Fault(why));
                revert(Bytes::new())
            }
        }
    }

    /// Code that is given the address of `vm` as a token or a receiver calls it too, and forge reverts that.
    fn unknown_cheatcode(&self, selector: Selector) -> Stop {
        let interfaces = self.runner.contracts.artifacts().iter().filter(|artifact| {
            let name = artifact.name.to_lowercase();
            artifact.creation.bytes.is_empty() && (name.contains("vm") || name.contains("cheat"))
        });
        match interfaces.flat_map(|artifact| artifact.abi.functions()).find(|function| function.selector() == selector)
        {
            Some(function) => Stop::Unsupported(format!("scx lacks the cheatcode `vm.{}`", function.signature())),
            None => Stop::Data(error_data(format!("unknown cheatcode with selector {selector}"))),
        }
    }
}

impl Cx<'_, '_> {
    pub fn cheats(&mut self) -> &mut Cheats {
        &mut self.session.cheats
    }

    /// That of the frame that calls the cheatcode.
    pub fn depth(&self) -> usize {
        self.evm.depth()
    }
}

impl<E: Display> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Message(error.to_string())
    }
}

pub fn error_data(message: impl Into<String>) -> Bytes {
    CheatcodeError { message: message.into() }.abi_encode().into()
}

pub fn done() -> Answer {
    Ok(Bytes::new())
}

/// Returns one value; a tuple is a struct.
pub fn give(value: impl SolValue) -> Answer {
    Ok(value.abi_encode().into())
}

/// Sets something, and returns nothing.
pub fn set<T>(place: &mut T, value: T) -> Answer {
    *place = value;
    done()
}

/// Ends a handler with a message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::suite::cheats::table::Stop::Message(format!($($message)+)));
        }
    };
}
pub(super) use require;

/// What every topic's file needs.
pub mod prelude {
    pub use alloy_primitives::{Address, B256, Bytes, U256};
    pub use alloy_sol_types::SolValue;

    pub(in crate::suite::cheats) use super::require;
    pub use super::{Answer, Cx, Stop, Table, done, error_data, give, set};
    pub use crate::{
        evm::{Call, Evm, Reply, Status},
        suite::session::Session,
    };
}
