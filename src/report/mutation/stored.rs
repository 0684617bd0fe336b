//! Reading JSON reports back, and merging the shards of a campaign.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::excerpt::Source;
use crate::{
    mutate::results::{FORMAT, Report, Shard},
    report::text::printable,
};

/// A report, with the name of the file that it came from.
pub struct Stored {
    name: String,
    pub report: Report,
}

impl Stored {
    pub fn read(path: &Path) -> Result<Self> {
        let name = printable(&path.to_string_lossy());
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        let report = parse(text.trim_start_matches('\u{feff}'));
        Ok(Self {
            report: report.map_err(|error| anyhow::anyhow!("{name}: {}", printable(&format!("{error:#}"))))?,
            name,
        })
    }
}

fn parse(text: &str) -> Result<Report> {
    #[derive(Deserialize)]
    struct Header {
        scx: Version,
    }
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    if let Ok(Header { scx: Version { format } }) = serde_json::from_str(text) {
        ensure!(format <= FORMAT, "this report has format {format}, and this scx reads up to {FORMAT}; update scx");
    }
    let report: Report = serde_json::from_str(text).context("not a JSON report of `scx mutate`")?;
    for (path, file) in &report.files {
        let source = Source::new(&file.source);
        if let Some(mutant) = file.mutants.iter().find(|mutant| source.span(mutant.location).is_none()) {
            bail!("mutant {} lies outside the text of {path}", mutant.id);
        }
    }
    Ok(report)
}

/// One whole report, or every shard of one campaign. A score over anything else would mislead.
pub fn merge(mut parts: Vec<Stored>) -> Result<Report> {
    parts.sort_by_key(|part| part.report.scx.shard.map(|shard| shard.index));
    if !matches!(&parts[..], [only] if only.report.scx.shard.is_none()) {
        check_shards(&parts)?;
    }
    let mut parts = parts.into_iter();
    let mut whole = parts.next().context("no report to merge")?.report;
    for Stored { name, report } in parts {
        add(&mut whole, report).with_context(|| format!("{name} does not fit the other shards"))?;
    }
    whole.scx.shard = None;
    Ok(whole)
}

fn check_shards(parts: &[Stored]) -> Result<()> {
    let mut names = BTreeMap::new();
    let mut expected = None;
    for Stored { name, report } in parts {
        let Shard { index, count } =
            report.scx.shard.with_context(|| format!("{name} is a whole report; only shards can be merged"))?;
        let first = &parts[0];
        ensure!(
            report.scx.fingerprint == first.report.scx.fingerprint,
            "{} and {name} are from different sources, settings or versions of scx",
            first.name
        );
        let expected = *expected.get_or_insert(count);
        ensure!(count == expected, "{} is one of {expected} shards, but {name} is one of {count}", first.name);
        ensure!((1..=count).contains(&index), "{name} claims to be shard {index} of {count}");
        if let Some(other) = names.insert(index, name) {
            bail!("{other} and {name} are both shard {index} of {count}");
        }
    }
    let count = expected.unwrap_or(0);
    let missing = (1..=count).filter(|index| !names.contains_key(index));
    let missing: Vec<_> = missing.take(20).map(|index| format!("{index}/{count}")).collect();
    ensure!(missing.is_empty(), "only {} of {count} shards were given; missing: {}", names.len(), missing.join(", "));
    Ok(())
}

fn add(whole: &mut Report, part: Report) -> Result<()> {
    for (path, mut file) in part.files {
        let mutants = std::mem::take(&mut file.mutants);
        let merged = whole.files.entry(path.clone()).or_insert_with(|| file.clone());
        ensure!(merged.source == file.source, "its text of {} differs", printable(&path));
        let known: BTreeSet<_> = merged.mutants.iter().map(|mutant| &mutant.id).collect();
        if let Some(twice) = mutants.iter().find(|mutant| known.contains(&mutant.id)) {
            bail!("mutant {} is in another shard too", printable(&twice.id));
        }
        merged.mutants.extend(mutants);
        merged.mutants.sort_by_key(|mutant| mutant.location);
    }
    for (path, file) in part.test_files {
        extend_with_new(&mut whole.test_files.entry(path).or_default().tests, file.tests);
    }
    extend_with_new(&mut whole.scx.notes, part.scx.notes);
    let (sum, cost) = (&mut whole.scx.cost, part.scx.cost);
    sum.compile_seconds += cost.compile_seconds;
    sum.run_seconds += cost.run_seconds;
    sum.suggest_seconds = [sum.suggest_seconds, cost.suggest_seconds].into_iter().flatten().reduce(|a, b| a + b);
    sum.builds = sum.builds.saturating_add(cost.builds);
    sum.analyses = sum.analyses.saturating_add(cost.analyses);
    sum.reused = sum.reused.saturating_add(cost.reused);
    Ok(())
}

fn extend_with_new<T: PartialEq>(known: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}
