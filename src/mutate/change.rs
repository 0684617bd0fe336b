//! One fault, as an operator describes it.

use super::semantics::{
    grouping,
    numbers::{self, Number},
    shapes::{Binary, full_span},
};
use crate::syntax::{Edit, Kind, Node, Span, Type};

/// Longer code is cut short in a description.
const QUOTE_LENGTH: usize = 48;

#[derive(Clone, Debug)]
pub struct Change<'a> {
    /// The smallest node that holds the edit.
    pub node: Node<'a>,
    pub edit: Edit,
    pub description: String,
    pub form: Form,
    /// Types alone do not show that it compiles, so solc is asked.
    pub doubtful: bool,
    /// Tests that kill the operator's other mutants here nearly always kill this one, so the `default` set leaves it out.
    pub subsumed: bool,
    /// Why no test can tell it from the original.
    pub equivalent: Option<&'static str>,
}

/// What the weaver may rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The node keeps its operands, and applies this operator or Yul built-in to them.
    Operator(&'static str),
    /// The node, a number or an expression of numbers, gets this value.
    Number(Number),
    /// The node, a condition, gets this value and is not evaluated.
    Truth(bool),
    /// The node, a statement or a modifier's use, is gone.
    Deletion,
    /// The node, a statement, does the same unless its arithmetic panics.
    Wrapping,
    /// The node, an expression, keeps its type.
    SameType,
    Other,
}

impl<'a> Change<'a> {
    /// Replaces part of a node.
    pub fn within(node: Node<'a>, span: Span, text: impl Into<String>) -> Self {
        let edit = Edit::new(span, text);
        let old = quote(&node.file().text[span.range()]);
        let description = match edit.text.as_str() {
            "" | "{}" => format!("deleted {old}"),
            new => format!("replaced {old} with {}", quote(new)),
        };
        Self { node, edit, description, form: Form::Other, doubtful: false, subsumed: false, equivalent: None }
    }

    pub fn replace(node: Node<'a>, text: impl Into<String>) -> Self {
        Self::within(node, full_span(node), text)
    }

    /// Replaces an expression with one of the same type, in parentheses if its precedence needs them.
    pub fn same_type(node: Node<'a>, text: String, precedence: grouping::Precedence) -> Self {
        Self::replace(node, grouping::in_place_of(node, text, precedence)).form(Form::SameType)
    }

    /// Replaces an expression with a part of it.
    pub fn unwrap(node: Node<'a>, part: Node) -> Self {
        let change = Self::same_type(node, part.text().to_owned(), grouping::of_node(part));
        if part.type_identifier() == node.type_identifier() { change } else { change.form(Form::Other).doubtful() }
    }

    /// Deletes a statement or a modifier's use.
    pub fn delete(node: Node<'a>) -> Self {
        let is_sole_body = matches!(node.field(), "trueBody" | "falseBody" | "body");
        Self::replace(node, if is_sole_body { "{}" } else { "" }).form(Form::Deletion)
    }

    /// Nothing where the operands are literals whose new value is no whole number.
    pub fn operator(binary: Binary<'a>, operator: &'static str) -> Option<Self> {
        let form = match binary.node.ty() {
            Type::Rational => Form::Number(numbers::fold(
                numbers::value_of(binary.left)?,
                operator,
                numbers::value_of(binary.right)?,
            )?),
            _ => Form::Operator(operator),
        };
        let change = Self::replace(binary.node, grouping::rebuilt(binary, binary.left, operator, binary.right));
        let keeps_value = numbers::value_of(binary.node).is_some_and(|value| form == Form::Number(value));
        let change = change.equivalent_if(keeps_value, "the numbers give the same value");
        Some(change.form(form).described(format!("replaced `{}` with `{operator}`", binary.operator)))
    }

    pub fn truth(condition: Node<'a>, value: bool) -> Self {
        let text = if condition.kind().is_yul() { u8::from(value).to_string() } else { value.to_string() };
        Self::replace(condition, text).form(Form::Truth(value))
    }

    pub fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub fn described(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn doubtful(self) -> Self {
        Self { doubtful: true, ..self }
    }

    pub fn subsumed_if(self, subsumed: bool) -> Self {
        Self { subsumed, ..self }
    }

    pub fn equivalent_if(self, holds: bool, reason: &'static str) -> Self {
        Self { equivalent: self.equivalent.or(holds.then_some(reason)), ..self }
    }

    pub fn path(&self) -> &'a str {
        &self.node.file().path
    }

    pub fn original(&self) -> &'a str {
        &self.node.file().text[self.edit.span.range()]
    }

    /// The text under a span that holds the edit, with the edit made.
    pub fn applied(&self, within: Span) -> String {
        crate::syntax::apply_edits(&self.node.file().text, within, [&self.edit])
    }

    /// The whole patched file.
    pub fn patched_file(&self) -> String {
        self.applied(Span::new(0, self.node.file().text.len()))
    }

    /// Whether other files can see the change, as they can a function's visibility.
    pub fn alters_declaration(&self) -> bool {
        let kind = self.node.kind();
        !(kind.is_expression() || kind.is_statement() || kind.is_yul() || kind == Kind::ModifierInvocation)
    }
}

/// Code on one line, in backquotes.
pub fn quote(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(QUOTE_LENGTH) {
        Some((cut, _)) => format!("`{}…`", &line[..cut]),
        None => format!("`{line}`"),
    }
}
