//! Import remappings: the user's, then those of dependencies, then those guessed from folders.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use foundry_compilers::artifacts::{RelativeRemapping, Remapping};
use serde::Deserialize;

use super::Settings;

/// Dependencies nest no deeper than this, unless their links form a loop.
const MAX_NESTING: usize = 12;

#[derive(Deserialize)]
struct RemappingSettings {
    #[serde(default)]
    remappings: Vec<String>,
    auto_detect_remappings: Option<bool>,
    src: Option<PathBuf>,
    libs: Option<Vec<PathBuf>>,
}

/// The project's remappings, with targets relative to its root.
pub(super) fn resolve(root: &Path, libs: &[PathBuf], settings: &Settings) -> Result<Vec<Remapping>> {
    let all = collect(root, libs, settings, 0)?;
    all.into_iter().map(|remapping| Ok(RelativeRemapping::new(remapping, root).to_string().parse()?)).collect()
}

fn collect(root: &Path, libs: &[PathBuf], settings: &Settings, nesting: usize) -> Result<Vec<Remapping>> {
    let own: RemappingSettings = settings.get()?;
    let mut remappings = Vec::new();
    let mut add = |line: &str, origin: &str| -> Result<()> {
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            remappings.push(line.parse::<Remapping>().with_context(|| format!("{origin}: bad remapping"))?);
        }
        Ok(())
    };
    let variable = ["DAPP_REMAPPINGS", "FOUNDRY_REMAPPINGS"]
        .into_iter()
        .find_map(|name| Some((name, settings.environment.get(name)?)));
    if let Some((name, lines)) = variable {
        lines.lines().try_for_each(|line| add(line, name))?;
    }
    let file = root.join("remappings.txt");
    if file.is_file() {
        let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        for (index, line) in text.lines().enumerate() {
            add(line, &format!("{}:{}", file.display(), index + 1))?;
        }
    }
    own.remappings.iter().try_for_each(|line| add(line, settings.origin("remappings")))?;

    if own.auto_detect_remappings.unwrap_or(true) && nesting < MAX_NESTING {
        for found in detected(libs, settings, nesting) {
            if !conflicts(&found, &remappings) {
                remappings.push(found);
            }
        }
    }
    let mut seen = HashSet::new();
    remappings.retain(|remapping| seen.insert((remapping.context.clone(), remapping.name.clone())));
    Ok(remappings)
}

/// One remapping a name: the one whose target is least deep.
fn detected(libs: &[PathBuf], settings: &Settings, nesting: usize) -> Vec<Remapping> {
    let dependencies =
        libs.iter().flat_map(|lib| walkdir::WalkDir::new(lib).max_depth(1).sort_by_file_name()).flatten();
    let declared = dependencies
        .filter(|entry| entry.file_type().is_dir() && entry.path().join("foundry.toml").is_file())
        // As in forge, a dependency's broken settings are not the user's problem.
        .flat_map(|entry| of_dependency(entry.path(), settings, nesting).unwrap_or_default());
    let guessed = libs
        .iter()
        .flat_map(|lib| Remapping::find_many(lib))
        .filter(|remapping| !["lib/", "src/", "contracts/"].contains(&remapping.name.as_str()));
    let depth = |remapping: &Remapping| Path::new(&remapping.path).components().count();
    let mut closest: BTreeMap<_, Remapping> = BTreeMap::new();
    for remapping in declared.chain(guessed) {
        let key = (remapping.context.clone(), remapping.name.clone());
        if closest.get(&key).is_none_or(|known| depth(known) > depth(&remapping)) {
            closest.insert(key, remapping);
        }
    }
    closest.into_values().collect()
}

fn of_dependency(root: &Path, parent: &Settings, nesting: usize) -> Result<Vec<Remapping>> {
    let settings = parent.of_dependency(root)?;
    let own: RemappingSettings = settings.get()?;
    let libs = own.libs.unwrap_or_else(|| vec!["lib".into(), "node_modules".into()]);
    let libs: Vec<_> =
        libs.iter().map(|lib| root.join(lib)).filter(|lib| lib.starts_with(root) && !lib.ends_with("..")).collect();
    let mut remappings = collect(root, &libs, &settings, nesting + 1)?;
    let src = own.src.unwrap_or_else(|| foundry_compilers::ProjectPathsConfig::find_source_dir(root));
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    remappings.push(Remapping { context: None, name: format!("{name}/"), path: format!("{}/", src.display()) });
    for remapping in &mut remappings {
        remapping.path = root.join(&remapping.path).to_string_lossy().into_owned();
    }
    Ok(remappings)
}

/// Whether a detected remapping would shadow, or be shadowed by, one already there.
fn conflicts(new: &Remapping, known: &[Remapping]) -> bool {
    if new.name.ends_with(".sol") {
        return !new.path.ends_with(".sol");
    }
    known.iter().filter(|old| old.context == new.context).any(|old| {
        new.name.starts_with(&format!("{}/", old.name.trim_end_matches('/'))) || old.name.starts_with(&new.name)
    })
}
