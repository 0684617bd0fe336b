//! `scx fairness`.

use std::fs;

use anyhow::{Context, Result, ensure};
use clap::Args;
use regex::Regex;

use super::{Console, Exit, GlobalArgs, formats::FormatArgs};
use crate::{
    fairness::{self, Engine, Limits, ModelKind, Options, Selection, results::Verdict},
    project::{Deny, Project},
    report::{fairness::terminal, text::count},
};

const EXAMPLES: &str = "\
Examples:
  scx fairness                                  Check every annotated contract
  scx fairness src/Auction.sol --property paid  Check the properties whose names match
  scx fairness --races                          Look for front-running, with no annotations
  scx fairness --emit promela,uppaal            Write the models, and check nothing";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct FairnessArgs {
    /// Files, folders or globs [default: the project's sources]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,

    /// What checks the properties
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,

    /// Write these models under scx-out/fairness/, and check nothing
    #[arg(long, value_name = "MODELS", value_delimiter = ',', conflicts_with = "races")]
    emit: Vec<ModelKind>,

    /// Only the contracts of this name, which may be a regular expression
    #[arg(long, value_name = "NAME", value_parser = whole_name)]
    contract: Option<Regex>,

    /// Only the properties of this name, which may be a regular expression
    #[arg(long, value_name = "NAME", value_parser = whole_name)]
    property: Option<Regex>,

    /// Try the runs of at most N transactions [default: the `depth` directive, or what --max-states allows]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,

    /// Where no depth is given, stop at about this many states
    #[arg(long, value_name = "N", default_value_t = Limits::default().budget)]
    max_states: usize,

    /// Give up a search that needs more memory
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().memory >> 20)]
    memory_limit: usize,

    /// Also look for calls that lose their sender ether or tokens when another lands first
    #[arg(long)]
    races: bool,

    /// First rewrite each bare `@fairness` tag as `@custom:fairness`, which solc accepts
    #[arg(long)]
    fix: bool,

    #[command(flatten)]
    formats: FormatArgs,
}

fn whole_name(pattern: &str) -> Result<Regex, regex::Error> {
    Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")))
}

pub fn run(arguments: &FairnessArgs, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    let mut project = Project::open(&global.project_options(console))?;
    // Generated code is not held to the project's standard on warnings.
    project.config.deny = Deny::Never;
    let files = project.select_files(&arguments.paths)?;
    if arguments.fix {
        fix_tags(&project, &files, console)?;
    }
    let spinner = console.spinner("Checking");
    let options = Options {
        selection: Selection {
            files,
            contract: arguments.contract.clone(),
            property: arguments.property.clone(),
            races: arguments.races,
        },
        engine: arguments.engine,
        emit: arguments.emit.clone(),
        limits: Limits {
            depth: arguments.depth,
            budget: arguments.max_states,
            memory: arguments.memory_limit.saturating_mul(1 << 20),
            is_parallel: true,
        },
        status: &|status| spinner.set_message(status),
    };
    let report = fairness::check(&project, &options)?;
    spinner.finish_and_clear();
    let is_checking = arguments.emit.is_empty();
    let is_filtered = arguments.property.is_some() || (arguments.contract.is_some() && report.contracts.is_empty());
    ensure!(
        !(is_filtered && is_checking && !arguments.races) || report.properties().next().is_some(),
        "no property matches --contract and --property"
    );
    for warning in &report.warnings {
        console.warning(terminal::remark(warning));
    }
    if global.json {
        console.json(&report)?;
    } else {
        console.result(terminal::results(&report, is_checking))?;
    }
    if global.verbose > 0 {
        console.status(format_args!("solc took {:.2} s", project.compile_stats().time.as_secs_f64()));
    }
    arguments.formats.write(&report, &project.home, global, console)?;
    let has_no_model = |contract: &fairness::results::ContractReport| {
        !contract.scenario.is_empty() && contract.models.promela.is_none() && contract.models.uppaal.is_none()
    };
    Ok(match (report.count(Verdict::Violated), report.count(Verdict::Unknown)) {
        (1.., _) => Exit::GateFailed,
        (0, 1..) => Exit::NoVerdict,
        _ if !is_checking && report.contracts.iter().any(has_no_model) => Exit::NoVerdict,
        _ => Exit::Success,
    })
}

fn fix_tags(project: &Project, files: &[String], console: &Console) -> Result<()> {
    for file in files {
        let path = project.root.join(file);
        let (text, tags) =
            fairness::with_custom_tags(&fs::read_to_string(&path).with_context(|| format!("cannot read {file}"))?);
        if tags > 0 {
            let (real, permissions) = (dunce::canonicalize(&path)?, fs::metadata(&path)?.permissions());
            crate::project::write_atomically(&real, text.as_bytes())?;
            fs::set_permissions(&real, permissions)?;
            console.status(format_args!("Rewrote {} in {file}", count(tags, "tag")));
        }
    }
    Ok(())
}
