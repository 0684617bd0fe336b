//! The grammar of directives.

use super::{
    Expression, Formula, Tree,
    directive::{Call, Choice, Claim, Deploy, Directive, FunctionName, Habit, Subject, Word},
    formula::{is_box, is_temporal},
    split_at_commas,
};
use crate::{
    fairness::problem::{Parsed, Problem},
    syntax::Span,
};

const KEYWORDS: [&str; 22] = [
    "actors",
    "deploy",
    "setup",
    "call",
    "skip",
    "wait",
    "receiver",
    "coalition",
    "frontrunner",
    "forced",
    "assume",
    "ghost",
    "after",
    "depth",
    "always",
    "throughout",
    "ensures",
    "succeeds",
    "reverts",
    "can",
    "ltl",
    "ctl",
];

impl Directive {
    pub fn parse(trees: &[Tree], tag: Span) -> Parsed<Self> {
        let mut input = Input { rest: trees, last: tag };
        let keyword = input.word("a directive")?;
        let directive = match keyword.text.as_str() {
            "actors" => Self::Actors(input.list(Input::actor)?),
            "deploy" => Self::Deploy(input.deploy()?),
            "setup" => Self::Setup(input.word("the name of a test contract")?),
            "call" => Self::Call(input.function()?, input.call(&mut None)?),
            "skip" => Self::Skip(input.list(Input::function)?),
            "wait" => Self::Wait(input.set(&["times"])?, input.times()?),
            "forced" => Self::Forced(input.set(&["times"])?, input.times()?),
            "receiver" => Self::Receiver(input.list(Input::actor)?, input.list(Input::habit)?),
            "coalition" => Self::Coalition(input.word("a name")?, input.expect("=")?.list(Input::actor)?),
            "frontrunner" => Self::Frontrunner(input.list(Input::actor)?),
            "assume" => Self::Assume(input.actor()?, input.expect("eventually")?.expect("calls")?.function()?),
            "ghost" => input.ghost()?,
            "after" => {
                Self::After(input.subject()?, input.expect(":")?.word("a ghost")?, input.expect("=")?.expression(&[])?)
            }
            "depth" => Self::Depth(input.number()?),
            kind if KEYWORDS.contains(&kind) => Self::Property(input.word("the property's name")?, input.claim(kind)?),
            unknown => {
                return Err(
                    Problem::new(keyword.span, format!("unknown directive `{unknown}`")).suggest(unknown, KEYWORDS)
                );
            }
        };
        match input.rest.first() {
            Some(extra) => Err(Problem::new(extra.span, format!("unexpected `{}` in `{}`", extra.text, keyword.text))),
            None => Ok(directive),
        }
    }
}

impl Call {
    /// A call that stands inside an expression.
    pub fn parse(expression: &Expression) -> Parsed<(FunctionName, Self)> {
        let mut input = Input { rest: &expression.0, last: expression.span() };
        Ok((input.function()?, input.call(&mut None)?))
    }
}

