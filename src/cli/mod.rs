//! Arguments, progress and exit codes. Each command has a file here.

mod against;
mod completions;
mod config;
mod console;
mod exit;
mod fairness;
mod formats;
mod global;
mod init;
mod mutate;
mod outcome;
mod report;
mod test;

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;
use clap::{ColorChoice, Parser, Subcommand};

use self::{console::Console, exit::Exit, global::GlobalArgs};
use crate::interrupt;

/// Trees and formulas are walked recursively, up to stated limits of nesting.
const STACK_BYTES: usize = 64 << 20;

const EXAMPLES: &str = "\
Examples:
  scx mutate --html    Find what the tests miss, and write a page to browse
  scx init             Do so on every commit and pull request
  scx mutate --help    See a command's flags, and more examples";

/// Mutation testing and fairness checking for Foundry projects
#[derive(Parser)]
#[command(name = "scx", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Plant small faults in the contracts, and show those that no test detects
    Mutate(Box<mutate::MutateArgs>),
    /// Check that every party gets what the `@fairness` comments promise, in every order of transactions
    Fairness(Box<fairness::FairnessArgs>),
    /// Run the project's tests once, unmutated, as `mutate` runs them
    Test(Box<test::TestCommand>),
    /// Show the paths and compiler settings that scx resolved, as JSON
    Config,
    /// Merge JSON reports, and render them in any format
    Report(report::ReportArgs),
    /// Add a config section, a pre-commit hook or a GitHub workflow; nothing is overwritten
    Init(init::InitArgs),
    /// Print completions for a shell
    Completions(completions::CompletionsArgs),
}

pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = Cli::parse_from(arguments);
    match cli.global.color {
        ColorChoice::Auto => {}
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    let console = Console::new(cli.global.quiet);
    let exit = run(cli, &console).unwrap_or_else(|error| {
        // Ctrl-C also reaches child processes, whose failure is then not the cause.
        if interrupt::requested() {
            console.error("interrupted");
            return Exit::Interrupted;
        }
        console.error(format_args!("{error:#}"));
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn run(Cli { command, global }: Cli, console: &Console) -> Result<Exit> {
    interrupt::listen()?;
    rayon::ThreadPoolBuilder::new().num_threads(global.threads()).stack_size(STACK_BYTES).build_global()?;
    // The scope moves the command onto a thread of the pool, which has the large stack.
    rayon::scope(|_| match command {
        Command::Mutate(arguments) => mutate::run(&arguments, &global, console),
        Command::Fairness(arguments) => fairness::run(&arguments, &global, console),
        Command::Test(arguments) => test::run(&arguments, &global, console),
        Command::Config => config::run(&global, console),
        Command::Report(arguments) => report::run(&arguments, &global, console),
        Command::Init(arguments) => init::run(&arguments, &global, console),
        Command::Completions(arguments) => completions::run(&arguments, &global, console),
    })
}
