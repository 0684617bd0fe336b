//! Draws values and calls, with a liking for edges and for what the sequence has used already.

use alloy_primitives::{Address, U256};

use crate::{
    mutate::suggest::scene::{
        Scene, address_of,
        catalogue::lineage,
        step::{Call, Step},
        types::{Ty, Value, Word},
        word_of,
    },
    suite::Rng,
    syntax::Integer,
};

pub const ETHER: U256 = U256::from_limbs([1_000_000_000_000_000_000, 0, 0, 0]);

pub struct Draw<'d, 'a> {
    pub scene: &'d Scene<'a>,
    pub rng: &'d mut Rng,
    /// Words that were returned or compared with.
    pub dictionary: &'d [U256],
    pub used: Vec<(Word<'a>, U256)>,
    pub targets: Vec<(Address, usize)>,
}

impl<'d, 'a> Draw<'d, 'a> {
    pub fn after(steps: &[Step], scene: &'d Scene<'a>, rng: &'d mut Rng, dictionary: &'d [U256]) -> Self {
        Self { scene, rng, dictionary, used: scene.words(steps), targets: scene.targets(steps).collect() }
    }

    /// The steps that call a function: that call, after a deployment if no contract has the function yet.
    pub fn calling(&mut self, function: usize) -> Vec<Step> {
        let callee = &self.scene.functions[function];
        if callee.is_constructor() {
            let address = address_of(self.rng.bits(160));
            let call = self.call(function, address);
            self.targets.push((address, callee.contract));
            return vec![call];
        }
        let mut steps = Vec::new();
        let having = |draw: &Self| -> Vec<_> {
            draw.targets.iter().filter(|(_, contract)| *contract == callee.contract).map(|target| target.0).collect()
        };
        if having(self).is_empty() {
            steps = self.deploying(callee.contract);
        }
        let target = self.rng.pick(&having(self)).copied();
        steps.extend(target.map(|target| self.call(function, target)));
        steps
    }

    /// None if the contract cannot be deployed.
    pub fn deploying(&mut self, contract: usize) -> Vec<Step> {
        let mut functions = self.scene.contracts[contract].functions.clone();
        let constructor = functions.find(|&function| self.scene.functions[function].is_constructor());
        constructor.map(|constructor| self.calling(constructor)).unwrap_or_default()
    }

    fn call(&mut self, function: usize, target: Address) -> Step {
        let callee = &self.scene.functions[function];
        let is_pure = callee.mutability == alloy_json_abi::StateMutability::Pure;
        let sender = if is_pure || self.rng.percent(40) { word_of(self.scene.address()) } else { self.person() };
        self.used.push((Word::ADDRESS, sender));
        let value = if callee.is_payable() { self.word(Word::uint(96)) } else { U256::ZERO };
        let length = self.length();
        let arguments = callee.inputs.iter().map(|input| self.value(&input.ty, length)).collect();
        Step::Call(Call { function, target, sender, value, arguments })
    }

    pub fn length(&mut self) -> usize {
        [0, 1, 1, 1, 2, 2, 3, 5][self.rng.below(8)]
    }

    /// Arrays that go together mostly have one `length`.
    pub fn value(&mut self, ty: &Ty<'a>, length: usize) -> Value {
        match ty {
            Ty::Word(word) | Ty::Wrapped(_, word) => {
                let value = self.word(*word);
                self.used.push((*word, value));
                Value::Word(value)
            }
            Ty::Bytes | Ty::String => {
                let size = [0, 0, 1, 2, 3, 4, 20, 31, 32, 33, 64, 65][self.rng.below(12)];
                let bytes = self.rng.bytes(size).into_iter();
                Value::Bytes(bytes.map(|byte| if *ty == Ty::String { b'a' + byte % 26 } else { byte }).collect())
            }
            Ty::Array(element, fixed) => {
                let size = fixed.unwrap_or_else(|| if self.rng.percent(85) { length } else { self.length() });
                Value::List((0..size).map(|_| self.value(element, length.min(2))).collect())
            }
            Ty::Struct(_, fields) => Value::List(fields.iter().map(|field| self.value(&field.ty, length)).collect()),
        }
    }

    pub fn word(&mut self, ty: Word<'a>) -> U256 {
        let word = match (ty, self.rng.percent(35).then(|| self.reused(ty)).flatten()) {
            (Word::Contract(wanted), _) if self.rng.percent(70) => {
                let definition = |contract: usize| self.scene.contracts[contract].definition;
                let fits = |contract| definition(contract).is_some_and(|it| lineage(it).any(|base| base == wanted));
                let fitting: Vec<_> = self.targets.iter().filter(|target| fits(target.1)).collect();
                self.rng.pick(&fitting).map_or(U256::ZERO, |target| word_of(target.0))
            }
            (Word::Bool | Word::Enum(_), _) => self.rng.bits(16),
            (_, Some(used)) => used,
            (Word::Address { .. } | Word::Contract(_), _) => match self.rng.below(10) {
                0 => U256::ZERO,
                1 | 2 => word_of(self.scene.address()),
                3 | 4 => self.rng.pick(&self.targets).map_or(U256::ZERO, |target| word_of(target.0)),
                _ => self.person(),
            },
            (Word::Integer(integer), _) => self.number(integer),
            (Word::FixedBytes(size), _) => match self.rng.below(4) {
                0 => self.rng.pick(self.dictionary).copied().unwrap_or_default(),
                1 => self.rng.bits(256),
                _ => self.number(Integer { signed: false, bits: 8 * size as u16 }) << (256 - 8 * size),
            },
        };
        ty.fit(word)
    }

    fn reused(&mut self, ty: Word<'a>) -> Option<U256> {
        let alike: Vec<_> = self.used.iter().filter(|(other, _)| ty.is_like(*other)).collect();
        self.rng.pick(&alike).map(|(_, word)| *word)
    }

    fn person(&mut self) -> U256 {
        let people: Vec<_> = self.scene.people().map(word_of).collect();
        let used = self.rng.percent(50).then(|| self.reused(Word::ADDRESS)).flatten();
        used.filter(|word| !word.is_zero()).unwrap_or(people[self.rng.below(people.len())])
    }

    fn number(&mut self, Integer { signed, bits }: Integer) -> U256 {
        let width = usize::from(bits) - usize::from(signed);
        let some_bits = 1 + self.rng.below(width);
        let magnitude = match self.rng.below(12) {
            0 | 1 => U256::from(self.rng.below(4)),
            2 => U256::from(self.rng.below(1000)),
            3 => ETHER * U256::from(1 + self.rng.below(10)),
            4 => (U256::MAX >> (256 - width)).wrapping_add(self.nudge()),
            5 => U256::MAX >> (256 - width),
            6 => (U256::ONE << (some_bits - 1)).wrapping_add(self.nudge()),
            7 => self.rng.pick(self.dictionary).copied().unwrap_or_default().wrapping_add(self.nudge()),
            8 => self.rng.bits(width),
            9 => self.rng.bits(some_bits.div_ceil(2)).wrapping_pow(U256::from(2)).wrapping_add(self.nudge()),
            _ => self.rng.bits(some_bits),
        };
        if signed && self.rng.percent(40) { magnitude.wrapping_neg() } else { magnitude }
    }

    /// -1, 0 or 1.
    pub fn nudge(&mut self) -> U256 {
        [U256::MAX, U256::ZERO, U256::ZERO, U256::ONE][self.rng.below(4)]
    }
}
