//! A model as Promela: a process for each party and each function, and a rendezvous channel for each call.

use std::fmt::Write;

use super::{Claim, Expr, LIMIT, Model, Stmt, Var, comment};
use crate::fairness::spec::Formula;

/// Larger arrays are copied in a loop.
const MAX_UNROLLED: usize = 8;

pub fn print(model: &Model) -> String {
    let mut out = Printer { model, text: String::new(), indent: 0 };
    out.line("/*");
    model.header.iter().for_each(|line| out.line(format!(" * {}", comment(line)).trim_end()));
    let example = model.claims.first().map_or("NAME", |claim| &claim.name);
    out.line(format!(
        " *\n * To check one property:  spin -search -a -m1000000 -DNOREDUCE -DVECTORSZ={} -ltl {example} FILE",
        vector_size(model)
    ));
    out.line(" * To see its trail:       spin -t FILE\n */\n");
    model.constants.iter().for_each(|(name, value)| out.line(format!("#define {name} {value}")));
    out.line(format!("\n#define LIMIT {LIMIT}\n#define magnitude(x) (((x) < 0) -> 0 - (x) : (x))\n#define fits(x) (magnitude(x) <= LIMIT)"));
    out.line("#define product_fits(x, y) ((y) == 0 || magnitude(x) <= LIMIT / magnitude(y))");
    for (title, variables) in model.groups() {
        out.line(format!("\n/* {title} */"));
        for variable in variables {
            let (ty, size) = (
                if variable.is_bool { "bool" } else { "int" },
                variable.size.map(|size| format!("[{size}]")).unwrap_or_default(),
            );
            let note =
                if variable.note.is_empty() { String::new() } else { format!("  /* {} */", comment(&variable.note)) };
            out.line(format!(
                "{ty} {}{size}{};{note}",
                variable.name,
                if variable.starts_true { " = true" } else { "" }
            ));
        }
    }
    out.line("int element;\n");
    for routine in &model.routines {
        out.line(format!(
            "chan to_{} = [0] of {{ {} }};",
            routine.name,
            vec!["int"; routine.parameters.len().max(1)].join(", ")
        ));
    }
    out.line("chan returned = [0] of { bit };\n\n/* The model stops where it could no longer follow the contract. */");
    out.line("inline limit(number, condition) {\n  if\n  :: condition\n  :: else -> printf(\"[limit %d]\\n\", number); assert(false)\n  fi\n}");
    for (name, body) in &model.procedures {
        out.nested(&format!("\ninline {name}() {{"), body, "}");
    }
    for routine in &model.routines {
        let parameters = list(routine.parameters.iter().map(|&var| model.variables[var].name.clone()));
        out.line(format!("\nactive proctype {}() {{\nend:\n  do", routine.name));
        out.option(&format!("to_{} ? {parameters}", routine.name), &routine.body, "  returned ! 0\n  }");
        out.line("  od\n}");
    }
    for party in &model.parties {
        out.line(format!("\nactive proctype {}() {{\nend:\n  do", party.name));
        party.options.iter().for_each(|(guard, body)| out.option(&model.text(guard), body, "}"));
        out.line("  od\n}");
    }
    out.line("\ninit {");
    out.indent = 1;
    out.nested("atomic {", &model.start, "}");
    out.indent = 0;
    out.line("}");
    for claim in &model.claims {
        let meaning =
            if claim.some_run { "\n   The property holds if SPIN finds a run that breaks this claim." } else { "" };
        out.line(format!(
            "\n/* {}{meaning} */\nltl {} {{ {} }}",
            comment(&claim.text),
            claim.name,
            formula_of(model, claim)
        ));
    }
    out.text
}

/// Bytes enough for one of pan's states.
pub fn vector_size(model: &Model) -> usize {
    let words: usize = model.variables.iter().map(|variable| variable.size.unwrap_or(1)).sum();
    let fields: usize = model.routines.iter().map(|routine| routine.parameters.len() + 8).sum();
    (4 * (words + fields) + 16 * model.parties.len() + 256).next_multiple_of(1024)
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.reduce(|list, item| format!("{list}, {item}")).unwrap_or_else(|| "0".into())
}

fn formula_of(model: &Model, claim: &Claim) -> String {
    let formula = formula(model, &claim.formula);
    if claim.is_flag {
        return formula;
    }
    // The first state of a run is the one after the deployment.
    let formula = format!("(!{0}) U ({0} && ({formula}))", model.variables[model.started].name);
    // One premise stands for all assumptions: SPIN's translation is exponential in their number.
    match model.fair.filter(|_| !is_safety(&claim.formula, true)) {
        Some(fair) => format!("([] <> {}) -> ({formula})", model.variables[fair].name),
        None => formula,
    }
}

/// Whether every run that breaks it does so after finitely many steps, so that assumptions make no difference.
pub fn is_safety(formula: &Formula<Var>, is_positive: bool) -> bool {
    match formula {
        Formula::Atom(_) => true,
        Formula::Not(a) => is_safety(a, !is_positive),
        Formula::Always(a) => is_positive && is_safety(a, true),
        Formula::Eventually(a) => !is_positive && is_safety(a, false),
        Formula::And(a, b) | Formula::Or(a, b) => is_safety(a, is_positive) && is_safety(b, is_positive),
        Formula::Implies(a, b) => is_safety(a, !is_positive) && is_safety(b, is_positive),
        Formula::Until(a, b) => !is_positive && is_safety(a, false) && is_safety(b, false),
        Formula::WeakUntil(a, b) => is_positive && is_safety(a, true) && is_safety(b, true),
    }
}

