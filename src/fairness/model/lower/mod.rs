//! From solc's typed tree and a spec to a [`Model`]. Internal calls and modifiers are inlined.

mod assumptions;
mod calls;
mod contract;
mod expressions;
mod parties;
mod shapes;
mod statements;
mod terms;

use std::collections::{HashMap, HashSet};

use shapes::Value;

use super::{Expr, Group, Label, Model, Place, Refusal, Stmt, Var, Variable, units};
use crate::{
    fairness::{
        machine::Start,
        prepare::{Marks, Typed},
        spec::{Habit, InputId, NameId, Origin, Spec, Time},
    },
    project::Sources,
    syntax::{LineIndex, Node},
};

/// Inlining can make a model grow without end.
const MAX_STATEMENTS: usize = 20_000;
/// The names that Promela, its formulas and the printers keep for themselves.
const RESERVED: &str = "active always assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan d_step do \
    else empty enabled equivalent eval eventually false fi for full get_priority goto hidden if implies in init inline \
    int len limit linux local ltl mtype nempty never next nfull notrace np_ od of pc_value pid print printf printm priority \
    proctype provided release returned run select set_priority short show skip stronguntil timeout trace true typedef unix \
    unless unsigned until weakuntil xr xs fits product_fits magnitude element block_clock begin_step save_state restore_state end_step end deployment LIMIT STDIN A E U V W X R M";

type Lowered<T> = Result<T, Refusal>;

/// What a failed `require` does.
#[derive(Clone, Copy)]
enum OnRevert {
    Leave(Label),
    /// In a property or a listed value, where the evm engine reports it.
    Stop,
}

/// The variables and procedures that every model has.
#[derive(Default)]
struct Common {
    /// The change in each address's ether.
    ether: Var,
    time: Var,
    sender: Var,
    value: Var,
    mode: Var,
    ok: Var,
    busy: Var,
    ghosts: Vec<Var>,
    histories: Vec<Var>,
    /// For each property, whether it is still unbroken.
    flags: Vec<Option<Var>>,
    /// For each `seen`, its value by sender.
    seen: HashMap<InputId, Var>,
}

#[derive(Clone, Copy)]
enum Procedure {
    Begin,
    Save,
    Restore,
    End,
}

/// The function that is being lowered, or a property that follows it.
#[derive(Clone, Default)]
struct Frame<'a> {
    locals: HashMap<Node<'a>, Value>,
    returns: Vec<Value>,
    on_return: Option<Label>,
    /// Where `break` and `continue` go.
    loops: Vec<(Label, Label)>,
    /// The function whose modifier this is, and the place of the next modifier.
    rest: Option<(Node<'a>, usize, Box<Frame<'a>>)>,
}

struct Lowerer<'a> {
    spec: &'a Spec,
    contract: Node<'a>,
    marks: Marks<'a>,
    sources: &'a Sources,
    typed: &'a Typed,
    model: Model,
    common: Common,
    names: HashSet<String>,
    /// The constants for the zero address, each actor, and the contract.
    addresses: Vec<String>,
    members: HashMap<Node<'a>, String>,
    state: HashMap<Node<'a>, Value>,
    /// Each state variable's copy from before the call.
    olds: HashMap<Var, Var>,
    block: Vec<Stmt>,
    emitted: usize,
    /// `path:line` of what is being lowered.
    place: String,
    frame: Frame<'a>,
    inlining: Vec<Node<'a>>,
    on_revert: OnRevert,
    reads_old: bool,
    /// The call that a property is about: its function, its arguments and its results.
    call: Option<(usize, Vec<Value>, Vec<Value>)>,
}

