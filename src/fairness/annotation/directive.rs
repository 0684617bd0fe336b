//! What a directive says.

use super::{Expression, Formula};
use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

/// `f`, or `token.f`.
#[derive(Clone, Debug)]
pub struct FunctionName {
    pub contract: Option<Word>,
    pub function: Word,
}

/// The calls that a property or a ghost's update is about.
#[derive(Clone, Debug)]
pub enum Subject {
    FunctionBelow,
    Function(FunctionName),
    EveryStep,
}

/// The values of one argument.
#[derive(Clone, Debug)]
pub enum Choice {
    Default,
    OneOf(Vec<Expression>),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// None where there are no parentheses.
    pub arguments: Option<(Vec<Choice>, Span)>,
    pub value: Option<(Choice, Span)>,
    pub by: Vec<Word>,
    pub times: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Deploy {
    /// The type and the name of another contract than the annotated one.
    pub other: Option<(Word, Word)>,
    pub call: Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    Rejects,
    Reenters,
    Forwards,
    Forces,
}

#[derive(Clone, Debug)]
pub enum Claim {
    Always(Expression),
    Throughout(Expression),
    Ensures(Subject, Expression),
    Outcome {
        subject: Subject,
        succeeds: bool,
        when: Expression,
    },
    Can {
        who: Expression,
        goal: Expression,
        when: Option<Expression>,
        despite: Vec<Word>,
    },
    /// With `some_run`, the property is that some run breaks the formula.
    Temporal {
        formula: Formula<Expression>,
        some_run: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Directive {
    Actors(Vec<Word>),
    Deploy(Deploy),
    Setup(Word),
    Call(FunctionName, Call),
    Skip(Vec<FunctionName>),
    Wait(Vec<Expression>, Option<u32>),
    Receiver(Vec<Word>, Vec<Habit>),
    Coalition(Word, Vec<Word>),
    Frontrunner(Vec<Word>),
    Forced(Vec<Expression>, Option<u32>),
    Assume(Word, FunctionName),
    Ghost { ty: Expression, name: Word, initial: Expression },
    After(Subject, Word, Expression),
    Depth(u32),
    Property(Word, Claim),
}
