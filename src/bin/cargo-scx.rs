//! `cargo scx …`: runs the `scx` that is installed beside this program.

use std::{
    env,
    io::{self, Write},
    process::{Command, ExitCode},
};

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: cannot run the scx beside cargo-scx: {error}");
        ExitCode::from(2)
    })
}

fn run() -> io::Result<ExitCode> {
    let mut arguments = env::args_os().skip(1).peekable();
    // Cargo passes the subcommand's name first.
    arguments.next_if_eq("scx");
    let mut scx = Command::new(env::current_exe()?.with_file_name(format!("scx{}", env::consts::EXE_SUFFIX)));
    scx.args(arguments);
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut scx));
    #[cfg(not(unix))]
    return Ok(ExitCode::from(scx.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(2)));
}
