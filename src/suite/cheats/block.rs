//! Cheatcodes for the block and the transaction.

use foundry_compilers::artifacts::EvmVersion;

use super::table::prelude::*;
use crate::evm::{SpecId, spec_of};

pub fn add(vm: &mut Table) {
    vm.on("warp", |cx, (time,)| set(&mut cx.evm.env.block.timestamp, time));
    vm.on("roll", |cx, (number,)| set(&mut cx.evm.env.block.number, number));
    vm.on("coinbase", |cx, (address,)| set(&mut cx.evm.env.block.coinbase, address));
    vm.on("chainId", |cx, (id,)| set(&mut cx.evm.env.block.chain_id, small(id)?));
    vm.on("fee", |cx, (fee,)| set(&mut cx.evm.env.block.base_fee, small(fee)?));
    vm.on("txGasPrice", |cx, (price,)| set(&mut cx.evm.env.gas_price, small(price)?.into()));
    vm.on("getBlockTimestamp", |cx, ()| give(cx.evm.env.block.timestamp));
    vm.on("getBlockNumber", |cx, ()| give(cx.evm.env.block.number));
    vm.on("getChainId", |cx, ()| give(cx.evm.env.block.chain_id));
    vm.on("difficulty", |cx, (difficulty,)| {
        require!(cx.evm.env.spec < SpecId::MERGE, "it ended with Paris; use `vm.prevrandao`");
        set(&mut cx.evm.env.block.difficulty, difficulty)
    });
    vm.on("prevrandao", |cx, (value,)| prevrandao(cx, value));
    vm.on("prevrandao", |cx, (value,): (U256,)| prevrandao(cx, value.into()));
    vm.on("blobhashes", |cx, (hashes,)| {
        since(cx, SpecId::CANCUN).and_then(|()| set(&mut cx.evm.env.blob_hashes, hashes))
    });
    vm.on("getBlobhashes", |cx, ()| since(cx, SpecId::CANCUN).and_then(|()| give(cx.evm.env.blob_hashes.clone())));
    // Despite their names, these two deal in the excess blob gas, from which the fee follows.
    vm.on("blobBaseFee", |cx, (excess,)| {
        since(cx, SpecId::CANCUN)?;
        set(&mut cx.evm.env.block.excess_blob_gas, small(excess)?)
    });
    vm.on("getBlobBaseFee", |cx, ()| give(cx.evm.env.block.excess_blob_gas));
    vm.on("setBlockhash", |cx, (number, hash): (U256, B256)| {
        require!(number <= cx.evm.env.block.number, "block {number} is in the future");
        cx.evm.env.block_hashes.insert(small(number)?, hash);
        done()
    });
    vm.on("setEvmVersion", |cx, (name,): (String,)| set(&mut cx.evm.env.spec, spec_of(name.parse::<EvmVersion>()?)));
    vm.on("getEvmVersion", |cx, ()| give(cx.evm.env.spec.to_string().to_lowercase()));
}

fn prevrandao(cx: &mut Cx, value: B256) -> Answer {
    since(cx, SpecId::MERGE)?;
    set(&mut cx.evm.env.block.prevrandao, value)
}

pub fn since(cx: &Cx, spec: SpecId) -> Result<(), Stop> {
    require!(cx.evm.env.spec >= spec, "it needs the EVM of {spec} or later");
    Ok(())
}

pub fn small(number: U256) -> Result<u64, Stop> {
    number.try_into().map_err(|_| format!("{number} is not below 2^64").into())
}
