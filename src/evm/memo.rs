//! Caches of pure functions' results.

use std::{borrow::Borrow, hash::Hash};

use alloy_primitives::{B256, keccak256, map::HashMap};

const HASH_BITS: u32 = 11;

/// Forgets everything when it is full, which costs nothing on a hit.
pub struct Memo<K, V> {
    known: HashMap<K, V>,
    weight: usize,
    capacity: usize,
}

impl<K: Hash + Eq, V> Memo<K, V> {
    /// `capacity` is the most that the entries' weights may add up to.
    pub fn holding(capacity: usize) -> Self {
        Self { known: HashMap::default(), weight: 0, capacity }
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.known.get(key)
    }

    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        if self.weight + weight > self.capacity {
            self.clear();
        }
        self.weight += weight;
        self.known.insert(key, value);
    }

    /// For entries of weight 1.
    pub fn remember(&mut self, key: K, compute: impl FnOnce() -> V) -> V
    where
        V: Clone,
    {
        self.get(&key).cloned().unwrap_or_else(|| {
            let value = compute();
            self.insert(key, value.clone(), 1);
            value
        })
    }

    pub fn clear(&mut self) {
        self.known.clear();
        self.weight = 0;
    }
}

/// The Keccak hashes of short inputs. Each input has one place, which it takes from whatever was there.
pub(super) struct Hashes(Vec<([u8; 64], usize, B256)>);

impl Default for Hashes {
    fn default() -> Self {
        Self(vec![([0; 64], 0, keccak256([])); 1 << HASH_BITS])
    }
}

impl Hashes {
    /// `input` is zero past `length`.
    #[inline(always)]
    pub fn of(&mut self, input: &[u8; 64], length: usize) -> B256 {
        let mix = |sum: u64, word: &[u8; 8]| {
            (sum.rotate_left(23) ^ u64::from_be_bytes(*word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let entry = &mut self.0[(input.as_chunks().0.iter().fold(0, mix) >> (64 - HASH_BITS)) as usize];
        if entry.1 != length || entry.0 != *input {
            *entry = (*input, length, keccak256(&input[..length]));
        }
        entry.2
    }
}
