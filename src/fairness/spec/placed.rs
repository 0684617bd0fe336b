//! Which contract and function each directive belongs to.

use std::collections::HashMap;

use crate::{
    fairness::{
        annotation::{Directive, Tag, read_tags},
        problem::{Problem, Problems},
    },
    syntax::{Kind, Node, Span},
};

/// A directive in a contract.
#[derive(Clone, Debug)]
pub struct Placed<'a> {
    pub directive: Directive,
    pub text: String,
    pub tag: Span,
    pub contract: Node<'a>,
    /// The member of the contract that the tag stands above or in.
    pub member: Option<Node<'a>>,
}

/// The directives of the contracts that have been asked for, in source order.
#[derive(Default)]
pub struct Annotations<'a> {
    by_file: HashMap<&'a str, Vec<Placed<'a>>>,
    /// Bare tags where solc rejects them, by file.
    pub breaking: Vec<(&'a str, Span)>,
}

/// The directives of a file, each with its tag and its text.
pub fn read_directives(source: &str, mut report: impl FnMut(Problem)) -> Vec<(Tag, Directive, String)> {
    let (tags, problems) = read_tags(source);
    problems.into_iter().for_each(&mut report);
    let parsed = |tag: Tag| tag.parse(source).map(|(directive, text)| (tag, directive, text));
    tags.into_iter().filter_map(|tag| parsed(tag).map_err(&mut report).ok()).collect()
}

impl<'a> Annotations<'a> {
    pub fn of(&mut self, contract: Node<'a>, problems: &mut Problems) -> Vec<Placed<'a>> {
        self.read(contract.ancestors().last().unwrap_or(contract), problems);
        self.by_file[&*contract.file().path].iter().filter(|placed| placed.contract == contract).cloned().collect()
    }

    /// Reads a source unit, once.
    pub fn read(&mut self, root: Node<'a>, problems: &mut Problems) {
        let file = root.file();
        if self.by_file.contains_key(&*file.path) {
            return;
        }
        let mut placed = Vec::new();
        for (tag, directive, text) in
            read_directives(&file.text, |problem| problems.add(&file.path, &file.text, problem))
        {
            let next_in = |parent: Node<'a>| parent.list("nodes").find(|node| node.span().end > tag.span.start);
            let Some(contract) = next_in(root).filter(|node| node.is(Kind::ContractDefinition)) else {
                let problem = Problem::new(tag.span, "this directive belongs to no contract");
                problems.add(&file.path, &file.text, problem.help("put it above a contract, or in its body"));
                continue;
            };
            let is_natspec = |node: Node| node.is(Kind::StructuredDocumentation) && node.span().contains(tag.span);
            if tag.is_bare() && contract.descendants().any(is_natspec) {
                self.breaking.push((&file.path, tag.span));
            }
            let member = next_in(contract).filter(|_| contract.span().contains(tag.span));
            placed.push(Placed { directive, text, tag: tag.span, contract, member });
        }
        self.by_file.insert(&file.path, placed);
    }
}
