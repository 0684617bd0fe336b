//! The model checkers that scx can call.

pub mod spin;
pub mod verifyta;

use std::{path::Path, process::Command};

use anyhow::{Context, Result};

use crate::suite::output_of;

/// Runs a program in a scratch folder. Returns whether it succeeded, and all that it printed.
fn run(program: &Path, arguments: &[impl AsRef<std::ffi::OsStr>], folder: &Path) -> Result<(bool, String)> {
    let output = output_of(Command::new(program).args(arguments).current_dir(folder).env("TMPDIR", folder));
    crate::interrupt::check()?;
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    Ok((output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()))
}
