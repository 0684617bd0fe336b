//! The small form that Solidity and a scenario are lowered to, and that Promela and UPPAAL are printed from.
//!
//! Parties take turns. In a turn one of them runs one of its options to the end, calling routines over channels.
//! A model is exact or refused: where it cannot follow the contract, a [`Stmt::Limit`] stops it.

mod automata;
mod lower;
pub mod promela;
mod units;
pub mod uppaal;

use std::{fmt, ops::Not};

pub use lower::lower;

use super::spec::Formula;

/// No number may pass this, so that the sum of two cannot wrap in 32 bits.
pub const LIMIT: i128 = (1 << 30) - 1;

pub type Var = usize;
pub type Label = usize;

#[derive(Debug, Default)]
pub struct Model {
    /// What it is a model of, and how to read its numbers.
    pub header: Vec<String>,
    pub constants: Vec<(String, i128)>,
    pub variables: Vec<Variable>,
    /// Straight code that is used in many places.
    pub procedures: Vec<(String, Vec<Stmt>)>,
    pub routines: Vec<Routine>,
    pub parties: Vec<Party>,
    /// The deployment.
    pub start: Vec<Stmt>,
    /// One for each property that has a formula.
    pub claims: Vec<Claim>,
    /// For each [`Stmt::Limit`], where it is and what it stops.
    pub limits: Vec<Refusal>,
    pub labels: Vec<String>,
    /// The time of the block, if it ever changes.
    pub time: Option<Var>,
    /// False until the deployment is over.
    pub started: Var,
    /// Where there are assumptions: true again and again in just the runs that meet them.
    pub fair: Option<Var>,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    /// That of an array.
    pub size: Option<usize>,
    pub is_bool: bool,
    pub group: Group,
    pub note: String,
    /// All others start as 0.
    pub starts_true: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    State,
    Old,
    Scenario,
    Property,
    /// Zero between turns.
    Scratch,
}

/// A function of the contract.
#[derive(Debug)]
pub struct Routine {
    pub name: String,
    pub parameters: Vec<Var>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Party {
    pub name: String,
    /// Each with the condition under which it may be taken.
    pub options: Vec<(Expr, Vec<Stmt>)>,
}

#[derive(Debug)]
pub struct Claim {
    pub property: usize,
    pub name: String,
    pub text: String,
    /// About every run.
    pub formula: Formula<Var>,
    /// The property is that the formula is false.
    pub some_run: bool,
    /// Whether its atoms mean something before the deployment is over.
    pub is_flag: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub var: Var,
    pub index: Option<Box<Expr>>,
}

/// Has no effect, and cannot fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Bool(bool),
    /// Counted in the unit of what it meets.
    Number(i128),
    /// The end of a type's range, which need not be a multiple of the unit.
    Bound(i128),
    /// An address, a member of an enum, or a mode.
    Named(String),
    Read(Place),
    Not(Box<Expr>),
    Binary(Op, Box<Expr>, Box<Expr>),
    /// The place in a flat array: the row, the length of a row, and the column.
    Index(Box<Expr>, usize, Box<Expr>),
    Fits(Box<Expr>),
    ProductFits(Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    /// Where the next statements come from, and their source.
    Note(String, String),
    /// Arithmetic on a contract's numbers stands only at the top of this expression.
    Set(Place, Expr),
    /// Nothing sees a state between them.
    SetTogether(Vec<(Var, Expr)>),
    /// To a whole variable, from another.
    Copy(Var, Var),
    Clear(Var),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Ends only by a `Leave`.
    Loop(Vec<Stmt>),
    Block(Label, Vec<Stmt>),
    /// Goes to the end of a block around it.
    Leave(Label),
    /// Any branch whose condition holds.
    Either(Vec<(Expr, Vec<Stmt>)>),
    Call(usize, Vec<Expr>),
    Run(usize),
    /// A line of a trail: words, then what [`spin`](super::spin) reads back, with a number for each `%d`.
    Log(String, Vec<Expr>),
    /// A place in [`Model::limits`], and what must hold for the model to go on.
    Limit(usize, Expr),
    /// The clock runs up to [`Model::time`].
    Elapse(Expr),
}

/// What a model cannot follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// `path:line`.
    pub place: String,
    pub what: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: a model cannot hold {}", self.place, self.what)
    }
}

impl Op {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "&&", "||"][self as usize]
    }

    pub fn of(symbol: &str) -> Option<Self> {
        use Op::{Add, And, Div, Eq, Ge, Gt, Le, Lt, Mod, Mul, Ne, Or, Sub};
        [Add, Sub, Mul, Div, Mod, Eq, Ne, Lt, Le, Gt, Ge, And, Or].into_iter().find(|op| op.symbol() == symbol)
    }
}

impl From<Var> for Place {
    fn from(var: Var) -> Self {
        Self { var, index: None }
    }
}

