//! The functions that this language adds to Solidity.

use alloy_dyn_abi::DynSolType;

use super::{
    Goal, History, InputKind, Parameter, Piece,
    builder::{Builder, Member},
    expand::{Moment, Scope, text, wrapped},
};
use crate::{
    fairness::{
        annotation::{Expression, FunctionName, Tree, Word, split_at_commas},
        problem::{Parsed, Problem},
    },
    syntax::Span,
};

impl<'a> Builder<'a> {
    pub fn built_in(&mut self, word: &str, inside: &[Tree], span: Span, scope: &Scope<'a>) -> Parsed<Vec<Piece>> {
        if ["forall", "exists", "sum"].contains(&word) {
            return self.quantifier(word, inside, span, scope);
        }
        let arguments = split_at_commas(inside, span)?;
        let refusal = match word {
            _ if scope.moment == Moment::Deployment => Some("`deploy` has no state to speak of"),
            "old" | "gained" if !scope.has_past => Some(
                "it needs an earlier state, as in `ensures`, `after` and `can`; `net` is the change since the start",
            ),
            "seen" | "quoted" if scope.moment != Moment::AfterCall || scope.is_moved => {
                Some("it needs a call that has landed, as in `ensures` and `after`")
            }
            "possible" | "surely" | "upon" if scope.moment == Moment::Signing => {
                Some("it cannot stand in a call's arguments")
            }
            "possible" | "surely" | "upon" if scope.moment == Moment::Midway && !scope.is_moved => {
                Some("no transaction can begin inside another; in `throughout`, it may stand inside `old`")
            }
            _ => None,
        };
        if let Some(help) = refusal {
            return Err(Problem::new(span, format!("`{word}` has no meaning here")).help(help));
        }
        let moved = |has_past| Scope { has_past, is_moved: true, ..scope.clone() };
        match (word, arguments.as_slice()) {
            ("old" | "seen" | "quoted", [expression]) => {
                let mut inner = moved(word == "quoted");
                if word == "seen" {
                    inner.moment = Moment::BeforeCall;
                }
                let pieces = self.expand(&expression.0, &inner)?;
                let term = self.term_of(expression, pieces, scope, None);
                let kind = match word {
                    "old" => {
                        return Ok(vec![Piece::Input(
                            self.input(scope.host, InputKind::Old(term), ""),
                            Vec::new(),
                            span,
                        )]);
                    }
                    "seen" => InputKind::Seen(term),
                    _ => InputKind::Quoted(term),
                };
                let input = self.input(scope.host, kind, "");
                for (id, function) in self.spec.functions.iter_mut().enumerate() {
                    if scope.signature.as_ref().is_none_or(|signature| signature.function == id) {
                        function.remembered.push(input);
                    }
                }
                Ok(vec![Piece::Input(input, Vec::new(), span)])
            }
            ("gained", [who]) => self.of_each(InputKind::Gained, "int256", who, " + ", span, scope),
            ("net", [who]) => self.of_each(InputKind::Net, "int256", who, " + ", span, scope),
            ("called", [function]) => {
                let history = self.history(function, false)?;
                Ok(vec![Piece::Input(self.input(scope.host, history, "bool"), Vec::new(), span)])
            }
            ("called", [function, who]) => {
                let history = self.history(function, true)?;
                self.of_each(history, "bool", who, " || ", span, scope)
            }
            ("possible" | "surely", [who, call @ .., goal]) if call.len() < 2 => {
                let trial = call.first().map(|call| self.trial(call, &moved(false))).transpose()?;
                let goal = Goal { term: self.term(goal, &moved(true), "bool")?, trial, is_sure: word == "surely" };
                self.of_each(InputKind::Possible(goal), "bool", who, " || ", span, scope)
            }
            ("upon", [who, call, expression]) => {
                let who = self.argument(who, &moved(false), &Parameter::of_type(DynSolType::Address))?;
                let (trial, pieces) = (self.trial(call, &moved(false))?, self.expand(&expression.0, &moved(true))?);
                let kind = InputKind::Upon { who, trial, term: self.term_of(expression, pieces, scope, None) };
                Ok(vec![Piece::Input(self.input(scope.host, kind, ""), Vec::new(), span)])
            }
            ("called", _) => Err(Problem::new(span, "expected `called(f)` or `called(f, a)`")),
            ("possible" | "surely", _) => {
                Err(Problem::new(span, format!("expected `{word}(a, E)` or `{word}(a, f(ARGS), E)`")))
            }
            ("upon", _) => Err(Problem::new(span, "expected `upon(a, f(ARGS), E)`")),
            _ => Err(Problem::new(span, format!("`{word}` takes one argument"))),
        }
    }

