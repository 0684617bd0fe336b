//! Compiles the woven text, taking out whatever solc rejects until it builds.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use anyhow::Result;
use regex::Regex;

use super::{
    blame::{Remedy, remedy},
    constants,
    detach::tests_detached,
    helpers::Dialect,
    host::Host,
    plan::{Plan, Site},
    probes::Switchboard,
    render::{self, Piece},
};
use crate::{
    interrupt,
    mutate::{change::Change, typecheck::rejection},
    project::{Build, Project, Sources},
    syntax::{Kind, Node},
};

/// One build, in which any one of many mutants can be switched on.
pub struct Woven {
    pub build: Build,
    pub switchboard: Arc<Switchboard>,
}

type Mutants<'a> = BTreeMap<usize, &'a Change<'a>>;

/// The builds that hold the mutants, at least one and nearly always just one, and the mutants that none holds.
/// Where the project itself does not compile, that is the error.
pub fn build<'a>(project: &Project, sources: &Sources, mutants: Mutants<'a>) -> Result<(Vec<Woven>, Vec<usize>)> {
    build_with(project, sources, mutants, &|sources| project.build(sources))
}

/// [`build`], for a caller that runs the tests with their cheatcodes.
pub fn build_with_tests<'a>(
    project: &Project,
    sources: &Sources,
    mutants: Mutants<'a>,
) -> Result<(Vec<Woven>, Vec<usize>)> {
    let mutated = mutants.values().map(|change| change.path()).collect();
    if let Some(detached) = tests_detached(project, sources, &mutated)? {
        match rejection(build(project, &detached, mutants.clone()))? {
            Ok(built) => return Ok(built),
            Err(failure) => (project.trace)(&format!("the tests have to hold the code that they deploy: {failure}")),
        }
    }
    build(project, sources, mutants)
}

type Compile<'c> = &'c dyn Fn(&Sources) -> Result<Build>;

/// [`build`], for a caller that adds code of its own to what is compiled.
pub fn build_with<'a>(
    project: &Project,
    sources: &Sources,
    mutants: Mutants<'a>,
    compile: Compile,
) -> Result<(Vec<Woven>, Vec<usize>)> {
    let mut weaver = Weaver {
        project,
        sources,
        compile,
        dialects: dialects(project, sources)?,
        lean: HashSet::new(),
        unwoven: Vec::new(),
    };
    // No one order of evaluation is right for a file that both pipelines compile.
    let in_both = |change: &Change| weaver.dialects.get(change.path()).is_some_and(|(_, in_both)| *in_both);
    weaver.lean = mutants.iter().filter(|(_, change)| in_both(change)).map(|(&mutant, _)| mutant).collect();
    let mut builds = Vec::new();
    let mut groups = vec![mutants.clone()];
    let mut plain = None;
    while let Some(mut group) = groups.pop() {
        if let Some(woven) = weaver.attempt(&mut group) {
            builds.push(woven);
            continue;
        }
        interrupt::check()?;
        // solc did not say where the fault is. It is the project's own, or else halving finds it.
        if plain.is_none() {
            plain = Some(compile(sources)?);
        }
        if group.keys().any(|mutant| !weaver.lean.contains(mutant)) {
            weaver.lean.extend(group.keys());
            groups.push(group);
        } else if let Some(&middle) = group.keys().nth(group.len() / 2).filter(|_| group.len() > 1) {
            groups.extend([group.split_off(&middle), group]);
        } else {
            weaver.unwoven.extend(group.keys());
        }
    }
    for mutant in &weaver.unwoven {
        (project.trace)(&format!("not woven: {:?}: {}", mutants[mutant].node, mutants[mutant].description));
    }
    if builds.is_empty() {
        builds.extend(plain.map(|build| Woven { build, switchboard: Arc::default() }));
    }
    Ok((builds, weaver.unwoven))
}

struct Weaver<'p> {
    project: &'p Project,
    sources: &'p Sources,
    compile: Compile<'p>,
    /// With whether both pipelines compile the file.
    dialects: HashMap<&'p str, (Dialect, bool)>,
    lean: HashSet<usize>,
    unwoven: Vec<usize>,
}

