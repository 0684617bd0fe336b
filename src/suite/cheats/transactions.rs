//! Running whole transactions: signed ones that a test supplies, and those of a fork's history.

use alloy_primitives::{U64, keccak256};
use alloy_rlp::{Decodable, Header, PayloadView};
use serde::Deserialize;
use serde_json::json;

use super::{forks, keys, rpc::ask, table::prelude::*};
use crate::evm::{Block, Create, Fork};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transaction {
    hash: B256,
    from: Address,
    to: Option<Address>,
    value: U256,
    input: Bytes,
    gas: U64,
    nonce: U64,
    /// What it offers, or paid, for each unit of gas.
    #[serde(default)]
    gas_price: U256,
    block_number: Option<U64>,
    authorization_list: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct FullBlock {
    transactions: Vec<Transaction>,
}

pub fn add(vm: &mut Table) {
    vm.on("transact", |cx, (hash,)| transact(cx, forks::active(cx)?, hash));
    vm.on("transact", |cx, (id, hash)| transact(cx, id, hash));
    vm.on("broadcastRawTransaction", |cx, (data,): (Bytes,)| {
        let transaction = decode(&data, &cx.evm.env.block)?;
        apply(cx, &transaction).and(done())
    });
    vm.on("executeTransaction", |cx, (data,): (Bytes,)| {
        let transaction = Transaction { gas_price: U256::ZERO, ..decode(&data, &cx.evm.env.block)? };
        let nonce = cx.evm.state.nonce(transaction.from);
        require!(transaction.nonce == U64::from(nonce), "the sender's nonce is {nonce}, not {}", transaction.nonce);
        let reply = apply(cx, &transaction)?;
        require!(reply.is_ok(), "transaction reverted: {}", reply.output);
        give(reply.output)
    });
}

fn transact(cx: &mut Cx, id: U256, hash: B256) -> Answer {
    let transaction = fetch(&forks::fork_of(cx, id)?, hash)?;
    on_fork(cx, id, |cx| apply(cx, &transaction).and(done()))
}

/// Takes a fork to just before a transaction.
pub fn roll_to(cx: &mut Cx, id: U256, hash: B256) -> Answer {
    let fork = forks::fork_of(cx, id)?;
    let number = fetch(&fork, hash)?.block_number.ok_or("the transaction is in no block")?;
    let block: FullBlock = ask(fork.endpoint(), "eth_getBlockByNumber", json!([number, true]))?;
    let header = cx.surroundings().endpoints.fork(fork.url(), Some(number.to())).map_err(Stop::Unsupported)?.block();
    forks::roll(cx, id, number.to::<u64>().saturating_sub(1))?;
    on_fork(cx, id, |cx| {
        cx.evm.env.block = header;
        let mut earlier = block.transactions.iter().take_while(|transaction| transaction.hash != hash);
        earlier.try_for_each(|transaction| apply(cx, transaction).map(drop)).and(done())
    })
}

fn on_fork(cx: &mut Cx, id: U256, work: impl FnOnce(&mut Cx) -> Answer) -> Answer {
    let why = || Stop::Unsupported("scx replays transactions only once some fork is selected".to_owned());
    let active = forks::active(cx).map_err(|_| why())?;
    forks::select(cx, id)?;
    let answer = work(cx);
    forks::select(cx, active).and(answer)
}

fn fetch(fork: &Fork, hash: B256) -> Result<Transaction, Stop> {
    ask::<Option<_>>(fork.endpoint(), "eth_getTransactionByHash", json!([hash]))?
        .ok_or("there is no such transaction".into())
}

fn apply(cx: &mut Cx, transaction: &Transaction) -> Result<Reply, Stop> {
    let &Transaction { from, to, value, gas_price, ref input, .. } = transaction;
    if transaction.authorization_list.is_some() {
        return Err(Stop::Unsupported("scx does not replay EIP-7702 transactions".to_owned()));
    }
    let (evm, gas_limit) = (&mut *cx.evm, transaction.gas.to::<u64>());
    let most = gas_price.saturating_mul(U256::from(gas_limit)).saturating_add(value);
    require!(evm.state.balance(from) >= most, "{from} cannot pay {most} wei");
    let outer = (evm.env.origin, evm.env.gas_price, cx.session.isolated);
    (evm.env.origin, evm.env.gas_price, cx.session.isolated) = (from, gas_price.saturating_to(), true);
    let reply = evm.isolated(from, to, input, gas_limit, |evm, gas_limit| match to {
        Some(to) => {
            evm.state.bump_nonce(from);
            let call = evm.plain_call(from, to, value, input.clone(), gas_limit);
            evm.run_call(&call, cx.session)
        }
        None => {
            evm.run_create(&Create { caller: from, salt: None, value, init_code: input.clone(), gas_limit }, cx.session)
        }
    });
    (evm.env.origin, evm.env.gas_price, cx.session.isolated) = outer;
    evm.meter.saw_gas |= !gas_price.is_zero();
    let (used, block) = (U256::from(reply.gas_used()), evm.env.block);
    let left = evm.state.balance(from).saturating_sub(used * gas_price);
    evm.state.set_balance(from, left);
    let tipped =
        evm.state.balance(block.coinbase).saturating_add(used * gas_price.saturating_sub(U256::from(block.base_fee)));
    evm.state.set_balance(block.coinbase, tipped);
    Ok(reply)
}

/// A legacy, EIP-2930 or EIP-1559 transaction.
fn decode(data: &[u8], block: &Block) -> Result<Transaction, Stop> {
    fn field<T: Decodable>(fields: &[&[u8]], place: usize) -> Result<T, Stop> {
        Ok(T::decode(&mut *fields.get(place).copied().as_mut().ok_or("the transaction lacks a field")?)?)
    }
    let (kind, mut list) = data.split_at(usize::from(data.first().is_some_and(|&first| first < 0x80)));
    let PayloadView::List(fields) = Header::decode_raw(&mut list)? else { return Err("that is no transaction".into()) };
    // Where the nonce and the gas limit are, and how many fields are signed.
    let (nonce, gas, signed) = match kind {
        [] => (0, 2, 6),
        [1] => (1, 3, 8),
        [2] => (1, 4, 9),
        _ => return Err(Stop::Unsupported(format!("scx does not decode transactions of type {}", kind[0]))),
    };
    let (v, r, s): (u64, U256, U256) =
        (field(&fields, signed)?, field(&fields, signed + 1)?, field(&fields, signed + 2)?);
    let mut payload = fields[..signed].concat();
    let chain = if kind.is_empty() { v.checked_sub(35).map(|v| v / 2) } else { Some(field(&fields, 0)?) };
    require!(chain.is_none_or(|chain| chain == block.chain_id), "the transaction is for another chain");
    if let ([], Some(chain)) = (kind, chain) {
        payload.extend([chain, 0, 0].iter().flat_map(alloy_rlp::encode));
    }
    let mut header = Vec::new();
    Header { list: true, payload_length: payload.len() }.encode(&mut header);
    let parity = (v % 2 == 1) != kind.is_empty();
    let price: U256 = field(&fields, gas - 1)?;
    Ok(Transaction {
        hash: keccak256(data),
        from: keys::recover(keccak256([kind, &header, &payload].concat()), parity, r.into(), s.into())?,
        to: Address::try_from(&field::<Bytes>(&fields, gas + 1)?[..]).ok(),
        value: field(&fields, gas + 2)?,
        input: field(&fields, gas + 3)?,
        gas: field(&fields, gas)?,
        nonce: field(&fields, nonce)?,
        gas_price: if kind == [2] {
            price.min(field::<U256>(&fields, 2)?.saturating_add(U256::from(block.base_fee)))
        } else {
            price
        },
        block_number: None,
        authorization_list: None,
    })
}
