//! Findings as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Level};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A log of one run. Paths must be from the repository's root.
/// `category` keeps one upload from replacing those of other commands and projects.
pub fn log(category: &str, findings: &[Finding]) -> Value {
    let rules: BTreeMap<_, _> = findings.iter().map(|finding| (&finding.rule.id, &finding.rule.description)).collect();
    let rules = rules.into_iter().map(|(id, description)| {
        let description = json!({"text": description});
        json!({"id": id, "shortDescription": description, "fullDescription": description, "help": description})
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "scx", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)}},
            "automationDetails": {"id": format!("{category}/")},
            "columnKind": "utf16CodeUnits",
            "results": Value::from_iter(findings.iter().map(result)),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let mut region = json!({"startLine": finding.start.line, "startColumn": finding.start.column});
    if let Some(end) = finding.end {
        region["endLine"] = end.line.into();
        region["endColumn"] = end.column.into();
    }
    // In a message, `[text](target)` is a link.
    let text = format!("{}\n{}", finding.title, finding.message);
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    let uri = utf8_percent_encode(&finding.path, ESCAPED_IN_PATHS).to_string();
    json!({
        "ruleId": finding.rule.id,
        "level": match finding.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "note",
        },
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region}}],
        "partialFingerprints": {"scx/v1": finding.fingerprint},
    })
}
