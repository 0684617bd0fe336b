//! One run of solc, which Ctrl-C or a signal to scx alone ends at once.

use std::{
    io::{self, Read, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use foundry_compilers::solc::Solc;

use crate::interrupt;

const POLL: Duration = Duration::from_millis(50);
/// When node crashes it quotes the line, which is all of the compiler.
const SHOWN_BYTES: usize = 2000;

/// solc's answer to a standard JSON input. It goes through pipes, so that a full disk does not stop a build.
pub fn answer(solc: &Solc, input: String) -> Result<Vec<u8>> {
    interrupt::check()?;
    let mut child = solc.configure_cmd().spawn().with_context(|| format!("cannot run {}", solc.solc.display()))?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), stderr) = pipes.context("solc has no pipes")?;
    let complaint = thread::spawn(|| read_all(stderr));
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        // A solc that stops reading has failed, and its status says so.
        let _ = stdin.write_all(input.as_bytes());
        drop(stdin);
        sender.send(read_all(stdout))
    });
    let answer = loop {
        match receiver.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) if !interrupt::requested() => {}
            answer => break answer,
        }
    };
    if answer.is_err() {
        child.kill()?;
    }
    let status = child.wait()?;
    interrupt::check_after(status)?;
    ensure!(status.success(), {
        let complaint = complaint.join().ok().and_then(Result::ok).unwrap_or_default();
        let end = String::from_utf8_lossy(&complaint[complaint.len().saturating_sub(SHOWN_BYTES)..]);
        format!("{} ended with {status}: {}", solc.solc.display(), end.trim())
    });
    Ok(answer??)
}

fn read_all(mut pipe: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).map(|_| bytes)
}
