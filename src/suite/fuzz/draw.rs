//! Draws arguments with the odds of forge's fuzzer.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, B256, Bytes, Function, I256, U256};

use super::{Examples, Literals, Parameters, Rng, StateWords, state_words::looks_like_address};
use crate::suite::{Fixture, Runner};

/// forge's dictionary is mostly the operands of `PUSH`es: jump targets and selectors. As many random values of
/// those sizes stand in for them.
const BYTECODE_WORDS: usize = 4000;

pub struct Draw<'a> {
    pub rng: Rng,
    sharp: bool,
    pub(super) literals: &'a Literals,
    pub(super) state: &'a StateWords,
    examples: &'a Examples,
    /// What came up in earlier calls of a sequence.
    pub(super) seen: Seen,
    /// Those of them that forge favours. The others are lost among the thousands of words in its dictionary.
    favoured: Seen,
    /// The earlier arguments of this call.
    pub(super) earlier: Seen,
    pub(super) earlier_length: Option<usize>,
    from_dictionary: bool,
}

#[derive(Default)]
pub(super) struct Seen {
    pub numbers: Vec<U256>,
    pub addresses: Vec<U256>,
}

impl Seen {
    fn add(&mut self, word: U256) {
        if looks_like_address(&word) { &mut self.addresses } else { &mut self.numbers }.push(word);
    }
}

impl<'a> Draw<'a> {
    pub fn new(runner: &'a Runner, fixture: &'a Fixture, rng: Rng, sharp: bool) -> Self {
        Self {
            rng,
            sharp,
            literals: runner.literals(fixture.suite()),
            state: fixture.0.words.get_or_init(|| StateWords::of(runner, fixture).into()),
            examples: fixture.examples(),
            seen: Seen::default(),
            favoured: Seen::default(),
            earlier: Seen::default(),
            earlier_length: None,
            from_dictionary: false,
        }
    }

    /// Lets later calls of a sequence use a value.
    pub fn remember(&mut self, word: U256, is_favoured: bool) {
        self.seen.add(word);
        if is_favoured {
            self.favoured.add(word);
        }
    }

    pub fn remember_sender(&mut self, sender: Address) {
        self.seen.addresses.push(sender.into_word().into());
    }

    pub fn calldata(&mut self, parameters: &Parameters, dictionary_weight: u32) -> Bytes {
        self.start_call(dictionary_weight);
        let argument = |(name, ty): &(String, DynSolType)| {
            let examples = self.examples.of(name, ty);
            let example = (!examples.is_empty() && self.rng.percent(30)).then(|| self.rng.pick(examples)).flatten();
            example.cloned().unwrap_or_else(|| self.value(ty, 0))
        };
        parameters.encode(parameters.inputs.iter().map(argument).collect())
    }

    pub fn sender(&mut self, dictionary_weight: u32) -> Address {
        self.start_call(dictionary_weight);
        Address::from_word(self.address().into())
    }

    fn start_call(&mut self, dictionary_weight: u32) {
        self.from_dictionary = self.rng.percent(dictionary_weight);
        self.earlier.numbers.clear();
        self.earlier.addresses.clear();
        self.earlier_length = None;
    }

    fn value(&mut self, ty: &DynSolType, depth: usize) -> DynSolValue {
        match ty {
            DynSolType::Bool => DynSolValue::Bool(self.rng.percent(50)),
            &DynSolType::Uint(bits) => DynSolValue::Uint(low_bits(self.number(bits, false), bits), bits),
            &DynSolType::Int(bits) => {
                DynSolValue::Int(I256::from_raw(self.number(bits, true) << (256 - bits)).asr(256 - bits), bits)
            }
            DynSolType::Address => DynSolValue::Address(Address::from_word(self.address().into())),
            &DynSolType::FixedBytes(size) => {
                let unused = 256 - 8 * size;
                DynSolValue::FixedBytes(B256::from(self.fixed_bytes(size) >> unused << unused), size)
            }
            DynSolType::Function => DynSolValue::Function(Function::from_word(self.rng.bits(256).into())),
            DynSolType::Bytes => DynSolValue::Bytes(self.bytes()),
            DynSolType::String => DynSolValue::String(self.string()),
            DynSolType::Array(item) => {
                let length = match self.sharp {
                    true => self.sharp_length(),
                    false => self.rng.below(if depth == 0 { 256 } else { 32 }),
                };
                DynSolValue::Array((0..length).map(|_| self.value(item, depth + 1)).collect())
            }
            DynSolType::FixedArray(item, length) => {
                DynSolValue::FixedArray((0..*length).map(|_| self.value(item, depth)).collect())
            }
            DynSolType::Tuple(fields) | DynSolType::CustomStruct { tuple: fields, .. } => {
                DynSolValue::Tuple(fields.iter().map(|field| self.value(field, depth)).collect())
            }
        }
    }

