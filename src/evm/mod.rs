//! revm's interpreter on a copy-on-write world: calls, creates, forks and probes.
//!
//! ```text
//! evm.load(&world, &env);                      // microseconds, whatever the world's size
//! let reply = evm.call(from, to, value, data); // as many transactions as needed
//! let next = evm.state.world();                // `world` itself is unchanged
//! ```
//!
//! Frames recurse on the native stack, and 1,024 of them need a few megabytes of it.

mod env;
mod footprint;
mod fork;
mod frame;
mod host;
mod memo;
mod message;
mod meter;
mod opcodes;
mod probe;
mod rpc;
mod state;
#[cfg(test)]
mod tests;
mod traces;
mod transaction;
mod world;

use std::{cell::RefCell, rc::Rc};

use alloy_primitives::{Address, Bytes, Log, U256};
use revm::{
    bytecode::Bytecode,
    context_interface::cfg::GasParams,
    interpreter::Interpreter,
    precompile::{PrecompileSpecId, Precompiles},
};

pub use env::{Block, Env, SpecId, spec_of};
pub use footprint::{Deviation, Footprint};
pub use fork::{Endpoints, Fork};
use memo::Hashes;
pub use memo::Memo;
pub use message::{Call, CallScheme, Create, Hooks, Reply, Status};
pub use meter::{Abort, Meter};
pub use opcodes::Opcodes;
use opcodes::Table;
pub use probe::{Probe, Sent, SharedProbe, marked_site, marker};
pub use rpc::Endpoint;
pub use state::State;
use traces::{Programs, Registers, SharedProgram};
pub use world::{Account, World};

/// One thread's machine. It is dear to make and cheap to [`load`](Self::load), so keep it.
pub struct Evm {
    pub state: State,
    pub env: Env,
    pub meter: Meter,
    pub probe: Option<SharedProbe>,
    /// Every log, also of frames that revert, where there is a list to add to.
    pub logs: Option<Vec<Log>>,
    /// See [`Probe::only_site`].
    only_site: Option<u32>,
    /// How many frames are running.
    depth: usize,
    /// The memory of the frames that wait for the running one.
    memory_held: u64,
    #[expect(clippy::vec_box, reason = "a frame is moved in and out on every call")]
    idle_frames: Vec<Box<Interpreter>>,
    rules: Rules,
    /// Those used before, with their traces.
    other_rules: Vec<Rules>,
    traps: Opcodes,
    /// The instructions of `rules`, with the traps set.
    table: Rc<Table>,
    /// The running frame's.
    program: Option<SharedProgram>,
    /// Lent to the running trace.
    registers: Option<Box<Registers>>,
    last_log: Option<Log>,
    analysed: Memo<Bytes, Bytecode>,
    hashes: Hashes,
    precompiled: Memo<(Address, Bytes), (u64, Bytes)>,
}

/// What depends on the EVM version, the price list and whether a footprint is kept.
struct Rules {
    spec: SpecId,
    cheap_gas: bool,
    notes_code: bool,
    gas: GasParams,
    precompiles: &'static Precompiles,
    table: Rc<Table>,
    /// `table` with the traps that have been set before.
    trapping: Vec<(Opcodes, Rc<Table>)>,
    programs: Programs,
}

impl Rules {
    fn new(spec: SpecId, cheap_gas: bool, notes_code: bool) -> Self {
        let precompiles = Precompiles::new(PrecompileSpecId::from_spec_id(spec));
        let table = Table::new(spec, cheap_gas, notes_code).into();
        let gas = GasParams::new_spec(spec);
        Self {
            spec,
            cheap_gas,
            notes_code,
            gas,
            precompiles,
            table,
            trapping: Vec::new(),
            programs: Programs::default(),
        }
    }

    fn table_with(&mut self, traps: Opcodes) -> Rc<Table> {
        let known = self.trapping.iter().find(|(set, _)| *set == traps).map(|(_, table)| table.clone());
        known.unwrap_or_else(|| self.trapping.push_mut((traps, self.table.with_traps(traps).into())).1.clone())
    }
}

