//! From files to specs and the code that evaluates them. solc runs three times: to read the contracts, to type the
//! annotations' expressions, and to compile both.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use regex::Regex;

use super::{
    annotation::Directive,
    instrument::{Instrumented, Mark, Purpose},
    problem::{Problem, Problems},
    reword::reworded,
    solidity::{Stability, bases, find_contract, is_clock, is_deployable},
    spec::{self, Annotations, InputKind, Origin, Spec, read_directives},
};
use crate::{
    project::{Analysis, Build, CompileFailure, Project, Sources},
    syntax::{Ast, Kind, Node, Span},
};

/// Imports a contract's file with those that its directives name, so that one solc reads them all.
const ENTRY: &str = "scx-out/fairness/Scenario.sol";

/// Which contracts to check.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// From the root.
    pub files: Vec<String>,
    pub contract: Option<Regex>,
    pub property: Option<Regex>,
    /// Takes contracts without annotations too.
    pub races: bool,
}

/// Files that one compiler reads, with the specs of the contracts in them.
pub struct Unit {
    pub sources: Sources,
    /// Of the selected files, those that are here.
    pub files: Vec<String>,
    pub analysis: Analysis,
    pub specs: Vec<Spec>,
    /// Bare tags that solc would reject.
    pub breaking_tags: Vec<Origin>,
    /// Annotated contracts that cannot be deployed and have no heir here that can.
    pub unchecked: Vec<Origin>,
}

/// The tree of the sources with the terms in them.
pub struct Typed {
    pub analysis: Analysis,
    instrumented: Instrumented,
}

/// One spec's terms in a [`Typed`] tree.
pub struct Marks<'a> {
    pub terms: Vec<Node<'a>>,
    pub by_node: HashMap<Node<'a>, Mark>,
}

/// The selected files, what they import, and the files of the contracts that their directives name.
pub fn read_sources(project: &Project, selection: &Selection) -> Result<Sources> {
    let sources = project.read_sources(&selection.files)?;
    let (mut problems, mut named) = (Problems::default(), BTreeSet::new());
    for (path, text) in sources.iter().filter(|(_, text)| text.contains("fairn")) {
        let is_selected = selection.files.iter().any(|file| file == path);
        for (_, directive, _) in read_directives(text, |problem| {
            if is_selected {
                problems.add(path, text, problem)
            }
        }) {
            named.extend(named_contract(&directive).map(str::to_owned));
        }
    }
    problems.into_result()?;
    named.retain(|name| !sources.iter().any(|(_, text)| defines(text, name)));
    if named.is_empty() {
        return Ok(sources);
    }
    let mut files = selection.files.clone();
    let inputs = project.input_files()?;
    for name in named {
        let has_it =
            |path: &String| std::fs::read_to_string(project.root.join(path)).is_ok_and(|text| defines(&text, &name));
        let own: Vec<_> = inputs.iter().filter(|path| has_it(path)).cloned().collect();
        let in_libraries =
            project.config.libs.iter().flat_map(|lib| walkdir::WalkDir::new(lib).sort_by_file_name()).flatten();
        let mut in_libraries = in_libraries
            .filter(|entry| entry.file_name() == &*format!("{name}.sol"))
            .map(|entry| project.relative(entry.path()));
        files.extend(if own.is_empty() { Vec::from_iter(in_libraries.find(has_it)) } else { own });
    }
    project.read_sources(files)
}

fn named_contract(directive: &Directive) -> Option<&str> {
    match directive {
        Directive::Setup(test) => Some(&test.text),
        Directive::Deploy(deploy) => deploy.other.as_ref().map(|(contract, _)| contract.text.as_str()),
        _ => None,
    }
}

fn defines(text: &str, name: &str) -> bool {
    text.contains(name)
        && Regex::new(&format!(r"(?m)^[^/*\n]*\bcontract\s+{}[\s{{]", regex::escape(name)))
            .is_ok_and(|pattern| pattern.is_match(text))
}

/// Sources with one entry file that imports the given ones.
pub fn joined(sources: &Sources, files: &[&str]) -> Sources {
    let mut joined = sources.clone();
    joined.add_entry(ENTRY.to_owned(), "// SPDX-License-Identifier: MIT\n", files);
    joined.narrowed([ENTRY])
}

