//! solc's errors in generated code, in the words of the annotations.

use super::{
    problem::Problem,
    solidity::bases,
    spec::{BUILT_INS, Spec},
};
use crate::{
    project::Diagnostic,
    syntax::{Node, Span},
};

pub fn reworded(diagnostic: &Diagnostic, span: Span, word: &str, spec: &Spec, host: Option<Node>) -> Problem {
    let message = diagnostic.message.as_str();
    let mismatch = message.strip_prefix("Return argument type ").and_then(|rest| {
        rest.split_once(" is not implicitly convertible to expected type (type of first return variable) ")
    });
    match (diagnostic.error_code.as_deref(), mismatch) {
        (_, Some((found, expected))) => Problem::new(
            span,
            format!(
                "expected `{}`, found `{found}`",
                expected.split(". ").next().unwrap_or_default().trim_end_matches('.')
            ),
        ),
        (Some("7576"), _) => {
            let members = host.into_iter().flat_map(bases).flat_map(Node::children).map(Node::name);
            let parameters = spec
                .functions
                .iter()
                .flat_map(|function| &function.parameters)
                .map(|parameter| parameter.name.as_str());
            let own = spec
                .names
                .iter()
                .map(|name| name.name.as_str())
                .chain(spec.ghosts.iter().map(|ghost| ghost.name.as_str()));
            let candidates = members.chain(own).chain(BUILT_INS).chain(parameters.clone()).chain(["result"]);
            let problem = Problem::new(span, format!("unknown name `{word}`"));
            match parameters.into_iter().any(|name| name == word) || word == "result" {
                true => {
                    problem.help("parameters and `result` are known only in properties on a function that has them")
                }
                false => problem.suggest_closest(word, candidates),
            }
        }
        (Some("8961"), _) => {
            Problem::new(span, "this changes the state").help("an expression in an annotation may only read")
        }
        _ => Problem::new(span, message.lines().next().unwrap_or_default()),
    }
}
