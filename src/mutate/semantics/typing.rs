//! The type that an expression's surroundings ask of it.

use super::shapes::{Binary, callee, enclosing_callable, is_conversion, variables};
use crate::syntax::{Integer, Kind, Node, Type};

pub const UINT256: Integer = Integer { signed: false, bits: 256 };

/// The type that an expression is implicitly converted to, whatever its own type is.
pub fn demanded_type(node: Node) -> Option<Type> {
    let parent = node.parent()?;
    match (parent.kind(), node.field()) {
        (Kind::TupleExpression, _) if parent.unparenthesised() != parent => demanded_type(parent),
        (Kind::TupleExpression, _) if parent.parent()?.is(Kind::Return) && !parent.flag("isInlineArray") => {
            Some(variables(enclosing_callable(node)?, "returnParameters").nth(node.place())?.ty())
        }
        _ if is_amount_of_shift_assignment(node) => None,
        (Kind::Assignment, "rightHandSide") | (Kind::VariableDeclaration, "value") => Some(parent.ty()),
        (Kind::VariableDeclarationStatement, _) if node.ty() != Type::Tuple => Some(parent.child("declarations")?.ty()),
        (Kind::Return, _) if node.ty() != Type::Tuple => {
            Some(variables(enclosing_callable(node)?, "returnParameters").next()?.ty())
        }
        (Kind::IndexAccess, "indexExpression") => match parent.child("baseExpression")? {
            base if base.ty() == Type::Mapping => {
                Some(Type::from_identifier(base.type_identifier().strip_prefix("t_mapping$_")?))
            }
            base if base.ty() == Type::Other => None,
            _ => Some(Type::Integer(UINT256)),
        },
        (Kind::FunctionCall | Kind::ModifierInvocation | Kind::InheritanceSpecifier, "arguments")
            if !is_conversion(parent) =>
        {
            parameter_type(parent, node.place())
        }
        _ => None,
    }
}

/// The type that an expression of literals takes where it stands, as long as its value fits that type.
pub fn literal_type(node: Node) -> Option<Type> {
    if is_amount_of_shift_assignment(node) {
        return Some(Type::Integer(UINT256));
    }
    let Some(binary) = node.parent().and_then(Binary::of) else { return demanded_type(node) };
    let other = if binary.left == node { binary.right } else { binary.left };
    match binary.node.common_type() {
        Type::Rational => None,
        _ if binary.is_lopsided() && binary.right == node => Some(Type::Integer(UINT256)),
        common => (binary.is_lopsided() || other.ty() == common).then_some(common),
    }
}

fn is_amount_of_shift_assignment(node: Node) -> bool {
    node.field() == "rightHandSide"
        && node.parent().is_some_and(|parent| matches!(parent.string("operator"), "<<=" | ">>="))
}

fn parameter_type(call: Node, place: usize) -> Option<Type> {
    if matches!(call.call_kind(), Some("addmod" | "mulmod" | "objectcreation" | "transfer" | "send")) {
        return Some(Type::Integer(UINT256));
    }
    let called = callee(call).or_else(|| call.child("modifierName")).or_else(|| call.child("baseName"))?;
    let mut declaration = called.child("typeName").unwrap_or(called).declaration()?;
    if declaration.is(Kind::ContractDefinition) {
        declaration = declaration.children().find(|member| member.string("kind") == "constructor")?;
    }
    let mut parameters: Vec<_> = variables(declaration, "parameters").chain(declaration.list("members")).collect();
    // A function attached by `using … for` takes its first parameter from before the dot.
    parameters.drain(..parameters.len().checked_sub(call.list("arguments").count())?);
    let name = call.attribute("names").and_then(|names| names.get(place)?.as_str());
    let parameter =
        name.map_or(parameters.get(place), |name| parameters.iter().find(|parameter| parameter.name() == name));
    Some(parameter?.ty())
}

/// A type's name as a conversion spells it, for the types that literals convert to.
pub fn elementary_name(ty: Type) -> Option<String> {
    match ty {
        Type::Bool => Some("bool".to_owned()),
        Type::Integer(integer) => Some(integer.to_string()),
        Type::FixedBytes(size) => Some(format!("bytes{size}")),
        Type::Address { payable: false } => Some("address".to_owned()),
        _ => None,
    }
}

/// An expression for a type's default value.
pub fn zero_of(ty: Type) -> Option<&'static str> {
    match ty {
        Type::Bool => Some("false"),
        Type::Integer(_) | Type::FixedBytes(_) => Some("0"),
        Type::Address { payable: false } => Some("address(0)"),
        _ => None,
    }
}

/// Whether an expression is plainly its type's default value.
pub fn is_zero(node: Node) -> bool {
    let node = node.unparenthesised();
    let converts_zero = is_conversion(node) && node.list("arguments").all(is_zero);
    converts_zero || node.text() == "false" || super::numbers::has_value(node, 0)
}
