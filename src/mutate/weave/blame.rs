//! Traces an error in the woven text to the mutants that may have caused it.

use std::collections::HashSet;

use super::{
    host::Host,
    plan::{Plan, Site},
    render::{VARIANT_CLOSES, VARIANT_OPENS},
};
use crate::{
    mutate::generate::definition,
    project::{Diagnostic, Sources},
    syntax::{Kind, LineIndex, Node},
};

#[derive(Debug)]
pub enum Remedy {
    /// Weave them in forms that take no more stack.
    MakeLean(Vec<usize>),
    /// Give each a build of its own.
    Evict(Vec<usize>),
}

/// The nearest mutants are blamed: the variant that holds the error, or else the variables that it names,
/// the sites on its line, or those of its function.
pub fn remedy(error: &Diagnostic, woven: &Sources, plan: &Plan, lean: &HashSet<usize>) -> Option<Remedy> {
    let (path, span) = error.location()?;
    let text = woven.text(path)?;
    let line = LineIndex::new(text).line(span.start);
    let is_on_line = |node: Node| {
        let file = node.file();
        file.path == path && (file.lines.line(node.span().start)..=file.lines.line(node.span().end)).contains(&line)
    };
    let mutants_at = |is_picked: &dyn Fn(&Site) -> bool| {
        let sites = plan.sites.iter().filter(|site| is_picked(site));
        Some(Vec::from_iter(sites.flat_map(|site| &site.variants).map(|(mutant, _)| *mutant)))
            .filter(|all| !all.is_empty())
    };
    let in_function = mutants_at(&|site| is_on_line(definition(site.node)));
    let variant = open_variant(text.get(..span.start)?);

    // A statement has as much stack woven as patched, so a leaner function would not help its variant.
    let in_statements = mutants_at(&|site| site.host == Host::Statement).unwrap_or_default();
    if error.message.contains("too deep")
        && !variant.is_some_and(|mutant| in_statements.contains(&mutant))
        && in_function.iter().flatten().any(|mutant| !lean.contains(mutant))
    {
        return in_function.map(Remedy::MakeLean);
    }

    let words: HashSet<_> =
        text.get(span.range())?.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$')).collect();
    let is_about_constants = ["onstant", "pure", "array length"].iter().any(|topic| error.message.contains(topic));
    let is_named = |site: &Site| {
        let variable = definition(site.node);
        is_about_constants
            && variable.is(Kind::VariableDeclaration)
            && (words.contains(variable.name()) || is_on_line(variable))
    };
    let blamed = variant
        .map(|mutant| vec![mutant])
        .or_else(|| mutants_at(&is_named))
        .or_else(|| mutants_at(&|site| is_on_line(site.node)))
        .or(in_function)
        .or_else(|| mutants_at(&|site| matches!(site.host, Host::Constant(_)) && error.message.contains("onstant")));
    blamed.map(Remedy::Evict)
}

/// The mutant in whose variant a text ends.
fn open_variant(text: &str) -> Option<usize> {
    let (_, variant) = text.rsplit_once(VARIANT_OPENS).filter(|(_, rest)| !rest.contains(VARIANT_CLOSES))?;
    variant.split('*').next()?.parse().ok()
}
