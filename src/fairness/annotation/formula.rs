//! Temporal formulas over Solidity expressions.

use super::{Expression, Tree, tokens::span_of};
use crate::{
    fairness::problem::{Parsed, Problem},
    syntax::Span,
};

/// Linear temporal logic without "next", over atoms of any kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula<Atom> {
    Atom(Atom),
    Not(Box<Self>),
    Always(Box<Self>),
    Eventually(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
    Implies(Box<Self>, Box<Self>),
    Until(Box<Self>, Box<Self>),
    WeakUntil(Box<Self>, Box<Self>),
}

impl<Atom> Formula<Atom> {
    pub fn try_map<New, E>(&self, map: &mut impl FnMut(&Atom) -> Result<New, E>) -> Result<Formula<New>, E> {
        let mut part = |formula: &Self| formula.try_map(map).map(Box::new);
        Ok(match self {
            Self::Not(a) => Formula::Not(part(a)?),
            Self::Always(a) => Formula::Always(part(a)?),
            Self::Eventually(a) => Formula::Eventually(part(a)?),
            Self::And(a, b) => Formula::And(part(a)?, part(b)?),
            Self::Or(a, b) => Formula::Or(part(a)?, part(b)?),
            Self::Implies(a, b) => Formula::Implies(part(a)?, part(b)?),
            Self::Until(a, b) => Formula::Until(part(a)?, part(b)?),
            Self::WeakUntil(a, b) => Formula::WeakUntil(part(a)?, part(b)?),
            Self::Atom(atom) => Formula::Atom(map(atom)?),
        })
    }

    pub fn atoms(&self) -> Vec<&Atom> {
        match self {
            Self::Atom(atom) => vec![atom],
            Self::Not(a) | Self::Always(a) | Self::Eventually(a) => a.atoms(),
            Self::And(a, b) | Self::Or(a, b) | Self::Implies(a, b) | Self::Until(a, b) | Self::WeakUntil(a, b) => {
                [a.atoms(), b.atoms()].concat()
            }
        }
    }