/// `depth` bounds the transactions of a scenario that has too many states.
pub fn lower(
    spec: &Spec,
    typed: &Typed,
    sources: &Sources,
    starts: &[Start],
    depth: Option<u32>,
) -> Result<Model, Refusal> {
    let place = place_of(sources, &spec.origin);
    let refusal = |what: &str| Refusal { place: place.clone(), what: what.to_owned() };
    let has_habit = |habit: Habit| spec.habits.iter().flatten().any(|&known| known == habit);
    let beyond = [
        (spec.setup.is_some(), "what a `setup` leaves"),
        (spec.deployments.len() > 1, "a second contract"),
        (has_habit(Habit::Reenters), "a receiver that re-enters"),
        (has_habit(Habit::Forwards), "a receiver that forwards"),
        (has_habit(Habit::Forces), "a receiver that forces ether in"),
        (spec.mixes_clocks, "a time that is compared with a block number"),
        (!spec.trials.is_empty(), "a call inside an expression"),
        (!spec.frontrunners.is_empty(), "a front-runner"),
    ];
    beyond.iter().try_for_each(|&(is_so, what)| if is_so { Err(refusal(what)) } else { Ok(()) })?;
    if let Some((property, _)) = spec.throughout().next() {
        let place = place_of(sources, &spec.properties[property].origin);
        return Err(Refusal { place, what: "the moments inside a transaction".to_owned() });
    }
    let (contract, marks) =
        typed.contract(spec).ok().zip(typed.marks(spec).ok()).ok_or_else(|| refusal("this contract"))?;
    let (model, common, addresses, members, state, olds, block, frame, inlining) = Default::default();
    let names = RESERVED.split_whitespace().map(str::to_owned).collect();
    let mut lowerer = Lowerer {
        spec,
        contract,
        marks,
        sources,
        typed,
        model,
        common,
        names,
        addresses,
        members,
        state,
        olds,
        block,
        frame,
        inlining,
        emitted: 0,
        place: place.clone(),
        on_revert: OnRevert::Stop,
        reads_old: false,
        call: None,
    };
    lowerer.declare()?;
    lowerer.add_routines()?;
    if let Time::Deadlines { hidden: Some(origin), .. } = &spec.time {
        let what = "a use of the clock whose deadline is not in the contract's state; list the jumps with `wait`";
        return Err(Refusal { place: place_of(sources, origin), what: what.into() });
    }
    lowerer.add_parties(starts, depth)?;
    let mut model = lowerer.model;
    units::scale(&mut model, &place)?;
    Ok(model)
}

fn place_of(sources: &Sources, origin: &Origin) -> String {
    format!(
        "{}:{}",
        origin.path,
        sources.text(&origin.path).map_or(1, |text| LineIndex::new(text).line(origin.span.start))
    )
}

impl<'a> Lowerer<'a> {
    fn refuse<T>(&self, what: impl Into<String>) -> Lowered<T> {
        Err(Refusal { place: self.place.clone(), what: what.into() })
    }

    fn refuse_node<T>(&self, node: Node) -> Lowered<T> {
        let text = node.text().lines().next().unwrap_or_default();
        match self
            .marks
            .terms
            .iter()
            .any(|term| term.file().path == node.file().path && term.span().contains(node.span()))
            && text.contains("scx")
        {
            true => self.refuse("this expression"),
            false => self.refuse(format!("`{}`", text.chars().take(60).collect::<String>())),
        }
    }

    /// A name that nothing else has, as near to the wish as can be.
    fn name(&mut self, wish: &str) -> String {
        let wish: String = wish
            .chars()
            .take(60)
            .map(|character| if character.is_ascii_alphanumeric() { character } else { '_' })
            .collect();
        let wish = if wish.starts_with('_') { format!("x{wish}") } else { wish };
        let numbered = (2..).map(|number| format!("{wish}_{number}"));
        let name =
            [wish.clone()].into_iter().chain(numbered).find(|name| !self.names.contains(name)).unwrap_or_default();
        self.names.insert(name.clone());
        name
    }

    fn variable(&mut self, wish: &str, group: Group, is_bool: bool, size: Option<usize>) -> Var {
        let name = self.name(wish);
        self.model.variables.push(Variable { name, size, is_bool, group, note: String::new(), starts_true: false });
        let var = self.model.variables.len() - 1;
        if group == Group::State {
            let old = self.variable(&format!("old_{}", wish.trim_start_matches("s_")), Group::Old, is_bool, size);
            self.olds.insert(var, old);
        }
        var
    }

