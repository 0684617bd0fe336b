//! Chooses the piece of code that a mutant's switch goes around.
//!
//! The host must give the patched text the meaning that it has in the patched file, and the
//! original text the meaning that it has now.

use super::stack::has_room_for_call;
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            effects::{is_inert, is_inert_yul},
            numbers::literal_tree,
            shapes::{Binary, enclosing_constant, is_loop_header, is_written},
            typing::{demanded_type, elementary_name, literal_type, zero_of},
        },
    },
    syntax::{Kind, Node, Type},
};

/// How a site is woven. Of two sites on the same text, the earlier kind is the outer one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    /// `if (at(7) == 0) original else variant`
    Statement,
    /// `at(7) == 0 ? original : variant`, with each side converted to a type if one is named.
    Expression(Option<String>),
    /// The same in a constant's initialiser, where no function may be called.
    Constant(Option<String>),
    /// `a + b` becomes a call that reports both operands.
    Operation,
    /// The use of a modifier becomes the use of a copy that can be switched off.
    Modifier,
    YulStatement,
    YulCondition,
    YulOperation,
    YulLiteral,
}

/// Nothing if the mutant needs a build of its own. `lean` forbids the forms that use more stack.
pub fn find<'a>(change: &Change<'a>, lean: bool) -> Option<(Node<'a>, Host)> {
    let node = change.node;
    if let Some(constant) = enclosing_constant(node) {
        let value = constant.child("value").filter(|_| constant.ty().is_word())?;
        return Some((value, Host::Constant(cast_for(value, constant.ty()))));
    }
    match (node.kind(), change.form) {
        (kind, _) if kind.is_yul() => in_assembly(change, lean),
        (Kind::ModifierInvocation, _) => can_switch_off(node).then_some((node, Host::Modifier)),
        (_, Form::Operator(_)) if !lean && can_call(node) => Some((node, Host::Operation)),
        (kind, _) if kind.is_expression() => around_expression(change),
        (kind, _) if kind.is_statement() => around_statement(node),
        _ => None,
    }
}

/// Whether a binary operation can become a call to a helper.
pub fn can_call(node: Node) -> bool {
    Binary::of(node).is_some_and(|binary| {
        let has_helper = matches!(node.common_type(), Type::Integer(_) | Type::FixedBytes(_) | Type::Address { .. });
        let amount_is_signed = binary.is_lopsided() && binary.right.ty().integer().is_some_and(|amount| amount.signed);
        has_helper && binary.operator != "**" && !amount_is_signed && has_room_for_call(node)
    })
}

fn around_expression<'a>(change: &Change<'a>) -> Option<(Node<'a>, Host)> {
    let mut node = change.node;
    let mut keeps_type = matches!(change.form, Form::Operator(_) | Form::SameType | Form::Truth(_));
    if node.ty() == Type::Rational {
        node = literal_tree(node);
        // Literals are exact until they meet a type, so both sides are given the type that they would meet.
        let is_sized = matches!(change.form, Form::Number(_));
        if let Some(name) = literal_type(node).filter(|_| is_sized).and_then(elementary_name) {
            return Some((node, Host::Expression(Some(name))));
        }
        keeps_type = false;
    }
    while node.kind().is_expression() {
        if is_switchable(node) {
            let is_whole_initialiser = matches!(node.field(), "initialValue" | "value") && node.ty() != Type::Rational;
            if node.ty() == Type::Bool && change.form != Form::Other
                || keeps_type && (node.ty().is_word() || is_whole_initialiser)
            {
                return Some((node, Host::Expression(None)));
            }
            if let Some(ty) = demanded_type(node).filter(|ty| zero_of(*ty).is_some() && node.ty() <= Type::Rational) {
                return Some((node, Host::Expression(elementary_name(ty))));
            }
        }
        let parent = node.parent()?;
        // What these give does not depend on the type of an argument, an index or an operand.
        keeps_type |= matches!(node.field(), "arguments" | "indexExpression" | "options") || parent.ty() == Type::Bool;
        if keeps_type && parent.ty() == Type::Bool && is_switchable(parent) {
            return Some((parent, Host::Expression(None)));
        }
        node = parent;
    }
    around_statement(node)
}

/// Whether a conditional may stand in an expression's place.
fn is_switchable(node: Node) -> bool {
    let is_statement =
        node.parent().is_some_and(|parent| parent.is(Kind::ExpressionStatement) && !is_loop_header(parent));
    node.kind().is_expression() && !is_written(node) && node.field() != "externalCall" && !is_statement
}

/// A declaration would go out of scope inside a switch.
fn around_statement(statement: Node<'_>) -> Option<(Node<'_>, Host)> {
    let is_movable = statement.kind().is_statement()
        && !statement.is(Kind::VariableDeclarationStatement)
        && !is_loop_header(statement);
    is_movable.then_some((statement, Host::Statement))
}

fn cast_for(value: Node, ty: Type) -> Option<String> {
    elementary_name(ty).filter(|_| value.ty() == Type::Rational)
}

/// A copy would not follow an override, and a deleted use must not evaluate its arguments.
fn can_switch_off(used: Node) -> bool {
    let definition = used.child("modifierName").and_then(Node::declaration);
    let can_skip = |argument: Node| is_inert(argument) || demanded_type(argument).and_then(zero_of).is_some();
    definition.is_some_and(|definition| definition.child("body").is_some()) && used.list("arguments").all(can_skip)
}

fn in_assembly<'a>(change: &Change<'a>, lean: bool) -> Option<(Node<'a>, Host)> {
    let node = change.node;
    let has_room = || !lean && has_room_for_call(node);
    match change.form {
        Form::Number(_) => Some((node, Host::YulLiteral)),
        Form::Operator(_) if has_room() => Some((node, Host::YulOperation)),
        Form::Truth(_) if is_inert_yul(node) && has_room() => Some((node, Host::YulCondition)),
        _ => {
            node.ancestors().find(|node| node.field() == "statements").map(|statement| (statement, Host::YulStatement))
        }
    }
}
