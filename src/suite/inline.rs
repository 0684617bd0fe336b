//! `/// forge-config:` comments on test contracts and tests.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, anyhow, bail};
use toml::Table;

use super::{
    config::TestConfig,
    text::{self, pattern},
};
use crate::{
    project::{Artifact, Project, Settings, Sources},
    syntax::{LineIndex, comments},
};

const TAG: &str = "forge-config:";

/// A file, a contract, and a function or none.
type Place = (String, String, Option<String>);

pub struct InlineConfig {
    project: Arc<TestConfig>,
    places: BTreeMap<Place, Arc<TestConfig>>,
}

/// One line's settings for one profile.
struct Line {
    profile: String,
    settings: Table,
    origin: String,
}

impl InlineConfig {
    pub fn read(project: &Project, sources: &Sources) -> Result<Self> {
        let mut lines = BTreeMap::new();
        for (path, text) in sources.iter().filter(|(_, text)| text.contains(TAG)) {
            read_file(path, text, &mut lines)?;
        }
        let mut places = BTreeMap::new();
        for (place, own) in &lines {
            let of_contract = lines.get(&(place.0.clone(), place.1.clone(), None)).into_iter().flatten();
            let settings = apply(&project.settings, &of_contract.chain(own).collect::<Vec<_>>());
            places.insert(place.clone(), TestConfig::read(project, &settings)?.into());
        }
        Ok(Self { project: TestConfig::read(project, &project.settings)?.into(), places })
    }

    /// As in forge, a comment counts only in the contract that has it, not in those that inherit from it.
    pub fn of(&self, contract: &Artifact, function: Option<&str>) -> Arc<TestConfig> {
        let at = |function: Option<&str>| {
            self.places.get(&(contract.path.clone(), contract.name.clone(), function.map(str::to_owned)))
        };
        at(function).or_else(|| at(None)).unwrap_or(&self.project).clone()
    }
}

fn apply(base: &Settings, lines: &[&Line]) -> Settings {
    let of_profile = |profile| lines.iter().filter(move |line| line.profile == profile);
    let chosen = of_profile("default").chain(of_profile(&base.profile));
    chosen.fold(base.clone(), |settings, line| settings.with(line.settings.clone(), &line.origin))
}

fn read_file(path: &str, source: &str, lines: &mut BTreeMap<Place, Vec<Line>>) -> Result<()> {
    let code = text::without_comments(source);
    let contracts: Vec<_> = text::contracts(&code).collect();
    let index = LineIndex::new(source);
    for comment in comments(source).filter(|comment| comment.is_doc() && comment.text.contains(TAG)) {
        let declaration = pattern!(r"^\s*(?:abstract\s+)?(contract|function)\s+([A-Za-z0-9_$]+)");
        let Some(next) = declaration.captures(&code[comment.span.end..]) else { continue };
        let enclosing = contracts.iter().rfind(|(start, _)| *start < comment.span.start);
        let place = match (&next[1], enclosing) {
            ("contract", _) => (path.to_owned(), next[2].to_owned(), None),
            (_, Some((_, contract))) => (path.to_owned(), (*contract).to_owned(), Some(next[2].to_owned())),
            (_, None) => continue,
        };
        for (offset, _) in comment.text.match_indices(TAG) {
            let origin = format!("{path}:{}", index.line(comment.span.start + offset));
            let line = comment.text[offset + TAG.len()..].lines().next().unwrap_or_default().trim_end_matches("*/");
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            let table: Table = (format!("{}={value}", key.replace('-', "_")).parse())
                .map_err(|error: toml::de::Error| anyhow!("{origin}: bad `forge-config`: {}", error.message()))?;
            for (profile, settings) in table {
                let toml::Value::Table(settings) = settings else {
                    bail!("{origin}: `forge-config` must start with a profile, such as `default.`");
                };
                lines.entry(place.clone()).or_default().push(Line { profile, settings, origin: origin.clone() });
            }
        }
    }
    Ok(())
}
