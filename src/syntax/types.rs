//! The types that solc gives expressions.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer {
    pub signed: bool,
    pub bits: u16,
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}int{}", if self.signed { "" } else { "u" }, self.bits)
    }
}

/// The outermost form of a type. Its parts are on the nodes that declare it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    Integer(Integer),
    /// `bytes1` to `bytes32`, by size.
    FixedBytes(u8),
    Address {
        payable: bool,
    },
    Contract,
    Enum,
    UserDefinedValue,
    /// An expression of number literals: exact, until it meets a type.
    Rational,
    StringLiteral,
    /// `bytes` or `string`.
    ByteArray,
    Array,
    Struct,
    Mapping,
    Function,
    /// Several values, or none.
    Tuple,
    /// Type names, modules and magic variables such as `msg`.
    Other,
}

impl Type {
    /// Reads solc's `typeIdentifier`.
    pub fn from_identifier(identifier: &str) -> Self {
        let name = identifier.strip_prefix("t_").unwrap_or_default();
        let head = name.split(['_', '$']).next().unwrap_or_default();
        let (word, size) = head.split_at(head.find(|c: char| c.is_ascii_digit()).unwrap_or(head.len()));
        match (word, size.parse::<u16>().ok()) {
            ("bool", _) => Self::Bool,
            ("uint" | "int", Some(bits)) => Self::Integer(Integer { signed: word == "int", bits }),
            ("bytes", Some(size)) => Self::FixedBytes(size as u8),
            ("bytes" | "string", None) => Self::ByteArray,
            ("address", _) => Self::Address { payable: name.ends_with("payable") },
            ("contract", _) => Self::Contract,
            ("enum", _) => Self::Enum,
            ("userDefinedValueType", _) => Self::UserDefinedValue,
            ("rational", _) => Self::Rational,
            ("stringliteral", _) => Self::StringLiteral,
            ("array", _) => Self::Array,
            ("struct", _) => Self::Struct,
            ("mapping", _) => Self::Mapping,
            ("function", _) => Self::Function,
            ("tuple", _) => Self::Tuple,
            _ => Self::Other,
        }
    }

    pub fn integer(self) -> Option<Integer> {
        match self {
            Self::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    /// Whether a value of it is one word that is copied, not referred to.
    pub fn is_word(self) -> bool {
        self < Self::Rational
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_read_by_their_outermost_form() {
        for (identifier, expected) in [
            ("t_int24", Type::Integer(Integer { signed: true, bits: 24 })),
            ("t_bytes32", Type::FixedBytes(32)),
            ("t_bytes_memory_ptr", Type::ByteArray),
            ("t_address_payable", Type::Address { payable: true }),
            ("t_array$_t_uint256_$dyn_storage", Type::Array),
            ("t_rational_minus_1_by_1", Type::Rational),
            ("t_type$_t_uint8_$", Type::Other),
        ] {
            assert_eq!(Type::from_identifier(identifier), expected, "{identifier}");
        }
    }
}
