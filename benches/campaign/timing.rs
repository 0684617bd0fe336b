//! Runs a command, and measures it.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use scx::mutate::results::Report;

use crate::support::Ran;

const PATIENCE: Duration = Duration::from_secs(5);

pub struct Timed {
    pub seconds: f64,
    /// Of the process itself, without its compilers. Only Linux tells.
    pub peak_mib: u64,
    pub ran: Ran,
}

pub fn time(command: &mut Command) -> Timed {
    let started = Instant::now();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let status = format!("/proc/{}/status", child.id());
    let peak = thread::spawn(move || {
        let peak_kib = || {
            thread::sleep(Duration::from_millis(10));
            let status = fs::read_to_string(&status).ok()?;
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
        };
        std::iter::from_fn(peak_kib).max().unwrap_or(0)
    });
    let output = child.wait_with_output().unwrap();
    let seconds = started.elapsed().as_secs_f64();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let ran = Ran { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) };
    Timed { seconds, peak_mib: peak.join().unwrap() >> 10, ran }
}

/// For a command that must succeed.
pub fn time_success(command: &mut Command) -> Timed {
    let timed = time(command);
    Timed { ran: timed.ran.exits(0), ..timed }
}

/// For `forge test` on unmutated code. Some of solmate's tests fail there on inputs that only some seeds draw.
pub fn time_tests(command: &mut Command) -> Timed {
    let timed = time(command);
    assert!(timed.ran.stdout.contains("[PASS]"), "{:?}", timed.ran);
    timed
}

/// The fastest of as many runs as start within a few seconds, since short times vary most.
pub fn fastest(mut run: impl FnMut() -> Timed) -> Timed {
    let started = Instant::now();
    let runs = std::iter::from_fn(|| (started.elapsed() < PATIENCE).then(&mut run));
    runs.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
}

impl Timed {
    pub fn report(&self) -> Report {
        serde_json::from_str(&self.ran.stdout).unwrap()
    }
}
