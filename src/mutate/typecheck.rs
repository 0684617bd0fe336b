//! Asks solc whether many patched files are well typed, in a few runs and with no bytecode.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;

use super::change::Change;
use crate::project::{CompileFailure, Project, Sources};

/// solc stops reporting at 256 errors or warnings, and slows down on huge inputs.
const COPIES_PER_RUN: usize = 200;

/// For each change, solc's first error in the patched file. Its importers are not looked at.
pub fn errors(project: &Project, sources: &Sources, changes: &[&Change]) -> Result<Vec<Option<String>>> {
    // A copy of a file that its own imports lead back to would clash with the original.
    let paths: HashSet<_> = changes.iter().map(|change| change.path()).collect();
    let cyclic: HashSet<_> =
        paths.into_iter().filter(|path| sources.closure(sources.imports(path)).contains(path)).collect();
    let (alone, together): (Vec<_>, Vec<_>) =
        (0..changes.len()).partition(|&index| cyclic.contains(changes[index].path()));
    let mut errors = vec![None; changes.len()];
    let in_copies =
        together.par_chunks(COPIES_PER_RUN).map(|chunk| check_copies(project, sources, changes, chunk.to_vec()));
    let in_place = alone.par_iter().map(|&index| {
        let mut patched = sources.narrowed([changes[index].path()]);
        patched.set_text(changes[index].path(), changes[index].patched_file());
        Ok(rejection(project.check(&patched))?
            .err()
            .map(|failure| (index, failure.first_message()))
            .into_iter()
            .collect())
    });
    for (index, error) in in_copies.chain(in_place).collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten() {
        errors[index] = Some(error);
    }
    Ok(errors)
}

/// For each change, solc's first error in the files that import the patched one: those of `src`, and the test files.
pub fn errors_in_importers<'a>(
    project: &Project,
    test_files: impl Iterator<Item = &'a str>,
    changes: &[&Change],
) -> Result<Vec<Option<String>>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let product = project
        .input_files()?
        .into_iter()
        .filter(|path| project.root.join(path).starts_with(&project.config.src) && !path.ends_with(".t.sol"));
    let all = project.read_sources(product.chain(test_files.map(str::to_owned)))?;
    let check = |change: &&Change| {
        let importers = all.entries().filter(|entry| all.closure(all.imports(entry)).contains(change.path()));
        let mut patched = all.narrowed(importers);
        if patched.text(change.path()).is_none() {
            return Ok(None);
        }
        patched.set_text(change.path(), change.patched_file());
        Ok(rejection(project.check(&patched))?.err().map(|failure| failure.first_message()))
    };
    changes.par_iter().with_max_len(1).map(check).collect()
}

/// Each patched file is a copy beside the original. solc stops after the first stage that finds
/// errors, so the rest are checked again until none is rejected.
fn check_copies(
    project: &Project,
    sources: &Sources,
    changes: &[&Change],
    mut pending: Vec<usize>,
) -> Result<Vec<(usize, String)>> {
    let copy_path = |index: usize| format!("{}.{index}.sol", changes[index].path());
    let mut rejected = Vec::new();
    while !pending.is_empty() {
        let mut copies = sources.clone();
        let paths: Vec<_> = pending.iter().map(|&index| copy_path(index)).collect();
        for (&index, path) in pending.iter().zip(&paths) {
            copies.add_copy(changes[index].path(), path.clone(), changes[index].patched_file());
        }
        let Err(failure) = rejection(project.check(&copies.narrowed(paths.iter().map(String::as_str))))? else { break };
        let before = pending.len();
        pending.retain(|&index| {
            let path = copy_path(index);
            let error = failure.errors.iter().find(|error| error.location().is_some_and(|(file, _)| file == path));
            rejected.extend(error.map(|error| (index, error.message.clone())));
            error.is_none()
        });
        match pending[..] {
            _ if pending.len() < before => {}
            // The error is in an import, such as a base contract, so halve the copies to find whose it is.
            [only] => return Ok([rejected, vec![(only, failure.first_message())]].concat()),
            _ => rejected.extend(check_copies(project, sources, changes, pending.split_off(before / 2))?),
        }
    }
    Ok(rejected)
}

/// Tells solc's rejection of the sources from a failure to run solc.
pub fn rejection<T>(compiled: Result<T>) -> Result<Result<T, CompileFailure>> {
    match compiled {
        Ok(value) => Ok(Ok(value)),
        Err(error) => error.downcast().map(Err),
    }
}
