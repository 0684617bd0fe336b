//! Runs a program to its end, or until Ctrl-C.

use std::{
    io::{self, Read, Seek},
    process::{Command, Output, Stdio},
    time::Duration,
};

use wait_timeout::ChildExt;

use crate::interrupt;

const POLL: Duration = Duration::from_millis(50);

/// Its output goes to files, which no grandchild can hold open against us as it could a pipe.
pub fn output_of(command: &mut Command) -> io::Result<Output> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let status = loop {
        if let Some(status) = child.wait_timeout(POLL)? {
            break status;
        }
        if interrupt::requested() {
            child.kill()?;
        }
    };
    interrupt::check_after(status).map_err(io::Error::other)?;
    let read = |file: &mut std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
    };
    Ok(Output { status, stdout: read(&mut stdout)?, stderr: read(&mut stderr)? })
}
