//! `snapshotState` and `revertToState`.

use std::sync::Arc;

use super::{Shared, forks::Forks, table::prelude::*};
use crate::evm::{Env, State};

/// By id.
#[derive(Clone, Default, PartialEq)]
pub struct Snapshots {
    taken: Vec<Option<Arc<Snapshot>>>,
    /// Those before this one were taken in earlier transactions.
    first_of_transaction: usize,
}

struct Snapshot {
    state: State,
    env: Env,
    forks: Shared<Forks>,
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.env == other.env && self.forks == other.forks && self.state.world() == other.state.world()
    }
}

impl Snapshots {
    pub fn outlive_transaction(&mut self) {
        self.first_of_transaction = self.taken.len();
    }
}

pub fn add(vm: &mut Table) {
    // Each has an older name too.
    for name in ["snapshotState", "snapshot"] {
        vm.on(name, |cx, ()| {
            let snapshot =
                Snapshot { state: cx.evm.state.clone(), env: cx.evm.env.clone(), forks: cx.cheats().forks.clone() };
            let taken = &mut cx.cheats().snapshots.taken;
            taken.push(Some(snapshot.into()));
            give(U256::from(taken.len() - 1))
        });
    }
    for name in ["revertToState", "revertTo"] {
        vm.on(name, |cx, (id,): (U256,)| give(restore(cx, id.saturating_to())));
        vm.on(&format!("{name}AndDelete"), |cx, (id,): (U256,)| {
            give(restore(cx, id.saturating_to()) && delete(cx, id.saturating_to()))
        });
    }
    for name in ["deleteStateSnapshot", "deleteSnapshot"] {
        vm.on(name, |cx, (id,): (U256,)| give(delete(cx, id.saturating_to())));
        vm.on(&format!("{name}s"), |cx, ()| {
            cx.cheats().snapshots.taken.fill(None);
            done()
        });
    }
}

fn restore(cx: &mut Cx, id: usize) -> bool {
    let Some(Some(snapshot)) = cx.cheats().snapshots.taken.get(id).cloned() else { return false };
    cx.session.cheats.failed_before_restore = cx.session.flagged_failure(cx.evm);
    cx.evm.state.restore(&snapshot.state, id >= cx.session.cheats.snapshots.first_of_transaction);
    (cx.evm.env.block, cx.evm.env.spec) = (snapshot.env.block, snapshot.env.spec);
    cx.evm.env.block_hashes.clone_from(&snapshot.env.block_hashes);
    cx.cheats().restore_forks(&snapshot.forks);
    true
}

fn delete(cx: &mut Cx, id: usize) -> bool {
    cx.cheats().snapshots.taken.get_mut(id).and_then(Option::take).is_some()
}
