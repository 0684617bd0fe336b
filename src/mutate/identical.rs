//! Finds survivors whose optimised bytecode is the original's.
//!
//! Each costs a compile of its contract, so only those are tried that an optimizer may well see through.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;

use super::{
    change::Change,
    generate::{Mutant, definition},
    results::Status,
    semantics::shapes::{is_storage, written_place},
    typecheck::rejection,
    verdict::Verdict,
};
use crate::{
    project::{Build, Code, Project, Sources},
    syntax::{Kind, Node},
};

const LARGEST_FILE: usize = 16_000;

pub fn ignore_survivors(
    project: &Project,
    targets: &Sources,
    mutants: &[Mutant],
    verdicts: &mut [Option<Verdict>],
) -> Result<()> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (Mutant { change, .. }, verdict) in mutants.iter().zip(verdicts) {
        let survivor = verdict.as_mut().filter(|verdict| verdict.status == Status::Survived);
        if let Some(verdict) = survivor.filter(|_| is_worth_trying(change) && !project.config.via_ir) {
            files.entry(change.path()).or_default().push((change, verdict));
        }
    }
    files.into_par_iter().try_for_each(|(path, survivors)| {
        let copy_path = |number: usize| format!("{path}.{number}.sol");
        let paths: Vec<_> = (0..survivors.len()).map(copy_path).chain([path.to_owned()]).collect();
        let mut copies = targets.clone();
        copies.make_comparable();
        for ((change, _), copy) in survivors.iter().zip(&paths) {
            copies.add_copy(path, copy.clone(), change.patched_file());
        }
        let copies = copies.narrowed(paths.iter().map(String::as_str));
        // The optimizer may run out of stack, or the file may import itself.
        let built = project.build_only(&copies, |path| paths.iter().any(|wanted| wanted == path));
        let Ok(build) = rejection(built)? else { return Ok(()) };
        for ((_, verdict), copy) in survivors.into_iter().zip(&paths) {
            if code(&build, copy) == code(&build, path) {
                *verdict = Verdict::because(Status::Ignored, "equivalent: the optimised bytecode is the same");
            }
        }
        Ok(())
    })
}

fn code<'a>(build: &'a Build, path: &str) -> Vec<(&'a str, &'a Code)> {
    let artifacts = build.artifacts.iter().filter(|artifact| artifact.path == path);
    artifacts.map(|artifact| (artifact.name.as_str(), &artifact.creation)).collect()
}

/// A change to what a local variable is given, in a function whose bytecode speaks for every use of it.
fn is_worth_trying(change: &Change) -> bool {
    let function = definition(change.node);
    let is_deployed = matches!(function.string("visibility"), "public" | "external")
        && function.parent().is_some_and(|contract| !contract.flag("abstract"));
    let may_be_overridden = |node: Node| node.declaration().is_some_and(|used| used.flag("virtual"));
    let calls_own_code = |node: Node| node.call_kind() == Some("internal");
    let sets_a_local = |statement: Node| {
        statement.is(Kind::VariableDeclarationStatement)
            || statement
                .child("expression")
                .and_then(written_place)
                .is_some_and(|place| place.is(Kind::Identifier) && !is_storage(place))
    };
    change.node.file().text.len() <= LARGEST_FILE
        && is_deployed
        && change.node.ancestors().find(|node| node.kind().is_statement()).is_some_and(sets_a_local)
        && !function.descendants().any(|node| may_be_overridden(node) || calls_own_code(node))
}
