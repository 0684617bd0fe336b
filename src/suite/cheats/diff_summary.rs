//! `getStateDiff`: what the recorded accesses have changed, account by account.

use std::{collections::BTreeMap, fmt::Write};

use serde_json::json;

use super::{diffs::accesses, table::prelude::*};

/// Values before and after.
#[derive(Default)]
struct Change {
    balance: Option<[U256; 2]>,
    nonce: Option<[u64; 2]>,
    slots: BTreeMap<B256, [B256; 2]>,
}

pub fn add(vm: &mut Table) {
    vm.on("getStorageSlots", |cx, _: (Address, String)| {
        without_layout(cx).and(Err("there is no storage layout".into()))
    });
    vm.on("getStateDiff", |cx, ()| {
        let mut text = String::new();
        for (account, change) in changes(cx)? {
            writeln!(text, "{account}")?;
            let [label, contract] = names(cx, account);
            label.iter().try_for_each(|label| writeln!(text, "label: {label}"))?;
            contract.iter().try_for_each(|contract| writeln!(text, "contract: {contract}"))?;
            change
                .balance
                .iter()
                .filter(|[a, b]| a != b)
                .try_for_each(|[a, b]| writeln!(text, "- balance diff: {a} → {b}"))?;
            change
                .nonce
                .iter()
                .filter(|[a, b]| a != b)
                .try_for_each(|[a, b]| writeln!(text, "- nonce diff: {a} → {b}"))?;
            text += if change.slots.is_empty() { "" } else { "- state diff:\n" };
            change.slots.iter().try_for_each(|(slot, [a, b])| writeln!(text, "@ {slot}: {a} → {b}"))?;
            text.push('\n');
        }
        give(text)
    });
    vm.on("getStateDiffJson", |cx, ()| {
        fn pair(values: [impl serde::Serialize; 2]) -> serde_json::Value {
            json!({ "previousValue": values[0], "newValue": values[1] })
        }
        let mut all = BTreeMap::new();
        for (account, Change { balance, nonce, slots }) in changes(cx)? {
            let [label, contract] = names(cx, account);
            let slots: BTreeMap<_, _> = slots.into_iter().map(|(slot, values)| (slot, pair(values))).collect();
            let (balance, nonce) = (balance.map(pair), nonce.map(pair));
            all.insert(account, json!({ "label": label, "contract": contract, "balanceDiff": balance, "nonceDiff": nonce, "stateDiff": slots }));
        }
        give(serde_json::to_string(&all)?)
    });
}

fn without_layout(cx: &Cx) -> Result<(), Stop> {
    let has_layout = cx.session.config.extra_output.iter().any(|output| output == "storageLayout");
    if has_layout { Err(Stop::Unsupported("scx does not read storage layouts".to_owned())) } else { Ok(()) }
}

fn changes(cx: &Cx) -> Result<BTreeMap<Address, Change>, Stop> {
    without_layout(cx)?;
    let mut changes = BTreeMap::<_, Change>::new();
    for access in accesses(cx) {
        if access.balance[0] != access.balance[1] {
            changes.entry(access.account).or_default().balance.get_or_insert(access.balance)[1] = access.balance[1];
        }
        if access.nonce[0] != access.nonce[1] {
            changes.entry(access.account).or_default().nonce.get_or_insert(access.nonce)[1] = access.nonce[1];
        }
        for &(account, slot, _, old, new, _) in access.slots.iter().filter(|slot| slot.2 && !slot.5) {
            changes.entry(account).or_default().slots.entry(slot).or_insert([old, new])[1] = new;
        }
    }
    Ok(changes)
}

/// An account's label and contract.
fn names(cx: &mut Cx, account: Address) -> [Option<String>; 2] {
    let contracts = &cx.session.runner.contracts;
    let contract =
        contracts.identify(cx.evm.state.code(account).original_byte_slice()).map(|at| &contracts.artifacts()[at]);
    [cx.cheats().label(account).map(str::to_owned), contract.map(|it| format!("{}:{}", it.path, it.name))]
}
