//! From directives to a [`Spec`].

use alloy_primitives::Address;

use super::{
    Bits, ContractName, Input, InputId, InputKind, Name, NameId, Origin, Piece, Placed, Spec, Term, TermId, Time,
    clocks::mixes_clocks,
};
use crate::{
    fairness::{
        annotation::{Directive, Word},
        problem::{Parsed, Problem, Problems},
        solidity::{Stability, bases},
    },
    syntax::{Node, Span},
};

const DEFAULT_ACTORS: [&str; 3] = ["deployer", "alice", "bob"];
const MAX_ACTORS: usize = 16;

pub(super) struct Builder<'a> {
    pub spec: Spec,
    pub contract: Node<'a>,
    /// For each name, the contract that it is known to be.
    pub instances: Vec<Option<Node<'a>>>,
    /// For each function, what runs.
    pub definitions: Vec<Node<'a>>,
    pub coalitions: Vec<(String, Vec<NameId>)>,
    /// What `forall`, `exists` and `sum` range over.
    pub domain: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Member {
    Name(NameId),
    Literal(Address),
}

/// Builds the spec of a contract from its directives and those of its bases, the most basic first.
/// The default values are still missing: see [`complete`](super::complete).
pub fn build<'a>(contract: Node<'a>, directives: &[Placed<'a>], number: usize, problems: &mut Problems) -> Spec {
    let mut builder = Builder::new(contract, number);
    type Pass<'a> = fn(&mut Builder<'a>, &Placed<'a>) -> Parsed<()>;
    let mut pass = |builder: &mut Builder<'a>, directives: &[&Placed<'a>], run: Pass<'a>| {
        for placed in directives {
            let file = placed.contract.file();
            run(builder, placed).unwrap_or_else(|problem| problems.add(&file.path, &file.text, problem));
        }
    };
    let all: Vec<_> = directives.iter().collect();
    let (repeated, in_force): (Vec<&Placed>, Vec<_>) = all.iter().partition(|placed| is_replaced(placed, &all));
    let twice = |placed: &&Placed| all.iter().any(|other| other.contract == placed.contract && replaces(other, placed));
    pass(&mut builder, &Vec::from_iter(repeated.into_iter().filter(twice)), |_, placed| {
        let keyword = placed.text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        Err(Problem::new(placed.tag, format!("this contract has another `{keyword}` further down")))
    });
    pass(&mut builder, &in_force, Builder::declare_actors);
    builder.close_actors();
    pass(&mut builder, &in_force, Builder::declare_contracts);
    builder.declare_functions();
    pass(&mut builder, &in_force, Builder::declare_ghost_or_coalition);
    builder.find_domain(&in_force);
    pass(&mut builder, &in_force, Builder::add_deployment);
    builder.close_deployments();
    pass(&mut builder, &in_force, Builder::add_to_scenario);
    pass(&mut builder, &in_force, Builder::add_property);
    builder.add_default_lines(&in_force);
    pass(&mut builder, &in_force, Builder::add_assumption);
    builder.derive_terms();
    builder.spec.mixes_clocks = builder.spec.setup.is_none() && mixes_clocks(contract);
    builder.spec
}

/// Of the directives that a scenario has only one of, the last counts, so that an heir can change it.
fn is_replaced(placed: &Placed, all: &[&Placed]) -> bool {
    let later = all.iter().skip_while(|other| !std::ptr::eq(**other, placed)).skip(1);
    later.into_iter().any(|other| single_kind(other).is_some() && single_kind(other) == single_kind(placed))
}

fn replaces(later: &Placed, earlier: &Placed) -> bool {
    later.tag > earlier.tag && single_kind(later) == single_kind(earlier)
}

fn single_kind<'a>(placed: &'a Placed) -> Option<&'a str> {
    match &placed.directive {
        Directive::Actors(_) => Some("actors"),
        Directive::Setup(_) => Some("setup"),
        Directive::Wait(..) => Some("wait"),
        Directive::Forced(..) => Some("forced"),
        Directive::Depth(_) => Some("depth"),
        Directive::Deploy(deploy) if deploy.other.is_none() => Some("deploy"),
        _ => None,
    }
}

impl<'a> Builder<'a> {
    fn new(contract: Node<'a>, number: usize) -> Self {
        let spec = Spec {
            contract: ContractName::of(contract),
            origin: Origin { path: contract.file().path.clone(), span: Span::at(contract.span().start) },
            number,
            names: Vec::new(),
            actors: 0,
            deployments: Vec::new(),
            setup: None,
            functions: Vec::new(),
            lines: Vec::new(),
            time: Time::Deadlines { known: Vec::new(), hidden: None },
            trials: Vec::new(),
            mixes_clocks: false,
            forced: None,
            habits: Vec::new(),
            frontrunners: Vec::new(),
            assumptions: Vec::new(),
            ghosts: Vec::new(),
            updates: Vec::new(),
            histories: Vec::new(),
            depth: None,
            properties: Vec::new(),
            atoms: Vec::new(),
            watches: Vec::new(),
            terms: Vec::new(),
            inputs: Vec::new(),
            imports: Default::default(),
            exposed: Vec::new(),
        };
        let (instances, definitions, coalitions, domain) = Default::default();
        Self { spec, contract, instances, definitions, coalitions, domain }
    }

