//! The assertions behind forge-std's. Their messages are forge's, since tests compare them.

use std::cmp::Ordering;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{
    I256, U512,
    utils::{ParseUnits, Unit},
};

use super::{FAILED_SLOT, VM, table::prelude::*};
use crate::suite::reasons::plain;

pub const TYPES: [&str; 7] = ["bool", "uint256", "int256", "address", "bytes32", "string", "bytes"];
const NUMBERS: [&str; 2] = ["uint256", "int256"];
/// 100% is 1e18.
const PERCENT_DECIMALS: u8 = 16;

/// Why an assertion on some values fails, given the decimals to show them with.
type Check = fn(&[DynSolValue], Option<u8>) -> Option<String>;

pub fn add(vm: &mut Table) {
    for (name, wanted) in [("assertTrue", true), ("assertFalse", false)] {
        vm.on(
            name,
            move |cx, (value,): (bool,)| if value == wanted { done() } else { fail(cx, "assertion failed".into()) },
        );
        vm.on(name, move |cx, (value, text): (bool, String)| if value == wanted { done() } else { fail(cx, text) });
    }
    let equalities: [(_, Check); 2] = [
        ("assertEq", |values, decimals| unless(values[0] == values[1], "!=", values, decimals)),
        ("assertNotEq", |values, decimals| unless(values[0] != values[1], "==", values, decimals)),
    ];
    let orders: [(_, Check); 4] = [
        ("assertGt", |values, decimals| unless(order(values).is_gt(), "<=", values, decimals)),
        ("assertGe", |values, decimals| unless(order(values).is_ge(), "<", values, decimals)),
        ("assertLt", |values, decimals| unless(order(values).is_lt(), ">=", values, decimals)),
        ("assertLe", |values, decimals| unless(order(values).is_le(), ">", values, decimals)),
    ];
    for (name, check) in equalities {
        for ty in TYPES {
            let array = format!("{ty}[]");
            add_forms(vm, name, &[&array, &array], check);
            if !NUMBERS.contains(&ty) {
                add_forms(vm, name, &[ty, ty], check);
            }
        }
    }
    for ty in NUMBERS {
        equalities.iter().chain(&orders).for_each(|&(name, check)| add_forms(vm, name, &[ty, ty], check));
        add_forms(vm, "assertApproxEqAbs", &[ty, ty, "uint256"], absolutely_close);
        add_forms(vm, "assertApproxEqRel", &[ty, ty, "uint256"], relatively_close);
    }
}

/// With and without a message; for numbers, also with decimals.
fn add_forms(vm: &mut Table, name: &str, types: &[&str], check: Check) {
    let count = types.len();
    let decimal = NUMBERS.contains(&types[0]).then_some(("Decimal", &["uint256"][..]));
    for (suffix, more) in [("", &[][..])].into_iter().chain(decimal) {
        for message in [&[][..], &["string"]] {
            vm.on_values(&format!("{name}{suffix}"), &[types, more, message].concat(), move |cx, values| {
                let decimals =
                    values.get(count).and_then(DynSolValue::as_uint).map(|(number, _)| number.saturating_to());
                let Some(why) = check(values, decimals) else { return done() };
                let message = values[count..].last().and_then(DynSolValue::as_str);
                fail(cx, format!("{}: {why}", message.unwrap_or("assertion failed")))
            });
        }
    }
}

fn fail(cx: &mut Cx, message: String) -> Answer {
    if cx.session.config.assertions_revert {
        return Err(Stop::Data(error_data(message)));
    }
    cx.evm.state.sstore(VM, FAILED_SLOT, U256::ONE);
    done()
}

fn unless(holds: bool, opposite: &str, values: &[DynSolValue], decimals: Option<u8>) -> Option<String> {
    (!holds).then(|| format!("{} {opposite} {}", shown(&values[0], decimals), shown(&values[1], decimals)))
}

fn order(values: &[DynSolValue]) -> Ordering {
    (values[0].as_uint(), values[0].as_int()).cmp(&(values[1].as_uint(), values[1].as_int()))
}

fn word(value: &DynSolValue) -> U256 {
    value.as_word().unwrap_or_default().into()
}

fn distance(values: &[DynSolValue]) -> U256 {
    let (high, low) = if order(values).is_gt() { (&values[0], &values[1]) } else { (&values[1], &values[0]) };
    word(high).wrapping_sub(word(low))
}

fn absolutely_close(values: &[DynSolValue], decimals: Option<u8>) -> Option<String> {
    let (real, most) = (distance(values), word(&values[2]));
    let pair = unless(real <= most, "!~=", values, decimals)?;
    Some(format!("{pair} (max delta: {}, real delta: {})", scaled(most, decimals), scaled(real, decimals)))
}

fn relatively_close(values: &[DynSolValue], decimals: Option<u8>) -> Option<String> {
    let base = values[1].as_int().map_or_else(|| word(&values[1]), |(number, _)| number.unsigned_abs());
    let real = (U512::from(distance(values)) * U512::from(10_u64.pow(18))).checked_div(U512::from(base));
    let Ok(real) = real.map(|real| U256::checked_from_limbs_slice(real.as_limbs()).ok_or(())).transpose() else {
        return Some("overflow in delta calculation".to_owned());
    };
    let most = word(&values[2]);
    let pair = unless(real.map_or(order(values).is_eq(), |real| real <= most), "!~=", values, decimals)?;
    let percent = |share| format!("{}%", scaled(share, Some(PERCENT_DECIMALS)));
    Some(format!("{pair} (max delta: {}, real delta: {})", percent(most), real.map_or("undefined".to_owned(), percent)))
}

fn shown(value: &DynSolValue, decimals: Option<u8>) -> String {
    match *value {
        DynSolValue::Uint(number, _) => scaled(number, decimals),
        DynSolValue::Int(number, _) if number < I256::ZERO => format!("-{}", scaled(number.unsigned_abs(), decimals)),
        DynSolValue::Int(number, _) => scaled(number.into_raw(), decimals),
        _ => plain(value),
    }
}

fn scaled(number: U256, decimals: Option<u8>) -> String {
    decimals.and_then(Unit::new).map_or_else(|| number.to_string(), |unit| ParseUnits::U256(number).format_units(unit))
}
