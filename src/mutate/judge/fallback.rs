//! Hands the tests that scx cannot run to forge, for the mutants that the others leave alive.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;

use super::{Court, case::Case, forge::Forge, some_names};
use crate::{
    mutate::{
        results::Status,
        verdict::{Verdict, test_name},
    },
    suite::{ForgeWorkspace, Outside, TestFilter},
};

pub fn judge(court: &Court, cases: Vec<Case>) -> Result<()> {
    let is_available = ForgeWorkspace::is_available();
    let (cases, stuck): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| is_available && !case.may_lack_endpoint);
    let advice = if is_available { "" } else { "; with forge on PATH, it would run there" };
    note(court, &stuck, "Mutants that the other tests leave alive were not judged, since scx cannot run");
    for mut case in stuck {
        let (test, why) = &case.for_forge[0];
        let reason = format!("scx cannot run {}: {why}{advice}", test_name(&court.baseline.tests[*test].id));
        case.decide(Verdict::because(Status::RuntimeError, reason));
        case.close(court);
    }
    if cases.is_empty() {
        return Ok(());
    }

    note(court, &cases, "For the mutants that the other tests leave alive, forge ran");
    court.docket.progress.stage("Mutants to judge with forge", Some(cases.len()));
    let forge = Forge::new(court.project, &court.suites.sources);
    let filter = |cases: &[Case]| {
        let records = cases.iter().flat_map(|case| &case.for_forge).map(|(test, _)| &court.baseline.tests[*test]);
        let suites = court.baseline.runner.suites();
        TestFilter::only(records.map(|record| (&suites[record.suite], &suites[record.suite].tests[record.place])))
    };
    forge.baseline(&filter(&cases)?)?;
    cases.into_par_iter().with_max_len(1).try_for_each(|mut case| {
        let verdict = forge.judge(&court.docket.mutants[case.mutant].change, &filter(std::slice::from_ref(&case))?)?;
        if verdict.status == Status::Survived {
            case.verdict.status = Status::Survived;
            case.for_forge.clear();
        } else {
            case.decide(verdict);
        }
        // What the tests read under forge is not known, so the verdict is not kept.
        case.depend_on(&Outside { ffi: true, ..Outside::default() });
        case.close(court);
        Ok(())
    })
}

fn note(court: &Court, cases: &[Case], start: &str) {
    let tests: BTreeMap<_, _> = cases.iter().flat_map(|case| &case.for_forge).map(|(test, why)| (test, why)).collect();
    let described =
        tests.into_iter().map(|(&test, why)| format!("{} ({why})", test_name(&court.baseline.tests[test].id)));
    if !cases.is_empty() {
        court.docket.note(format!("{start} {}.", some_names(described.collect())));
    }
}
