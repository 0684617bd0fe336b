//! The check of one contract: its search, its models, and the report on each property.

use std::{fs, path::PathBuf, time::Instant};

use anyhow::{Result, bail};

use super::{
    check::{Engine, ModelKind, Options, remark},
    external::{
        spin::{INSTALL, Tools},
        verifyta,
    },
    guard::is_about_some_run,
    machine::{Code, Fault, Machine},
    model::{self, Model, promela, uppaal},
    prepare::Typed,
    races,
    results::{ContractReport, PropertyReport, Remark, Search, Verdict},
    search::{End, Graph, Limits, Space, Stuck, decide, explore},
    solidity::{entry_points, find_contract},
    spec::{Claim, Function, Spec},
    story::{Act, Replay, TestPlan},
    verdicts::{Decision, ask_spin, choose},
};
use crate::{interrupt, project::write_atomically, syntax::Node};

/// The budget of states of a contract that has no property, and is only searched for races.
const RACE_BUDGET: usize = 4_000;

pub(super) struct Checker<'a> {
    pub options: &'a Options<'a>,
    pub spec: &'a Spec,
    pub code: Code<'a>,
    pub typed: &'a Typed,
    pub contract: Node<'a>,
    /// For what is written about the contract.
    pub folder: PathBuf,
    pub report: &'a mut ContractReport,
}

