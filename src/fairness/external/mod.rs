//! The model checkers that scx can call.

pub mod spin;
pub mod verifyta;

use std::{ffi::OsStr, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};

use crate::suite::output_of;

/// Runs a program in a scratch folder. Returns whether it succeeded, and all that it printed.
fn run(program: &Path, arguments: &[impl AsRef<OsStr>], folder: &Path) -> Result<(bool, String)> {
    let output = output_of(Command::new(program).args(arguments).current_dir(folder).env("TMPDIR", folder));
    crate::interrupt::check()?;
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    Ok((output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()))
}

/// The same, with a limit on the processor time of the program and of each that it starts. A busy machine does not
/// use that up. Windows has no such limit.
fn run_within(seconds: u32, program: &Path, arguments: &[&str], folder: &Path) -> Result<(bool, String)> {
    if !cfg!(unix) {
        return run(program, arguments, folder);
    }
    let script = format!(r#"ulimit -c 0; ulimit -S -t {seconds}; exec "$@""#);
    let mut all = vec!["-c".as_ref(), script.as_ref(), "sh".as_ref(), program.as_os_str()];
    all.extend(arguments.iter().map(OsStr::new));
    let began = Instant::now();
    let (is_done, text) = run(Path::new("/bin/sh"), &all, folder)?;
    let is_late = !is_done && began.elapsed().as_secs_f64() >= 0.9 * f64::from(seconds);
    ensure!(!is_late, "{} did not finish in {seconds} s", program.display());
    Ok((is_done, text))
}
