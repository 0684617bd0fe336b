//! `scx init`.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use minijinja::{AutoEscape, Environment, context, syntax::SyntaxConfig};
use serde::Serialize;

use super::{
    Console, Exit, GlobalArgs,
    formats::{folder_in_repository, repository_root},
    outcome::percent,
};
use crate::project::{Project, find_root};

const EXAMPLES: &str = "\
Examples:
  scx init                          Add all three
  scx init hook --min-score 80      Refuse a commit whose lines score under 80%
  scx init workflow --fairness      Also check the fairness properties on GitHub";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct InitArgs {
    /// What to add [default: all of them]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,

    /// Have the hook and the workflow fail under this mutation score
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_score: Option<f64>,

    /// Have them run `scx fairness` too
    #[arg(long)]
    fairness: bool,

    /// Have the workflow build scx from this Git repository, not from crates.io
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Part {
    /// An [external.scx] section in foundry.toml
    Config,
    /// A hook in .pre-commit-config.yaml
    Hook,
    /// A GitHub workflow in .github/workflows/scx.yml
    Workflow,
}

/// What became of one part.
#[derive(Serialize)]
struct Outcome {
    /// From the repository's root.
    path: String,
    written: bool,
    text: String,
    #[serde(skip)]
    part: Part,
}

pub fn run(arguments: &InitArgs, global: &GlobalArgs, console: &Console) -> Result<Exit> {
    let home = find_root(global.root.as_deref())?;
    let (repository, folder) = (repository_root(&home), folder_in_repository(&home));
    let mut outcomes = Vec::new();
    for &part in
        Part::value_variants().iter().filter(|part| arguments.parts.is_empty() || arguments.parts.contains(part))
    {
        let (path, template) = match part {
            Part::Config => (format!("{folder}foundry.toml"), include_str!("../../templates/init/config.toml")),
            Part::Hook => {
                (".pre-commit-config.yaml".into(), include_str!("../../templates/init/pre-commit-config.yaml"))
            }
            Part::Workflow => (".github/workflows/scx.yml".into(), include_str!("../../templates/init/workflow.yml")),
        };
        let text = render(template, arguments, folder.strip_suffix('/').unwrap_or("."))?;
        let written = match part {
            Part::Config => add_section(&Project::open(&global.project_options(console))?, &text),
            Part::Hook | Part::Workflow => create(repository.join(&path), &text),
        };
        let outcome = Outcome { written: written.with_context(|| format!("cannot write {path}"))?, path, text, part };
        if !global.json {
            console.result(outcome.message())?;
        }
        outcomes.push(outcome);
    }
    if global.json {
        console.json(&serde_json::json!({"files": outcomes}))?;
    }
    Ok(Exit::Success)
}

impl Outcome {
    fn message(&self) -> String {
        let Self { path, text, .. } = self;
        match (self.part, self.written) {
            (Part::Config, true) => format!("Added [external.scx] to {path}"),
            (Part::Config, false) => format!("Kept {path}, which has settings for scx"),
            (Part::Hook, true) => format!("Wrote {path}; `pre-commit install` turns the hook on"),
            (Part::Hook, false) => format!("Kept {path}. Unless it runs scx already, add this:\n\n{text}"),
            (Part::Workflow, true) => format!("Wrote {path}"),
            (Part::Workflow, false) => format!("Kept {path}, which exists"),
        }
    }
}

fn render(template: &str, arguments: &InitArgs, root: &str) -> Result<String> {
    let git = arguments.git.as_deref();
    ensure!(
        ![root, git.unwrap_or_default()].iter().any(|text| text.contains("${{")),
        "GitHub would evaluate the `${{{{` in the project's folder name or in --git"
    );
    let mut environment = Environment::new();
    // Workflows have `{{ }}` of their own.
    let mut syntax = SyntaxConfig::builder();
    syntax.block_delimiters("<%", "%>").variable_delimiters("<<", ">>").trim_blocks(true).keep_trailing_newline(true);
    environment.set_syntax(syntax.build()?);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    let min_score = arguments.min_score.map(|score| score.to_string());
    let values =
        context! { root, git, min_score, fairness => arguments.fairness, version => env!("CARGO_PKG_VERSION") };
    Ok(environment.render_str(template, values)?)
}

/// Returns whether the file is new.
fn create(path: PathBuf, text: &str) -> Result<bool> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    match fs::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        file => file?.write_all(text.as_bytes())?,
    }
    Ok(true)
}

/// Returns whether the section is new. Appending leaves the rest of the file, its links and its permissions alone.
fn add_section(project: &Project, section: &str) -> Result<bool> {
    if project.settings.table().get("external").is_some_and(|external| external.get("scx").is_some()) {
        return Ok(false);
    }
    let mut file = fs::File::options().read(true).append(true).create(true).open(project.home.join("foundry.toml"))?;
    let old = std::io::read_to_string(&file)?;
    let gap = if old.ends_with('\n') { "\n" } else { "\n\n" };
    let added = format!("{gap}{section}").replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
    ensure!(
        (old + &added).parse::<toml::Table>().is_ok(),
        "its `external` is an inline table; add `scx` to it yourself"
    );
    file.write_all(added.as_bytes())?;
    Ok(true)
}