    /// The caller cuts it to its type.
    fn number(&mut self, bits: usize, signed: bool) -> U256 {
        if self.sharp {
            return self.sharp_number(bits, signed);
        }
        if self.from_dictionary {
            let literal = self.rng.percent(50).then(|| self.literal_or_seen(bits)).flatten();
            return literal.map(|value| self.signed(value, signed)).unwrap_or_else(|| self.any_word());
        }
        if self.rng.percent(10) { self.edge(bits, signed) } else { self.any_size(bits, signed) }
    }

    pub(super) fn edge(&mut self, bits: usize, signed: bool) -> U256 {
        let offset = U256::from(self.rng.below(4));
        let base = if signed && self.rng.percent(50) { U256::ONE << (bits - 1) } else { U256::ZERO };
        if self.rng.percent(50) { base + offset } else { base.wrapping_sub(offset + U256::ONE) }
    }

    pub(super) fn any_size(&mut self, bits: usize, signed: bool) -> U256 {
        let size = self.rng.below(bits + usize::from(!signed));
        let value = self.rng.bits(size);
        self.signed(value, signed)
    }

    pub(super) fn signed(&mut self, value: U256, signed: bool) -> U256 {
        if signed && self.rng.percent(50) { value.wrapping_neg() } else { value }
    }

    pub(super) fn literal_or_seen(&mut self, bits: usize) -> Option<U256> {
        let seen = if self.sharp { &self.seen.numbers } else { &self.favoured.numbers };
        if !seen.is_empty() && self.rng.percent(50) {
            return self.rng.pick(seen).copied();
        }
        let numbers = &self.literals.numbers;
        self.rng.pick(&numbers[..numbers.partition_point(|number| number.bit_len() <= bits)]).copied()
    }

    fn any_word(&mut self) -> U256 {
        let mut place = self.rng.below(BYTECODE_WORDS + 3 * (self.literals.numbers.len() + self.state.values.len()));
        for words in [&self.literals.numbers, &self.state.values] {
            if let Some(word) = words.get(place / 3) {
                return word.wrapping_add(U256::from(place % 3)).wrapping_sub(U256::ONE);
            }
            place -= 3 * words.len();
        }
        self.bytecode_word()
    }

    fn bytecode_word(&mut self) -> U256 {
        let bits = [8, 14, 14, 14, 14, 14, 14, 32, 32, 256][self.rng.below(10)];
        self.rng.bits(bits)
    }

    fn address(&mut self) -> U256 {
        if self.sharp {
            return self.sharp_address();
        }
        if !self.from_dictionary {
            return self.rng.bits(160);
        }
        let known =
            if self.favoured.addresses.is_empty() { &self.literals.addresses } else { &self.favoured.addresses };
        let known = self.rng.percent(50).then(|| self.rng.pick(known).copied()).flatten();
        // forge seldom draws the zero address or a precompile, so many tests fail on them unnoticed.
        known.unwrap_or_else(|| low_bits(self.bytecode_word() | U256::from(0x200), 160))
    }

    /// Its bytes are the word's first.
    fn fixed_bytes(&mut self, size: usize) -> U256 {
        match (self.sharp, self.from_dictionary) {
            (true, _) => self.sharp_fixed_bytes(size),
            (_, true) => {
                let hash = (size == 32 && self.rng.percent(50)).then(|| self.rng.pick(&self.literals.hashes)).flatten();
                hash.copied().unwrap_or_else(|| self.any_word())
            }
            (_, false) => self.rng.bits(256),
        }
    }

    fn bytes(&mut self) -> Vec<u8> {
        let literal = match self.rng.below(10) {
            _ if !self.from_dictionary => None,
            0 => self.rng.pick(&self.literals.strings).map(|text| text.clone().into_bytes()),
            1 | 2 => self.rng.pick(&self.literals.bytes).cloned(),
            _ => None,
        };
        literal.unwrap_or_else(|| match (self.sharp, self.from_dictionary) {
            (true, _) => self.sharp_bytes(),
            (_, true) => self.any_word().to_be_bytes_vec(),
            (_, false) => {
                let length = self.rng.below(100);
                self.rng.bytes(length)
            }
        })
    }

    fn string(&mut self) -> String {
        if self.from_dictionary
            && self.rng.percent(30)
            && let Some(literal) = self.rng.pick(&self.literals.strings)
        {
            return literal.clone();
        }
        let length = if self.sharp { self.sharp_byte_length() } else { self.rng.below(33) };
        // Latin letters, Cyrillic, CJK and emoji take two to four bytes each.
        let scripts = [(0xc0, 0x100), (0x410, 0x40), (0x4e00, 0x5000), (0x1f600, 0x40)];
        let character = |_| {
            let (first, count) =
                if self.sharp || self.rng.percent(60) { (0x20, 0x5f) } else { scripts[self.rng.below(4)] };
            char::from_u32(first + self.rng.below(count) as u32).unwrap_or('?')
        };
        (0..length).map(character).collect::<String>().trim().to_owned()
    }
}

pub(super) fn low_bits(value: U256, bits: usize) -> U256 {
    value & (U256::MAX >> (256 - bits))
}
