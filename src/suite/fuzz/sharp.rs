//! Draws the arguments of sharp cases: those at which code tends to change its mind.

use alloy_primitives::U256;

use super::{Draw, draw::low_bits};

impl Draw<'_> {
    pub(super) fn sharp_number(&mut self, bits: usize, signed: bool) -> U256 {
        let known = match self.rng.below(100) {
            0..7 => Some(U256::ZERO),
            7..20 => Some(self.edge(bits, signed)),
            20..38 => self.rng.pick(&self.earlier.numbers).copied().map(|value| self.near(value)),
            38..56 => self.literal_or_seen(bits).map(|value| self.near_either_sign(value, signed)),
            56..64 => self.rng.pick(&self.state.values).copied().map(|value| self.near(value)),
            64..74 => {
                // The limits of narrower types, mostly.
                let power = self.rng.below(bits) & if self.rng.percent(60) { !7 } else { !0 };
                let power = power.saturating_sub(usize::from(self.rng.percent(30)));
                Some(self.near_either_sign(U256::ONE << power, signed))
            }
            74..82 => Some(self.any_size(8, signed)),
            82..88 => Some(self.rng.bits(bits)),
            _ => None,
        };
        let value = known.unwrap_or_else(|| self.any_size(bits, signed));
        self.earlier.numbers.push(if signed { value } else { low_bits(value, bits) });
        value
    }

    fn near(&mut self, value: U256) -> U256 {
        match self.rng.below(4) {
            0 => value.wrapping_sub(U256::ONE),
            1 => value.wrapping_add(U256::ONE),
            _ => value,
        }
    }

    fn near_either_sign(&mut self, value: U256, signed: bool) -> U256 {
        let value = self.signed(value, signed);
        self.near(value)
    }

    pub(super) fn sharp_address(&mut self) -> U256 {
        let known = match self.rng.below(100) {
            0..8 => Some(&U256::ZERO),
            8..22 => self.rng.pick(&self.earlier.addresses),
            22..42 => self.rng.pick(&self.state.addresses),
            42..47 => self.rng.pick(&self.literals.addresses),
            // Tests name their users `address(1)` or `address(0xBEEF)`.
            47..55 => self.rng.pick(&self.literals.numbers),
            55..90 => self.rng.pick(&self.seen.addresses),
            _ => None,
        };
        let address = low_bits(known.copied().unwrap_or_else(|| self.rng.bits(160)), 160);
        self.earlier.addresses.push(address);
        address
    }

    pub(super) fn sharp_fixed_bytes(&mut self, size: usize) -> U256 {
        let known = match self.rng.below(10) {
            0..2 => self.rng.pick(&self.literals.hashes).copied(),
            2..5 if size == 4 => self.rng.pick(&self.state.selectors).map(|selector| *selector << 224),
            _ => None,
        };
        known.unwrap_or_else(|| self.sharp_number(8 * size, false) << (256 - 8 * size))
    }

    /// Arrays that go together are mostly of one length.
    pub(super) fn sharp_length(&mut self) -> usize {
        let same = self.earlier_length.filter(|_| self.rng.percent(70));
        let length = same.unwrap_or_else(|| {
            let bound = [2, 3, 4, 6, 10, 40][self.rng.below(6)];
            self.rng.below(bound)
        });
        *self.earlier_length.insert(length)
    }

    pub(super) fn sharp_byte_length(&mut self) -> usize {
        match self.rng.below(10) {
            0..3 => self.rng.below(5),
            3..6 => [20, 32, 32, 64, 65, 96][self.rng.below(6)] + self.rng.below(3) - 1,
            6..9 => self.rng.below(100),
            _ => self.rng.below(600),
        }
    }

    pub(super) fn sharp_bytes(&mut self) -> Vec<u8> {
        let length = self.sharp_byte_length();
        match self.rng.below(10) {
            0 => vec![0; length],
            1 => vec![0xff; length],
            _ => self.rng.bytes(length),
        }
    }
}