impl Unit {
    /// Reads the contracts and their directives.
    pub fn read_all(project: &Project, sources: &Sources, selection: &Selection) -> Result<Vec<Self>> {
        let mut groups: Vec<(_, Vec<&str>, Vec<String>)> = Vec::new();
        for file in &selection.files {
            let mut needed = vec![file.as_str()];
            for text in sources
                .closure([file.as_str()])
                .into_iter()
                .filter_map(|path| sources.text(path))
                .filter(|text| text.contains("fairness"))
            {
                for (_, directive, _) in read_directives(text, drop) {
                    let is_imported = |name: &&str| {
                        sources
                            .closure([file.as_str()])
                            .iter()
                            .any(|path| sources.text(path).is_some_and(|text| defines(text, name)))
                    };
                    let Some(name) = named_contract(&directive).filter(|name| !is_imported(name)) else { continue };
                    needed.extend(sources.iter().filter(|(_, text)| defines(text, name)).map(|(path, _)| path));
                }
            }
            let solc = project
                .solc_for(&joined(sources, &needed), ENTRY)
                .with_context(|| format!("cannot compile {file}"))?
                .version;
            match groups.iter_mut().find(|(version, ..)| *version == solc) {
                Some((_, all, files)) => {
                    all.extend(needed);
                    files.push(file.clone());
                }
                None => groups.push((solc, needed, vec![file.clone()])),
            }
        }
        let mut problems = Problems::default();
        let read = |(_, needed, files): (_, Vec<&str>, _)| {
            Self::read(project, joined(sources, &needed), files, selection, &mut problems)
        };
        let units = groups.into_iter().map(read).collect::<Result<_>>()?;
        problems.into_result()?;
        Ok(units)
    }

    fn read(
        project: &Project,
        sources: Sources,
        files: Vec<String>,
        selection: &Selection,
        problems: &mut Problems,
    ) -> Result<Self> {
        let analysis = analyse(project, &sources)?;
        let (mut annotations, mut specs, mut inherited, mut annotated) =
            (Annotations::default(), Vec::new(), Vec::new(), Vec::new());
        for root in files.iter().filter_map(|path| analysis.ast.root(path)) {
            annotations.read(root, problems);
            for contract in root.children().filter(|node| node.is(Kind::ContractDefinition)) {
                let mut directives: Vec<_> =
                    bases(contract).into_iter().rev().flat_map(|base| annotations.of(base, problems)).collect();
                let is_wanted = selection.contract.as_ref().is_none_or(|pattern| pattern.is_match(contract.name()));
                if !is_deployable(contract) {
                    annotated.extend(
                        Some(contract)
                            .filter(|_| is_wanted && directives.iter().any(|placed| placed.contract == contract)),
                    );
                    continue;
                }
                inherited.extend(bases(contract));
                directives.retain(|placed| match (&placed.directive, &selection.property) {
                    (Directive::Property(name, _), Some(pattern)) => pattern.is_match(&name.text),
                    _ => true,
                });
                if is_wanted && (selection.races || !directives.is_empty()) {
                    specs.push(spec::build(contract, &directives, specs.len(), problems));
                }
            }
        }
        let breaking_tags =
            annotations.breaking.iter().map(|&(path, span)| Origin { path: path.to_owned(), span }).collect();
        let unchecked = annotated.into_iter().filter(|contract| !inherited.contains(contract));
        let unchecked = unchecked
            .map(|contract| Origin { path: contract.file().path.clone(), span: Span::at(contract.span().start) })
            .collect();
        Ok(Self { sources, files, analysis, specs, breaking_tags, unchecked })
    }

    /// Has solc check the terms, and completes the specs from what it says.
    pub fn type_terms(&mut self, project: &Project, for_races: bool) -> Result<Typed> {
        let instrumented =
            Instrumented::new(&self.sources, &self.analysis, &Vec::from_iter(&self.specs), Purpose::Typing)?;
        let analysis = analyse(project, &instrumented.sources).map_err(|error| self.explain(error, &instrumented))?;
        let typed = Typed { analysis, instrumented };
        let mut problems = Problems::default();
        for spec in &mut self.specs {
            let marks = typed.marks(spec)?;
            for (id, &node) in marks.terms.iter().enumerate() {
                spec.terms[id].stability = stability(node, spec, &marks);
                let is_own_call = |node: Node| {
                    node.call_kind().is_some_and(|kind| ["internal", "external"].contains(&kind))
                        && !node.text().starts_with("scx")
                };
                spec.terms[id].may_read_clock = node.descendants().any(|node| is_clock(node) || is_own_call(node));
                if spec.terms[id].ty.is_none() {
                    let ty = spec.imports.type_of(node.unparenthesised());
                    let is_word = node.ty().is_word() || node.ty() == crate::syntax::Type::Rational;
                    let (term, help) = (&mut spec.terms[id], "put the whole of `m[key]` inside the parentheses");
                    if ty.is_none() {
                        let problem = Problem::new(term.origin.span, "a value of this type cannot be kept").help(help);
                        problems.add(
                            &term.origin.path,
                            self.sources.text(&term.origin.path).context("a file is missing")?,
                            problem,
                        );
                    }
                    term.ty = ty.map(|ty| if is_word { ty } else { ty + " memory" });
                }
            }
            let contract = typed.contract(spec)?;
            spec::complete(spec, contract, &marks.terms, for_races);
        }
        problems.into_result()?;
        Ok(typed)
    }

