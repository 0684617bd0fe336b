//! Values and types as Solidity expressions.

use alloy_primitives::{Address, U256, hex};

use super::{body::Body, words::quoted};
use crate::{
    mutate::suggest::scene::{
        ACTORS, address_of,
        catalogue::{lineage, outermost, qualified_name, takes_ether},
        types::{Field, Ty, Value, Word, variants},
    },
    syntax::{Integer, Node},
};

impl<'a> Body<'_, 'a> {
    /// A definition's name, which the file then imports.
    pub fn refer(&mut self, definition: Node<'a>) -> String {
        let top = outermost(definition);
        self.needs.symbols.insert(top.name().to_owned(), top);
        qualified_name(definition)
    }

    pub fn type_name(&mut self, ty: &Ty<'a>) -> String {
        match ty {
            Ty::Word(Word::Bool) => "bool".to_owned(),
            Ty::Word(Word::Integer(integer)) => integer.to_string(),
            Ty::Word(Word::FixedBytes(size)) => format!("bytes{size}"),
            Ty::Word(Word::Address { payable }) => format!("address{}", if *payable { " payable" } else { "" }),
            Ty::Word(Word::Contract(node) | Word::Enum(node)) | Ty::Wrapped(node, _) | Ty::Struct(node, _) => {
                self.refer(*node)
            }
            Ty::Bytes => "bytes".to_owned(),
            Ty::String => "string".to_owned(),
            Ty::Array(element, length) => {
                format!("{}[{}]", self.type_name(element), length.map(|it| it.to_string()).unwrap_or_default())
            }
        }
    }

    /// The type of a local variable.
    pub fn local_type(&mut self, ty: &Ty<'a>) -> String {
        self.type_name(ty) + if ty.word().is_some() { "" } else { " memory" }
    }

    /// With `is_typed`, each has exactly its type, as an overload or `abi.encode` needs.
    pub fn arguments(&mut self, fields: &[Field<'a>], values: &[Value], is_typed: bool) -> Vec<String> {
        let argument = |(field, value): (&Field<'a>, &Value)| {
            let literal = self.literal(&field.ty, value, &field.name);
            match field.ty {
                Ty::Word(Word::Integer(_)) | Ty::Bytes | Ty::String if is_typed && !literal.starts_with("type") => {
                    format!("{}({literal})", self.type_name(&field.ty))
                }
                _ => literal,
            }
        };
        fields.iter().zip(values).map(argument).collect()
    }

    /// An array has no literal, so it is built in a variable that is named after `hint`.
    pub fn literal(&mut self, ty: &Ty<'a>, value: &Value, hint: &str) -> String {
        match (ty, value) {
            (Ty::Wrapped(node, word), Value::Word(value)) => {
                format!("{}.wrap({})", self.refer(*node), self.word(*word, *value))
            }
            (Ty::Word(word), Value::Word(value)) => self.word(*word, *value),
            (Ty::Bytes, Value::Bytes(bytes)) if !bytes.is_empty() => format!("hex\"{}\"", hex::encode(bytes)),
            (Ty::String, Value::Bytes(bytes)) if str::from_utf8(bytes).is_err() => {
                format!("string(bytes(hex\"{}\"))", hex::encode(bytes))
            }
            (_, Value::Bytes(bytes)) => quoted(bytes),
            (Ty::Struct(node, fields), Value::List(values)) => {
                let values = self.arguments(fields, values, false);
                let named: Vec<_> =
                    fields.iter().zip(values).map(|(it, value)| format!("{}: {value}", it.name)).collect();
                format!("{}({{{}}})", self.refer(*node), named.join(", "))
            }
            (Ty::Array(_, None), Value::List(items)) if items.is_empty() => format!("new {}(0)", self.type_name(ty)),
            (Ty::Array(element, length), Value::List(items)) => {
                let (type_name, key) = (self.type_name(ty), value.clone());
                if let Some(known) = self.arrays.get(&(type_name.clone(), hint.to_owned(), key.clone())) {
                    return known.clone();
                }
                let items: Vec<_> = items.iter().map(|item| self.literal(element, item, "row")).collect();
                let name = self.local(hint, "values");
                let made =
                    if length.is_none() { format!(" = new {type_name}({})", items.len()) } else { String::new() };
                self.lines.push(format!("{type_name} memory {name}{made};"));
                self.lines.extend(items.iter().enumerate().map(|(place, item)| format!("{name}[{place}] = {item};")));
                self.arrays.insert((type_name, hint.to_owned(), key), name.clone());
                name
            }
            _ => unreachable!("a value has the shape of its type"),
        }
    }

    pub fn word(&mut self, ty: Word<'a>, word: U256) -> String {
        match ty {
            Word::Bool => (!word.is_zero()).to_string(),
            Word::Integer(integer) => number(integer, word),
            Word::FixedBytes(size) if word.is_zero() => format!("bytes{size}(0)"),
            Word::FixedBytes(32) if word.bit_len() <= 32 => format!("bytes32(uint256({word}))"),
            Word::FixedBytes(20) => format!("bytes20(hex\"{}\")", hex::encode(&word.to_be_bytes::<32>()[..20])),
            Word::FixedBytes(size) => format!("bytes{size}(0x{})", hex::encode(&word.to_be_bytes::<32>()[..size])),
            Word::Address { payable: false } => self.address(address_of(word)),
            Word::Address { payable: true } => format!("payable({})", self.address(address_of(word))),
            Word::Enum(node) => format!("{}.{}", self.refer(node), variants(node).nth(word.to()).unwrap_or_default()),
            Word::Contract(wanted) => {
                let definition = |contract: usize| self.scene.contracts[contract].definition;
                let fits = |contract| definition(contract).is_some_and(|it| lineage(it).any(|base| base == wanted));
                match self.handle(address_of(word), fits) {
                    Some(handle) => handle,
                    None => {
                        let address = self.word(Word::Address { payable: takes_ether(wanted) }, word);
                        format!("{}({address})", self.refer(wanted))
                    }
                }
            }
        }
    }

    /// A variable that holds a contract of a type that `fits`.
    pub fn handle(&self, address: Address, fits: impl Fn(usize) -> bool) -> Option<String> {
        let mut all = self.scene.named.iter().chain(&self.deployed);
        all.find(|named| named.address == address && named.contract.is_some_and(&fits)).map(|it| it.expression.clone())
    }

    pub fn address(&mut self, address: Address) -> String {
        let mut all = self.scene.named.iter().chain(&self.deployed);
        let digits = hex::encode(address);
        match (all.find(|named| named.address == address), ACTORS.iter().find(|actor| actor.1 == address)) {
            _ if address == self.scene.address() => "address(this)".to_owned(),
            (Some(named), _) if named.is_plain => named.expression.clone(),
            (Some(named), _) => format!("address({})", named.expression),
            (None, Some((name, _))) => self.actor(name, address),
            _ if address.is_zero() => "address(0)".to_owned(),
            _ if digits.starts_with("0000") => format!("address(0x{})", digits.trim_start_matches('0').to_uppercase()),
            _ => address.to_checksum(None),
        }
    }
}

