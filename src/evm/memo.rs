//! A cache of a pure function's results.

use std::{borrow::Borrow, hash::Hash};

use alloy_primitives::map::HashMap;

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
