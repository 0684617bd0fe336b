//! Turns this language's expressions into Solidity with inputs.

use alloy_dyn_abi::DynSolType;
use alloy_primitives::U256;

use super::{
    ContractName, InputKind, NameId, Origin, Parameter, Piece, Placed, TermId,
    builder::{Builder, Member, declaration},
    functions::Signature,
};
use crate::{
    fairness::{
        annotation::{Expression, Tree, span_of, split_implication},
        problem::{Parsed, Problem},
    },
    syntax::{Kind, Node, Span},
};

pub const BUILT_INS: [&str; 12] =
    ["old", "seen", "quoted", "gained", "net", "called", "forall", "exists", "sum", "possible", "surely", "upon"];
/// Nested quantifiers multiply.
const MAX_PIECES: usize = 20_000;

/// When an expression is evaluated, which decides what it may speak of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Deployment,
    State,
    /// In the arguments of a call.
    Signing,
    BeforeCall,
    AfterCall,
    /// In a state that has an earlier one to compare with, but no one call that led to it.
    Later,
    /// The same, but a transaction may be under way.
    Midway,
    /// The contract's own code, where this language's names mean nothing.
    Code,
}

#[derive(Clone, Debug)]
pub(super) struct Scope<'a> {
    pub host: Node<'a>,
    /// The file that the expression stands in.
    pub path: &'a str,
    pub moment: Moment,
    /// Whether `old` and `gained` have a state to look back at.
    pub has_past: bool,
    /// Whether it is inside `old`, `seen`, `quoted`, `possible`, `surely` or `upon`.
    pub is_moved: bool,
    pub signature: Option<Signature>,
    /// The variables of the quantifiers around it. `msg.sender` may be one.
    pub bound: Vec<(String, Member)>,
}

pub(super) fn text(text: impl Into<String>, span: Span) -> Piece {
    Piece::Text(text.into(), span)
}

pub(super) fn wrapped(open: &str, inside: Vec<Piece>, close: &str, span: Span) -> Vec<Piece> {
    [vec![text(open, span)], inside, vec![text(close, span)]].concat()
}

