//! Which mutants a campaign has, and which of them are ignored.

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::{
    Options,
    generate::{self, Mutant},
    operators::Context,
    switches::Switch,
};
use crate::project::{Analysis, PathGlobs, Project, Sources};

/// The files to mutate, type-checked.
pub struct Targets {
    pub sources: Sources,
    analyses: Vec<Analysis>,
}

pub struct Choice<'a> {
    /// By file, then in source order.
    pub mutants: Vec<Mutant<'a>>,
    /// For each mutant, why it is not judged.
    pub ignored: Vec<Option<String>>,
    /// The ids of the mutants of all shards.
    pub campaign_ids: Vec<String>,
    pub warnings: Vec<String>,
}

impl Targets {
    pub fn read(project: &Project, options: &Options) -> Result<Sources> {
        let excluded = PathGlobs::new(&options.exclude_paths)?;
        let mut paths = project.select_files(&options.paths)?;
        paths.retain(|path| !excluded.matches(path));
        ensure!(!paths.is_empty(), "`exclude_paths` leaves no file to mutate");
        paths.retain(|path| options.changes.as_ref().is_none_or(|changes| changes.of_file(path).is_some()));
        project.read_sources(paths)
    }

    pub fn analyse(project: &Project, sources: Sources) -> Result<Self> {
        Ok(Self { analyses: project.analyse(&sources)?, sources })
    }

    pub fn choose(&self, project: &Project, options: &Options) -> Result<Choice<'_>> {
        let mut files: Vec<_> = self
            .analyses
            .iter()
            .flat_map(|analysis| analysis.entries.iter().map(move |path| (path, analysis)))
            .collect();
        files.sort_by_key(|&(path, _)| path);
        let mutate = |&(path, analysis): &(&String, _)| of_file(path, analysis, project, options);
        let (mut all, mut warnings) = (Vec::new(), Vec::new());
        for (mutants, unused) in files.par_iter().map(mutate).collect::<Result<Vec<_>>>()? {
            all.extend(mutants);
            warnings.extend(unused);
        }
        for id in &options.only {
            ensure!(
                all.iter().any(|(mutant, _)| mutant.id == *id),
                "no mutant has the id `{id}`; it needs the paths and --operators of the run that reported it"
            );
        }
        all.retain(|(mutant, _)| options.only.is_empty() || options.only.contains(&mutant.id));
        let campaign_ids = all.iter().map(|(mutant, _)| mutant.id.clone()).collect();
        let (index, count) = options.shard.map_or((1, 1), |shard| (shard.index, shard.count));
        // Neighbours cost alike, so dealing them out makes the shards even.
        let (mutants, ignored) = all.into_iter().skip(index - 1).step_by(count).unzip();
        Ok(Choice { mutants, ignored, campaign_ids, warnings })
    }
}

type MaybeIgnored<'a> = (Mutant<'a>, Option<String>);

/// A file's mutants, and a warning for each comment that switches none off.
fn of_file<'a>(
    path: &str,
    analysis: &'a Analysis,
    project: &Project,
    options: &Options,
) -> Result<(Vec<MaybeIgnored<'a>>, Vec<String>)> {
    let root = analysis.ast.root(path).with_context(|| format!("solc gave no tree for {path}"))?;
    let context = Context { solc: &analysis.solc };
    let switches = Switch::all_in(root.file())?;
    let rules = options.ignore.iter().map(|rule| rule.matcher()).collect::<Result<Vec<_>>>();
    let rules = rules.with_context(|| project.settings.origin("external.scx.ignore").to_owned())?;

    let mut warnings = Vec::new();
    if !switches.is_empty() {
        // A comment for an operator that this run leaves out is still of use.
        let every = generate::mutants(root, &super::Selection::new(&["all".to_owned()], &[])?, &context);
        let unused = switches.iter().filter(|switch| !every.iter().any(|mutant| switch.covers(mutant)));
        warnings.extend(unused.map(|switch| format!("{path}:{}: this comment switches no mutant off", switch.line)));
    }

    let changed = options.changes.as_ref().and_then(|changes| changes.of_file(path));
    let is_chosen = |mutant: &Mutant| {
        let (lines, span) = (&root.file().lines, mutant.change.edit.span);
        changed.is_none_or(|changed| changed.touch(lines.line(span.start), lines.line(span.end)))
    };
    let with_reason = |mutant: Mutant<'a>| {
        let by_comment = switches.iter().find(|switch| switch.covers(&mutant)).map(Switch::status_reason);
        let reason = by_comment
            .or_else(|| rules.iter().find_map(|rule| rule(&mutant)))
            .or_else(|| mutant.change.equivalent.map(|reason| format!("equivalent: {reason}")));
        (mutant, reason)
    };
    let mutants = generate::mutants(root, &options.selection, &context);
    Ok((mutants.into_iter().filter(is_chosen).map(with_reason).collect(), warnings))
}
