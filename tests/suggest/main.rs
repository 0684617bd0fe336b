//! `scx mutate --suggest` and `scx mutate --against fairness`, on real projects and with real forge.

mod against;
mod suggestions;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;

fn mutants(report: &Value) -> impl Iterator<Item = &Value> {
    report["files"].as_object().unwrap().values().flat_map(|file| file["mutants"].as_array().unwrap())
}

fn is_undetected(mutant: &&Value) -> bool {
    mutant["status"] == "Survived" || mutant["status"] == "NoCoverage"
}
