//! Statements as locations and edges, laid out from top to bottom with branches side by side.

use std::collections::HashMap;

use super::{Expr, Label, Model, Stmt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing else may move, and no time passes.
    Committed,
    Ordinary,
}

pub struct Location {
    pub name: Option<String>,
    pub kind: Kind,
    pub invariant: Option<String>,
    /// The source of the statement that starts here.
    pub comment: Option<String>,
    pub column: usize,
    pub row: usize,
}

#[derive(Default)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub guard: Option<String>,
    pub sync: Option<String>,
    pub updates: Vec<String>,
}

/// Location 0 is the initial one.
pub struct Automaton<'a> {
    model: &'a Model,
    pub name: String,
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
    /// For each open block, the edges that leave it.
    leaving: HashMap<Label, Vec<Edge>>,
    row: usize,
    /// The first column that nothing uses below the present statement's.
    free_column: usize,
}

/// Edges that have no target yet, and the column that their statements are in.
pub struct Flow {
    pub open: Vec<Edge>,
    pub column: usize,
}

impl<'a> Automaton<'a> {
    pub fn new(model: &'a Model, name: &str, first: &str, kind: Kind) -> Self {
        let first = Location { name: Some(first.into()), kind, invariant: None, comment: None, column: 0, row: 0 };
        Self {
            model,
            name: name.to_owned(),
            locations: vec![first],
            edges: Vec::new(),
            leaving: HashMap::new(),
            row: 0,
            free_column: 0,
        }
    }

    /// Adds a path from the initial location, beside the earlier ones. Returns the location at its end.
    pub fn path(&mut self, first: Edge, body: &[Stmt]) -> Option<usize> {
        let mut flow = Flow { open: vec![first], column: self.free_column };
        (self.row, self.free_column) = (0, self.free_column + 1);
        self.block(&mut flow, body);
        self.settle(&mut flow)
    }

    /// Ends the open edges in a new location. None where the code cannot be reached.
    fn settle(&mut self, flow: &mut Flow) -> Option<usize> {
        let to = self.locations.len();
        flow.open.first()?;
        self.row += 1;
        self.locations.push(Location {
            name: None,
            kind: Kind::Committed,
            invariant: None,
            comment: None,
            column: flow.column,
            row: self.row,
        });
        self.edges.extend(flow.open.drain(..).map(|edge| Edge { to, ..edge }));
        Some(to)
    }

