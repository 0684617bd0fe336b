//! Finds the definitions that an ABI or a file's text names.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use alloy_dyn_abi::DynSolType;
use alloy_json_abi::{InternalType, Param};

use super::types::{Field, Ty, Word};
use crate::{
    suite::is_test_library,
    syntax::{Ast, Integer, Kind, Node},
};

/// The named definitions of one compilation.
pub struct Catalogue<'a> {
    pub ast: &'a Ast,
    /// By names such as `Math.Rounding`.
    types: HashMap<String, Vec<Node<'a>>>,
    /// Events and errors, by their selectors in hexadecimal.
    signals: HashMap<&'a str, Vec<Node<'a>>>,
}

/// The files that one file can see. Where a name is defined twice, the one among them is meant.
pub type Sight<'s> = BTreeSet<&'s str>;

impl<'a> Catalogue<'a> {
    pub fn of(ast: &'a Ast) -> Self {
        let mut catalogue = Self { ast, types: HashMap::new(), signals: HashMap::new() };
        for node in ast.roots().flat_map(Node::children).flat_map(|top| top.children().chain([top])) {
            let list = match node.kind() {
                Kind::ContractDefinition
                | Kind::StructDefinition
                | Kind::EnumDefinition
                | Kind::UserDefinedValueTypeDefinition => catalogue.types.entry(qualified_name(node)).or_default(),
                Kind::EventDefinition => catalogue.signals.entry(node.string("eventSelector")).or_default(),
                Kind::ErrorDefinition => catalogue.signals.entry(node.string("errorSelector")).or_default(),
                _ => continue,
            };
            list.push(node);
        }
        catalogue
    }

    pub fn contracts(&self) -> impl Iterator<Item = Node<'a>> {
        self.ast.roots().flat_map(Node::children).filter(|node| node.is(Kind::ContractDefinition))
    }

    pub fn contract(&self, path: &str, name: &str) -> Option<Node<'a>> {
        self.ast.root(path)?.children().find(|node| node.is(Kind::ContractDefinition) && node.name() == name)
    }

    /// The event or error with a selector. Old versions of solc do not tell.
    pub fn signal(&self, selector: &str, sight: &Sight) -> Option<Node<'a>> {
        let in_sight = self.signals.get(selector)?.iter().filter(|node| sight.contains(node.file().path.as_str()));
        in_sight.min_by_key(|node| is_test_library(&node.file().path) || node.file().path.ends_with(".t.sol")).copied()
    }

    /// Nothing if a test could not write a value of one of them.
    pub fn fields(&self, parameters: &[Param], sight: &Sight) -> Option<Vec<Field<'a>>> {
        let field = |parameter: &Param| {
            let ty = self.ty(&parameter.ty, parameter.internal_type.as_ref(), &parameter.components, sight)?;
            Some(Field { name: parameter.name.clone(), ty })
        };
        parameters.iter().map(field).collect()
    }

    pub fn ty(&self, abi: &str, internal: Option<&InternalType>, parts: &[Param], sight: &Sight) -> Option<Ty<'a>> {
        if let Some((element, length)) = abi.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
            let length = length.parse().ok();
            let element = self.ty(element, internal, parts, sight)?;
            return length.is_none_or(|length| length <= 64).then(|| Ty::Array(element.into(), length));
        }
        let spelled = internal.map(ToString::to_string).unwrap_or_default();
        let name = spelled.split('[').next()?.rsplit(' ').next()?;
        let definition = self.types.get(name).and_then(|nodes| {
            nodes.iter().find(|node| sight.contains(node.file().path.as_str())).or(nodes.first()).copied()
        });
        if abi == "tuple" {
            return Some(Ty::Struct(definition?, self.fields(parts, sight)?));
        }
        let word = match DynSolType::parse(abi).ok()? {
            DynSolType::Bytes => return Some(Ty::Bytes),
            DynSolType::String => return Some(Ty::String),
            DynSolType::Bool => Word::Bool,
            DynSolType::Uint(bits) => Word::uint(bits as u16),
            DynSolType::Int(bits) => Word::Integer(Integer { signed: true, bits: bits as u16 }),
            DynSolType::FixedBytes(size) => Word::FixedBytes(size),
            DynSolType::Address => Word::Address { payable: name == "payable" },
            _ => return None,
        };
        Some(match definition {
            Some(node) if node.is(Kind::ContractDefinition) => Ty::Word(Word::Contract(node)),
            Some(node) if node.is(Kind::EnumDefinition) => Ty::Word(Word::Enum(node)),
            Some(node) => Ty::Wrapped(node, word),
            None => Ty::Word(word),
        })
    }
}

/// Such as `Math.Rounding`.
pub fn qualified_name(definition: Node) -> String {
    match outermost(definition) {
        top if top == definition => top.name().to_owned(),
        top => format!("{}.{}", top.name(), definition.name()),
    }
}

/// The definition at the top of its file that holds a node.
pub fn outermost(node: Node<'_>) -> Node<'_> {
    node.ancestors().find(|node| node.parent().is_some_and(|parent| parent.is(Kind::SourceUnit))).unwrap_or(node)
}

/// A contract, then its bases, the most derived first.
pub fn lineage(contract: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let ids = contract.attribute("linearizedBaseContracts").and_then(|ids| ids.as_array()).into_iter().flatten();
    ids.filter_map(move |id| contract.ast().node(id.as_i64()?))
}

/// What a contract defines or inherits.
pub fn members(contract: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_seen = move |member: &Node| member.string("visibility") != "private" || member.parent() == Some(contract);
    lineage(contract).flat_map(|base| base.list("nodes")).filter(is_seen)
}

/// The names that a file's code can use, with what they stand for.
pub fn symbols(file: Node<'_>) -> BTreeMap<String, Node<'_>> {
    let exported = file.attribute("exportedSymbols").and_then(|symbols| symbols.as_object()).into_iter().flatten();
    exported.filter_map(|(name, ids)| Some((name.clone(), file.ast().node(ids[0].as_i64()?)?))).collect()
}

/// The definition of a variable's type, unless that is built in.
pub fn type_definition(variable: Node<'_>) -> Option<Node<'_>> {
    variable.child("typeName")?.declaration()
}

/// Whether forge would run it.
pub fn is_test(member: Node) -> bool {
    member.is(Kind::FunctionDefinition)
        && matches!(member.string("visibility"), "public" | "external")
        && ["test", "invariant", "statefulFuzz", "table"].iter().any(|prefix| member.name().starts_with(prefix))
}

pub fn has_tests(contract: Node) -> bool {
    members(contract).any(is_test)
}

/// Whether plain ether sent to it runs some function.
pub fn takes_ether(contract: Node) -> bool {
    members(contract).any(|member| {
        matches!(member.string("kind"), "receive" | "fallback") && member.string("stateMutability") == "payable"
    })
}
