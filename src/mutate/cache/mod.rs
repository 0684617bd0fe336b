//! Verdicts of earlier runs. One is reused only while all that it depends on is unchanged.
//!
//! A kill depends on its killer's test file, and any other verdict on all test files that load the mutated one;
//! each with its imports, its compiler, the settings, and the files and variables that it read.

pub mod digest;
mod journal;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
};

use alloy_primitives::keccak256;
use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use self::journal::Journal;
use super::{
    generate::Mutant,
    results::Status,
    suites::Suites,
    verdict::{Verdict, split_test_id},
};
use crate::{
    project::{Project, Sources},
    suite::Outside,
};

pub struct Cache<'a> {
    project: &'a Project,
    suites: &'a Suites,
    journal: Journal,
    settings: String,
    /// Of each test file with all that it needs.
    test_files: HashMap<&'a str, String>,
    /// Of each mutated file: with its imports, and with all test files that load it too.
    targets: HashMap<&'a str, (String, String)>,
    /// Of the files that tests read, each hashed once.
    read_files: Mutex<HashMap<String, Option<String>>>,
}

#[derive(Serialize, Deserialize)]
struct Record<T> {
    value: T,
    files: BTreeSet<String>,
    /// Names only: the values go into `digest`.
    variables: BTreeSet<String>,
    digest: String,
}

impl<'a> Cache<'a> {
    /// Without `reuse`, it only stores.
    pub fn open(project: &'a Project, targets: &'a Sources, suites: &'a Suites, reuse: bool) -> Result<Self> {
        let texts: HashMap<_, _> =
            suites.sources.iter().chain(targets.iter()).map(|(path, text)| (path, keccak256(&**text))).collect();
        let of_entry = |sources, entry| digest::of_entry(project, sources, entry, |path| texts.get(path).copied());
        let mut test_files = HashMap::new();
        for path in suites.files() {
            let needed: Vec<_> = suites.needed_by(path).map(|path| (path, texts.get(path))).collect();
            test_files.insert(path, digest::of((of_entry(&suites.sources, path)?, needed)));
        }
        let mut digests = HashMap::new();
        for path in targets.entries() {
            let own = of_entry(targets, path)?;
            let with_tests = digest::of((&own, suites.loading(path).map(|path| &test_files[path]).collect::<Vec<_>>()));
            digests.insert(path, (own, with_tests));
        }
        let folder = project.out_dir("cache").ok();
        // Builds of one version differ while scx is being worked on.
        let binary = std::env::current_exe().and_then(std::fs::metadata).map(|metadata| metadata.len()).ok();
        Ok(Self {
            project,
            suites,
            journal: folder.map(|folder| Journal::open(&folder.join("verdicts"), reuse)).unwrap_or_default(),
            settings: digest::of((digest::of_settings(project), binary)),
            test_files,
            targets: digests,
            read_files: Mutex::default(),
        })
    }

    /// The same for all shards of a campaign, on any machine.
    pub fn fingerprint(&self, mutant_ids: &[String]) -> String {
        let tests: BTreeSet<_> = self.test_files.values().collect();
        let targets: BTreeSet<_> = self.targets.values().collect();
        digest::of((digest::of_settings(self.project), tests, targets, mutant_ids))
    }

    pub fn verdict(&self, mutant: &Mutant) -> Option<Verdict> {
        self.current(&mutant.id, |verdict| self.code_behind(mutant, verdict))
    }

    /// The test that killed a mutant last, whatever has changed since.
    pub fn last_killer(&self, mutant: &Mutant) -> Option<String> {
        self.records::<Verdict>(&mutant.id).find_map(|record| record.value.killer)
    }

    pub fn store_verdict(&self, mutant: &Mutant, verdict: &Verdict, outside: &Outside) {
        if verdict.status != Status::RuntimeError {
            self.store(&mutant.id, verdict, self.code_behind(mutant, verdict), outside);
        }
    }

    /// The ids of a file's tests, if they are known to pass.
    pub fn passing_tests(&self, test_file: &str) -> Option<Vec<String>> {
        self.current(&digest::of(test_file), |_| self.test_files.get(test_file).cloned())
    }

    pub fn store_passing_tests(&self, test_file: &str, ids: &[String], outside: &Outside) {
        self.store(&digest::of(test_file), ids, self.test_files.get(test_file).cloned(), outside);
    }

    /// Nothing where it is not known.
    fn code_behind(&self, mutant: &Mutant, verdict: &Verdict) -> Option<String> {
        let change = &mutant.change;
        // Any importer may stop compiling with such a change, and only the tests' are tracked.
        if change.alters_declaration() {
            return None;
        }
        let (own, with_tests) = &self.targets[change.path()];
        let tests = match verdict.killer.as_deref().filter(|_| verdict.status == Status::Killed) {
            Some(killer) => {
                let test_file = split_test_id(killer).0;
                self.test_files.get(test_file).filter(|_| self.suites.loads(test_file, change.path()))?
            }
            None => with_tests,
        };
        Some(digest::of((own, tests, change.edit.span.range(), &change.edit.text)))
    }

    fn records<T: DeserializeOwned>(&self, key: &str) -> impl Iterator<Item = Record<T>> {
        self.journal.get(key).filter_map(|text| serde_json::from_str(text).ok())
    }

    fn current<T: DeserializeOwned>(&self, key: &str, code: impl Fn(&T) -> Option<String>) -> Option<T> {
        let is_current = |record: &Record<T>| {
            code(&record.value)
                .is_some_and(|code| record.digest == self.digest(&code, &record.files, &record.variables))
        };
        self.records(key).find(is_current).map(|record| record.value)
    }

    fn store(&self, key: &str, value: impl Serialize, code: Option<String>, outside: &Outside) {
        let Some(code) = code.filter(|_| !(outside.ffi || outside.fork || outside.clock)) else { return };
        let (files, variables) = (outside.files.clone(), outside.variables.clone());
        let record = Record { value, digest: self.digest(&code, &files, &variables), files, variables };
        self.journal.append(key, &serde_json::to_string(&record).expect("plain data serialises"));
    }

    fn digest(&self, code: &str, files: &BTreeSet<String>, variables: &BTreeSet<String>) -> String {
        let contents = |path: &String| {
            let mut known = self.read_files.lock().expect("no panic while hashing");
            known.entry(path.clone()).or_insert_with(|| digest::of_path(&self.project.root.join(path))).clone()
        };
        let contents: Vec<_> = files.iter().map(contents).collect();
        let values: Vec<_> = variables.iter().map(|name| self.project.settings.environment.get(name)).collect();
        digest::of((&self.settings, code, contents, values))
    }
}
