//! A model as UPPAAL's XML: a timed automaton for each party and each function, and the queries.

use minijinja::{Environment, Value, context};

use super::{
    Claim, LIMIT, Model, Stmt, Var,
    automata::{Automaton, Edge, Kind},
    comment,
    promela::is_safety,
};
use crate::fairness::spec::Formula;

const TEMPLATE: &str = include_str!("../../../templates/fairness/uppaal.xml");
const COLUMN: i64 = 360;
const ROW: i64 = 110;

#[derive(Debug)]
pub struct Query {
    /// None for the one that asks whether the model stays within its limits.
    pub property: Option<usize>,
    pub formula: String,
    pub comment: String,
    /// Whether UPPAAL, which has no fairness, may count a run that the assumptions rule out.
    pub is_unfair: bool,
}

pub fn print(model: &Model) -> anyhow::Result<String> {
    let automata = automata(model);
    let templates: Vec<_> = automata.iter().map(template).collect();
    let queries: Vec<_> = queries(model)
        .into_iter()
        .map(|query| context! { formula => query.formula, comment => query.comment })
        .collect();
    let system =
        format!("system {};", automata.iter().map(|automaton| automaton.name.as_str()).collect::<Vec<_>>().join(", "));
    let mut environment = Environment::new();
    environment
        .set_syntax(minijinja::syntax::SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    Ok(environment.render_named_str(
        "model.xml",
        TEMPLATE,
        context! { declaration => declaration(model), templates, system, queries },
    )?)
}

pub fn queries(model: &Model) -> Vec<Query> {
    let comment = "The model follows the contract in every run. If not, the other answers mean nothing.".into();
    let within = Query { property: None, formula: "A[] !out_of_model".into(), comment, is_unfair: false };
    let query = |claim: &Claim| {
        let is_unfair = model.fair.is_some() && !is_safety(&claim.formula, true);
        let caveat = if is_unfair {
            " (UPPAAL also counts the runs in which an assumed call, or time, is put off for ever)"
        } else {
            ""
        };
        Some(Query {
            property: Some(claim.property),
            formula: formula(model, claim)?,
            comment: super::comment(&claim.text) + caveat,
            is_unfair,
        })
    };
    [within].into_iter().chain(model.claims.iter().filter_map(query)).collect()
}

/// None for a formula that is not of one of UPPAAL's five forms.
fn formula(model: &Model, claim: &Claim) -> Option<String> {
    let started = &model.variables[model.started].name;
    let state = |formula: &Formula<Var>| match formula {
        Formula::Atom(var) if claim.some_run => Some(format!("!{}", model.variables[*var].name)),
        Formula::Atom(var) => Some(model.variables[*var].name.clone()),
        Formula::Not(inner) if let (true, Formula::Atom(var)) = (claim.some_run, &**inner) => {
            Some(model.variables[*var].name.clone())
        }
        _ => None,
    };
    Some(match (&claim.formula, claim.some_run) {
        (Formula::Always(inner), false) => match &**inner {
            Formula::Implies(cause, effect) if let Formula::Eventually(effect) = &**effect => {
                format!("({started} && {}) --> {}", state(cause)?, state(effect)?)
            }
            _ => format!("A[] ({started} imply {})", state(inner)?),
        },
        (Formula::Eventually(inner), false) => format!("A<> ({started} && {})", state(inner)?),
        (Formula::Always(inner), true) => format!("E<> ({started} && {})", state(inner)?),
        (Formula::Eventually(inner), true) => format!("E[] ({started} imply {})", state(inner)?),
        _ => return None,
    })
}

fn declaration(model: &Model) -> String {
    let mut lines: Vec<_> = model.header.iter().map(|line| format!("// {}", comment(line))).collect();
    lines.push(format!(
        "\n// A plain int has 16 bits.\ntypedef int[-2147483647, 2147483647] word;\nconst word LIMIT = {LIMIT};"
    ));
    lines.extend(model.constants.iter().map(|(name, value)| format!("const int {name} = {value};")));
    for (title, variables) in model.groups() {
        lines.push(format!("\n// {title}"));
        lines.extend(variables.into_iter().map(|variable| {
            let (ty, size) = (
                if variable.is_bool { "bool" } else { "word" },
                variable.size.map(|size| format!("[{size}]")).unwrap_or_default(),
            );
            let note =
                if variable.note.is_empty() { String::new() } else { format!("  /* {} */", comment(&variable.note)) };
            format!("{ty} {}{size}{};{note}", variable.name, if variable.starts_true { " = true" } else { "" })
        }));
    }
    lines.push(
        "\nbool out_of_model;\nclock block_clock;  // runs up to the time of the next block\nchan returned;".into(),
    );
    lines.extend(model.routines.iter().map(|routine| format!("chan to_{};", routine.name)));
    lines.push(
        "\nword magnitude(word x) { return x < 0 ? -x : x; }\nbool fits(word x) { return magnitude(x) <= LIMIT; }"
            .into(),
    );
    lines.push("bool product_fits(word x, word y) { return y == 0 || magnitude(x) <= LIMIT / magnitude(y); }".into());
    for (name, body) in &model.procedures {
        lines.push(format!("\nvoid {name}() {{"));
        lines.extend(body.iter().filter_map(|stmt| {
            let name = |var: &Var| &model.variables[*var].name;
            Some(match stmt {
                Stmt::Set(place, value) => format!("  {} = {};", model.place(place), model.text(value)),
                Stmt::Copy(to, from) => format!("  {} = {};", name(to), name(from)),
                Stmt::Clear(var) => match model.variables[*var].size {
                    Some(size) => format!("  for (element : int[0, {}]) {}[element] = 0;", size - 1, name(var)),
                    None => format!("  {} = 0;", name(var)),
                },
                _ => return None,
            })
        }));
        lines.push("}".into());
    }
    lines.join("\n")
}

fn automata(model: &Model) -> Vec<Automaton<'_>> {
    let mut deployment = Automaton::new(model, "deployment", "undeployed", Kind::Committed);
    if let Some(last) = deployment.path(Edge::default(), &model.start) {
        let done = &mut deployment.locations[last];
        (done.name, done.kind) = (Some("deployed".into()), Kind::Ordinary);
    }
    let mut automata = vec![deployment];
    for party in &model.parties {
        let mut automaton = Automaton::new(model, &party.name, "idle", Kind::Ordinary);
        if party.options.iter().flat_map(|(_, body)| body).any(elapses) {
            automaton.locations[0].invariant =
                model.time.map(|time| format!("block_clock <= {}", model.variables[time].name));
        }
        for (guard, body) in &party.options {
            let last = automaton.path(Edge { guard: Some(model.text(guard)), ..Edge::default() }, body);
            automaton.edges.extend(last.map(|from| Edge { from, ..Edge::default() }));
        }
        automata.push(automaton);
    }
    for routine in &model.routines {
        let mut automaton = Automaton::new(model, &routine.name, "idle", Kind::Ordinary);
        let last =
            automaton.path(Edge { sync: Some(format!("to_{}?", routine.name)), ..Edge::default() }, &routine.body);
        automaton.edges.extend(last.map(|from| Edge { from, sync: Some("returned!".into()), ..Edge::default() }));
        automata.push(automaton);
    }
    automata
}

