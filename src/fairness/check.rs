//! One run of `scx fairness`, from files to a report.

use anyhow::Result;

use super::{
    checker::Checker,
    lint,
    machine::Code,
    prepare::{Selection, Unit, read_sources},
    results::{ContractReport, Remark, Report},
    search::Limits,
    solidity::find_contract,
    spec::Origin,
};
use crate::{
    project::{Project, Sources},
    syntax::{Kind, LineIndex, Node},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// SPIN where it is installed and the contract translates exactly, else evm
    #[default]
    Auto,
    /// Translate to Promela, and run SPIN
    Spin,
    /// Search the compiled bytecode
    Evm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ModelKind {
    Promela,
    Uppaal,
}

pub struct Options<'a> {
    pub selection: Selection,
    pub engine: Engine,
    /// If there are any, these are written and nothing is checked.
    pub emit: Vec<ModelKind>,
    pub limits: Limits,
    /// Takes what is going on now.
    pub status: &'a (dyn Fn(String) + Sync),
}

pub fn check(project: &Project, options: &Options) -> Result<Report> {
    let sources = read_sources(project, &options.selection)?;
    (options.status)("reading the contracts".into());
    let mut report = Report::default();
    for mut unit in Unit::read_all(project, &sources, &options.selection)? {
        let remarks = |origins: &[Origin], message: &str| {
            Vec::from_iter(origins.iter().map(|origin| remark(&sources, origin, message.into())))
        };
        report.warnings.extend(remarks(
            &unit.breaking_tags,
            "solc rejects a bare `@fairness` here, which breaks `forge build`; `scx fairness --fix` rewrites it",
        ));
        report.warnings.extend(remarks(
            &unit.unchecked,
            "these annotations were not checked: no selected contract that can be deployed inherits them",
        ));
        let mut contracts = static_findings(&unit, &options.selection);
        if !unit.specs.is_empty() {
            (options.status)("compiling the annotations".into());
            let typed = unit.type_terms(project, options.selection.races)?;
            let build = unit.build(project, None)?;
            for spec in unit
                .specs
                .iter()
                .filter(|spec| options.selection.races || !spec.properties.is_empty() || !options.emit.is_empty())
            {
                let code = Code { project, sources: &unit.sources, build: &build };
                let place = contracts
                    .iter()
                    .position(|known| (&known.path, &known.name) == (&spec.contract.path, &spec.contract.name));
                let (Some(place), Some(contract)) =
                    (place, find_contract(&unit.analysis.ast, &spec.contract.path, &spec.contract.name))
                else {
                    continue;
                };
                let folder = project
                    .out_dir("fairness")?
                    .join(spec.contract.path.replace("..", "__").trim_start_matches('/').replace(':', "_"));
                Checker { options, spec, code, typed: &typed, contract, folder, report: &mut contracts[place] }
                    .run()?;
            }
        }
        contracts.retain(|contract| {
            !(contract.findings.is_empty() && contract.scenario.is_empty() && contract.notes.is_empty())
        });
        report.contracts.extend(contracts);
    }
    Ok(report)
}

/// A report for each contract and free function, with only its findings so far.
fn static_findings(unit: &Unit, selection: &Selection) -> Vec<ContractReport> {
    let members = unit.files.iter().filter_map(|path| unit.analysis.ast.root(path)).flat_map(Node::children);
    let members = members.filter(|node| matches!(node.kind(), Kind::ContractDefinition | Kind::FunctionDefinition));
    let report = |node: Node| {
        let (name, path, line) = (node.name().to_owned(), node.file().path.clone(), node.position().line);
        ContractReport {
            name,
            path,
            line,
            findings: lint::findings(node, unit.analysis.solc.minor >= 8),
            ..ContractReport::default()
        }
    };
    members
        .filter(|node| selection.contract.as_ref().is_none_or(|pattern| pattern.is_match(node.name())))
        .map(report)
        .collect()
}

pub(super) fn remark(sources: &Sources, origin: &Origin, message: String) -> Remark {
    let line = sources.text(&origin.path).map_or(1, |text| LineIndex::new(text).line(origin.span.start));
    Remark { path: origin.path.clone(), line, message }
}
