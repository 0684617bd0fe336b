//! Comments and settings that switch mutants off.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{generate::Mutant, operators::check_name};
use crate::{
    project::PathGlobs,
    syntax::{SourceFile, comments},
};

const PREFIX: &str = "scx-";
const FORMS: &str = "scx-disable-line, scx-disable-next-line, scx-disable-start or scx-disable-end";

/// A comment such as `// scx-disable-next-line ROR, CSC: the oracle never returns zero`.
pub struct Switch {
    /// Where the comment is.
    pub line: usize,
    lines: RangeInclusive<usize>,
    /// All, if empty.
    pub operators: Vec<String>,
    reason: String,
}

impl Switch {
    pub fn all_in(file: &SourceFile) -> Result<Vec<Self>> {
        let mut switches = Vec::new();
        let mut open = Vec::new();
        for comment in comments(&file.text) {
            let body = comment.text.trim_start_matches(['/', '*']).trim_end_matches("*/").trim();
            let Some(directive) = body.strip_prefix(PREFIX).filter(|directive| directive.starts_with("disable")) else {
                continue;
            };
            let line = file.lines.line(comment.span.start);
            let place = || format!("{}:{line}", file.path);
            let (head, reason) = directive.split_once(':').unwrap_or((directive, ""));
            let mut words = head.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let lines = match words.next().unwrap_or_default() {
                "disable-line" => line..=line,
                "disable-next-line" => file.lines.line(comment.span.end) + 1..=file.lines.line(comment.span.end) + 1,
                "disable-start" => {
                    open.push(switches.len());
                    line..=line
                }
                "disable-end" => {
                    let start: &mut Self = &mut switches
                        [open.pop().with_context(|| format!("{}: this scx-disable-end has no start", place()))?];
                    start.lines = start.line..=line;
                    continue;
                }
                other => bail!("{}: `{PREFIX}{other}` is not one of {FORMS}", place()),
            };
            let operators: Vec<_> = words.map(str::to_owned).collect();
            operators
                .iter()
                .try_for_each(|name| check_name(name))
                .with_context(|| format!("{} (a reason goes after a colon)", place()))?;
            switches.push(Self { line, lines, operators, reason: reason.trim().to_owned() });
        }
        if let Some(&unclosed) = open.first() {
            bail!("{}:{}: this scx-disable-start has no scx-disable-end", file.path, switches[unclosed].line);
        }
        Ok(switches)
    }

    pub fn covers(&self, mutant: &Mutant) -> bool {
        self.lines.contains(&mutant.change.node.file().lines.line(mutant.change.edit.span.start))
            && names(&self.operators, mutant)
    }

    pub fn status_reason(&self) -> String {
        with_reason(format!("switched off by the comment on line {}", self.line), &self.reason)
    }
}

/// An entry of `[[external.scx.ignore]]`. What it leaves out matches everything.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IgnoreRule {
    paths: Vec<String>,
    /// Patterns for `name` or `Contract.name`.
    functions: Vec<String>,
    operators: Vec<String>,
    reason: String,
}

impl IgnoreRule {
    /// A function that gives the reason for each mutant that the rule covers.
    pub fn matcher(&self) -> Result<impl Fn(&Mutant) -> Option<String>> {
        self.operators.iter().try_for_each(|name| check_name(name))?;
        let (paths, functions) = (PathGlobs::new(&self.paths)?, PathGlobs::new(&self.functions)?);
        Ok(move |mutant: &Mutant| {
            let mut function_names =
                [mutant.definition.as_str()].into_iter().chain(mutant.definition.rsplit('.').next());
            let covers = (self.paths.is_empty() || paths.matches(mutant.change.path()))
                && (self.functions.is_empty() || function_names.any(|name| functions.matches(name)))
                && names(&self.operators, mutant);
            covers.then(|| with_reason("switched off in foundry.toml".to_owned(), &self.reason))
        })
    }
}

fn names(operators: &[String], mutant: &Mutant) -> bool {
    operators.is_empty() || operators.iter().any(|name| mutant.operator.is_named(name))
}

fn with_reason(how: String, reason: &str) -> String {
    if reason.is_empty() { how } else { format!("{how}: {reason}") }
}