impl Default for Evm {
    fn default() -> Self {
        let env = Env::default();
        let rules = Rules::new(env.spec, false, false);
        Self {
            state: State::default(),
            env,
            meter: Meter::default(),
            probe: None,
            logs: None,
            only_site: None,
            depth: 0,
            memory_held: 0,
            idle_frames: Vec::new(),
            table: rules.table.clone(),
            rules,
            traps: Opcodes::NONE,
            other_rules: Vec::new(),
            program: None,
            registers: None,
            last_log: None,
            analysed: Memo::holding(16 << 20),
            hashes: Hashes::default(),
            precompiled: Memo::holding(4 << 20),
        }
    }
}

impl Evm {
    /// Lends this thread's machine, which holds whatever its last user left: [`load`](Self::load) it first.
    pub fn with_pooled<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static IDLE: RefCell<Option<Box<Evm>>> = const { RefCell::new(None) });
        let mut evm = IDLE.take().unwrap_or_default();
        let result = work(&mut evm);
        evm.probe = None;
        IDLE.set(Some(evm));
        result
    }

    /// Starts afresh from a world, with no traps and a new meter.
    pub fn load(&mut self, world: &World, env: &Env) {
        self.state.load(world);
        self.env.clone_from(env);
        (self.meter, self.logs) = (Meter::default(), None);
        self.set_traps(Opcodes::NONE);
    }

    /// How many frames are running: 1 in the code that a transaction calls.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn is_precompile(&self, address: &Address) -> bool {
        self.rules.precompiles.contains(address)
    }

    /// Has [`Hooks::before`] called for these opcodes. All others run at full speed.
    pub fn set_traps(&mut self, traps: Opcodes) {
        if traps != self.traps {
            self.traps = traps;
            self.table = self.rules.table_with(traps);
        }
    }

    /// Why the run was given up, if it was. No reply means anything after that.
    pub fn aborted(&self) -> Option<Abort> {
        self.state.fault.clone().map(Abort::Fault).or_else(|| self.meter.abort.clone())
    }

    /// Code with its jump table, which is worked out once however often the same code is deployed.
    pub fn analyse(&mut self, code: &Bytes) -> Bytecode {
        if let Some(known) = self.analysed.get(code) {
            return known.clone();
        }
        let analysed = Bytecode::new_legacy(code.clone());
        self.analysed.insert(analysed.original_bytes(), analysed.clone(), code.len() + 256);
        analysed
    }

    #[inline(always)]
    fn read_probe(&self, site: u32) -> U256 {
        U256::from(self.probe.as_ref().map_or(0, |probe| probe.borrow_mut().read(site)))
    }

    /// Takes the operands as the opcode has them.
    #[inline(always)]
    fn report_to_probe(&self, site: u32, a: &U256, masked_b: &U256) {
        if let Some(probe) = self.probe.as_ref().filter(|_| self.only_site.is_none()) {
            probe.borrow_mut().report(site, *a, masked_b ^ marker(site));
        }
    }

    /// An account's code, for a caller that looks at its bytes.
    pub fn read_code(&mut self, address: Address) -> Bytecode {
        let code = self.state.code(address).clone();
        self.note_code(code.len(), 0, code.len());
        code
    }

    fn note_code(&mut self, length: usize, start: usize, count: usize) {
        if let Some(footprint) = &mut self.state.footprint {
            footprint.note_code(length, start..start.saturating_add(count));
        }
    }

    /// Follows a change to `env.spec`, `meter.cheap_gas` or `state.footprint`.
    fn update_rules(&mut self) {
        let (spec, cheap_gas, notes_code) = (self.env.spec, self.meter.cheap_gas, self.state.footprint.is_some());
        let apply = |rules: &Rules| (rules.spec, rules.cheap_gas, rules.notes_code) == (spec, cheap_gas, notes_code);
        if !apply(&self.rules) {
            let known = self.other_rules.iter().position(apply).map(|place| self.other_rules.swap_remove(place));
            let next = known.unwrap_or_else(|| Rules::new(spec, cheap_gas, notes_code));
            self.other_rules.push(std::mem::replace(&mut self.rules, next));
            self.table = self.rules.table_with(self.traps);
            self.precompiled.clear();
        }
    }
}
