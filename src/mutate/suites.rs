//! The test files, and the sources that each can load.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use crate::{
    project::{Project, Sources},
    suite::{TestFilter, test_files},
};

pub struct Suites {
    pub filter: TestFilter,
    /// All that the test files need.
    pub sources: Sources,
    files: BTreeMap<String, Needs>,
}

struct Needs {
    /// The test file, and those that it loads by name.
    entries: Vec<String>,
    /// With their imports.
    closure: BTreeSet<String>,
}

impl Suites {
    pub fn read(project: &Project) -> Result<Self> {
        let filter = TestFilter::of(project)?;
        let (sources, entries) = test_files(project, &filter)?;
        ensure!(!entries.is_empty(), no_tests(&filter));
        let needs = |(path, entries): (String, Vec<String>)| {
            let closure = sources.closure(entries.iter().map(String::as_str)).into_iter().map(str::to_owned).collect();
            (path, Needs { entries, closure })
        };
        let files = entries.into_iter().map(needs).collect();
        Ok(Self { filter, sources, files })
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn needed_by(&self, test_file: &str) -> impl Iterator<Item = &str> {
        self.files.get(test_file).into_iter().flat_map(|needs| &needs.closure).map(String::as_str)
    }

    pub fn loads(&self, test_file: &str, path: &str) -> bool {
        self.files.get(test_file).is_some_and(|needs| needs.closure.contains(path))
    }

    /// The test files that a change to a file can affect.
    pub fn loading(&self, path: &str) -> impl Iterator<Item = &str> {
        self.files().filter(move |test_file| self.loads(test_file, path))
    }

    /// What to compile for some of the test files.
    pub fn sources_for<'a>(&'a self, test_files: impl IntoIterator<Item = &'a str>) -> Sources {
        let needs = test_files.into_iter().filter_map(|path| self.files.get(path));
        self.sources.narrowed(needs.flat_map(|needs| &needs.entries).map(String::as_str))
    }
}

pub fn no_tests(filter: &TestFilter) -> String {
    match &filter.flags()[..] {
        [] => "the project has no tests, so no mutant can be judged; `--list` shows the mutants".to_owned(),
        flags => format!("no test matches {}", flags.join(" ")),
    }
}
