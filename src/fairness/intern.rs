//! Small numbers for large values, shared between threads.

use std::{
    hash::{BuildHasher, Hash},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering},
    },
};

use alloy_primitives::map::{DefaultHashBuilder, HashMap};

const SHARDS: usize = 64;
/// The counts of an `Arc`, and its places in a list and in a map that are both half empty.
const OVERHEAD_BYTES: usize = 100;

/// Values behind locks, of which two threads seldom want the same.
struct Shards<T>(Vec<Padded<T>>, DefaultHashBuilder);

#[repr(align(128))]
struct Padded<T>(Mutex<T>);

impl<T: Default> Default for Shards<T> {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Padded(Mutex::default())).collect(), DefaultHashBuilder::default())
    }
}

impl<T> Shards<T> {
    fn place_of(&self, key: impl Hash) -> usize {
        (self.1.hash_one(key) >> 32) as usize % SHARDS
    }

    fn lock(&self, place: usize) -> MutexGuard<'_, T> {
        self.0[place].0.lock().expect("no panic under this lock")
    }
}

type Table<T> = (HashMap<Arc<T>, u32>, Vec<Arc<T>>);

/// The numbers depend on how threads interleave, so no result may depend on their order.
pub struct Interner<T: ?Sized> {
    shards: Shards<Table<T>>,
    bytes: AtomicUsize,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { shards: Shards::default(), bytes: AtomicUsize::new(0) }
    }
}

impl<T: ?Sized + Hash + Eq + ToOwned<Owned: Into<Arc<T>>>> Interner<T> {
    pub fn intern(&self, value: &T) -> u32 {
        let place = self.shards.place_of(value);
        let (ids, values) = &mut *self.shards.lock(place);
        if let Some(&id) = ids.get(value) {
            return id;
        }
        let (id, owned): (u32, Arc<T>) = ((values.len() * SHARDS + place) as u32, value.to_owned().into());
        self.bytes.fetch_add(size_of_val(value) + OVERHEAD_BYTES, Ordering::Relaxed);
        values.push(owned.clone());
        ids.insert(owned, id);
        id
    }

    pub fn get(&self, id: u32) -> Arc<T> {
        self.shards.lock(id as usize % SHARDS).1[id as usize / SHARDS].clone()
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }
}

/// The results of a pure function. Two threads may both work one out.
pub struct Cache<K, V> {
    shards: Shards<HashMap<K, Arc<V>>>,
    bytes: AtomicUsize,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { shards: Shards::default(), bytes: AtomicUsize::new(0) }
    }
}

impl<K: Copy + Hash + Eq, V> Cache<K, V> {
    /// `compute` also says how many bytes the value holds on the heap.
    pub fn get_or<E>(&self, key: K, compute: impl FnOnce() -> Result<(V, usize), E>) -> Result<Arc<V>, E> {
        let place = self.shards.place_of(key);
        if let Some(known) = self.shards.lock(place).get(&key) {
            return Ok(known.clone());
        }
        let (value, bytes) = compute()?;
        self.bytes.fetch_add(size_of::<V>() + bytes + OVERHEAD_BYTES, Ordering::Relaxed);
        Ok(self.shards.lock(place).entry(key).or_insert(Arc::new(value)).clone())
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }
}