impl<'a> Builder<'a> {
    pub fn scope(&self, placed: &Placed<'a>, moment: Moment) -> Scope<'a> {
        // An interface has no code, so its directives are read in the contract that implements it.
        let host = if placed.contract.string("contractKind") == "contract" { placed.contract } else { self.contract };
        let has_past = matches!(moment, Moment::AfterCall | Moment::Later | Moment::Midway);
        Scope {
            host,
            path: &placed.contract.file().path,
            moment,
            has_past,
            is_moved: false,
            signature: None,
            bound: Vec::new(),
        }
    }

    pub fn term(&mut self, expression: &Expression, scope: &Scope<'a>, ty: &str) -> Parsed<TermId> {
        let pieces = self.expand(&expression.0, scope)?;
        Ok(self.term_of(expression, pieces, scope, Some(ty)))
    }

    /// A term for a parameter. A contract and its address stand for each other.
    pub fn argument(&mut self, expression: &Expression, scope: &Scope<'a>, parameter: &Parameter) -> Parsed<TermId> {
        if parameter.abi != DynSolType::Address || !(parameter.is_contract || parameter.ty.starts_with("address")) {
            return self.term(expression, scope, &parameter.returned_type());
        }
        let pieces = wrapped("address(", self.expand(&expression.0, scope)?, ")", expression.span());
        Ok(self.term_of(expression, pieces, scope, Some("address")))
    }

    pub fn term_of(
        &mut self,
        expression: &Expression,
        pieces: Vec<Piece>,
        scope: &Scope<'a>,
        ty: Option<&str>,
    ) -> TermId {
        let origin = Origin { path: scope.path.to_owned(), span: expression.span() };
        self.add_term(scope.host, origin, expression.to_string(), pieces, ty)
    }

    pub fn expand(&mut self, trees: &[Tree], scope: &Scope<'a>) -> Parsed<Vec<Piece>> {
        if let Some(at) = trees.iter().position(|tree| tree.is(",")) {
            let (first, rest) = (self.expand(&trees[..at], scope)?, self.expand(&trees[at + 1..], scope)?);
            return Ok([first, vec![text(", ", trees[at].span)], rest].concat());
        }
        if let Some((premise, conclusion)) = split_implication(trees)? {
            let premise = wrapped("(!(", self.expand(&premise.0, scope)?, ") || ", premise.span());
            return Ok([premise, wrapped("(", self.expand(&conclusion.0, scope)?, "))", conclusion.span())].concat());
        }
        let (mut pieces, mut at) = (Vec::new(), 0);
        while let Some(tree) = trees.get(at) {
            if tree.spaced && at > 0 {
                pieces.push(text(" ", tree.span));
            }
            // A member, or the name of a struct's field in `S({a: 1})`.
            let is_label =
                (at > 0 && trees[at - 1].is(".")) || (at == 0 && trees.get(1).is_some_and(|next| next.is(":")));
            let (expanded, taken) = match &tree.inside {
                Some(inside) => (wrapped(&tree.text, self.expand(inside, scope)?, tree.closing(), tree.span), 1),
                None if tree.is_name() && !is_label => self.name(&trees[at..], scope)?,
                None if tree.is("-->") => {
                    return Err(
                        Problem::new(tree.span, "`-->` belongs in a `ctl` property").help("`->` is implication")
                    );
                }
                None => (vec![text(&tree.text, tree.span)], 1),
            };
            pieces.extend(expanded);
            at += taken;
        }
        if pieces.len() > MAX_PIECES {
            return Err(Problem::new(span_of(trees), "these quantifiers expand to too large an expression"));
        }
        Ok(pieces)
    }

    /// Expands the name that some trees begin with. Returns how many of them that takes.
    fn name(&mut self, trees: &[Tree], scope: &Scope<'a>) -> Parsed<(Vec<Piece>, usize)> {
        let (word, span) = (trees[0].text.as_str(), trees[0].span);
        let bound = |name: &str| scope.bound.iter().rev().find(|(known, _)| known == name).map(|(_, member)| member);
        if let [_, dot, member, ..] = trees
            && word == "msg"
            && dot.is(".")
        {
            let span = span_of(&trees[..3]);
            return match bound("msg.sender").filter(|_| member.is("sender")) {
                Some(member) => Ok((self.member(member, scope, span), 3)),
                None => Ok((vec![self.message(&member.text, scope, span)?], 3)),
            };
        }
        if let Some(member) = bound(word) {
            return Ok((self.member(member, scope, span), 1));
        }
        if scope.moment == Moment::Code {
            return Ok((vec![text(word, span)], 1));
        }
        let is_variable = |node: &Node| node.flag("stateVariable") && !node.flag("constant");
        let own = declaration(scope.host, word)
            .filter(|own| scope.moment != Moment::Deployment || !is_variable(own) || self.find_name(word).is_none());
        let ambiguous = |other: &str| {
            Problem::new(span, format!("`{word}` could be {other}, or the `{word}` of {}", scope.host.name()))
        };
        if let Some(inside) = trees.get(1).and_then(|next| next.group("(")).filter(|_| BUILT_INS.contains(&word)) {
            if own.is_some_and(|own| !own.is(Kind::VariableDeclaration)) {
                return Err(
                    ambiguous("this language's").help(format!("the contract's is `this.{word}(…)`, if it is public"))
                );
            }
            return Ok((self.built_in(word, inside, span_of(&trees[..2]), scope)?, 2));
        }
        let mut meanings = self.meanings(word, span, scope)?;
        match (meanings.pop(), meanings.pop(), own) {
            (Some((first, ..)), Some((second, ..)), _) => {
                Err(Problem::new(span, format!("`{word}` could be {first} or {second}")))
            }
            // As in Solidity, a parameter hides a state variable.
            (Some((what, ..)), None, Some(_)) if what != "a parameter" => {
                Err(ambiguous(what).help("rename one of them"))
            }
            (Some((_, kind, ty)), ..) => {
                Ok((vec![Piece::Input(self.input(scope.host, kind, &ty), Vec::new(), span)], 1))
            }
            (None, _, Some(own)) if scope.moment == Moment::Deployment && is_variable(&own) => {
                Err(Problem::new(span, format!("`{word}` has no value before the contract is deployed")))
            }
            (None, _, own) => {
                let holder = own
                    .filter(|own| own.flag("stateVariable") && own.string("visibility") == "private")
                    .and_then(Node::parent);
                let hidden = holder
                    .filter(|&holder| holder != scope.host)
                    .map(|holder| (ContractName::of(holder), word.to_owned()));
                self.spec.exposed.extend(hidden.filter(|hidden| !self.spec.exposed.contains(hidden)));
                Ok((vec![text(word, span)], 1))
            }
        }
    }

    /// What a name can mean outside the contract: in words, as an input, and the type of that.
    fn meanings(&self, word: &str, span: Span, scope: &Scope) -> Parsed<Vec<(&'static str, InputKind, String)>> {
        let mut meanings = Vec::new();
        if let Some(Signature { parameters, returns, .. }) = &scope.signature {
            let named = |list: &[Parameter]| list.iter().position(|parameter| parameter.name == word);
            meanings.extend(
                named(parameters).map(|at| ("a parameter", InputKind::Argument(at), parameters[at].returned_type())),
            );
            let result = named(returns)
                .map(|at| ("a parameter", at))
                .or((word == "result" && !returns.is_empty()).then_some(("the call's result", 0)));
            if let Some((what, at)) = result {
                if scope.moment != Moment::AfterCall {
                    return Err(Problem::new(span, "the call has not returned yet here"));
                }
                if returns.len() > 1 && named(returns).is_none() {
                    return Err(Problem::new(span, "this function returns several values")
                        .help("name them in `returns (…)`, and use those names"));
                }
                meanings.push((what, InputKind::Result(at), returns[at].returned_type()));
            }
        }
        match self.find_name(word) {
            Some(name) if name == self.spec.this() && scope.moment == Moment::Deployment => {
                return Err(Problem::new(span, "the contract has no address before it is deployed"));
            }
            Some(name) if name != self.spec.this() => {
                meanings.push(("a name of the scenario", InputKind::Name(name), self.spec.names[name].ty.clone()))
            }
            _ => {}
        }
        let ghost = self.spec.ghosts.iter().position(|ghost| ghost.name == word);
        meanings.extend(ghost.map(|ghost| ("a ghost", InputKind::Ghost(ghost), self.spec.ghosts[ghost].ty.clone())));
        if meanings.is_empty() && self.coalitions.iter().any(|(name, _)| name == word) {
            return Err(Problem::new(span, "a coalition has no address")
                .help("it can stand in `net`, `gained`, `called`, `possible`, `surely` and `can`"));
        }
        Ok(meanings)
    }

    fn message(&mut self, member: &str, scope: &Scope<'a>, span: Span) -> Parsed<Piece> {
        let has_call = matches!(scope.moment, Moment::BeforeCall | Moment::AfterCall);
        let (kind, ty) = match member {
            "sender" if has_call || matches!(scope.moment, Moment::Signing | Moment::Code) => {
                return Ok(text("msg.sender", span));
            }
            _ if !has_call => {
                let help = "`ensures`, `succeeds`, `reverts` and `after` have one";
                return Err(Problem::new(span, format!("there is no call here to take `msg.{member}` from")).help(help));
            }
            "value" => (InputKind::Value, "uint256"),
            "sig" => (InputKind::Selector, "bytes4"),
            "data" => (InputKind::Data, "bytes memory"),
            _ => {
                return Err(Problem::new(span, format!("`msg` has no `{member}`"))
                    .suggest(member, ["sender", "value", "sig", "data"]));
            }
        };
        Ok(Piece::Input(self.input(scope.host, kind, ty), Vec::new(), span))
    }

    pub fn member(&mut self, member: &Member, scope: &Scope<'a>, span: Span) -> Vec<Piece> {
        match *member {
            Member::Literal(address) => {
                vec![text(format!("payable(address(uint160({})))", U256::from_be_slice(address.as_slice())), span)]
            }
            Member::Name(name) => {
                vec![Piece::Input(self.input(scope.host, InputKind::Name(name), "address payable"), Vec::new(), span)]
            }
        }
    }

    /// The members of the coalition that an expression names.
    pub fn coalition(&self, trees: &[Tree]) -> Option<Vec<NameId>> {
        let named = self.coalitions.iter().find(|(name, _)| matches!(trees, [only] if only.is(name)));
        named.map(|(_, members)| members.clone())
    }
}
