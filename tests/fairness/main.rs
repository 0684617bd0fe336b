//! `scx fairness`, with real solc, SPIN, forge and Chromium.

#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "shared with the workflow tests")]
#[path = "../workflow/tools.rs"]
mod tools;

mod agreement;
mod examples;
mod language;
mod mistakes;
mod reports;
mod throughout;
mod traps;
mod unannotated;

use serde_json::Value;

/// Each property of a JSON report, as `Contract.property`.
fn properties(report: &Value) -> Vec<(String, &Value)> {
    let contracts = report["contracts"].as_array().unwrap().iter();
    let named = contracts.flat_map(|contract| {
        contract["properties"].as_array().unwrap().iter().map(move |property| (contract, property))
    });
    named
        .map(|(contract, property)| (format!("{}.{}", text(&contract["name"]), text(&property["name"])), property))
        .collect()
}

fn property<'a>(report: &'a Value, name: &str) -> &'a Value {
    properties(report).into_iter().find(|(known, _)| known == name).unwrap_or_else(|| panic!("no {name} in {report}")).1
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

impl support::Scratch {
    /// Copies each counterexample's test into the test folder. Returns whether each passes under forge.
    fn run_counterexamples(&self, report: &Value) -> Vec<bool> {
        let tests: Vec<_> = properties(report)
            .into_iter()
            .filter_map(|(name, property)| Some((name, property["test"].as_str()?)))
            .collect();
        tests.iter().for_each(|(name, path)| self.write(&format!("test/{name}.t.sol"), &self.read(path)));
        let results = self.forge(&["test", "--json"]).json();
        let suites = results.as_object().unwrap().values().flat_map(|suite| suite["test_results"].as_object().unwrap());
        let outcome = |(name, result): (&String, &Value)| {
            let property = name.trim_start_matches("test_").trim_end_matches("()");
            assert!(
                result["status"] == "Success" || text(&result["reason"]).starts_with(property),
                "{name} fails for another reason: {}",
                result["reason"]
            );
            result["status"] == "Success"
        };
        let passed: Vec<_> = suites.map(outcome).collect();
        assert_eq!(passed.len(), tests.len());
        passed
    }
}
