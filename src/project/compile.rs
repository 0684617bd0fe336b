//! Runs solc on sources in memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use foundry_compilers::{artifacts::SolcLanguage, solc::Solc};
use rayon::prelude::*;
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    Artifact, CompileFailure, Config, Diagnostic, Project, Sources,
    artifact::{OUTPUTS, SolcContract},
    build_cache::CachedBuild,
    solc,
};
use crate::syntax::{Ast, neutralise_fairness_tags};

/// Each solc process analyses all the sources again, so only this much text is worth one more.
const BYTES_PER_PROCESS: usize = 60_000;
const MAX_PROCESSES: usize = 8;
/// Reading a tree and walking it are recursive.
const MAX_TREE_DEPTH: usize = 1_000;

/// The contracts of some sources. One compiled by several versions of solc is here once for each.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub artifacts: Vec<Artifact>,
}

/// The typed trees that one compiler gave for some entry files and their imports.
#[derive(Debug)]
pub struct Analysis {
    pub entries: Vec<String>,
    pub ast: Ast,
    pub solc: Version,
    pub via_ir: bool,
}

/// What solc has cost this run. Answers from the cache count for nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct CompileStats {
    pub builds: usize,
    pub analyses: usize,
    /// The time during which some solc was running.
    pub time: Duration,
    running: usize,
    busy_since: Option<Instant>,
}

/// Entry files that share a compiler and its settings.
struct Unit<'a> {
    solc: Solc,
    config: Config,
    entries: Vec<&'a str>,
}

#[derive(Deserialize)]
struct Output {
    #[serde(default)]
    errors: Vec<Diagnostic>,
    #[serde(default)]
    contracts: BTreeMap<String, BTreeMap<String, SolcContract>>,
    #[serde(default)]
    sources: BTreeMap<String, OutputSource>,
    #[serde(skip)]
    from_cache: bool,
}

#[derive(Deserialize)]
struct OutputSource {
    ast: Option<Box<RawValue>>,
}

impl Project {
    /// Compiles every contract in the sources. If solc rejects them, the error is a [`CompileFailure`].
    pub fn build(&self, sources: &Sources) -> Result<Build> {
        self.build_only(sources, |_| true)
    }

    /// Compiles the contracts of the files that `wanted` picks.
    pub fn build_only(&self, sources: &Sources, wanted: impl Fn(&str) -> bool) -> Result<Build> {
        let units = self.units(sources)?;
        let jobs: Vec<_> = units
            .iter()
            .flat_map(|unit| split(sources, unit, &wanted).into_iter().map(move |files| (unit, files)))
            .collect();
        let compile = |(unit, files): &(&Unit, Vec<&str>)| {
            let selection = files.iter().map(|&path| (path.to_owned(), json!({ "*": OUTPUTS })));
            self.run(sources, unit, Value::Object(selection.collect()))
        };
        let outputs = jobs.par_iter().with_max_len(1).map(compile).collect::<Result<Vec<_>>>()?;
        self.stats().builds += usize::from(outputs.iter().any(|output| !output.from_cache));
        self.reject_errors(sources, &outputs)?;
        let mut artifacts = Vec::new();
        for ((unit, _), output) in jobs.iter().zip(outputs) {
            for (path, contracts) in output.contracts {
                for (name, contract) in contracts {
                    artifacts.push(contract.into_artifact(path.clone(), name, unit.solc.version_short())?);
                }
            }
        }
        artifacts.sort_by(|a, b| (&a.path, &a.name).cmp(&(&b.path, &b.name)));
        Ok(Build { artifacts })
    }

    /// Type-checks the sources and returns their trees, one set for each compiler that they need.
    pub fn analyse(&self, sources: &Sources) -> Result<Vec<Analysis>> {
        let mut analyses = Vec::new();
        for (unit, output) in self.run_analysis(sources, json!({ "*": { "": ["ast"] } }))? {
            let mut ast = Ast::default();
            for (path, source) in output.sources {
                let tree = source.ast.with_context(|| format!("solc gave no tree for {path}"))?;
                let tree = parse_tree(tree.get()).with_context(|| format!("cannot read {path}"))?;
                let text = sources.text(&path).with_context(|| format!("solc read {path}, which nothing imports"))?;
                ast.add_file(path, text.clone(), tree);
            }
            let entries = unit.entries.iter().map(|&path| path.to_owned()).collect();
            analyses.push(Analysis { entries, ast, solc: unit.solc.version_short(), via_ir: unit.config.via_ir });
        }
        Ok(analyses)
    }

