//! Makes a report speak of properties, where a campaign's speaks of tests.

use std::collections::HashMap;

use crate::mutate::results::{Report, Status};

/// `catches` has, by a mutant's id, every property that it violates.
pub fn complete(report: &mut Report, mut catches: HashMap<&String, Vec<String>>) {
    for mutant in report.files.values_mut().flat_map(|file| &mut file.mutants) {
        mutant.killed_by = catches.remove(&mutant.id).unwrap_or_default();
        let name = mutant.function.as_deref().unwrap_or_default();
        mutant.advice = match mutant.status {
            Status::NoCoverage => Some(format!("No scenario runs this part of `{name}`.")),
            Status::Survived => Some(format!("Every property still holds; say what `{name}` promises here.")),
            _ => None,
        };
    }
}