fn elapses(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Elapse(_)) || stmt.blocks().into_iter().flatten().any(elapses)
}

fn template(automaton: &Automaton) -> Value {
    let point = |location: usize| {
        (automaton.locations[location].column as i64 * COLUMN, automaton.locations[location].row as i64 * ROW)
    };
    let id = |location: usize| format!("{}_{location}", automaton.name);
    let locations = automaton.locations.iter().enumerate().map(|(index, location)| {
        let ((x, y), committed) = (point(index), location.kind == Kind::Committed);
        context! { id => id(index), x, y, committed, name => location.name.clone(), invariant => location.invariant.clone(), comment => location.comment.as_deref().map(comment) }
    });
    let edges = automaton.edges.iter().enumerate().map(|(index, edge)| {
        let ((from_x, from_y), (to_x, to_y)) = (point(edge.from), point(edge.to));
        // An edge that passes other locations goes round them, each at a distance of its own.
        let side = from_x.min(if edge.to == 0 { from_x } else { to_x }) - 30 - 8 * (index as i64 % 8);
        let nails = match to_y - from_y {
            0..=ROW => Vec::new(),
            ..0 => vec![(side, from_y), (side, to_y + ROW / 2)],
            _ => vec![(side, from_y + ROW / 3), (side, to_y - ROW / 3)],
        };
        let (x, y) = match nails.first() {
            Some(&(x, y)) => (x - 200, y),
            None if from_y == to_y => (from_x.midpoint(to_x) - 60, from_y - 40),
            None => (if edge.from == 0 { to_x } else { from_x.midpoint(to_x) } + 10, from_y + 25),
        };
        let labels = [
            ("guard", edge.guard.clone()),
            ("synchronisation", edge.sync.clone()),
            ("assignment", Some(edge.updates.join(", ")).filter(|text| !text.is_empty())),
        ];
        let labels = labels
            .into_iter()
            .filter_map(|(kind, text)| Some((kind, text?)))
            .zip(0..)
            .map(|((kind, text), line)| context! { kind, text, x, y => y + 17 * line });
        let nails: Vec<_> = nails.into_iter().map(|(x, y)| context! { x, y }).collect();
        context! { from => id(edge.from), to => id(edge.to), labels => Vec::from_iter(labels), nails }
    });
    context! { name => automaton.name.clone(), initial => id(0), locations => Vec::from_iter(locations), edges => Vec::from_iter(edges) }
}
