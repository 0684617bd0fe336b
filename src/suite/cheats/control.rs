//! Cheatcodes that end a test, or ask about what runs it.

use std::time::{Duration, Instant, SystemTime};

use alloy_primitives::I256;
use semver::Version;

use super::{REJECTED, SKIPPED, table::prelude::*};
use crate::{interrupt, suite::forge::installed_version};

/// The forge that scx behaves as, where none is installed.
const REFERENCE: Version = Version::new(1, 7, 1);

pub fn add(vm: &mut Table) {
    vm.on("assume", |_, (holds,): (bool,)| if holds { done() } else { Err(Stop::Data(Bytes::from_static(REJECTED))) });
    vm.on("skip", |cx, (skips,)| skip(cx, skips, String::new()));
    vm.on("skip", |cx, (skips, reason)| skip(cx, skips, reason));
    // The first two of `ForgeContext` are `TestGroup` and `Test`.
    vm.on_raw("isContext(uint8)", |_, data| give(u16::abi_decode(data)? < 2));
    vm.on("getFoundryVersion", |_, ()| give(format!("{}+0000000000.0.scx", version())));
    vm.on("foundryVersionCmp", |_, (other,): (String,)| {
        give(I256::unchecked_from(version().cmp(&release(&other)?) as i8))
    });
    vm.on("foundryVersionAtLeast", |_, (other,): (String,)| give(version() >= release(&other)?));
    vm.on("unixTime", |cx, ()| {
        cx.session.outside.clock = true;
        give(SystemTime::UNIX_EPOCH.elapsed()?.as_millis())
    });
    vm.on("sleep", |_, (milliseconds,): (U256,)| {
        let (start, length) = (Instant::now(), Duration::from_millis(milliseconds.saturating_to()));
        while start.elapsed() < length && !interrupt::requested() {
            std::thread::sleep(length.saturating_sub(start.elapsed()).min(Duration::from_millis(50)));
        }
        done()
    });
    for debugging in ["breakpoint(string)", "breakpoint(string,bool)", "pauseTracing()", "resumeTracing()"] {
        vm.on_raw(debugging, |_, _| done());
    }
    for name in ["prompt", "promptSecret", "promptSecretUint", "promptAddress", "promptUint"] {
        vm.on(name, |_, _: (String,)| Err("there is no terminal to ask".into()));
    }
}

fn skip(cx: &Cx, skips: bool, reason: String) -> Answer {
    if !skips {
        return done();
    }
    require!(cx.depth() <= 1, "only the test itself can skip");
    Err(Stop::Data([SKIPPED, reason.as_bytes()].concat().into()))
}

fn version() -> Version {
    installed_version().map_or(REFERENCE, |version| Version::new(version.major, version.minor, version.patch))
}

fn release(text: &str) -> Result<Version, Stop> {
    let version: Version = text.parse()?;
    require!(version.pre.is_empty() && version.build.is_empty(), "`{text}` is not a plain version");
    Ok(version)
}