    fn noted(&mut self, wish: &str, group: Group, is_bool: bool, size: Option<usize>, note: &str) -> Var {
        let var = self.variable(wish, group, is_bool, size);
        self.model.variables[var].note = note.to_owned();
        var
    }

    fn constant(&mut self, wish: &str, value: usize) -> String {
        let name = self.name(&wish.to_uppercase());
        self.model.constants.push((name.clone(), value as i128));
        name
    }

    fn label(&mut self, wish: &str) -> Label {
        let name = self.name(wish);
        self.model.labels.push(name);
        self.model.labels.len() - 1
    }

    fn address(&self, name: NameId) -> Expr {
        Expr::Named(self.addresses[name + 1].clone())
    }

    fn emit(&mut self, stmt: Stmt) {
        self.emitted += 1;
        self.block.push(stmt);
    }

    fn set(&mut self, place: impl Into<Place>, value: Expr) {
        self.emit(Stmt::Set(place.into(), value));
    }

    fn run(&mut self, procedure: Procedure) {
        self.emit(Stmt::Run(procedure as usize));
    }

    fn note(&mut self, origin: &Origin, text: &str) {
        self.place = place_of(self.sources, origin);
        self.emit(Stmt::Note(self.place.clone(), text.to_owned()));
    }

    /// The statements that some work emits.
    fn capture<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        if self.emitted > MAX_STATEMENTS {
            return self.refuse(format!("more than {MAX_STATEMENTS} statements"));
        }
        let outer = std::mem::take(&mut self.block);
        let result = work(self)?;
        Ok((std::mem::replace(&mut self.block, outer), result))
    }

    fn body(&mut self, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Vec<Stmt>> {
        self.capture(work).map(|(body, ())| body)
    }

    fn when(&mut self, condition: Expr, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let body = self.body(work)?;
        self.branch(condition, body, Vec::new());
        Ok(())
    }

    fn branch(&mut self, condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) {
        match condition {
            Expr::Bool(is_true) => self.block.extend(if is_true { then } else { otherwise }),
            _ if then.is_empty() && otherwise.is_empty() => {}
            _ => self.emit(Stmt::If(condition, then, otherwise)),
        }
    }

    /// Emits a block that the work may leave by the label that it is given.
    fn labelled<T>(&mut self, wish: &str, work: impl FnOnce(&mut Self, Label) -> Lowered<T>) -> Lowered<T> {
        let label = self.label(wish);
        let (mut body, result) = self.capture(|this| work(this, label))?;
        body.pop_if(|last| matches!(last, Stmt::Leave(left) if *left == label));
        if body.iter().any(|stmt| stmt.leaves(label)) {
            self.emit(Stmt::Block(label, body));
        } else {
            self.names.remove(&self.model.labels[label]);
            self.block.extend(body);
        }
        Ok(result)
    }

    /// Emits work in which a revert goes to its end.
    fn catching(&mut self, wish: &str, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let outer = self.on_revert;
        self.labelled(wish, |this, label| {
            this.on_revert = OnRevert::Leave(label);
            work(this)
        })?;
        self.on_revert = outer;
        Ok(())
    }

    fn require(&mut self, condition: Expr) {
        match self.on_revert {
            OnRevert::Leave(label) => self.branch(!condition, vec![Stmt::Leave(label)], Vec::new()),
            OnRevert::Stop => self.limit(condition, "an expression that reverts"),
        }
    }

    fn limit(&mut self, condition: Expr, what: &str) {
        if condition != Expr::Bool(true) {
            self.model.limits.push(Refusal { place: self.place.clone(), what: what.to_owned() });
            self.emit(Stmt::Limit(self.model.limits.len() - 1, condition));
        }
    }

    fn temporary(&mut self, is_bool: bool) -> Var {
        self.variable("tmp", Group::Scratch, is_bool, None)
    }

    /// Reads a place, or its copy from before the call inside `old(…)`.
    fn read(&self, place: Place) -> Expr {
        let var = self.olds.get(&place.var).filter(|_| self.reads_old).copied().unwrap_or(place.var);
        Place { var, ..place }.read()
    }
}