    /// An input that takes an address. For a coalition, those of its members are joined.
    fn of_each(
        &mut self,
        kind: InputKind,
        ty: &str,
        who: &Expression,
        join: &str,
        span: Span,
        scope: &Scope<'a>,
    ) -> Parsed<Vec<Piece>> {
        let addresses = match self.coalition(&who.0) {
            Some(members) => {
                members.into_iter().map(|member| self.member(&Member::Name(member), scope, span)).collect()
            }
            None => vec![wrapped("address(", self.expand(&who.0, scope)?, ")", who.span())],
        };
        let input = self.input(scope.host, kind, ty);
        let parts: Vec<_> = addresses.into_iter().map(|address| vec![Piece::Input(input, address, span)]).collect();
        Ok(wrapped("(", parts.join(&text(join, span)), ")", span))
    }

    fn history(&mut self, function: &Expression, by_caller: bool) -> Parsed<InputKind> {
        let word = |tree: &Tree| Word { text: tree.text.clone(), span: tree.span };
        let name = match function.0.as_slice() {
            [function] => FunctionName { contract: None, function: word(function) },
            [contract, dot, function] if dot.is(".") => {
                FunctionName { contract: Some(word(contract)), function: word(function) }
            }
            _ => return Err(Problem::new(function.span(), "expected the name of a function")),
        };
        let history = History { functions: self.find_functions(&name)?, by_caller };
        if !self.spec.histories.contains(&history) {
            self.spec.histories.push(history.clone());
        }
        Ok(InputKind::Called(self.spec.histories.iter().take_while(|known| **known != history).count()))
    }

    fn quantifier(&mut self, word: &str, inside: &[Tree], span: Span, scope: &Scope<'a>) -> Parsed<Vec<Piece>> {
        let (variable, body) = match inside {
            [variable, colon, body @ ..] if variable.is_name() && colon.is(":") => {
                (variable, Expression::new(body, colon.span)?)
            }
            _ => return Err(Problem::new(span, format!("expected `{word}(x: E)`"))),
        };
        let mut parts = Vec::new();
        let domain = self.domain.clone();
        for (place, member) in domain.iter().enumerate() {
            let mut inner = scope.clone();
            inner.bound.push((variable.text.clone(), member.clone()));
            let mut part = wrapped("(", self.expand(&body.0, &inner)?, ")", body.span());
            // Two variables of a test may hold one address, which must count once.
            if word == "sum" && self.spec.setup.is_some() && place > 0 {
                let mut repeats = Vec::new();
                for earlier in &domain[..place] {
                    repeats.push(
                        [self.member(member, scope, span), vec![text(" == ", span)], self.member(earlier, scope, span)]
                            .concat(),
                    );
                }
                let nothing = [part.clone(), vec![text(" * 0 : ", span)], part].concat();
                part = [wrapped("(", repeats.join(&text(" || ", span)), " ? ", span), nothing, vec![text(")", span)]]
                    .concat();
            }
            parts.push(part);
        }
        let join = match word {
            "forall" => " && ",
            "exists" => " || ",
            _ => " + ",
        };
        Ok(wrapped("(", parts.join(&text(join, span)), ")", span))
    }
}