fn formula(model: &Model, whole: &Formula<Var>) -> String {
    let part = |part: &Formula<Var>| format!("({})", formula(model, part));
    match whole {
        Formula::Atom(var) => model.variables[*var].name.clone(),
        Formula::Not(a) => format!("!{}", part(a)),
        Formula::Always(a) => format!("[] {}", part(a)),
        Formula::Eventually(a) => format!("<> {}", part(a)),
        Formula::And(a, b) => format!("{} && {}", part(a), part(b)),
        Formula::Or(a, b) => format!("{} || {}", part(a), part(b)),
        Formula::Implies(a, b) => format!("{} -> {}", part(a), part(b)),
        Formula::Until(a, b) => format!("{} U {}", part(a), part(b)),
        Formula::WeakUntil(a, b) => format!("{} W {}", part(a), part(b)),
    }
}

struct Printer<'a> {
    model: &'a Model,
    text: String,
    indent: usize,
}

impl Printer<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        let _ = writeln!(self.text, "{}{}", "  ".repeat(self.indent), text.as_ref());
    }

    fn nested(&mut self, open: &str, body: &[Stmt], close: &str) {
        self.line(open);
        self.indent += 1;
        body.iter().for_each(|stmt| self.statement(stmt));
        if body.iter().all(|stmt| matches!(stmt, Stmt::Note(..) | Stmt::Elapse(_))) {
            self.line("skip;");
        }
        self.indent -= 1;
        if !close.is_empty() {
            self.line(close);
        }
    }

    fn option(&mut self, guard: &str, body: &[Stmt], close: &str) {
        self.indent = 1;
        self.nested(&format!(":: atomic {{ {guard} ->"), body, close);
        self.indent = 0;
    }

    fn statement(&mut self, stmt: &Stmt) {
        let model = self.model;
        let name = |var: &Var| &model.variables[*var].name;
        match stmt {
            Stmt::Note(place, text) => self.line(format!("/* {}  {} */", comment(place), comment(text))),
            Stmt::Set(place, value) => self.line(format!("{} = {};", model.place(place), enclosed(model, value))),
            Stmt::SetTogether(pairs) => {
                pairs.iter().for_each(|(var, value)| self.line(format!("{} = {};", name(var), enclosed(model, value))))
            }
            Stmt::Copy(to, from) => {
                self.each_element(*to, |index| format!("{}{index} = {}{index}", name(to), name(from)))
            }
            Stmt::Clear(var) => self.each_element(*var, |index| format!("{}{index} = 0", name(var))),
            Stmt::If(condition, then, otherwise) => match (then.as_slice(), otherwise.is_empty()) {
                ([Stmt::Leave(label)], true) => {
                    self.line(format!("if :: {} -> goto {} :: else fi;", model.text(condition), model.labels[*label]))
                }
                (_, is_plain) => {
                    self.line("if");
                    self.nested(&format!(":: {} ->", model.text(condition)), then, "");
                    if is_plain {
                        self.line(":: else")
                    } else {
                        self.nested(":: else ->", otherwise, "")
                    }
                    self.line("fi;");
                }
            },
            Stmt::Loop(body) => {
                self.line("do");
                self.nested(":: true ->", body, "od;");
            }
            Stmt::Block(label, body) => {
                body.iter().for_each(|stmt| self.statement(stmt));
                self.line(format!("{}: skip;", model.labels[*label]));
            }
            Stmt::Leave(label) => self.line(format!("goto {};", model.labels[*label])),
            Stmt::Either(branches) => {
                self.line("if");
                branches
                    .iter()
                    .for_each(|(condition, body)| self.nested(&format!(":: {} ->", model.text(condition)), body, ""));
                self.line("fi;");
            }
            Stmt::Call(routine, arguments) => {
                self.line(format!(
                    "to_{} ! {}; returned ? 0;",
                    model.routines[*routine].name,
                    list(arguments.iter().map(|argument| model.text(argument)))
                ));
            }
            Stmt::Run(procedure) => self.line(format!("{}();", model.procedures[*procedure].0)),
            Stmt::Log(text, values) => {
                self.line(format!(
                    "printf(\"{text}\\n\"{});",
                    values.iter().map(|value| format!(", {}", model.text(value))).collect::<String>()
                ));
            }
            Stmt::Limit(number, condition) => self.line(format!("limit({number}, {});", enclosed(model, condition))),
            Stmt::Elapse(_) => {}
        }
    }

    fn each_element(&mut self, var: Var, assignment: impl Fn(&str) -> String) {
        match self.model.variables[var].size {
            None => self.line(assignment("") + ";"),
            Some(size @ ..=MAX_UNROLLED) => {
                self.line((0..size).map(|index| assignment(&format!("[{index}]")) + ";").collect::<Vec<_>>().join(" "))
            }
            Some(size) => {
                self.line(format!("for (element : 0 .. {}) {{ {} }}; element = 0;", size - 1, assignment("[element]")))
            }
        }
    }
}

/// A condition reads better in parentheses after `=`.
fn enclosed(model: &Model, value: &Expr) -> String {
    let is_logical = matches!(value, Expr::Binary(op, ..) if *op as usize >= super::Op::Eq as usize);
    if is_logical { format!("({})", model.text(value)) } else { model.text(value) }
}
