//! The HTML report: the JSON report inside a page whose script shows it.

use anyhow::Result;
use minijinja::{Value, context};
use serde_json::json;

use super::{Tally, gaps};
use crate::{mutate::results::Report, report::html};

const TEMPLATE: &str = include_str!("../../../templates/report/mutation.html");
const STYLE: &str = include_str!("../../../templates/report/mutation.css");
const SCRIPTS: [&str; 2] =
    [include_str!("../../../templates/report/highlight.js"), include_str!("../../../templates/report/mutation.js")];

pub(super) fn page(report: &Report) -> Result<String> {
    let gaps = gaps::ranked(report).into_iter().map(|gap| {
        let ids: Vec<_> = gap.mutants.iter().map(|(mutant, _)| &mutant.id).collect();
        json!({"path": gap.path, "title": gap.title(), "ids": ids, "help": gap.help()})
    });
    let (gaps, remarks) = (serde_json::Value::from_iter(gaps), serde_json::Value::from_iter(super::remarks(report)));
    let data = format!(r#"{{"gaps":{gaps},"remarks":{remarks},"report":{}}}"#, serde_json::to_string(report)?);
    let context = context! {
        headline => Tally::of(report).headline(),
        // In JSON a `<` can only be in a string, and without one nothing can end the element.
        data => Value::from_safe_string(data.replace('<', "\\u003c")),
        style => Value::from_safe_string(STYLE.to_owned()),
        script => Value::from_safe_string(SCRIPTS.concat()),
    };
    html::page(TEMPLATE, context)
}
