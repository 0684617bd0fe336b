//! Asks UPPAAL's command-line verifier for a second opinion.

use std::path::Path;

use anyhow::Result;

use super::run;
use crate::fairness::model::uppaal::Query;

/// What verifyta says of each property that has a query, in words. None if it is not installed.
pub fn ask(model: &Path, queries: &[Query]) -> Result<Option<Vec<(usize, String)>>> {
    let Ok(program) = which::which("verifyta") else { return Ok(None) };
    let (_, text) = run(&program, &["-q".as_ref(), "-s".as_ref(), model.as_os_str()], tempfile::tempdir()?.path())?;
    let answer = |line: &str| {
        [("Formula is satisfied", true), ("Formula is NOT satisfied", false)]
            .into_iter()
            .find(|(sign, _)| line.contains(sign))
    };
    let answers: Vec<_> = text.lines().filter_map(answer).map(|(_, is_satisfied)| is_satisfied).collect();
    let words = |place: usize, query: &Query| match answers.get(place) {
        _ if answers.len() != queries.len() => {
            format!("no answer: {}", text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default().trim())
        }
        _ if !answers[0] => "no answer: the model cannot follow the contract".into(),
        Some(&is_satisfied) => {
            let caveat = if query.is_unfair { ", over all runs and not only the fair ones" } else { "" };
            format!("{}satisfied{caveat}", if is_satisfied { "" } else { "not " })
        }
        None => String::new(),
    };
    Ok(Some(
        queries.iter().enumerate().filter_map(|(place, query)| Some((query.property?, words(place, query)))).collect(),
    ))
}
