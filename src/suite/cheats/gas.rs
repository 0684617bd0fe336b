//! Gas metering, gas snapshots, and what is warm.

use revm::interpreter::Gas;

use super::{Cheats, table::prelude::*};

/// What forge takes off a section's gas for the call that ends it, and that call's own price.
const SECTION_OVERHEAD: u64 = 171 + 100;

#[derive(Clone, Default)]
pub struct GasNotes {
    pub paused: bool,
    last_call: Option<Gas>,
    /// The name of the section that is being measured, and the gas that its frame had at its start.
    section: Option<(Option<String>, u64)>,
}

/// Figures differ from build to build, and a run that reads one says so in its usage.
impl PartialEq for GasNotes {
    fn eq(&self, other: &Self) -> bool {
        self.paused == other.paused && self.section.is_some() == other.section.is_some()
    }
}

impl GasNotes {
    pub fn note_call(&mut self, gas: &Gas) {
        self.last_call = Some(*gas);
    }
}

impl Cheats {
    /// Returns what that costs, by EIP-2930.
    pub(super) fn warm_access_list(&self, evm: &mut Evm) -> u64 {
        let warm = |(account, keys): &(Address, Vec<B256>)| {
            evm.state.warm(*account);
            keys.iter().for_each(|&key| _ = evm.state.sload(*account, key.into()));
            2400 + 1900 * keys.len() as u64
        };
        self.access_list.iter().map(warm).sum()
    }
}

pub fn add(vm: &mut Table) {
    vm.on("pauseGasMetering", |cx, ()| pause(cx, true));
    vm.on("resumeGasMetering", |cx, ()| pause(cx, false));
    vm.on("resetGasMetering", |cx, ()| {
        cx.evm.meter.refill = true;
        pause(cx, false)
    });
    vm.on("lastCallGas", |cx, ()| {
        cx.evm.meter.saw_gas = true;
        let gas = last_call(cx)?;
        give((gas.limit(), gas.total_gas_spent(), 0_u64, gas.refunded(), gas.remaining()))
    });
    // A group may come before the name.
    for names in [&["string"][..], &["string", "string"]] {
        vm.on_values("snapshotValue", &[names, &["uint256"]].concat(), |cx, _| compared(cx).and(done()));
        vm.on_values("snapshotGasLastCall", names, |cx, _| {
            let gas = last_call(cx)?;
            report(cx, gas.total_gas_spent())
        });
        vm.on_values("startSnapshotGas", names, |cx, values| {
            require!(cx.cheats().gas.section.is_none(), "a section is already being measured");
            let section = (values.last().and_then(|name| name.as_str()).map(str::to_owned), cx.evm.meter.caller_gas);
            set(&mut cx.cheats().gas.section, Some(section))
        });
    }
    for names in [&[][..], &["string"], &["string", "string"]] {
        vm.on_values("stopSnapshotGas", names, |cx, values| {
            let is_named =
                |(name, _): &mut (Option<String>, _)| values.len() < 2 || name.as_deref() == values[1].as_str();
            let (_, start) = cx.cheats().gas.section.take_if(is_named).ok_or("no such section is being measured")?;
            report(cx, start.saturating_sub(cx.evm.meter.caller_gas + SECTION_OVERHEAD))
        });
    }
    vm.on("cool", |cx, (account,)| {
        cx.evm.state.cool_slots_of(account);
        done()
    });
    for (name, cold) in [("coolSlot", true), ("warmSlot", false)] {
        vm.on(name, move |cx, (account, key): (Address, B256)| {
            cx.evm.state.set_cold_slot(account, key.into(), cold);
            done()
        });
    }
    vm.on("accessList", |cx, (list,): (Vec<(Address, Vec<B256>)>,)| set(&mut cx.cheats().access_list, list));
    vm.on("noAccessList", |cx, ()| set(&mut cx.cheats().access_list, Vec::new()));
}

fn pause(cx: &mut Cx, paused: bool) -> Answer {
    cx.evm.meter.paused = paused;
    set(&mut cx.cheats().gas.paused, paused)
}

fn last_call(cx: &Cx) -> Result<Gas, Stop> {
    cx.session.cheats.gas.last_call.ok_or("no call has been made yet".into())
}

/// forge writes snapshots to files, which scx does not.
fn compared(cx: &Cx) -> Result<(), Stop> {
    let why = "scx does not compare gas snapshots with their files, as `gas_snapshot_check` asks";
    if cx.session.config.gas_snapshot_check { Err(Stop::Unsupported(why.to_owned())) } else { Ok(()) }
}

fn report(cx: &mut Cx, gas: u64) -> Answer {
    compared(cx)?;
    cx.evm.meter.saw_gas |= cx.surroundings().uses_snapshot_figures();
    give(gas)
}