struct Input<'a> {
    rest: &'a [Tree],
    /// Of what was read last.
    last: Span,
}

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> &'a [Tree] {
        let (taken, rest) = self.rest.split_at(count);
        self.rest = rest;
        self.last = taken.last().map_or(self.last, |tree| tree.span);
        taken
    }

    fn take_if(&mut self, wanted: impl Fn(&Tree) -> bool) -> Option<&'a Tree> {
        self.rest.first().is_some_and(wanted).then(|| &self.take(1)[0])
    }

    fn eat(&mut self, token: &str) -> bool {
        self.take_if(|tree| tree.is(token)).is_some()
    }

    fn expected(&self, what: &str) -> Problem {
        match self.rest.first() {
            Some(found) => Problem::new(found.span, format!("expected {what}, found `{}`", found.text)),
            None => Problem::new(self.last, format!("expected {what} after this")),
        }
    }

    fn expect(&mut self, token: &str) -> Parsed<&mut Self> {
        if self.eat(token) { Ok(self) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn word(&mut self, what: &str) -> Parsed<Word> {
        let tree = self.take_if(Tree::is_name).ok_or_else(|| self.expected(what))?;
        Ok(Word { text: tree.text.clone(), span: tree.span })
    }

    fn actor(&mut self) -> Parsed<Word> {
        self.word("an actor")
    }

    fn number(&mut self) -> Parsed<u32> {
        let number = self.rest.first().and_then(|tree| tree.text.parse().ok());
        let number = number.ok_or_else(|| self.expected("a whole number"))?;
        self.take(1);
        Ok(number)
    }

    fn times(&mut self) -> Parsed<Option<u32>> {
        self.eat("times").then(|| self.number()).transpose()
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn habit(&mut self) -> Parsed<Habit> {
        let habits = [
            ("rejects", Habit::Rejects),
            ("reenters", Habit::Reenters),
            ("forwards", Habit::Forwards),
            ("forces", Habit::Forces),
        ];
        let word = self.word("`rejects`, `reenters`, `forwards` or `forces`")?;
        let unknown = || Problem::new(word.span, format!("a receiver has no habit `{}`", word.text));
        let habit = habits.iter().find(|(name, _)| *name == word.text).map(|&(_, habit)| habit);
        habit.ok_or_else(|| unknown().suggest(&word.text, habits.map(|(name, _)| name)))
    }

    fn function(&mut self) -> Parsed<FunctionName> {
        let first = self.word("a function")?;
        Ok(match self.eat(".") {
            true => FunctionName { contract: Some(first), function: self.word("a function")? },
            false => FunctionName { contract: None, function: first },
        })
    }

    fn subject(&mut self) -> Parsed<Subject> {
        if self.eat("*") { Ok(Subject::EveryStep) } else { self.function().map(Subject::Function) }
    }

    /// Up to one of the keywords. Where an operand is due, the same word is a name: `value 2 * value by bob`.
    fn expression(&mut self, keywords: &[&str]) -> Parsed<Expression> {
        let is_keyword =
            |at: &usize| self.rest[at - 1].ends_operand() && keywords.iter().any(|word| self.rest[*at].is(word));
        let (end, after) = ((1..self.rest.len()).find(is_keyword).unwrap_or(self.rest.len()), self.last);
        let trees = self.take(end);
        let is_unit = |tree: &Tree| {
            ["wei", "gwei", "ether", "seconds", "minutes", "hours", "days", "weeks"].contains(&&*tree.text)
        };
        let stray = trees.windows(2).find(|pair| pair[0].ends_operand() && pair[1].is_name() && !is_unit(&pair[1]));
        if let Some([_, word]) = stray.filter(|pair| !keywords.is_empty() && !pair[0].is("new")) {
            let problem = Problem::new(word.span, format!("unexpected `{}`", word.text));
            return Err(problem.suggest(&word.text, keywords.iter().copied()));
        }
        Expression::new(trees, after)
    }

    fn set(&mut self, keywords: &[&str]) -> Parsed<Vec<Expression>> {
        match choice(self.expression(keywords)?)? {
            Choice::OneOf(values) => Ok(values),
            Choice::Default => {
                Err(Problem::new(self.last, "there are no default values here").help("list them: `{1, 2}`"))
            }
        }
    }

    /// `name` takes the word after `as`, if it is `Some`.
    fn call(&mut self, name: &mut Option<Option<Word>>) -> Parsed<Call> {
        let keywords = if name.is_some() { ["value", "by", "as"] } else { ["value", "by", "times"] };
        let mut call = Call { arguments: None, value: None, by: Vec::new(), times: None };
        if let Some(list) = self.take_if(|tree| tree.group("(").is_some()) {
            let arguments = split_at_commas(list.group("(").unwrap_or_default(), list.span)?;
            call.arguments = Some((arguments.into_iter().map(choice).collect::<Parsed<_>>()?, list.span));
        }
        let mut given = Vec::new();
        while !self.rest.is_empty() {
            let word = self.word(&format!("`{}`", keywords.join("`, `")))?;
            match word.text.as_str() {
                text if given.contains(&word.text) => {
                    return Err(Problem::new(word.span, format!("`{text}` is given twice")));
                }
                text if !keywords.contains(&text) => {
                    return Err(Problem::new(word.span, format!("unexpected `{text}`")).suggest(text, keywords));
                }
                "value" => call.value = Some((choice(self.expression(&keywords)?)?, word.span)),
                "by" => call.by = self.list(Self::actor)?,
                "times" => call.times = Some(self.number()?),
                _ => *name = Some(Some(self.word("a name")?)),
            }
            given.push(word.text);
        }
        Ok(call)
    }

    fn deploy(&mut self) -> Parsed<Deploy> {
        let is_other = self.rest.first().is_some_and(|tree| tree.is_name() && !tree.is("value") && !tree.is("by"));
        let contract = is_other.then(|| self.word("a contract")).transpose()?;
        let mut name = Some(None);
        let call = self.call(&mut name)?;
        match (contract, name.flatten()) {
            (Some(contract), None) => Err(Problem::new(contract.span, "another contract needs a name")
                .help("add `as NAME`; the annotated contract itself is deployed with `deploy(ARGS)`")),
            (None, Some(name)) => Err(Problem::new(name.span, "the annotated contract is `this`, and takes no name")),
            (contract, name) => Ok(Deploy { other: contract.zip(name), call }),
        }
    }

    fn ghost(&mut self) -> Parsed<Directive> {
        let Some(equals @ 2..) = self.rest.iter().position(|tree| tree.is("=")) else {
            return Err(self.expected("`TYPE NAME = VALUE`"));
        };
        let ty = Expression(self.take(equals - 1).to_vec());
        Ok(Directive::Ghost { ty, name: self.word("a name")?, initial: self.expect("=")?.expression(&[])? })
    }

    fn claim(&mut self, kind: &str) -> Parsed<Claim> {
        let takes_subject = ["ensures", "succeeds", "reverts"].contains(&kind);
        let subject = if takes_subject && self.eat("on") { self.subject()? } else { Subject::FunctionBelow };
        let colon = self.expect(":")?.last;
        if !["ltl", "ctl"].contains(&kind) && is_temporal(self.rest) {
            return Err(Problem::new(
                super::tokens::span_of(self.rest),
                format!("`{kind}` takes no temporal operator"),
            )
            .help("use `ltl`"));
        }
        Ok(match kind {
            "always" => Claim::Always(self.expression(&[])?),
            "throughout" => Claim::Throughout(self.expression(&[])?),
            "ensures" => Claim::Ensures(subject, self.expression(&[])?),
            "succeeds" | "reverts" => {
                Claim::Outcome { subject, succeeds: kind == "succeeds", when: self.expression(&[])? }
            }
            "can" => Claim::Can {
                who: self.expression(&["reach"])?,
                goal: self.expect("reach")?.expression(&["when", "despite"])?,
                when: self.eat("when").then(|| self.expression(&["despite"])).transpose()?,
                despite: if self.eat("despite") { self.list(Self::actor)? } else { Vec::new() },
            },
            "ltl" => Claim::Temporal { formula: Formula::parse(self.take(self.rest.len()), colon)?, some_run: false },
            _ => self.ctl(colon)?,
        })
    }

    /// Each of UPPAAL's forms is a formula about every run, or the negation of one.
    fn ctl(&mut self, colon: Span) -> Parsed<Claim> {
        let state =
            |trees: &[Tree], after: Span| match is_temporal(trees) {
                true => Err(Problem::new(super::tokens::span_of(trees), "`ctl` cannot nest temporal operators")
                    .help("use `ltl`")),
                false => Expression::new(trees, after).map(|atom| Box::new(Formula::Atom(atom))),
            };
        let trees = self.take(self.rest.len());
        match trees {
            [paths, operator, rest @ ..]
                if (paths.is("A") || paths.is("E")) && (is_box(operator) || operator.is("<>")) =>
            {
                let (some_run, state) = (paths.is("E"), state(rest, operator.span)?);
                let state = if some_run { Box::new(Formula::Not(state)) } else { state };
                let formula =
                    if is_box(operator) != some_run { Formula::Always(state) } else { Formula::Eventually(state) };
                Ok(Claim::Temporal { formula, some_run })
            }
            _ => {
                let unknown =
                    || Problem::new(colon, "expected `A[] p`, `A<> p`, `E[] p`, `E<> p` or `p --> q` after this");
                let at = trees.iter().position(|tree| tree.is("-->")).ok_or_else(unknown)?;
                let (cause, effect) = (state(&trees[..at], trees[at].span)?, state(&trees[at + 1..], trees[at].span)?);
                let response = Formula::Implies(cause, Box::new(Formula::Eventually(effect)));
                Ok(Claim::Temporal { formula: Formula::Always(Box::new(response)), some_run: false })
            }
        }
    }
}

fn choice(expression: Expression) -> Parsed<Choice> {
    match expression.0.as_slice() {
        [only] if only.is("_") => Ok(Choice::Default),
        [only] if only.text == "{" => match split_at_commas(only.group("{").unwrap_or_default(), only.span)? {
            values if values.is_empty() => Err(Problem::new(only.span, "this set is empty")),
            values => Ok(Choice::OneOf(values)),
        },
        _ => Ok(Choice::OneOf(vec![expression])),
    }
}
