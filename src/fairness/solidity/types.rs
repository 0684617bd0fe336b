//! Types as the ABI sees them, and as generated code spells them.

use std::collections::BTreeMap;

use alloy_dyn_abi::DynSolType;
use alloy_primitives::keccak256;

use super::constant;
use crate::syntax::{Integer, Kind, Node, Type};

/// A struct that holds itself never reaches an external function, but may be a state variable.
const MAX_NESTING: usize = 16;

/// The ABI type of a variable's declaration or of a type's name. A mapping has none.
pub fn abi_type(node: Node) -> Option<DynSolType> {
    nested_abi_type(node, 0)
}

fn nested_abi_type(node: Node, depth: usize) -> Option<DynSolType> {
    let inner = |node: Node| nested_abi_type(node, depth + 1).filter(|_| depth < MAX_NESTING);
    match node.kind() {
        _ if depth > MAX_NESTING => None,
        Kind::VariableDeclaration => inner(node.child("typeName")?),
        Kind::UserDefinedTypeName => inner(node.declaration()?),
        Kind::UserDefinedValueTypeDefinition => inner(node.child("underlyingType")?),
        Kind::ContractDefinition => Some(DynSolType::Address),
        Kind::EnumDefinition => Some(DynSolType::Uint(8)),
        Kind::FunctionTypeName => Some(DynSolType::Function),
        Kind::StructDefinition => node.list("members").map(inner).collect::<Option<_>>().map(DynSolType::Tuple),
        Kind::ArrayTypeName => {
            let element = Box::new(inner(node.child("baseType")?)?);
            Some(match node.child("length") {
                Some(length) => DynSolType::FixedArray(element, constant(length)?.try_into().ok()?),
                None => DynSolType::Array(element),
            })
        }
        Kind::ElementaryTypeName => node.type_string().split(' ').next()?.parse().ok(),
        _ => None,
    }
}

pub fn is_word(ty: &DynSolType) -> bool {
    use DynSolType::{Address, Bool, FixedBytes, Int, Uint};
    matches!(ty, Address | Bool | FixedBytes(_) | Int(_) | Uint(_))
}

/// The declarations that generated code names. Each has an alias, since the file that gets the code may not
/// import it, or may use its name for something else.
#[derive(Clone, Debug, Default)]
pub struct Imports(BTreeMap<String, (String, String)>);

impl Imports {
    /// The type of a variable's declaration or of a type's name, without a data location.
    pub fn type_name(&mut self, node: Node) -> String {
        let mut below = |field: &str| node.child(field).map(|child| self.type_name(child)).unwrap_or_default();
        match node.kind() {
            Kind::VariableDeclaration => below("typeName"),
            Kind::ArrayTypeName => {
                let length = node.child("length").and_then(constant).map(|length| length.to_string());
                format!("{}[{}]", below("baseType"), length.unwrap_or_default())
            }
            Kind::UserDefinedTypeName => node.declaration().map(|declared| self.name(declared)).unwrap_or_default(),
            _ => without_location(node.type_string()),
        }
    }

    /// The type of an expression, without a data location.
    pub fn type_of(&mut self, expression: Node) -> Option<String> {
        let declared = || {
            let id = expression.type_identifier().rsplit("_$").next()?.split('_').next()?;
            expression.ast().node(id.parse().ok()?)
        };
        match expression.ty() {
            Type::Contract | Type::Enum | Type::UserDefinedValue | Type::Struct => Some(self.name(declared()?)),
            Type::Rational if expression.type_identifier().contains("minus") => Some("int256".into()),
            Type::Rational => Some("uint256".into()),
            Type::StringLiteral => Some("string".into()),
            Type::Mapping | Type::Function | Type::Tuple | Type::Other => None,
            _ => Some(without_location(expression.type_string())),
        }
    }

    /// How to name a contract, struct, enum or value type.
    pub fn name(&mut self, declared: Node) -> String {
        match declared.parent().filter(|parent| parent.is(Kind::ContractDefinition)) {
            Some(contract) => format!("{}.{}", self.name(contract), declared.name()),
            None => {
                let (name, path) = (declared.name(), &declared.file().path);
                let alias = format!("scx_{name}_{:.8}", format!("{:x}", keccak256(path)));
                self.0.insert(alias.clone(), (name.to_owned(), path.clone()));
                alias
            }
        }
    }

    /// Each alias that stands in some code, with the name and the file that it is for.
    pub fn used_in<'a>(&'a self, code: &'a str) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
        let used = self.0.iter().filter(move |(alias, _)| code.contains(*alias));
        used.map(|(alias, (name, path))| (alias.as_str(), name.as_str(), path.as_str()))
    }

    /// Code as it must read in a file, which has no alias for its own declarations.
    pub fn spelled_in(&self, path: &str, code: &str) -> String {
        let own = self.used_in(code).filter(|&(_, _, home)| home == path);
        own.fold(code.to_owned(), |code, (alias, name, _)| code.replace(alias, name))
    }
}

fn without_location(type_string: &str) -> String {
    let noise = ["struct ", "enum ", "contract ", " storage ref", " storage pointer", " memory", " calldata", " slice"];
    noise.iter().fold(type_string.to_owned(), |ty, word| ty.replace(word, ""))
}

/// An ABI type as an integer. The ether, which has none, is a `uint256`.
pub fn abi_integer(ty: Option<&DynSolType>) -> Integer {
    match ty {
        Some(&DynSolType::Int(bits)) => Integer { signed: true, bits: bits as u16 },
        Some(&DynSolType::Uint(bits)) => Integer { signed: false, bits: bits as u16 },
        _ => Integer { signed: false, bits: 256 },
    }
}
