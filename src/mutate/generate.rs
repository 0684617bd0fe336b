//! Applies the operators to a file, and names the mutants.

use std::collections::{HashMap, HashSet};

use alloy_primitives::{hex, keccak256};

use super::{
    change::{Change, Form},
    operators::{Context, Operator, Selection},
    semantics::{
        numbers::{Number, fits, literal_tree, refold, value_of},
        shapes::{Binary, enclosing_callable, is_constant, is_conversion, variables},
        typing::{UINT256, literal_type},
    },
};
use crate::syntax::{Integer, Kind, Node, Type};

pub struct Mutant<'a> {
    /// Made from the code around it, so that it stays the same when other lines move.
    pub id: String,
    pub operator: &'static Operator,
    pub change: Change<'a>,
    /// The definition that holds it, such as `Vault.withdraw`.
    pub definition: String,
}

/// A file's mutants, in source order.
pub fn mutants<'a>(root: Node<'a>, selection: &Selection, context: &Context) -> Vec<Mutant<'a>> {
    let mut seen = HashSet::new();
    let mut mutants = Vec::new();
    for node in root.descendants() {
        for selected in selection.iter() {
            for change in changes(selected.operator, node, context) {
                if (selected.exhaustive || !change.subsumed) && seen.insert(change.edit.clone()) {
                    let definition = definition_name(change.node);
                    mutants.push(Mutant {
                        id: id(&change, &definition),
                        operator: selected.operator,
                        change,
                        definition,
                    });
                }
            }
        }
    }
    mutants.sort_by_key(|mutant| mutant.change.edit.span.start);
    // Code that differs only in layout gets the same hash.
    let mut repeats = HashMap::new();
    for mutant in &mut mutants {
        let count = repeats.entry(mutant.id.clone()).and_modify(|count| *count += 1).or_insert(0);
        if *count > 0 {
            mutant.id = format!("{}-{count}", mutant.id);
        }
    }
    mutants
}

/// An operator's changes to a node, less those that types show cannot compile.
pub fn changes<'a>(operator: &Operator, node: Node<'a>, context: &Context) -> impl Iterator<Item = Change<'a>> {
    let changes = (operator.mutate)(node, context).unwrap_or_default();
    changes.into_iter().filter(|change| change.original() != change.edit.text).filter_map(vet)
}

fn vet(change: Change<'_>) -> Option<Change<'_>> {
    let node = change.node;
    // An array's length is part of a type, and a type's name is no value.
    let is_in_type = |node: Node| {
        node.is(Kind::ArrayTypeName) || node.is(Kind::IndexAccess) && node.type_identifier().starts_with("t_type")
    };
    if node.ancestors().skip(1).any(is_in_type) {
        return None;
    }
    let doubtful = match change.form {
        Form::Number(value) if !node.kind().is_yul() => !number_compiles(&change, value)?,
        // solc evaluates constants, and rejects what would overflow, divide by zero or leave an array.
        Form::Operator(_) | Form::SameType if node.ty() != Type::Bool => {
            node.flag("isPure") || divides_by_constant(&change)
        }
        Form::Deletion | Form::Other => has_pointer_results(node),
        _ => false,
    };
    Some(if doubtful { change.doubtful() } else { change })
}

/// Nothing if the number cannot stand there, and `false` if only solc can tell.
fn number_compiles(change: &Change, value: Number) -> Option<bool> {
    let tree = literal_tree(change.node);
    let value = refold(change.node, value)?;
    let parent = tree.parent()?;
    let is_divisor = tree.field().starts_with("right") && matches!(parent.string("operator"), "/" | "%" | "/=" | "%=")
        || tree.place() == 2 && matches!(parent.call_kind(), Some("addmod" | "mulmod"));
    if is_divisor && value.is_zero() || !fits(value, UINT256) && !fits(value, Integer { signed: true, bits: 256 }) {
        return None;
    }
    let is_fixed_index = tree.field() == "indexExpression"
        && parent.child("baseExpression").is_some_and(|base| {
            base.ty() != Type::Mapping && base.ty() != Type::ByteArray && !base.type_identifier().contains("_$dyn_")
        });
    // A typed expression of constants is evaluated where it is a divisor or an index.
    let is_evaluated = is_fixed_index || Binary::of(parent).is_some() && parent.flag("isPure");
    match if is_conversion(parent) { Some(parent.ty()) } else { literal_type(tree) } {
        Some(Type::Integer(integer)) => fits(value, integer).then_some(!is_evaluated),
        // Only a hexadecimal literal of the right length converts, and the operators keep its length.
        Some(Type::FixedBytes(size)) => (tree.is(Kind::Literal)
            && tree.text().replace('_', "").len() == 2 + 2 * usize::from(size)
            && tree.text().starts_with("0x"))
        .then_some(true),
        Some(Type::Address { .. }) => {
            fits(value, Integer { signed: false, bits: 160 }).then_some(is_conversion(parent) && value <= Number::ONE)
        }
        _ => Some(false),
    }
}

fn divides_by_constant(change: &Change) -> bool {
    let divisor = change.node.child("rightExpression").or_else(|| change.node.child("rightHandSide"));
    change.edit.text.contains(['/', '%'])
        && divisor.is_some_and(|divisor| is_constant(divisor) && value_of(divisor).is_none())
}

/// A pointer to storage or calldata must be assigned on every path, which a deletion can undo.
fn has_pointer_results(node: Node) -> bool {
    let is_pointer = |variable: Node| matches!(variable.string("storageLocation"), "storage" | "calldata");
    let starts_unassigned =
        |statement: Node| statement.is(Kind::VariableDeclarationStatement) && statement.child("initialValue").is_none();
    enclosing_callable(node).is_some_and(|function| {
        let locals = function.descendants().filter(|node| starts_unassigned(*node)).flat_map(Node::children);
        variables(function, "returnParameters").chain(locals).any(is_pointer)
    })
}

/// The function, modifier or variable of a contract or file that holds a node.
pub fn definition(node: Node<'_>) -> Node<'_> {
    let is_member = |node: &Node| {
        node.parent().is_none_or(|parent| matches!(parent.kind(), Kind::ContractDefinition | Kind::SourceUnit))
    };
    node.ancestors().find(is_member).unwrap_or(node)
}

fn definition_name(node: Node) -> String {
    let member = definition(node);
    let name = [member.name(), member.string("kind"), "constructor"]
        .into_iter()
        .find(|name| !name.is_empty())
        .unwrap_or_default();
    match member.enclosing(Kind::ContractDefinition) {
        Some(contract) => format!("{}.{name}", contract.name()),
        None => name.to_owned(),
    }
}

/// The same code may recur in a definition, so the id counts the earlier places that have it.
fn id(change: &Change, definition_name: &str) -> String {
    let member = definition(change.node);
    let overload: Vec<_> = variables(member, "parameters").map(Node::type_string).collect();
    let is_twin = |other: &Node| other.kind() == change.node.kind() && other.text() == change.node.text();
    let earlier = member.descendants().take_while(|other| *other != change.node).filter(is_twin).count();
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let context = if change.alters_declaration() || change.node.kind().is_statement() {
        change.original()
    } else {
        change.node.text()
    };
    let key = (
        change.path(),
        definition_name,
        overload,
        earlier,
        squeezed(context),
        squeezed(change.original()),
        squeezed(&change.edit.text),
    );
    hex::encode(&keccak256(serde_json::to_vec(&key).expect("strings serialise"))[..5])
}