    fn declare_actors(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        let Directive::Actors(actors) = &placed.directive else { return Ok(()) };
        if let Some(extra) = actors.get(MAX_ACTORS) {
            return Err(Problem::new(extra.span, format!("a scenario may have {MAX_ACTORS} actors")));
        }
        let mut first_problem = Ok(());
        for actor in actors {
            let mut check = self.check_new_name(actor);
            if declaration(self.contract, &actor.text).is_some() {
                let message = format!("`{}` is a name in {} already", actor.text, self.contract.name());
                check = Err(Problem::new(actor.span, message).help("give the actor another name, such as `alice`"));
            }
            first_problem = first_problem.and(check);
            self.add_name(&actor.text, "address payable".into(), None);
        }
        first_problem
    }

    fn close_actors(&mut self) {
        if self.spec.names.is_empty() {
            for actor in DEFAULT_ACTORS {
                self.add_name(actor, "address payable".into(), None);
            }
        }
        self.spec.actors = self.spec.names.len();
        self.spec.habits = vec![Vec::new(); self.spec.actors];
        let ty = self.spec.imports.name(self.contract);
        self.add_name("this", ty, Some(self.contract));
    }

    pub fn add_name(&mut self, name: &str, ty: String, instance: Option<Node<'a>>) -> NameId {
        let is_address = instance.is_some() || ty.starts_with("address");
        self.spec.names.push(Name { name: name.to_owned(), ty, is_address, getter: None });
        self.instances.push(instance);
        self.spec.names.len() - 1
    }

    pub fn find_name(&self, name: &str) -> Option<NameId> {
        self.spec.names.iter().position(|known| known.name == name)
    }

    /// Every name that the scenario brings.
    pub fn scenario_names(&self) -> impl Iterator<Item = &str> {
        let ghosts = self.spec.ghosts.iter().map(|ghost| ghost.name.as_str());
        let coalitions = self.coalitions.iter().map(|(name, _)| name.as_str());
        self.spec.names.iter().map(|name| name.name.as_str()).chain(ghosts).chain(coalitions)
    }

    pub fn check_new_name(&self, word: &Word) -> Parsed<()> {
        if self.scenario_names().chain(["this", "msg", "block", "tx", "result"]).any(|known| known == word.text) {
            return Err(Problem::new(word.span, format!("`{}` is taken", word.text)));
        }
        Ok(())
    }

    /// The actors that a word names: one, or a coalition's.
    pub fn actors(&self, word: &Word) -> Parsed<Vec<NameId>> {
        let coalition = self.coalitions.iter().find(|(name, _)| *name == word.text).map(|(_, members)| members.clone());
        let actor = self.find_name(&word.text).filter(|&name| name < self.spec.actors).map(|actor| vec![actor]);
        actor.or(coalition).ok_or_else(|| {
            let actors = self.spec.names[..self.spec.actors].iter().map(|name| name.name.as_str());
            Problem::new(word.span, format!("there is no actor `{}`", word.text)).suggest(&word.text, actors)
        })
    }

    pub fn all_actors(&self, words: &[Word]) -> Parsed<Vec<NameId>> {
        let mut actors = words.iter().map(|word| self.actors(word)).collect::<Parsed<Vec<_>>>()?.concat();
        actors.sort();
        actors.dedup();
        Ok(actors)
    }

    pub fn add_term(
        &mut self,
        host: Node,
        origin: Origin,
        text: String,
        pieces: Vec<Piece>,
        ty: Option<&str>,
    ) -> TermId {
        let (host, ty) = (ContractName::of(host), ty.map(str::to_owned));
        self.spec.terms.push(Term {
            host,
            origin,
            text,
            pieces,
            ty,
            stability: Stability::Varies,
            may_read_clock: true,
        });
        self.spec.terms.len() - 1
    }

    pub fn input(&mut self, host: Node, kind: InputKind, ty: &str) -> InputId {
        let input = Input { kind, host: ContractName::of(host), ty: ty.to_owned() };
        self.spec.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            self.spec.inputs.push(input);
            self.spec.inputs.len() - 1
        })
    }

    /// Checks that a set of [`Bits`] has room for one more.
    pub fn check_room(count: usize, what: &str, span: Span) -> Parsed<()> {
        match count < Bits::BITS as usize {
            true => Ok(()),
            false => Err(Problem::new(span, format!("a contract may have {} {what}", Bits::BITS))),
        }
    }
}

/// What a name means in a contract: a member of it or of a base, or something at the top of its file.
pub(super) fn declaration<'a>(contract: Node<'a>, name: &str) -> Option<Node<'a>> {
    let mut members = bases(contract).into_iter().flat_map(|base| base.list("nodes"));
    members.find(|member| member.name() == name).or_else(|| {
        let symbols = contract.parent()?.attribute("exportedSymbols")?;
        contract.ast().node(symbols.get(name)?.get(0)?.as_i64()?)
    })
}
