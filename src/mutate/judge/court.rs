//! What all trials of a campaign share: the tests, and how far each can be trusted on woven code.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    sync::OnceLock,
};

use anyhow::Result;

use super::{
    BaselineFailure,
    baseline::{Baseline, Standing, TestRecord},
    case::Case,
    leads::Leads,
    some_names, trial,
};
use crate::{
    interrupt,
    mutate::{
        docket::Docket,
        results::Status,
        suites::Suites,
        verdict::{Verdict, split_test_id, test_name},
    },
    project::{Build, Project},
    suite::{Failure, Outside},
};

pub struct Court<'a> {
    pub project: &'a Project,
    pub suites: &'a Suites,
    pub docket: &'a Docket<'a>,
    pub baseline: &'a Baseline<'a>,
    /// Of the unmutated test files that the weaving upsets.
    pub plain_build: Option<&'a Build>,
    plain_baseline: Option<Baseline<'a>>,
    /// For a test of the baseline, its place in the plain one.
    plain_places: HashMap<usize, usize>,
    /// For each mutated file, the tests that load it.
    loading: HashMap<&'a str, OnceLock<Loading>>,
}

struct Loading {
    tests: Vec<usize>,
    /// Those that do not pass woven, so that it is not known what they reach.
    blind: Vec<usize>,
    outside: Outside,
}

/// The test files whose result on woven code may not be forge's, built as they are.
pub fn plain_build(project: &Project, suites: &Suites, baseline: &Baseline) -> Result<Option<Build>> {
    let doubted =
        baseline.tests.iter().filter(|test| test.is_disputed || matches!(test.standing, Standing::Fails { .. }));
    let files: BTreeSet<_> = doubted.map(file_of).collect();
    (!files.is_empty()).then(|| project.build(&suites.sources_for(files))).transpose()
}

impl<'a> Court<'a> {
    /// Fails if a test does on the plain build.
    pub fn convene(
        project: &'a Project,
        suites: &'a Suites,
        docket: &'a Docket<'a>,
        baseline: &'a Baseline<'a>,
        plain_build: Option<&'a Build>,
    ) -> Result<Self> {
        let plain_runner = plain_build.map(|build| baseline.runner.for_build(build)).transpose()?;
        let plain_baseline = plain_runner.map(|runner| Baseline::run(runner, None));
        interrupt::check()?;
        let plain_tests = plain_baseline.iter().flat_map(|baseline| &baseline.tests);
        BaselineFailure::unless_empty(plain_tests.clone().filter_map(|test| match &test.standing {
            Standing::Fails { reason, in_set_up } => Some((test.blamed(*in_set_up), reason.clone())),
            _ => None,
        }))?;
        let places: HashMap<_, _> = plain_tests.enumerate().map(|(place, test)| (&test.id, place)).collect();
        let plain_places = baseline
            .tests
            .iter()
            .enumerate()
            .filter_map(|(number, test)| Some((number, *places.get(&test.id)?)))
            .collect();
        let blind = baseline.tests.iter().filter(|test| matches!(test.standing, Standing::Fails { .. }));
        let upset: Vec<_> = blind.chain(baseline.tests.iter().filter(|test| test.is_disputed)).collect();
        if !upset.is_empty() {
            let names: BTreeSet<_> = upset.iter().map(|test| test_name(&test.id)).collect();
            docket.note(format!(
                "These tests depend on gas or bytecode, so each mutant that only they could kill had its own build: {}.",
                some_names(names.into_iter().collect())
            ));
        }
        let loading = docket.mutants.iter().map(|mutant| (mutant.change.path(), OnceLock::new())).collect();
        Ok(Self { project, suites, docket, baseline, plain_build, plain_baseline, plain_places, loading })
    }

    pub fn store_passing_tests(&self, test_files: &BTreeSet<&str>) {
        for &path in test_files {
            let tests: Vec<_> =
                (0..self.baseline.tests.len()).filter(|&test| file_of(&self.baseline.tests[test]) == path).collect();
            let ids: Vec<_> = tests.iter().map(|&test| self.baseline.tests[test].id.clone()).collect();
            self.docket.cache.inspect(|cache| cache.store_passing_tests(path, &ids, &self.outside(&tests)));
            self.docket.add_tests(ids);
        }
    }

    /// The case of a mutant that the tests on the woven build leave alive.
    pub fn open(&self, mutant: usize, verdict: Verdict) -> Case {
        let loading = self.loading(mutant);
        let mut case = Case::new(mutant, verdict);
        case.depend_on(&loading.outside);
        self.refer(&mut case, &loading.blind);
        case
    }

    /// The case of a mutant that is in no woven build.
    pub fn open_unwoven(&self, mutant: usize) -> Case {
        let (loading, leads) = (self.loading(mutant), Leads::new(&self.docket.mutants[mutant]));
        let mut tests = loading.tests.clone();
        tests.sort_by_cached_key(|&test| Reverse(leads.promise(&self.baseline.tests[test])));
        let mut case = Case::new(mutant, Verdict::new(Status::NoCoverage));
        case.depend_on(&loading.outside);
        self.refer(&mut case, &tests);
        case
    }

    /// Sends tests whose reach is not known to a plain build, or to forge.
    fn refer(&self, case: &mut Case, tests: &[usize]) {
        for &test in tests {
            let record = self.reference(test).1;
            match &record.standing {
                Standing::Unsupported(why) => {
                    case.may_lack_endpoint |= record.outside.fork;
                    case.for_forge.push((test, why.clone()));
                }
                _ => case.for_plain_build.push(test),
            }
            case.verdict.status = Status::Survived;
            if !case.verdict.covered_by.contains(&record.id) {
                case.verdict.covered_by.push(record.id.clone());
            }
        }
    }

    /// A test's unmutated run that is most like forge's.
    pub fn reference(&self, test: usize) -> (&Baseline<'a>, &TestRecord) {
        match self.plain_baseline.as_ref().zip(self.plain_places.get(&test)) {
            Some((plain, &place)) => (plain, &plain.tests[place]),
            None => (self.baseline, &self.baseline.tests[test]),
        }
    }

    pub fn fails_unmutated(&self, test: usize, failure: &Failure) -> bool {
        let (baseline, record) = self.reference(test);
        let fixture = baseline.suites[record.suite].fixture.as_ref();
        fixture.is_some_and(|fixture| trial::fails_unmutated(&baseline.runner, fixture, record.place, failure))
    }

    fn loading(&self, mutant: usize) -> &Loading {
        let path = self.docket.mutants[mutant].change.path();
        self.loading[path].get_or_init(|| {
            let all = &self.baseline.tests;
            let tests: Vec<_> = (0..all.len()).filter(|&test| self.suites.loads(file_of(&all[test]), path)).collect();
            let blind = tests.iter().copied().filter(|&test| all[test].standing != Standing::Passes).collect();
            Loading { outside: self.outside(&tests), tests, blind }
        })
    }

    fn outside(&self, tests: &[usize]) -> Outside {
        let mut outside = Outside::default();
        tests.iter().for_each(|&test| outside.add(&self.reference(test).1.outside));
        outside
    }
}

fn file_of(test: &TestRecord) -> &str {
    split_test_id(&test.id).0
}