impl Weaver<'_> {
    /// Nothing if solc rejects the text and no mutant can be blamed.
    fn attempt(&mut self, group: &mut Mutants) -> Option<Woven> {
        let overridden = overridden_modifiers(self.sources);
        loop {
            let is_overridden = |used: Node| {
                used.child("modifierName")
                    .and_then(Node::declaration)
                    .is_some_and(|modifier| overridden.contains(modifier.name()))
            };
            let loses_reports = |path: &str| self.dialects.get(path).is_some_and(|(dialect, _)| dialect.loses_reports);
            let plan = Plan::new(group, &self.lean, is_overridden, loses_reports);
            self.evict(group, &plan.unwoven);
            let woven = self.weave(&plan);
            // solc may also crash on the woven text, or run out of memory.
            let failure = match rejection((self.compile)(&woven)).ok()? {
                Ok(mut build) => {
                    build.artifacts.retain(|artifact| !artifact.name.starts_with("$Scx"));
                    build
                        .artifacts
                        .iter_mut()
                        .flat_map(|artifact| [&mut artifact.creation, &mut artifact.runtime])
                        .for_each(constants::link);
                    return Some(Woven { build, switchboard: plan.switchboard.into() });
                }
                Err(failure) => failure,
            };
            let before = (group.len(), self.lean.len());
            for error in &failure.errors {
                let remedy = remedy(error, &woven, &plan, &self.lean);
                (self.project.trace)(&format!("the woven build fails, and gets {remedy:?}: {error}"));
                match remedy {
                    Some(Remedy::MakeLean(mutants)) => self.lean.extend(mutants),
                    Some(Remedy::Evict(mutants)) => self.evict(group, &mutants),
                    None => {}
                }
            }
            if before == (group.len(), self.lean.len()) {
                return None;
            }
        }
    }

    fn evict(&mut self, group: &mut Mutants, mutants: &[usize]) {
        self.unwoven.extend(mutants.iter().filter(|mutant| group.remove(mutant).is_some()));
    }

    fn weave(&self, plan: &Plan) -> Sources {
        let mut uses_of_modifier: HashMap<_, (Node, Vec<&Site>)> = HashMap::new();
        let mut constants = HashMap::new();
        let mut pieces: BTreeMap<&str, Vec<Piece>> = BTreeMap::new();
        let mut blocks = HashMap::new();
        for site in &plan.sites {
            pieces.entry(&site.node.file().path).or_default().push(Piece::Site(site));
            if let Some(modifier) = site.node.child("modifierName").and_then(Node::declaration) {
                uses_of_modifier.entry(place(modifier)).or_insert((modifier, Vec::new())).1.push(site);
            } else if let Host::Constant(_) = site.host {
                constants.insert(place(site.node), site);
            } else if site.node.kind().is_yul() {
                blocks.extend(site.node.enclosing(Kind::InlineAssembly).map(|block| (place(block), block)));
            }
        }
        let roots: HashMap<_, _> =
            constants.values().flat_map(|site| site.node.ast().roots()).map(|root| (place(root), root)).collect();
        for block in roots.into_values().flat_map(Node::descendants).filter(|node| node.is(Kind::InlineAssembly)) {
            for (name, site) in constants::uses_in_assembly(block)
                .filter_map(|(name, value)| Some((name, *constants.get(&place(value))?)))
            {
                pieces.entry(&name.file().path).or_default().push(Piece::ConstantUse(name, site));
                blocks.insert(place(block), block);
            }
        }
        for ((path, _), block) in blocks {
            pieces.entry(path).or_default().push(Piece::Assembly(block));
        }
        for ((path, _), (modifier, uses)) in &uses_of_modifier {
            pieces.entry(path).or_default().push(Piece::Modifier(*modifier, uses));
        }
        let mut woven = self.sources.clone();
        woven.allow_warnings();
        for (number, (path, pieces)) in pieces.into_iter().enumerate() {
            if let Some((text, (dialect, _))) = self.sources.text(path).zip(self.dialects.get(path)) {
                woven.set_text(path, render::file(text, number, dialect, pieces));
            }
        }
        woven
    }
}

/// Names a node in a way that holds across the trees of several compilers.
fn place(node: Node<'_>) -> (&str, usize) {
    (&node.file().path, node.span().start)
}

fn dialects<'s>(project: &Project, sources: &'s Sources) -> Result<HashMap<&'s str, (Dialect, bool)>> {
    let mut dialects = HashMap::new();
    for entry in sources.entries() {
        let (solc, via_ir) = project.pipeline_for(sources, entry)?;
        let own = Dialect::of(&solc, via_ir);
        for path in sources.closure([entry]) {
            let (dialect, in_both) = dialects.entry(path).or_insert_with(|| (own.clone(), false));
            dialect.loses_reports |= own.loses_reports;
            dialect.oldest_solc = dialect.oldest_solc.clone().min(solc.clone());
            *in_both |= dialect.via_ir != via_ir;
        }
    }
    Ok(dialects)
}

/// By name, and from the text, since the tests are not analysed.
fn overridden_modifiers(sources: &Sources) -> HashSet<&str> {
    let overriding = Regex::new(r"\bmodifier\s+([\w$]+)[^{;]*\boverride\b").expect("valid pattern");
    sources
        .iter()
        .flat_map(|(_, text)| overriding.captures_iter(text))
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect()
}