    /// The `p` of `p -> q` and of `[] (p -> q)`.
    pub fn premise(&self) -> Option<&Atom> {
        match self {
            Self::Always(inner) => inner.premise(),
            Self::Implies(premise, _) => match &**premise {
                Self::Atom(atom) => Some(atom),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Formula<Expression> {
    /// An atom is as large as it can be, so that `&&` and `->` in it guard what follows them.
    pub fn parse(trees: &[Tree], after: Span) -> Parsed<Self> {
        if !is_temporal(trees) {
            return Expression::new(trees, after).map(Self::Atom);
        }
        let part = |trees: &[Tree], after: Span| Self::parse(trees, after).map(Box::new);
        if let Some(at) = loose_operator(trees)? {
            let (left, operator) = (&trees[..at], &trees[at]);
            if is_temporal_prefix(&left[left.iter().take_while(|tree| tree.is("!")).count()..]) {
                let help = format!("write `[] (a {0} b)` or `([] a) {0} b`", operator.text);
                return Err(Problem::new(
                    operator.span,
                    format!("`{}` needs parentheses under `[]` or `<>`", operator.text),
                )
                .help(help));
            }
            let (left, right) = (part(left, operator.span)?, part(&trees[at + 1..], operator.span)?);
            return Ok(match operator.text.as_str() {
                "U" => Self::Until(left, right),
                "W" => Self::WeakUntil(left, right),
                _ => Self::Implies(left, right),
            });
        }
        for (token, join) in [("||", Self::Or as fn(_, _) -> _), ("&&", Self::And)] {
            let Some(at) = trees.iter().position(|tree| tree.is(token)) else { continue };
            let (left, right, span) = (&trees[..at], &trees[at + 1..], trees[at].span);
            let is_open = is_temporal_prefix(left) && left.last().is_some_and(|last| last.group("(").is_none());
            if is_open && !is_temporal(right) {
                let help = format!("write `[] (a {token} b)` or `([] a) {token} b`");
                return Err(
                    Problem::new(span, format!("it is unclear whether `{token}` is under the `[]` or `<>`")).help(help)
                );
            }
            return Ok(join(part(left, span)?, part(right, span)?));
        }
        match trees {
            [first, rest @ ..] if is_box(first) => Ok(Self::Always(part(rest, first.span)?)),
            [first, rest @ ..] if first.is("<>") => Ok(Self::Eventually(part(rest, first.span)?)),
            [first, rest @ ..] if first.is("!") => Ok(Self::Not(part(rest, first.span)?)),
            [only] if only.text == "(" => Self::parse(only.group("(").unwrap_or_default(), only.span),
            _ => Err(Problem::new(span_of(trees), "a temporal operator cannot stand inside a Solidity expression")
                .help("join formulas with `!`, `&&`, `||`, `->`, `U` or `W`")),
        }
    }
}

/// The two sides of an expression's outermost `->`.
pub fn split_implication(trees: &[Tree]) -> Parsed<Option<(Expression, Expression)>> {
    if let [only] = trees
        && let Some(inside) = only.group("(")
    {
        return split_implication(inside);
    }
    let Some(at) = loose_operator(trees)? else { return Ok(None) };
    let operator = &trees[at];
    if !operator.is("->") {
        return Err(Problem::new(operator.span, format!("`{}` belongs in an `ltl` property", operator.text)));
    }
    Ok(Some((Expression::new(&trees[..at], operator.span)?, Expression::new(&trees[at + 1..], operator.span)?)))
}

/// Where the one `->`, `U` or `W` outside all brackets is. They have no precedence among binary operators.
fn loose_operator(trees: &[Tree]) -> Parsed<Option<usize>> {
    let is_loose = |at: &usize| trees[*at].is("->") || is_until(trees, *at);
    let Some(at) = (0..trees.len()).find(is_loose) else { return Ok(None) };
    let rival = (0..trees.len())
        .find(|&other| other != at && (is_loose(&other) || trees[other].is("&&") || trees[other].is("||")));
    match rival {
        Some(rival) => {
            let (first, second) = (&trees[at.min(rival)].text, &trees[at.max(rival)].text);
            let help = format!("write `(a {first} b) {second} c` or `a {first} (b {second} c)`");
            Err(Problem::new(
                trees[at.max(rival)].span,
                format!("`{first}` and `{second}` need parentheses when mixed"),
            )
            .help(help))
        }
        None => Ok(Some(at)),
    }
}

fn is_until(trees: &[Tree], at: usize) -> bool {
    let is_letter = |at: usize| trees[at].is("U") || trees[at].is("W");
    at > 0 && is_letter(at) && trees[at - 1].ends_operand() && !is_until(trees, at - 1)
}

pub(super) fn is_box(tree: &Tree) -> bool {
    tree.group("[").is_some_and(<[Tree]>::is_empty)
}

fn is_temporal_prefix(trees: &[Tree]) -> bool {
    trees.first().is_some_and(|first| is_box(first) || first.is("<>"))
}

pub(super) fn is_temporal(trees: &[Tree]) -> bool {
    trees.iter().enumerate().any(|(at, tree)| {
        // After an operand, `[]` is part of a type, as in `new uint256[](1)`.
        let is_always = is_box(tree) && (at == 0 || !trees[at - 1].ends_operand());
        is_always || tree.is("<>") || is_until(trees, at) || tree.inside.as_deref().is_some_and(is_temporal)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(text: &str) -> Parsed<String> {
        let span = Span::new(0, text.len());
        let formula = Formula::parse(&super::super::tokens::read(text, &[span])?, span)?;
        let formula = formula.try_map(&mut |atom| Ok::<_, Problem>(atom.to_string()))?;
        Ok(format!("{formula:?}").replace("Atom", "").replace('"', ""))
    }

    #[test]
    fn atoms_are_the_largest_parts_with_no_temporal_operator() {
        for (text, expected) in [
            ("!(net(bob) > 0) W (solution != 0)", "WeakUntil((!(net(bob) > 0)), ((solution != 0)))"),
            ("[] (a[i] > 1 -> <> !b)", "Always(Implies((a[i] > 1), Eventually((!b))))"),
            ("[]<> a && ![] (b && c)", "And(Always(Eventually((a))), Not(Always(((b && c)))))"),
            ("U U W", "Until((U), (W))"),
        ] {
            assert_eq!(shape(text).unwrap(), expected);
        }
    }

    #[test]
    fn a_formula_that_could_be_read_two_ways_is_refused() {
        for text in ["a U b U c", "a && b -> <> c", "[] a -> b", "<> a W b", "[] a || b", "f(<> a)", "<>"] {
            assert!(shape(text).is_err(), "{text}");
        }
    }
}