    /// Type-checks the sources, which is far cheaper than building them.
    pub fn check(&self, sources: &Sources) -> Result<()> {
        // With nothing selected, solc stops after parsing.
        self.run_analysis(sources, json!({ "*": { "*": ["evm.methodIdentifiers"] } })).map(drop)
    }

    /// The compiler that an entry file gets.
    pub fn solc_for(&self, sources: &Sources, entry: &str) -> Result<Solc> {
        Ok(self.compiler_for(sources, entry)?.0)
    }

    /// The version of solc that an entry file gets, and whether it is compiled via IR.
    pub fn pipeline_for(&self, sources: &Sources, entry: &str) -> Result<(Version, bool)> {
        let (solc, profile) = self.compiler_for(sources, entry)?;
        Ok((solc.version_short(), self.config.with_profile(profile).via_ir))
    }

    pub fn compile_stats(&self) -> CompileStats {
        *self.stats()
    }

    fn stats(&self) -> std::sync::MutexGuard<'_, CompileStats> {
        self.stats.lock().expect("no panic while counting")
    }

    fn run_analysis<'a>(&self, sources: &'a Sources, selection: Value) -> Result<Vec<(Unit<'a>, Output)>> {
        let units = self.units(sources)?;
        let outputs =
            units.par_iter().map(|unit| self.run(sources, unit, selection.clone())).collect::<Result<Vec<_>>>()?;
        self.stats().analyses += usize::from(outputs.iter().any(|output| !output.from_cache));
        self.reject_errors(sources, &outputs)?;
        Ok(units.into_iter().zip(outputs).collect())
    }

    fn units<'a>(&self, sources: &'a Sources) -> Result<Vec<Unit<'a>>> {
        let mut units = BTreeMap::new();
        for entry in sources.entries() {
            let (solc, profile) =
                self.compiler_for(sources, entry).with_context(|| format!("cannot compile {entry}"))?;
            let new_unit =
                || Unit { solc: solc.clone(), config: self.config.with_profile(profile), entries: Vec::new() };
            units.entry((solc.version.clone(), profile)).or_insert_with(new_unit).entries.push(entry);
        }
        Ok(units.into_values().collect())
    }

    fn compiler_for(&self, sources: &Sources, entry: &str) -> Result<(Solc, usize)> {
        let files = sources.closure([entry]);
        let restrictions = self.config.restrictions_on(&files)?;
        let solc = match (self.config.solc_version(), &self.config.solc) {
            (Some(version), _) => self.compilers.version(&version)?,
            (None, Some(path)) => self.compilers.at_path(&self.root, path)?,
            (None, None) => {
                let restricted = restrictions.iter().filter_map(|restriction| restriction.version.as_ref());
                let needed: Vec<_> = files.iter().filter_map(|path| sources.pragma(path)).chain(restricted).collect();
                let version = self.compilers.newest_matching(&needed)?.with_context(|| {
                    let needed: BTreeSet<_> = needed.iter().map(|requirement| format!("`{requirement}`")).collect();
                    let kind = if self.config.offline { "installed solc (`offline` is set)" } else { "solc" };
                    format!("no {kind} meets the pragmas of it and its imports: {}", Vec::from_iter(needed).join(", "))
                })?;
                self.compilers.version(&version)?
            }
        };
        Ok((solc, self.config.profile_meeting(&restrictions)?))
    }

    fn run(&self, sources: &Sources, unit: &Unit, selection: Value) -> Result<Output> {
        let mut settings =
            serde_json::to_value(unit.config.solc_settings()?.sanitized(&unit.solc.version, SolcLanguage::Solidity))?;
        settings["outputSelection"] = selection;
        if sources.comparable {
            settings["optimizer"]["enabled"] = true.into();
            settings["metadata"] = json!({ "bytecodeHash": "none" });
        }
        let texts: Map<_, _> = sources
            .closure(unit.entries.iter().copied())
            .into_iter()
            .filter_map(|path| {
                Some((path.to_owned(), json!({ "content": neutralise_fairness_tags(sources.text(path)?) })))
            })
            .collect();
        let input = json!({ "language": "Solidity", "sources": texts, "settings": settings }).to_string();
        let cached = CachedBuild::of(self, &unit.solc, &input);
        let earlier = cached.as_ref().filter(|_| self.reuse_builds).and_then(CachedBuild::read);
        let from_cache = earlier.is_some();
        let answer =
            earlier.map_or_else(|| self.timed(|| solc::answer(&unit.solc, input)), Ok).context("solc failed")?;
        let output: Output = serde_json::from_slice(&answer).context("solc's output is not what scx expects")?;
        if let Some(cached) = cached.filter(|_| !from_cache) {
            cached.write(&answer);
        }
        Ok(Output { from_cache, ..output })
    }

    fn timed<T>(&self, run_solc: impl FnOnce() -> T) -> T {
        let mut stats = self.stats();
        stats.running += 1;
        stats.busy_since.get_or_insert_with(Instant::now);
        drop(stats);
        let result = run_solc();
        let mut stats = self.stats();
        stats.running -= 1;
        if stats.running == 0 {
            let busy = stats.busy_since.take().map(|since| since.elapsed());
            stats.time += busy.unwrap_or_default();
        }
        result
    }

    fn reject_errors(&self, sources: &Sources, outputs: &[Output]) -> Result<(), CompileFailure> {
        let mut errors = Vec::new();
        for diagnostic in outputs.iter().flat_map(|output| &output.errors) {
            if (diagnostic.is_error() || !sources.warnings_allowed && diagnostic.is_denied(&self.config))
                && !errors.contains(diagnostic)
            {
                errors.push(diagnostic.clone());
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(CompileFailure { errors }) }
    }
}