impl Checker<'_> {
    pub fn run(mut self) -> Result<()> {
        let (options, spec) = (self.options, self.spec);
        self.remove_old_files();
        let machine = match Machine::new(spec, self.code, None) {
            // Nobody asked for this contract by annotating it.
            Err(_)
                if spec.properties.is_empty()
                    && options.selection.races
                    && spec.deployments.iter().all(|deployment| deployment.origin == spec.origin)
                    && spec.setup.is_none() =>
            {
                self.report.notes.push("not searched for races: its constructor takes none of the default values; add a `deploy` or a `setup`".into());
                return Ok(interrupt::check()?);
            }
            machine => machine?,
        };
        self.report.scenario = machine.describe();
        let wants_model = !options.emit.is_empty() || (options.engine != Engine::Evm && !spec.properties.is_empty());
        let lower = |depth: Option<u32>| model::lower(spec, self.typed, self.code.sources, &machine.starts, depth);
        let model = wants_model.then(|| lower(None));
        let space = Space::new(&machine);
        // A model needs the depth of the whole search.
        let graph = self.walk(&space, !options.selection.races && !matches!(model, Some(Ok(_))))?;
        let depth = if let End::Depth(depth) | End::Memory(depth) = graph.end { Some(depth) } else { None };
        let mut model = model.map(|model| if depth.is_some() { lower(depth) } else { model });
        if let Some(Ok(model)) = &mut model {
            self.write_models(model, depth)?;
        }
        if !options.emit.is_empty() {
            self.report.notes.extend(model.and_then(Result::err).map(|refusal| refusal.to_string()));
            return Ok(());
        }
        self.add_properties(&space, &graph, model)?;
        if options.selection.races {
            self.add_races(&space, &graph)?;
        }
        Ok(())
    }

    fn walk(&mut self, space: &Space, may_stop_early: bool) -> Result<Graph> {
        let (began, name) = (Instant::now(), &self.spec.contract.name);
        let progress = |depth, states, transitions| {
            (self.options.status)(format!("{name}: depth {depth}, {states} states, {transitions} transitions"))
        };
        let budget = if self.spec.properties.is_empty() {
            RACE_BUDGET.min(self.options.limits.budget)
        } else {
            self.options.limits.budget
        };
        let is_done = |graph: &Graph| may_stop_early && graph.violations.iter().all(Option::is_some);
        let graph = explore(space, &Limits { budget, ..self.options.limits }, &progress, is_done)
            .map_err(|stuck| self.explain(space, stuck))?;
        let depth = if let End::Depth(depth) | End::Memory(depth) = graph.end { Some(depth) } else { None };
        self.report.search = Some(Search {
            states: graph.nodes.len(),
            transitions: graph.transitions,
            depth,
            seconds: began.elapsed().as_secs_f64(),
        });
        if !is_done(&graph) && !self.spec.properties.is_empty() && self.options.emit.is_empty() {
            self.add_warnings(space, depth);
        }
        Ok(graph)
    }

    /// A fault in a run, as an error with its trace.
    fn explain(&self, space: &Space, Stuck(fault, witness): Stuck) -> anyhow::Error {
        let Fault::Reverted(term, reason) = fault else { return space.machine.explain(fault, self.code) };
        let acts = Replay::of(space, &witness).map(|replay| replay.acts).unwrap_or_default();
        let steps = acts.iter().filter_map(|act| match act {
            Act::Call { tx, .. } => {
                Some(format!("{}: {}", self.spec.names[tx.actor].name, space.machine.show_call(tx)))
            }
            Act::Wait(until, _) => Some(format!("time passes, to {until}")),
            Act::Force(amount, _) => Some(format!("{amount} wei is forced in")),
            Act::Sign(_) => None,
        });
        let steps: String = steps.enumerate().map(|(index, step)| format!("\n{}. {step}", index + 1)).collect();
        let help = if steps.is_empty() {
            "it does so at the start, or for a call made there".into()
        } else {
            format!("it does so after these steps, or for a call made then:{steps}")
        };
        self.code.problem(&self.spec.terms[term].origin, format!("this expression reverts: {reason}"), &help)
    }

    /// A property that cannot fail says nothing.
    fn add_warnings(&mut self, space: &Space, depth: Option<u32>) {
        let (spec, sources) = (self.spec, self.code.sources);
        let extent = depth.map_or("in the scenario".into(), |depth| format!("within {depth} transactions"));
        for (_, line) in
            spec.lines.iter().enumerate().filter(|&(index, line)| !line.by.is_empty() && !space.has_succeeded(index))
        {
            let message = format!("`{}` never succeeds {extent}", spec.functions[line.function].signature);
            self.report.warnings.push(remark(sources, line.origin.as_ref().unwrap_or(&spec.origin), message));
        }
        for (_, property) in
            spec.properties.iter().enumerate().filter(|&(index, _)| !space.machine.is_premise_met(index))
        {
            let why = match &property.claim {
                Claim::Ensures(conditions) if conditions[0].premise.is_none() => "no call that it is about succeeds",
                Claim::Outcome { .. } | Claim::Can(_) => "its condition is never true",
                _ => "its premise is never true",
            };
            self.report.warnings.push(remark(
                sources,
                &property.origin,
                format!("`{}` is vacuous: {why} {extent}", property.name),
            ));
        }
    }

    fn write(&self, suffix: &str, text: &str) -> Result<String> {
        let path = self.folder.join(format!("{}.{suffix}", self.spec.contract.name));
        fs::create_dir_all(&self.folder)?;
        write_atomically(&path, text.as_bytes())?;
        let from_home = path.strip_prefix(&self.code.project.home).unwrap_or(&path);
        Ok(from_home.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// The test of a property that now holds would mislead.
    fn remove_old_files(&self) {
        for property in self.spec.properties.iter().filter(|_| self.options.emit.is_empty()) {
            let _ = fs::remove_file(self.folder.join(format!("{}.{}.t.sol", self.spec.contract.name, property.name)));
        }
    }

    fn write_models(&mut self, model: &mut Model, depth: Option<u32>) -> Result<()> {
        let title = format!(
            "{} in {}, as `scx fairness` models it in this scenario:",
            self.spec.contract.name, self.spec.contract.path
        );
        model.header = [vec![title], self.report.scenario.iter().map(|line| format!("- {line}")).collect()].concat();
        model.header.extend(depth.map(|depth| format!("- depth {depth}")));
        let is_wanted = |kind: ModelKind| self.options.emit.is_empty() || self.options.emit.contains(&kind);
        if is_wanted(ModelKind::Promela) {
            self.report.models.promela = Some(self.write("pml", &promela::print(model))?);
        }
        if is_wanted(ModelKind::Uppaal) {
            self.report.models.uppaal = Some(self.write("xml", &uppaal::print(model)?)?);
        }
        Ok(())
    }

    fn add_properties(
        &mut self,
        space: &Space,
        graph: &Graph,
        model: Option<Result<Model, model::Refusal>>,
    ) -> Result<()> {
        let (options, spec) = (self.options, self.spec);
        (options.status)(format!("{}: checking the properties", spec.contract.name));
        let own = |property| {
            Ok(Decision::of(
                decide(space, graph, property, &options.limits).map_err(|stuck| self.explain(space, stuck))?,
                is_about_some_run(spec, property),
                graph,
            ))
        };
        let mut decisions = (0..spec.properties.len()).map(own).collect::<Result<Vec<_>>>()?;
        let mut opinions = Vec::new();
        if let Some(model) = model {
            (options.status)(format!("{}: running SPIN", spec.contract.name));
            let refused = |reason: String| vec![Err(reason); decisions.len()];
            let spins = match (&model, Tools::find()) {
                (Err(refusal), _) => refused(refusal.to_string()),
                (Ok(_), Err(missing)) if options.engine == Engine::Spin => {
                    bail!(
                        "{missing}: {INSTALL}, or use `--engine evm`. The model is in {}",
                        self.report.models.promela.as_deref().unwrap_or_default()
                    )
                }
                (Ok(_), Err(missing)) => refused(format!("{missing}; to use it, {INSTALL}")),
                (Ok(model), Ok(tools)) => ask_spin(&tools, model, space, graph, &decisions, &options.limits)?,
            };
            for note in spins
                .iter()
                .filter_map(|spin| spin.as_ref().err())
                .map(|reason| format!("the evm engine is used: {reason}"))
            {
                if options.engine == Engine::Auto && !self.report.notes.contains(&note) {
                    self.report.notes.push(note);
                }
            }
            decisions = decisions.into_iter().zip(spins).map(|(own, spin)| choose(options.engine, own, spin)).collect();
            if let Some((model, path)) = model.ok().zip(self.report.models.uppaal.as_ref()) {
                opinions =
                    verifyta::ask(&self.code.project.home.join(path), &uppaal::queries(&model))?.unwrap_or_default();
            }
        }
        for (index, (property, decision)) in spec.properties.iter().zip(decisions).enumerate() {
            let Remark { path, line, .. } = remark(self.code.sources, &property.origin, String::new());
            let (name, text, depth) = (
                property.name.clone(),
                property.text.clone(),
                self.report.search.as_ref().and_then(|search| search.depth),
            );
            let Decision { verdict, states, reason, witness, .. } = decision;
            let engine = if decision.engine == Engine::Spin { "spin" } else { "evm" };
            let (depth, uppaal) = (
                depth.filter(|_| verdict == Verdict::Bounded),
                opinions.iter().find(|(of, _)| *of == index).map(|(_, opinion)| opinion.clone()),
            );
            let mut report = PropertyReport {
                name,
                verdict,
                engine,
                states,
                reason,
                text,
                path,
                line,
                depth,
                uppaal,
                ..PropertyReport::default()
            };
            if let Some(witness) = witness {
                let replay = Replay::of(space, &witness).map_err(|fault| self.explain(space, Stuck(fault, witness)))?;
                if matches!(property.claim, Claim::Ensures(_)) && replay.broken() >> index & 1 == 0 {
                    (report.verdict, report.reason) =
                        (Verdict::Unknown, Some("a counterexample did not replay; this is a fault of scx".into()));
                } else {
                    self.add_run(&mut report, &replay, replay.summary(property), Some(property))?;
                }
            }
            self.report.properties.push(report);
        }
        Ok(())
    }

    fn add_run(
        &self,
        report: &mut PropertyReport,
        replay: &Replay,
        summary: String,
        property: Option<&super::spec::Property>,
    ) -> Result<()> {
        if report.verdict == Verdict::Violated {
            let plan = TestPlan {
                name: &report.name,
                text: &report.text,
                summary: &summary,
                property,
                contract: self.contract,
            };
            report.test = Some(self.write(&format!("{}.t.sol", report.name), &replay.foundry_test(&plan)?)?);
        }
        (report.trace, report.story) = (replay.trace(), Some(replay.story(&report.text, summary)));
        Ok(())
    }

    fn add_races(&mut self, space: &Space, graph: &Graph) -> Result<()> {
        let spec = self.spec;
        (self.options.status)(format!("{}: looking for races", spec.contract.name));
        let definition = |function: &Function| {
            let contract = find_contract(self.contract.ast(), &function.contract.path, &function.contract.name)?;
            entry_points(contract).into_iter().find(|&definition| Function::entry_of(definition) == function.entry)
        };
        let hashes: Vec<_> =
            spec.functions.iter().map(|function| definition(function).is_some_and(races::checks_secret)).collect();
        let (races, states) =
            races::find(space, graph, &hashes).map_err(|fault| space.machine.explain(fault, self.code))?;
        interrupt::check()?;
        if races.is_empty() {
            self.report.notes.push(format!("no race found in the {states} states nearest to the start"));
        }
        for race in races {
            let place = definition(&spec.functions[race.victim]).unwrap_or(self.contract);
            let (path, line) = (place.file().path.clone(), place.position().line);
            let mut report = PropertyReport {
                name: race.name,
                verdict: Verdict::Violated,
                engine: "evm",
                states,
                text: race.guard,
                path,
                line,
                race: true,
                ..PropertyReport::default()
            };
            self.add_run(&mut report, &race.replay, race.summary, None)?;
            self.report.properties.push(report);
        }
        Ok(())
    }
}