pub fn number(integer: Integer, word: U256) -> String {
    let width = usize::from(integer.bits) - usize::from(integer.signed);
    let is_negative = integer.signed && word.bit(255);
    let magnitude = if is_negative { word.wrapping_neg() } else { word };
    let to_the_end = if is_negative { U256::ONE << width } else { U256::MAX >> (256 - width) }.wrapping_sub(magnitude);
    let (end, inward) = if is_negative { ("min", '+') } else { ("max", '-') };
    match u8::try_from(to_the_end) {
        Ok(0) if width > 8 => format!("type({integer}).{end}"),
        Ok(short @ 1..=9) if width > 16 => format!("type({integer}).{end} {inward} {short}"),
        _ => match (is_negative, magnitude_text(magnitude)) {
            (true, text) if text.contains("**") => format!("-({text})"),
            (true, text) => format!("-{text}"),
            (false, text) => text,
        },
    }
}

fn magnitude_text(number: U256) -> String {
    let digits = number.to_string();
    let significant = digits.trim_end_matches('0');
    let zeros = digits.len() - significant.len();
    let near_power = [(U256::ZERO, ""), (U256::ONE, " - 1"), (U256::MAX, " + 1")]
        .into_iter()
        .map(|(step, text)| (number.wrapping_add(step), text))
        .find(|(power, _)| power.is_power_of_two() && power.bit_len() > 16);
    match near_power {
        _ if zeros >= 18 && digits.len() <= 22 => format!("{} ether", &digits[..digits.len() - 18]),
        _ if zeros >= 6 && significant.len() <= 6 => format!("{significant}e{zeros}"),
        Some((power, rest)) => format!("2 ** {}{rest}", power.bit_len() - 1),
        None => digits,
    }
}

/// Such as `7 days` or `7 days - 1`.
pub fn duration(seconds: U256) -> String {
    let spellings = [("days", 86_400_u64), ("hours", 3600)].into_iter().flat_map(|(unit, size)| {
        [(U256::ZERO, ""), (U256::ONE, " - 1"), (U256::MAX, " + 1")].into_iter().filter_map(move |(step, rest)| {
            let (count, left) = seconds.wrapping_add(step).div_rem(U256::from(size));
            (left.is_zero() && !count.is_zero()).then(|| format!("{count} {unit}{rest}"))
        })
    });
    spellings.into_iter().next().unwrap_or_else(|| seconds.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_as_people_write_them() {
        let spelled = |signed, bits, value: i128| {
            let word = U256::from(value.unsigned_abs());
            number(Integer { signed, bits }, if value < 0 { word.wrapping_neg() } else { word })
        };
        assert_eq!(spelled(false, 256, 3 * 10_i128.pow(18)), "3 ether");
        assert_eq!(spelled(false, 256, 10_i128.pow(32)), "1e32");
        assert_eq!(spelled(false, 256, (1 << 64) - 1), "2 ** 64 - 1");
        assert_eq!(spelled(false, 64, (1 << 64) - 2), "type(uint64).max - 1");
        assert_eq!(spelled(true, 32, -(1 << 31)), "type(int32).min");
        assert_eq!(spelled(true, 256, -(1 << 31) - 1), "-(2 ** 31 + 1)");
        assert_eq!(spelled(false, 8, 0), "0");
        assert_eq!([604_799, 3600, 1].map(|it| duration(U256::from(it))), ["7 days - 1", "1 hours", "1"]);
    }
}
