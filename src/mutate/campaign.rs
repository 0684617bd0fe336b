//! A campaign from end to end: choose the mutants, take what is known, judge the rest.

use std::{collections::BTreeSet, time::Instant};

use anyhow::Result;

use super::{
    Engine, Options, Progress,
    cache::Cache,
    change::{Change, Form},
    choice::{Choice, Targets},
    docket::Docket,
    identical, judge,
    results::{Cost, Report, Run, Status},
    suggest,
    suites::Suites,
    summary, typecheck,
    verdict::Verdict,
};
use crate::{
    interrupt,
    project::{Deny, Project, Sources},
    suite::Outside,
};

/// The mutants, none of them judged.
pub fn list(project: &Project, options: &Options, progress: &dyn Progress) -> Result<Report> {
    progress.stage("Reading the sources", None);
    let targets = Targets::analyse(project, Targets::read(project, options)?)?;
    let choice = targets.choose(project, options)?;
    let findings = open_docket(&choice, progress, None).close();
    Ok(summary::report(&choice.mutants, findings, Run { shard: options.shard, ..Run::default() }))
}

/// After Ctrl-C, the report has what was judged until then.
pub fn run(project: &Project, options: &Options, progress: &dyn Progress) -> Result<Report> {
    let started = Instant::now();
    progress.stage("Reading the sources", None);
    let sources = Targets::read(project, options)?;
    let (targets, suites) = rayon::join(|| Targets::analyse(project, sources), || Suites::read(project));
    let targets = targets?;
    let choice = targets.choose(project, options)?;
    if choice.campaign_ids.is_empty() {
        let findings = open_docket(&choice, progress, None).close();
        return Ok(summary::report(&[], findings, Run { shard: options.shard, ..Run::default() }));
    }
    let suites = suites?;
    let cache = Cache::open(project, &targets.sources, &suites, options.reuse)?;
    // The reference neither reads the verdicts of the engine that it checks, nor adds to them.
    let docket = open_docket(&choice, progress, Some(&cache).filter(|_| options.engine == Engine::InProcess));
    let reused = reuse_verdicts(&docket);
    let judged = match options.engine {
        Engine::InProcess => reject_ill_typed(project, &targets.sources, &Vec::from_iter(suites.files()), &docket)
            .and_then(|()| judge::in_process(project, &suites, &test_files(&suites, options, &docket), &docket)),
        Engine::Forge => judge::with_forge(project, &suites, &docket),
    };
    let mut findings = docket.close();
    judged
        .and_then(|()| identical::ignore_survivors(project, &targets.sources, &choice.mutants, &mut findings.verdicts))
        .or_else(|error| if interrupt::requested() { Ok(()) } else { Err(error) })?;

    let cost = cost(project, started, reused);
    let run =
        Run { fingerprint: cache.fingerprint(&choice.campaign_ids), shard: options.shard, cost, ..Run::default() };
    let mut report = summary::report(&choice.mutants, findings, run);
    if let Some(budget) = options.suggest.filter(|_| !interrupt::requested()) {
        suggest::run(project, &suites, &choice.mutants, budget, &mut report, progress);
    }
    Ok(report)
}

pub(super) fn cost(project: &Project, started: Instant, reused: usize) -> Cost {
    let stats = project.compile_stats();
    Cost {
        compile_seconds: stats.time.as_secs_f64(),
        run_seconds: started.elapsed().saturating_sub(stats.time).as_secs_f64(),
        builds: stats.builds,
        analyses: stats.analyses,
        reused,
        suggest_seconds: None,
    }
}

pub(super) fn open_docket<'a>(choice: &'a Choice, progress: &'a dyn Progress, cache: Option<&'a Cache>) -> Docket<'a> {
    choice.warnings.iter().for_each(|warning| progress.warning(warning));
    let docket = Docket::new(&choice.mutants, progress, cache);
    for (mutant, reason) in choice.ignored.iter().enumerate() {
        reason.iter().for_each(|reason| docket.settle(mutant, Verdict::because(Status::Ignored, reason)));
    }
    docket
}

/// Returns how many there were.
fn reuse_verdicts(docket: &Docket) -> usize {
    let known = |mutant: usize| Some((mutant, docket.cache?.verdict(&docket.mutants[mutant])?));
    docket.open().into_iter().filter_map(known).map(|(mutant, verdict)| docket.settle(mutant, verdict)).count()
}

/// The woven form can compile where the patched text does not, so solc sees the patched text of those in doubt.
pub(super) fn reject_ill_typed(
    project: &Project,
    targets: &Sources,
    test_files: &[&str],
    docket: &Docket,
) -> Result<()> {
    type Check<'c> = &'c dyn Fn(&[&Change]) -> Result<Vec<Option<String>>>;
    let reject = |is_doubtful: &dyn Fn(&Change) -> bool, check: Check| {
        let changes = docket.open().into_iter().map(|mutant| (mutant, &docket.mutants[mutant].change));
        let (mutants, changes): (Vec<_>, Vec<_>) = changes.filter(|(_, change)| is_doubtful(change)).unzip();
        for (mutant, error) in mutants.into_iter().zip(check(&changes)?) {
            if let Some(error) = error {
                docket.record(mutant, Verdict::because(Status::CompileError, error), &Outside::default());
            }
        }
        anyhow::Ok(())
    };
    docket.progress.stage("Checking types", None);
    // Most changes can leave a variable unused or code unreachable, which solc warns of.
    let may_warn = |change: &Change| project.config.deny == Deny::Warnings && !matches!(change.form, Form::Operator(_));
    reject(&|change| change.doubtful || may_warn(change), &|changes| typecheck::errors(project, targets, changes))?;
    reject(&|change| change.alters_declaration(), &|changes| {
        typecheck::errors_in_importers(project, test_files.iter().copied(), changes)
    })
}

/// The test files to run: those that load an open mutant, and those not known to pass.
/// A run on changed lines leaves out the latter, which the change cannot have broken.
fn test_files<'s>(suites: &'s Suites, options: &Options, docket: &Docket) -> BTreeSet<&'s str> {
    let open: BTreeSet<_> = docket.open().into_iter().map(|mutant| docket.mutants[mutant].change.path()).collect();
    let is_needed = |test_file: &&str| {
        let passing = docket.cache.and_then(|cache| cache.passing_tests(test_file));
        let is_unknown = passing.is_none() && options.changes.is_none();
        docket.add_tests(passing.into_iter().flatten());
        is_unknown || open.iter().any(|path| suites.loads(test_file, path))
    };
    suites.files().filter(is_needed).collect()
}