    /// Compiles the contracts with the terms in them. `other` is a changed copy of the sources to take the code from.
    pub fn build(&self, project: &Project, other: Option<&Sources>) -> Result<Build> {
        let mut sources = self.sources.clone();
        for (path, text) in
            other.into_iter().flat_map(Sources::iter).filter(|(path, _)| self.sources.text(path).is_some())
        {
            sources.set_text(path, text.clone());
        }
        let analysis = other.map(|_| analyse(project, &sources)).transpose()?;
        let instrumented = Instrumented::new(
            &sources,
            analysis.as_ref().unwrap_or(&self.analysis),
            &Vec::from_iter(&self.specs),
            Purpose::Running,
        )?;
        let wanted = self.files_to_build();
        project
            .build_only(&instrumented.sources, |path| wanted.contains(path))
            .map_err(|error| self.explain(error, &instrumented))
    }

    /// Those of the contracts that are deployed, and of the libraries that may need linking.
    fn files_to_build(&self) -> BTreeSet<&str> {
        let deployed = self
            .specs
            .iter()
            .flat_map(|spec| spec.deployments.iter().map(|deployment| &deployment.contract).chain(&spec.setup));
        let is_linked = |contract: Node| {
            let is_public = |member: Node| {
                member.is(Kind::FunctionDefinition) && ["public", "external"].contains(&member.string("visibility"))
            };
            contract.string("contractKind") == "library" && contract.children().any(is_public)
        };
        let libraries = self
            .analysis
            .ast
            .roots()
            .filter(|root| root.children().any(is_linked))
            .map(|root| root.file().path.as_str());
        deployed.map(|contract| contract.path.as_str()).chain(libraries).collect()
    }

    /// Moves solc's errors in generated code to their places in the comments.
    fn explain(&self, error: anyhow::Error, instrumented: &Instrumented) -> anyhow::Error {
        let mut problems = Problems::default();
        for diagnostic in error.downcast_ref::<CompileFailure>().into_iter().flat_map(|failure| &failure.errors) {
            let Some((number, term, span)) =
                diagnostic.location().and_then(|(path, span)| instrumented.source_of(path, span))
            else {
                continue;
            };
            let (spec, term) = (&self.specs[number], &self.specs[number].terms[term]);
            let Some(text) = self.sources.text(&term.origin.path) else { continue };
            let host = find_contract(&self.analysis.ast, &term.host.path, &term.host.name);
            problems.add(&term.origin.path, text, reworded(diagnostic, span, &text[span.range()], spec, host));
        }
        problems.into_result().err().map_or(error, Into::into)
    }
}

fn analyse(project: &Project, sources: &Sources) -> Result<Analysis> {
    project.analyse(sources)?.pop().context("solc gave no tree")
}

fn stability(node: Node, spec: &Spec, marks: &Marks) -> Stability {
    match marks.by_node.get(&node) {
        Some(Mark::Input(input)) if matches!(spec.inputs[*input].kind, InputKind::Name(_)) => Stability::Fixed,
        Some(Mark::Input(_)) => Stability::Varies,
        _ => node.children().map(|child| stability(child, spec, marks)).fold(Stability::of(node), Stability::max),
    }
}

impl Typed {
    pub fn ast(&self) -> &Ast {
        &self.analysis.ast
    }

    pub fn contract(&self, spec: &Spec) -> Result<Node<'_>> {
        find_contract(self.ast(), &spec.contract.path, &spec.contract.name)
            .context("the contract is missing from its copy")
    }

    pub fn marks(&self, spec: &Spec) -> Result<Marks<'_>> {
        let marks = self.instrumented.marks(spec);
        let (mut terms, mut by_node) = (vec![None; spec.terms.len()], HashMap::new());
        for root in
            BTreeSet::from_iter(marks.keys().map(|(path, _)| path)).into_iter().filter_map(|path| self.ast().root(path))
        {
            for node in root.descendants().filter(|node| node.is(Kind::TupleExpression)) {
                let Some(&mark) = marks.get(&(root.file().path.clone(), node.span())) else { continue };
                by_node.insert(node, mark);
                if let Mark::Term(term) = mark {
                    terms[term] = Some(node);
                }
            }
        }
        Ok(Marks {
            terms: terms.into_iter().collect::<Option<_>>().context("a term is missing from the contract's copy")?,
            by_node,
        })
    }
}
