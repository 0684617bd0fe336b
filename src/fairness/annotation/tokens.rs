//! A directive's text as tokens, with brackets matched.

use std::{fmt, sync::LazyLock};

use regex::Regex;

use crate::{
    fairness::problem::{Parsed, Problem},
    syntax::Span,
};

/// Expressions are walked recursively, here and in solc.
const MAX_NESTING: usize = 48;
const MAX_TOKENS: usize = 2_000;

/// A token, or a bracket with all that it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    /// The token, or the opening bracket.
    pub text: String,
    pub span: Span,
    /// Whether space stands before it.
    pub spaced: bool,
    pub inside: Option<Vec<Tree>>,
}

/// Solidity, with this language's additions. Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression(pub Vec<Tree>);

impl Tree {
    pub fn is(&self, token: &str) -> bool {
        self.inside.is_none() && self.text == token
    }

    pub fn is_name(&self) -> bool {
        !self.text.ends_with(['"', '\''])
            && self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$')
    }

    /// What it holds, if it is this bracket.
    pub fn group(&self, bracket: &str) -> Option<&[Tree]> {
        self.inside.as_deref().filter(|_| self.text == bracket)
    }

    pub fn closing(&self) -> &'static str {
        closing(&self.text).unwrap_or_default()
    }

    /// Whether a word after it cannot be part of the same expression, and so may be a keyword.
    pub fn ends_operand(&self) -> bool {
        match &self.inside {
            Some(inside) => !(self.text == "[" && inside.is_empty()),
            None => self.text.ends_with(|c: char| c.is_ascii_alphanumeric() || "_$\"'".contains(c)),
        }
    }
}

impl Expression {
    /// `after` is where the expression was expected.
    pub fn new(trees: &[Tree], after: Span) -> Parsed<Self> {
        if trees.is_empty() {
            Err(Problem::new(after, "an expression is missing here"))
        } else {
            Ok(Self(trees.to_vec()))
        }
    }

    /// The Solidity expression under a span.
    pub fn read(source: &str, span: Span) -> Parsed<Self> {
        Self::new(&read(source, &[span])?, span)
    }

    pub fn span(&self) -> Span {
        span_of(&self.0)
    }
}

pub fn span_of(trees: &[Tree]) -> Span {
    trees.first().zip(trees.last()).map(|(first, last)| Span::new(first.span.start, last.span.end)).unwrap_or_default()
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_trees(&self.0, f)
    }
}

fn write_trees(trees: &[Tree], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (index, tree) in trees.iter().enumerate() {
        write!(f, "{}{}", if tree.spaced && index > 0 { " " } else { "" }, tree.text)?;
        if let Some(inside) = &tree.inside {
            write_trees(inside, f)?;
            f.write_str(tree.closing())?;
        }
    }
    Ok(())
}

/// The expressions of a list. `around` is the span of its brackets.
pub fn split_at_commas(trees: &[Tree], around: Span) -> Parsed<Vec<Expression>> {
    if trees.is_empty() {
        return Ok(Vec::new());
    }
    trees.split(|tree| tree.is(",")).map(|part| Expression::new(part, around)).collect()
}

fn closing(bracket: &str) -> Option<&'static str> {
    [("(", ")"), ("[", "]"), ("{", "}")].into_iter().find(|(open, _)| *open == bracket).map(|(_, close)| close)
}

/// Reads the given lines of a source as one text.
pub fn read(source: &str, lines: &[Span]) -> Parsed<Vec<Tree>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#"(?:unicode|hex)?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"#;
        let operator = r"-->|->|<>|&&|\|\||<<|>>|\*\*|\+\+|--|=>|[-+*/%&|^=!<>]=?|[~?:.,(){}\[\]]";
        let pattern =
            format!(r"//.*|/\*(?s:.*?)\*/|{string}|[0-9][0-9A-Za-z_.]*|[A-Za-z_$][0-9A-Za-z_$]*|{operator}|(\S)");
        Regex::new(&pattern).expect("valid pattern")
    });
    let mut open: Vec<(Tree, Vec<Tree>)> = Vec::new();
    let mut trees = Vec::new();
    let (mut previous_end, mut count) = (0, 0);
    for (line, found) in
        lines.iter().flat_map(|line| TOKEN.captures_iter(&source[line.range()]).map(move |found| (line, found)))
    {
        let token = found.get_match();
        let (text, span) = (token.as_str(), Span::new(line.start + token.start(), line.start + token.end()));
        if found.get(1).is_some() {
            let problem = Problem::new(span, format!("unexpected `{}`", text.escape_debug()));
            return Err(if text == ";" {
                problem.help("a directive ends with its line, not with `;`")
            } else {
                problem
            });
        }
        if text.starts_with("//") || text.starts_with("/*") {
            continue;
        }
        count += 1;
        if count > MAX_TOKENS || open.len() > MAX_NESTING {
            let message = format!("a directive may have {MAX_TOKENS} tokens, nested {MAX_NESTING} deep");
            return Err(Problem::new(span, message));
        }
        let tree = Tree { text: text.to_owned(), span, spaced: span.start > previous_end, inside: None };
        previous_end = span.end;
        if closing(text).is_some() {
            open.push((tree, std::mem::take(&mut trees)));
        } else if [")", "]", "}"].contains(&text) {
            let Some((bracket, outer)) = open.pop().filter(|(bracket, _)| bracket.closing() == text) else {
                return Err(Problem::new(span, format!("this `{text}` closes nothing")));
            };
            let inside = Some(std::mem::replace(&mut trees, outer));
            trees.push(Tree { span: Span::new(bracket.span.start, span.end), inside, ..bracket });
        } else {
            trees.push(tree);
        }
    }
    match open.pop() {
        Some((bracket, _)) => Err(Problem::new(bracket.span, format!("this `{}` is never closed", bracket.text))),
        None => Ok(trees),
    }
}
