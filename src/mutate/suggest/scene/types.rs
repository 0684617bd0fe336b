//! The values that calls take and give, with their types as Solidity spells them.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::U256;

use crate::syntax::{Integer, Kind, Node};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty<'a> {
    Word(Word<'a>),
    /// A user-defined value type.
    Wrapped(Node<'a>, Word<'a>),
    Bytes,
    String,
    /// With its length, if that is fixed.
    Array(Box<Self>, Option<usize>),
    Struct(Node<'a>, Vec<Field<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    Bool,
    Integer(Integer),
    FixedBytes(usize),
    Address { payable: bool },
    Contract(Node<'a>),
    Enum(Node<'a>),
}

/// A parameter, or a member of a struct. Its name may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    pub name: String,
    pub ty: Ty<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// As the ABI encodes it.
    Word(U256),
    Bytes(Vec<u8>),
    List(Vec<Self>),
}

impl<'a> Word<'a> {
    pub const ADDRESS: Self = Self::Address { payable: false };

    pub const fn uint(bits: u16) -> Self {
        Self::Integer(Integer { signed: false, bits })
    }

    pub fn is_address(self) -> bool {
        matches!(self, Self::Address { .. } | Self::Contract(_))
    }

    /// Whether a value of one would make sense as a value of the other.
    pub fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(_), Self::Integer(_)) => true,
            _ => self == other || self.is_address() && other.is_address(),
        }
    }

    /// Cuts a word down to a value of this type.
    pub fn fit(self, word: U256) -> U256 {
        match self {
            Self::Bool => word & U256::ONE,
            Self::Integer(Integer { signed, bits }) => {
                let spare = usize::from(256 - bits);
                if signed { (word << spare).arithmetic_shr(spare) } else { word << spare >> spare }
            }
            Self::FixedBytes(size) => word >> (256 - 8 * size) << (256 - 8 * size),
            Self::Address { .. } | Self::Contract(_) => word << 96 >> 96,
            Self::Enum(definition) => word % U256::from(variants(definition).count().max(1)),
        }
    }
}

pub fn variants(definition: Node<'_>) -> impl Iterator<Item = &str> {
    definition.children().filter(|member| member.is(Kind::EnumValue)).map(Node::name)
}

impl<'a> Ty<'a> {
    pub fn word(&self) -> Option<Word<'a>> {
        match *self {
            Self::Word(word) | Self::Wrapped(_, word) => Some(word),
            _ => None,
        }
    }

    /// The type of an element or a member.
    pub fn part(&self, place: usize) -> &Self {
        match self {
            Self::Array(element, _) => element,
            Self::Struct(_, fields) => &fields[place].ty,
            _ => self,
        }
    }

    fn layout(&self) -> DynSolType {
        match self {
            Self::Word(_) | Self::Wrapped(..) => DynSolType::Uint(256),
            Self::Bytes | Self::String => DynSolType::Bytes,
            Self::Array(element, None) => DynSolType::Array(element.layout().into()),
            Self::Array(element, Some(length)) => DynSolType::FixedArray(element.layout().into(), *length),
            Self::Struct(_, fields) => layout(fields),
        }
    }

    fn encodable(&self, value: &Value) -> DynSolValue {
        match value {
            Value::Word(word) => DynSolValue::Uint(*word, 256),
            Value::Bytes(bytes) => DynSolValue::Bytes(bytes.clone()),
            Value::List(items) => {
                let items = items.iter().enumerate().map(|(place, item)| self.part(place).encodable(item)).collect();
                if matches!(self, Self::Array(_, None)) { DynSolValue::Array(items) } else { DynSolValue::Tuple(items) }
            }
        }
    }

    /// Nothing if a word is not one of its type.
    fn decoded(&self, value: DynSolValue) -> Option<Value> {
        match value {
            DynSolValue::Uint(word, _) => (self.word()?.fit(word) == word).then_some(Value::Word(word)),
            DynSolValue::Bytes(bytes) => Some(Value::Bytes(bytes)),
            DynSolValue::Array(items) | DynSolValue::FixedArray(items) | DynSolValue::Tuple(items) => {
                let items = items.into_iter().enumerate().map(|(place, item)| self.part(place).decoded(item));
                items.collect::<Option<_>>().map(Value::List)
            }
            _ => None,
        }
    }
}

fn layout(fields: &[Field]) -> DynSolType {
    DynSolType::Tuple(fields.iter().map(|field| field.ty.layout()).collect())
}

pub fn encode(fields: &[Field], values: &[Value]) -> Vec<u8> {
    let values = fields.iter().zip(values).map(|(field, value)| field.ty.encodable(value));
    DynSolValue::Tuple(values.collect()).abi_encode_params()
}

pub fn decode(fields: &[Field], data: &[u8]) -> Option<Vec<Value>> {
    if fields.is_empty() {
        return Some(Vec::new());
    }
    let DynSolValue::Tuple(values) = layout(fields).abi_decode_params(data).ok()? else { return None };
    fields.iter().zip(values).map(|(field, value)| field.ty.decoded(value)).collect()
}
