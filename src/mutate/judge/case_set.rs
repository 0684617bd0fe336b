//! A set of a test's cases.

#[derive(Clone, Debug, Default)]
pub struct CaseSet(Vec<u64>);

impl CaseSet {
    pub fn insert(&mut self, case: u32) {
        let word = case as usize / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= 1 << (case % 64);
    }

    pub fn contains(&self, case: u32) -> bool {
        self.0.get(case as usize / 64).is_some_and(|word| word >> (case % 64) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn shared_with(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum()
    }

    /// The cases that are `start` or later.
    pub fn from(&self, start: u32) -> Self {
        let mut later = Self::default();
        std::iter::successors(self.first_from(start), |case| self.first_from(case + 1))
            .for_each(|case| later.insert(case));
        later
    }

    /// The first case that is `start` or later.
    pub fn first_from(&self, start: u32) -> Option<u32> {
        (start..64 * self.0.len() as u32).find(|&case| self.contains(case))
    }
}
