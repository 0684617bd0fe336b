//! Ctrl-C. Long loops poll [`requested`] and return, so that scratch folders and children are cleaned up.

use std::{
    process::ExitStatus,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// The error of work that stopped because of Ctrl-C.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// Starts listening. A second signal ends the process at once.
pub fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    })
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<(), Interrupted> {
    if requested() { Err(Interrupted) } else { Ok(()) }
}

/// [`check`] for when a child has ended. Ctrl-C reaches children too, and one may die of it before scx has noticed.
pub fn check_after(child: ExitStatus) -> Result<(), Interrupted> {
    let is_signalled = matches!(child.code(), None | Some(129 | 130 | 143));
    let deadline = Instant::now() + Duration::from_secs(1);
    while is_signalled && !requested() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    check()
}