/// Shares a unit's files among solc processes. Each reads all of the sources, so the bytecode is the same.
fn split<'a>(sources: &'a Sources, unit: &Unit<'a>, wanted: &impl Fn(&str) -> bool) -> Vec<Vec<&'a str>> {
    let size = |path: &str| sources.text(path).map_or(0, |text| text.len());
    let mut entries = unit.entries.clone();
    // Tests first, largest first: a file that one imports is compiled with it anyway.
    entries.sort_by_key(|path| (!path.ends_with(".t.sol"), std::cmp::Reverse(size(path))));
    let own_bytes: usize = entries.iter().filter(|path| wanted(path)).map(|path| size(path)).sum();
    let threads = rayon::current_num_threads().min(MAX_PROCESSES);
    let mut imports = BTreeSet::new();
    if sources.imports_apart && threads > 1 {
        imports = sources.closure(entries.iter().copied());
        imports.retain(|path| wanted(path) && !unit.entries.contains(path));
    }
    let mut shares = vec![(0, Vec::new()); (1 + own_bytes / BYTES_PER_PROCESS).min(threads)];
    let mut assigned = imports.clone();
    for entry in entries {
        let (load, files) = shares.iter_mut().min_by_key(|(load, _)| *load).expect("at least one process");
        for path in sources.closure([entry]).into_iter().filter(|path| wanted(path) && assigned.insert(*path)) {
            *load += if unit.entries.contains(&path) { size(path) } else { 0 };
            files.push(path);
        }
    }
    [Vec::from_iter(imports)]
        .into_iter()
        .chain(shares.into_iter().map(|(_, files)| files))
        .filter(|files| !files.is_empty())
        .collect()
}

fn parse_tree(json: &str) -> Result<Map<String, Value>> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for byte in json.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'{' if !in_string => depth += 1,
            b'}' if !in_string => depth -= 1,
            _ => {}
        }
        anyhow::ensure!(depth <= MAX_TREE_DEPTH, "its code is nested more than {MAX_TREE_DEPTH} levels deep");
    }
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    Ok(Map::deserialize(&mut deserializer)?)
}
