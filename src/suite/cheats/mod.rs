//! Cheatcodes. Each file has a topic's state, its handlers, and what it does to the calls in between.

mod accounts;
mod artifacts;
mod asserts;
mod block;
mod broadcast;
mod chains;
mod console;
mod control;
mod debug;
mod deployments;
mod diff_summary;
mod diffs;
mod disk;
mod eip712;
mod emits;
mod environment;
mod expected_calls;
mod ffi;
mod files;
mod forks;
mod gas;
mod hooks;
mod json;
mod json_values;
mod keys;
mod memory;
mod mocks;
mod pranks;
mod random;
mod recording;
mod reverts;
mod rpc;
mod snapshots;
mod strings;
mod surroundings;
mod table;
mod transactions;

use std::{collections::BTreeMap, sync::Arc};

use alloy_primitives::{Address, U256, address, b256};

pub use console::log_line;
pub use surroundings::Surroundings;

use super::config::TestConfig;

pub const VM: Address = address!("0x7109709ECfa91a80626fF3989D68f67F5b1DD12D");
pub const CONSOLE: Address = address!("0x000000000000000000636F6e736F6c652e6c6f67");
/// Who calls `setUp` and invariants, and by default the tests.
pub const CALLER: Address = address!("0x1804c8AB1F12E6bbf3894d4083f33e07309d1f38");
pub const CREATE2_FACTORY: Address = address!("0x4e59b44847b379578588920ca78fbf26c0b4956c");
/// `bytes32("failed")`: the slot of [`VM`] that ds-test's assertions set.
pub const FAILED_SLOT: U256 =
    U256::from_be_bytes(b256!("0x6661696c65640000000000000000000000000000000000000000000000000000").0);
/// The revert data of `vm.assume(false)`, and how that of `vm.skip(true)` starts.
pub const REJECTED: &[u8] = b"FOUNDRY::ASSUME";
pub const SKIPPED: &[u8] = b"FOUNDRY::SKIP";

/// What cheatcodes have set. It is cloned for every case, so whatever may be large is shared until written to.
#[derive(Clone, Default, PartialEq)]
pub struct Cheats {
    pranks: Vec<pranks::Prank>,
    broadcast: Option<broadcast::Broadcast>,
    mocks: Shared<mocks::Mocks>,
    expected_revert: Option<reverts::ExpectedRevert>,
    assumed_no_revert: Option<reverts::AssumedNoRevert>,
    expected_emits: Vec<emits::ExpectedEmit>,
    expected_calls: Vec<expected_calls::ExpectedCall>,
    expected_creates: Vec<expected_calls::ExpectedCreate>,
    intercepts_create: bool,
    safe_memory: memory::SafeMemory,
    recording: Shared<recording::Recording>,
    diffs: Option<diffs::Diffs>,
    debug_steps: Option<Vec<debug::DebugStep>>,
    gas: gas::GasNotes,
    /// For isolated calls.
    access_list: Vec<(Address, Vec<alloy_primitives::B256>)>,
    randomness: random::Randomness,
    arbitrary: Shared<random::ArbitraryStorage>,
    snapshots: snapshots::Snapshots,
    /// An assertion failed, and then a snapshot's restore erased its flag.
    pub failed_before_restore: bool,
    forks: Shared<forks::Forks>,
    labels: Shared<BTreeMap<Address, String>>,
    keys: Shared<keys::Keys>,
    variables: Shared<BTreeMap<String, String>>,
    files: Shared<disk::Files>,
    json: Shared<json::Objects>,
}

impl Cheats {
    pub fn new(config: &TestConfig) -> Self {
        let mut cheats = Self::default();
        if !config.labels.is_empty() {
            cheats.labels.edit().clone_from(&config.labels);
        }
        cheats
    }

    pub fn label(&self, address: Address) -> Option<&str> {
        self.labels.get()?.get(&address).map(String::as_str)
    }

    /// Forgets what forge does not carry from `setUp` into the tests.
    pub fn end_set_up(&mut self) {
        if self.files.get().is_some() {
            self.files.edit().close_all();
        }
    }

    /// Whether a call might go otherwise under the two, on the same state.
    pub fn steers_calls_unlike(&self, other: &Self) -> bool {
        self.pranks != other.pranks
            || self.mocks != other.mocks
            || self.expected_revert != other.expected_revert
            || self.arbitrary != other.arbitrary
    }

    /// For a run that clones them often: threads that share a count of references wait for each other.
    pub fn unshare(&mut self) {
        self.forks.edit();
        if self.labels.get().is_some() {
            self.labels.edit();
        }
    }
}

/// A copy-on-write value that costs nothing to clone until it is first written to.
#[derive(Clone, Default)]
struct Shared<T>(Option<Arc<T>>);

impl<T: Clone + Default> Shared<T> {
    fn get(&self) -> Option<&T> {
        self.0.as_deref()
    }

    fn edit(&mut self) -> &mut T {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        matches!((&self.0, &other.0), (Some(a), Some(b)) if Arc::ptr_eq(a, b)) || self.0 == other.0
    }
}
