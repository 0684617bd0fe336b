//! Cheatcodes for accounts and their storage.

use std::collections::BTreeMap;

use alloy_primitives::U64;
use revm::bytecode::Bytecode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{CALLER, CONSOLE, CREATE2_FACTORY, VM, block::small, keys::Wallet, table::prelude::*};

/// An entry of a genesis file's `alloc`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Allocation {
    balance: U256,
    nonce: U64,
    code: Option<Bytes>,
    storage: BTreeMap<U256, U256>,
}

pub fn add(vm: &mut Table) {
    vm.on("deal", |cx, (account, balance)| {
        cx.evm.state.warm(account);
        cx.evm.state.set_balance(account, balance);
        done()
    });
    vm.on("etch", |cx, (account, code): (Address, Bytes)| {
        touch(cx, account)?;
        etch(cx.evm, account, code)
    });
    vm.on("load", |cx, (account, key): (Address, B256)| {
        touch(cx, account)?;
        cx.session.cheats.fill_arbitrary_slot(cx.evm, account, key.into());
        give(cx.evm.state.sload(account, key.into()).0)
    });
    vm.on("store", |cx, (account, key, value): (Address, B256, B256)| {
        touch(cx, account)?;
        cx.evm.state.sstore(account, key.into(), value.into());
        done()
    });
    vm.on("getNonce", |cx, (account,)| give(cx.evm.state.nonce(account)));
    vm.on("getNonce", |cx, (wallet,): (Wallet,)| give(cx.evm.state.nonce(wallet.0)));
    vm.on("setNonceUnsafe", |cx, (account, nonce)| set_nonce(cx, account, nonce));
    vm.on("setNonce", |cx, (account, nonce)| {
        let current = cx.evm.state.nonce(account);
        require!(nonce >= current, "the nonce cannot go down from {current} to {nonce}");
        set_nonce(cx, account, nonce)
    });
    vm.on("resetNonce", |cx, (account,)| {
        let is_contract = !cx.evm.state.code(account).is_empty();
        set_nonce(cx, account, is_contract.into())
    });
    vm.on("label", |cx, (account, label): (Address, String)| {
        label_as(cx, account, label);
        done()
    });
    vm.on("getLabel", |cx, (account,)| {
        give(cx.cheats().label(account).map_or_else(|| format!("unlabeled:{account}"), str::to_owned))
    });
    vm.on("computeCreateAddress", |_, (deployer, nonce): (Address, _)| give(deployer.create(small(nonce)?)));
    vm.on("computeCreate2Address", |_, (salt, hash): (B256, B256)| give(CREATE2_FACTORY.create2(salt, hash)));
    vm.on("computeCreate2Address", |_, (salt, hash, deployer): (B256, B256, Address)| {
        give(deployer.create2(salt, hash))
    });
    vm.on("cloneAccount", |cx, (source, target)| {
        let (code, state) = (cx.evm.read_code(source), &mut cx.evm.state);
        let allocation = Allocation {
            balance: state.balance(source),
            nonce: U64::from(state.nonce(source)),
            code: Some(code.original_bytes()),
            storage: state.slots_in_use(source),
        };
        cx.cheats().persist([target]);
        allocate(cx.evm, target, allocation)
    });
    vm.on("loadAllocs", |cx, (path,): (String,)| {
        let path = cx.resolve(&path);
        let mut file: Value = serde_json::from_slice(&cx.read(&path)?)?;
        let allocations = file.get_mut("alloc").map(Value::take).unwrap_or(file);
        for (account, allocation) in BTreeMap::<Address, Allocation>::deserialize(allocations)? {
            allocate(cx.evm, account, allocation)?;
        }
        done()
    });
    vm.on("dumpState", |cx, (path,): (String,)| {
        let (path, dump) = (cx.resolve(&path), dump(cx));
        cx.write(&path, dump.to_string().into_bytes().into())
    });
}

/// An account that a cheatcode is about to change.
fn touch(cx: &mut Cx, account: Address) -> Result<(), Stop> {
    require!(!cx.evm.is_precompile(&account), "cannot use precompile {account} as an argument");
    cx.evm.state.warm(account);
    Ok(())
}

fn etch(evm: &mut Evm, account: Address, code: Bytes) -> Answer {
    let code = if code.starts_with(&[0xef, 0x01]) { Bytecode::new_raw_checked(code)? } else { evm.analyse(&code) };
    evm.state.set_code(account, code);
    done()
}

fn set_nonce(cx: &mut Cx, account: Address, nonce: u64) -> Answer {
    cx.evm.state.warm(account);
    cx.evm.state.set_nonce(account, nonce);
    done()
}

pub fn label_as(cx: &mut Cx, account: Address, label: String) {
    if cx.cheats().label(account) != Some(&label) {
        cx.cheats().labels.edit().insert(account, label);
    }
}

fn allocate(evm: &mut Evm, account: Address, allocation: Allocation) -> Answer {
    evm.state.set_balance(account, allocation.balance);
    evm.state.set_nonce(account, allocation.nonce.to());
    for (key, value) in allocation.storage {
        evm.state.sstore(account, key, value);
    }
    allocation.code.map_or(done(), |code| etch(evm, account, code))
}

/// The accounts that the transaction has used, less forge's own.
fn dump(cx: &mut Cx) -> Value {
    let own = [VM, CALLER, CONSOLE, cx.session.address, cx.call.caller, cx.session.config.sender];
    let evm = &mut *cx.evm;
    let mut accounts: Vec<_> = evm.state.accounts_in_use().filter(|account| !own.contains(account)).collect();
    accounts.retain(|&account| !evm.state.is_empty(account));
    accounts.sort();
    let entry = |account: Address| {
        let slots =
            evm.state.slots_in_use(account).into_iter().map(|(key, value)| (B256::from(key), B256::from(value)));
        let entry = json!({
            "nonce": U64::from(evm.state.nonce(account)),
            "balance": evm.state.balance(account),
            "code": evm.read_code(account).original_bytes(),
            "storage": slots.collect::<BTreeMap<_, _>>(),
        });
        (format!("{account:#x}"), entry)
    };
    Value::Object(accounts.into_iter().map(entry).collect())
}
