//! `scx completions`.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Console, Exit, GlobalArgs};

const EXAMPLES: &str = "\
Examples:
  scx completions bash > ~/.local/share/bash-completion/completions/scx
  scx completions fish > ~/.config/fish/completions/scx.fish
  scx completions zsh > \"${fpath[1]}/_scx\"";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(arguments: &CompletionsArgs, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "scx", &mut script);
    let script = String::from_utf8(script)?;
    if global.json {
        console.json(&serde_json::json!({"shell": arguments.shell.to_string(), "script": script}))?;
    } else {
        console.verbatim(&script)?;
    }
    Ok(Exit::Success)
}
