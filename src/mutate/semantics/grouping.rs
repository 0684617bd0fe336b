//! Parentheses. Patched text is parsed anew, and must group as the mutant means it to.

use super::shapes::{Binary, find_code};
use crate::syntax::{Kind, Node, Span};

/// How tightly a kind of expression binds; higher is tighter.
pub type Precedence = u8;

const ASSIGNMENT: Precedence = 0;
pub const PREFIX: Precedence = 13;
pub const PRIMARY: Precedence = 15;

pub fn of_operator(operator: &str) -> Precedence {
    match operator {
        "||" => 2,
        "&&" => 3,
        "==" | "!=" => 4,
        "<" | "<=" | ">" | ">=" => 5,
        "|" => 6,
        "^" => 7,
        "&" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => 12,
    }
}

pub fn of_node(node: Node) -> Precedence {
    match node.kind() {
        Kind::Assignment | Kind::Conditional => ASSIGNMENT,
        Kind::BinaryOperation => of_operator(node.string("operator")),
        Kind::UnaryOperation if node.flag("prefix") => PREFIX,
        Kind::UnaryOperation => PREFIX + 1,
        _ => PRIMARY,
    }
}

/// A node's text, fit to stand where at least this precedence is needed.
pub fn operand(node: Node, needed: Precedence) -> String {
    grouped(node.text().to_owned(), of_node(node), needed)
}

/// Text of some precedence, fit to take a node's place.
pub fn in_place_of(node: Node, text: String, precedence: Precedence) -> String {
    let Some(parent) = node.parent() else { return text };
    let needed = match (parent.kind(), node.field()) {
        (Kind::BinaryOperation, field) => operand_needs(parent.string("operator"), field == "rightExpression"),
        (Kind::UnaryOperation, _) => PREFIX + 1,
        (Kind::Conditional, "condition") => ASSIGNMENT + 1,
        (kind, "expression" | "baseExpression") if kind.is_expression() => PRIMARY,
        _ => ASSIGNMENT,
    };
    // `a--b` must not become `a` and `--b`.
    let would_fuse = text.starts_with(['-', '+']) && node.file().text[..node.span().start].ends_with(['-', '+']);
    grouped(text, precedence, if would_fuse { PRIMARY } else { needed })
}

/// An operation with another operator or other operands, in the layout that it was written in.
pub fn rebuilt(binary: Binary, left: Node, operator: &str, right: Node) -> String {
    let gap = Span::new(binary.left.span().end, binary.right.span().start);
    let source = &binary.node.file().text;
    let token = find_code(binary.node, gap, binary.operator).unwrap_or(gap);
    let (before, after) = (&source[gap.start..token.start], &source[token.end..gap.end]);
    let right_needs = if after.is_empty() { PREFIX + 1 } else { operand_needs(operator, true) };
    let right = if right.is(Kind::UnaryOperation) {
        operand(right, right_needs)
    } else {
        operand(right, operand_needs(operator, true))
    };
    let text = format!("{}{before}{operator}{after}{right}", operand(left, operand_needs(operator, false)));
    in_place_of(binary.node, text, of_operator(operator))
}

/// `**` grouped to the left before 0.8 and to the right since, so it gets parentheses on both sides.
fn operand_needs(operator: &str, is_right: bool) -> Precedence {
    of_operator(operator) + Precedence::from(is_right || operator == "**")
}

fn grouped(text: String, precedence: Precedence, needed: Precedence) -> String {
    if precedence < needed { format!("({text})") } else { text }
}