    /// The one open edge, if updates can be added to it, or else a new one.
    fn edge<'f>(&mut self, flow: &'f mut Flow) -> Option<&'f mut Edge> {
        if !matches!(flow.open.as_slice(), [Edge { sync: None, .. }]) {
            let from = self.settle(flow)?;
            flow.open.push(Edge { from, ..Edge::default() });
        }
        flow.open.last_mut()
    }

    /// A location to branch from. An edge that does nothing is spared.
    fn fork(&mut self, flow: &mut Flow) -> Option<usize> {
        let is_idle =
            |edge: &mut Edge| edge.guard.is_none() && edge.sync.is_none() && edge.updates.is_empty() && edge.from > 0;
        let is_alone = flow.open.len() == 1;
        flow.open.pop_if(|edge| is_alone && is_idle(edge)).map(|edge| edge.from).or_else(|| self.settle(flow))
    }

    fn block(&mut self, flow: &mut Flow, body: &[Stmt]) {
        body.iter().for_each(|stmt| _ = self.statement(flow, stmt));
    }

    fn statement(&mut self, flow: &mut Flow, stmt: &Stmt) -> Option<()> {
        let model = self.model;
        let name = |var: &usize| &model.variables[*var].name;
        let guarded = |from: usize, guard: &Expr| Edge {
            from,
            guard: (*guard != Expr::Bool(true)).then(|| model.text(guard)),
            ..Edge::default()
        };
        match stmt {
            Stmt::Note(place, text) => {
                let from = self.fork(flow)?;
                self.locations[from].comment = Some(format!("{place}  {text}"));
                flow.open.push(Edge { from, ..Edge::default() });
            }
            Stmt::Set(place, value) => {
                self.edge(flow)?.updates.push(format!("{} = {}", model.place(place), model.text(value)))
            }
            Stmt::SetTogether(pairs) => self
                .edge(flow)?
                .updates
                .extend(pairs.iter().map(|(var, value)| format!("{} = {}", name(var), model.text(value)))),
            Stmt::Run(procedure) => self.edge(flow)?.updates.push(format!("{}()", model.procedures[*procedure].0)),
            Stmt::If(condition, then, otherwise) => {
                self.branches(flow, &[(!condition.clone(), otherwise), (condition.clone(), then)])?
            }
            Stmt::Either(branches) => self
                .branches(flow, &Vec::from_iter(branches.iter().map(|(condition, body)| (condition.clone(), body))))?,
            Stmt::Loop(body) => {
                let head = self.settle(flow)?;
                flow.open.push(Edge { from: head, ..Edge::default() });
                self.block(flow, body);
                self.edges.extend(flow.open.drain(..).map(|edge| Edge { to: head, ..edge }));
            }
            Stmt::Block(label, body) => {
                self.block(flow, body);
                flow.open.extend(self.leaving.remove(label).into_iter().flatten());
                let from = self.settle(flow)?;
                self.locations[from].name = Some(model.labels[*label].clone());
                flow.open.push(Edge { from, ..Edge::default() });
            }
            Stmt::Leave(label) => self.leaving.entry(*label).or_default().append(&mut flow.open),
            Stmt::Call(routine, arguments) => {
                let (routine, from) = (&model.routines[*routine], self.fork(flow)?);
                let updates = routine
                    .parameters
                    .iter()
                    .zip(arguments)
                    .map(|(var, value)| format!("{} = {}", name(var), model.text(value)))
                    .collect();
                flow.open.push(Edge { from, sync: Some(format!("to_{}!", routine.name)), updates, ..Edge::default() });
                let waiting = self.settle(flow)?;
                self.locations[waiting].kind = Kind::Ordinary;
                flow.open.push(Edge { from: waiting, sync: Some("returned?".into()), ..Edge::default() });
            }
            Stmt::Limit(_, condition) => {
                let (from, to) = (self.fork(flow)?, self.locations.len());
                let (column, row) = (flow.column + 1, self.row);
                self.free_column = self.free_column.max(column + 1);
                self.locations.push(Location {
                    name: None,
                    kind: Kind::Ordinary,
                    invariant: None,
                    comment: None,
                    column,
                    row,
                });
                self.edges.push(Edge {
                    to,
                    updates: vec!["out_of_model = true".into()],
                    ..guarded(from, &!condition.clone())
                });
                flow.open.push(guarded(from, condition));
            }
            Stmt::Elapse(until) => {
                let (from, until) = (self.settle(flow)?, model.text(until));
                (self.locations[from].kind, self.locations[from].invariant) =
                    (Kind::Ordinary, Some(format!("block_clock <= {until}")));
                flow.open.push(Edge { from, guard: Some(format!("block_clock >= {until}")), ..Edge::default() });
            }
            Stmt::Copy(..) | Stmt::Clear(_) | Stmt::Log(..) => {}
        }
        Some(())
    }

    /// Each branch gets rows of its own, so that none is drawn over another.
    fn branches(&mut self, flow: &mut Flow, branches: &[(Expr, &Vec<Stmt>)]) -> Option<()> {
        let from = self.fork(flow)?;
        for (condition, body) in branches {
            let guard = (*condition != Expr::Bool(true)).then(|| self.model.text(condition));
            let mut branch = Flow { open: vec![Edge { from, guard, ..Edge::default() }], column: flow.column + 1 };
            self.block(&mut branch, body);
            // Two edges between the same locations would hide each other.
            if !body.is_empty() && !flow.open.is_empty() && branch.open.iter().any(|edge| edge.from == from) {
                let from = self.settle(&mut branch)?;
                branch.open.push(Edge { from, ..Edge::default() });
            }
            flow.open.append(&mut branch.open);
        }
        self.free_column =
            self.free_column.max(self.locations.iter().map(|location| location.column + 1).max().unwrap_or(0));
        Some(())
    }
}