impl Place {
    pub fn at(var: Var, index: Expr) -> Self {
        Self { var, index: Some(index.into()) }
    }

    pub fn read(self) -> Expr {
        Expr::Read(self)
    }
}

impl Expr {
    pub fn var(var: Var) -> Self {
        Self::Read(var.into())
    }

    pub fn count(number: usize) -> Self {
        Self::Number(number as i128)
    }

    pub fn op(self, op: Op, other: Self) -> Self {
        match (op, self, other) {
            (Op::And, Self::Bool(true), only) | (Op::And, only, Self::Bool(true)) => only,
            (Op::Eq, Self::Named(a), Self::Named(b)) => Self::Bool(a == b),
            (Op::Ne, Self::Named(a), Self::Named(b)) => Self::Bool(a != b),
            (op, left, right) => Self::Binary(op, left.into(), right.into()),
        }
    }

    pub fn and(self, other: Self) -> Self {
        self.op(Op::And, other)
    }

    pub fn equals(self, other: Self) -> Self {
        self.op(Op::Eq, other)
    }
}

impl Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        let opposites = [(Op::Eq, Op::Ne), (Op::Lt, Op::Ge), (Op::Gt, Op::Le)];
        let opposite =
            |op: Op| opposites.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == op).map(|pair| pair.1);
        match self {
            Self::Bool(value) => Self::Bool(!value),
            Self::Not(inner) => *inner,
            Self::Binary(op, left, right) if opposite(op).is_some() => {
                Self::Binary(opposite(op).unwrap_or(op), left, right)
            }
            other => Self::Not(other.into()),
        }
    }
}

impl Stmt {
    pub fn blocks(&self) -> Vec<&Vec<Self>> {
        match self {
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Loop(body) | Self::Block(_, body) => vec![body],
            Self::Either(branches) => branches.iter().map(|(_, body)| body).collect(),
            _ => Vec::new(),
        }
    }

    pub fn leaves(&self, label: Label) -> bool {
        matches!(self, Self::Leave(left) if *left == label)
            || self.blocks().into_iter().flatten().any(|inner| inner.leaves(label))
    }
}

impl Model {
    /// Promela and UPPAAL write expressions alike.
    pub fn text(&self, expr: &Expr) -> String {
        let operand = |expr: &Expr| match expr {
            Expr::Binary(..) | Expr::Index(..) | Expr::Not(_) | Expr::Number(..0) | Expr::Bound(..0) => {
                format!("({})", self.text(expr))
            }
            _ => self.text(expr),
        };
        match expr {
            Expr::Bool(value) => value.to_string(),
            Expr::Number(number) | Expr::Bound(number) => number.to_string(),
            Expr::Named(name) => name.clone(),
            Expr::Read(place) => self.place(place),
            Expr::Not(inner) => format!("!{}", operand(inner)),
            Expr::Binary(op @ (Op::And | Op::Or), left, right) => {
                let is_tighter =
                    |side: &Expr| !matches!(side, Expr::Binary(other @ (Op::And | Op::Or), ..) if other != op);
                let [left, right] =
                    [left, right].map(|side| if is_tighter(side) { self.text(side) } else { operand(side) });
                format!("{left} {} {right}", op.symbol())
            }
            Expr::Binary(op, left, right) => format!("{} {} {}", operand(left), op.symbol(), operand(right)),
            Expr::Index(row, length, column) => format!("{} * {length} + {}", operand(row), operand(column)),
            Expr::Fits(value) => format!("fits({})", self.text(value)),
            Expr::ProductFits(left, right) => format!("product_fits({}, {})", self.text(left), self.text(right)),
        }
    }

    pub fn place(&self, place: &Place) -> String {
        let index = place.index.as_ref().map(|index| format!("[{}]", self.text(index)));
        format!("{}{}", self.variables[place.var].name, index.unwrap_or_default())
    }

    /// The variables of each group, with what the group is for.
    pub fn groups(&self) -> impl Iterator<Item = (&'static str, Vec<&Variable>)> {
        let groups = [
            (Group::State, "The state of the chain"),
            (Group::Old, "That state before the running call, for a revert and for old(...)"),
            (Group::Scenario, "The scenario"),
            (Group::Property, "What the properties speak of; it changes only at the end of a step"),
            (Group::Scratch, "Parameters and local variables, which are 0 between steps"),
        ];
        let members =
            |group: Group| self.variables.iter().filter(|variable| variable.group == group).collect::<Vec<_>>();
        groups.map(|(group, title)| (title, members(group))).into_iter().filter(|(_, members)| !members.is_empty())
    }
}

/// Users' text, fit for a comment of either language.
fn comment(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let ascii: String = words
        .chars()
        .map(|character| if character.is_ascii_graphic() || character == ' ' { character } else { '?' })
        .collect();
    ascii.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
}
