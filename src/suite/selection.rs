//! The files that the chosen tests need, found without compiling.

use std::collections::{BTreeMap, BTreeSet};

use alloy_dyn_abi::DynSolType;
use anyhow::Result;
use rayon::prelude::*;

use super::{
    TestFilter,
    text::{self, pattern},
};
use crate::project::{Project, Sources};

/// What a file's text says about tests.
struct Outline {
    contracts: Vec<String>,
    has_tests: bool,
    has_chosen_tests: bool,
    /// The file and contract names that it gives to `getCode` and its kin.
    names: BTreeSet<String>,
    /// It names a contract in a way that the text does not give away.
    computes_names: bool,
}

/// The files with chosen tests, those whose contracts the tests load by name, and all that these import.
/// It may hold a file too many, and is empty if no test is chosen.
pub fn test_sources(project: &Project, filter: &TestFilter) -> Result<Sources> {
    Ok(test_files(project, filter)?.0)
}

/// [`test_sources`], and for each test file the entries that it needs: itself, and those that it loads by name.
pub fn test_files(project: &Project, filter: &TestFilter) -> Result<(Sources, BTreeMap<String, Vec<String>>)> {
    let all = project.read_sources(project.input_files()?)?;
    let files: Vec<_> = all.iter().collect();
    let outlines: BTreeMap<_, _> = files.par_iter().map(|(path, text)| (*path, outline(path, text, filter))).collect();
    let inputs: BTreeSet<_> = all.entries().collect();
    let is_chosen = |path: &str| {
        // Tests outside any contract are a syntax error, which is for solc to report.
        let is_garbled = outlines[path].has_tests && outlines[path].contracts.is_empty();
        filter.has_path(path)
            && (is_garbled || outlines[path].contracts.iter().any(|name| filter.has_contract(name)))
            && all.closure([path]).iter().any(|path| outlines[path].has_chosen_tests)
    };
    let with_loaded = |test_file| {
        let mut entries: Vec<&str> = vec![test_file];
        loop {
            let needed = all.closure(entries.iter().copied());
            let names: BTreeSet<_> = needed.iter().flat_map(|path| &outlines[path].names).map(String::as_str).collect();
            let any_name = needed.iter().any(|path| outlines[path].computes_names);
            let may_be_loaded = |path: &&str| {
                names.contains(path.rsplit('/').next().unwrap_or(path))
                    || outlines[path].contracts.iter().any(|name| names.contains(name.as_str()))
                    || any_name && inputs.contains(path) && !outlines[path].has_tests
            };
            let count = entries.len();
            if any_name || !names.is_empty() {
                entries.extend(outlines.keys().copied().filter(|path| !needed.contains(path)).filter(may_be_loaded));
            }
            if entries.len() == count {
                return (test_file.to_owned(), entries.into_iter().map(str::to_owned).collect());
            }
        }
    };
    // forge runs the tests of every file that it compiles, also of one that is only imported.
    let files: BTreeMap<_, Vec<_>> = outlines.keys().copied().filter(|path| is_chosen(path)).map(with_loaded).collect();
    Ok((all.narrowed(files.values().flatten().map(String::as_str)), files))
}

fn outline(path: &str, source: &str, filter: &TestFilter) -> Outline {
    let code = text::without_comments(source);
    let test = pattern!(r"function\s+((?:test|invariant|statefulFuzz|table)[A-Za-z0-9_$]*)\s*\(([^)]*)\)");
    let signatures: Vec<_> = test.captures_iter(&code).map(|found| signature(&found[1], &found[2])).collect();
    let mut outline = Outline {
        contracts: text::contracts(&code).map(|(_, name)| name.to_owned()).collect(),
        has_tests: !signatures.is_empty(),
        has_chosen_tests: signatures.iter().any(|known| known.as_ref().is_none_or(|known| filter.has_test(known))),
        names: BTreeSet::new(),
        computes_names: false,
    };
    if text::is_test_library(path) {
        return outline;
    }
    let loads = pattern!(concat!(
        r"(?-u:\b)(?:getCode|getDeployedCode|deployCode|deployCodeTo|targetArtifact|excludeArtifact|",
        r#"targetArtifactSelector|targetInterface)\s*\(\s*(?:"([^"]*)"\s*[,)])?"#
    ));
    for load in loads.captures_iter(&code) {
        match load.get(1) {
            Some(name) => {
                let parts = name.as_str().split(['/', ':']);
                outline.names.extend(parts.map(|part| part.trim_end_matches(".json").to_owned()));
            }
            None => outline.computes_names = true,
        }
    }
    outline
}

/// None where a parameter's type is not elementary.
fn signature(name: &str, parameters: &str) -> Option<String> {
    let canonical = |parameter: &str| {
        let ty = parameter.split_whitespace().next().filter(|_| !parameter.contains(" ["))?;
        Some(DynSolType::parse(ty).ok()?.to_string())
    };
    let types: Option<Vec<_>> = parameters.split(',').filter(|text| !text.trim().is_empty()).map(canonical).collect();
    Some(format!("{name}({})", types?.join(",")))
}
