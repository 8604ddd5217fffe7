//! Hash tables whose growth can fail.

use super::Heap;
use crate::Cause;
use core::hash::{BuildHasher, Hash};
use foldhash::fast::FixedState;
use hashbrown::HashTable;

#[inline]
pub(crate) fn hash_of(key: impl Hash) -> u64 {
    FixedState::with_seed(0).hash_one(key)
}

/// A set of items whose keys may live elsewhere, so the caller hashes and compares.
pub(crate) struct HashIndex<T>(HashTable<T, Heap>);

impl<T> HashIndex<T> {
    pub fn new(heap: Heap) -> Self {
        Self(HashTable::new_in(heap))
    }

    pub fn reserve(&mut self, more: usize, hash: impl Fn(&T) -> u64) -> Result<(), Cause> {
        self.0.try_reserve(more, hash).map_err(|_| Cause::NoMemory)
    }

    #[inline]
    pub fn find(&self, hash: u64, is_it: impl FnMut(&T) -> bool) -> Option<&T> {
        self.0.find(hash, is_it)
    }

    #[inline]
    pub fn find_mut(&mut self, hash: u64, is_it: impl FnMut(&T) -> bool) -> Option<&mut T> {
        self.0.find_mut(hash, is_it)
    }

    /// Adds an item that is not there yet.
    // When optimising for size, the test below works only if `insert_unique` has this one caller.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn insert(&mut self, item_hash: u64, item: T, hash: impl Fn(&T) -> u64) -> Result<(), Cause> {
        self.reserve(1, &hash)?;
        // Exactly this test lets the optimiser drop hashbrown's panicking way to grow.
        if self.0.capacity() == self.0.len() {
            return Err(Cause::NoMemory);
        }
        self.0.insert_unique(item_hash, item, hash);
        Ok(())
    }
}

pub(crate) struct Map<K, V>(HashIndex<(K, V)>);

impl<K: Copy + Eq + Hash, V> Map<K, V> {
    pub fn new(heap: Heap) -> Self {
        Self(HashIndex::new(heap))
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.0.find(hash_of(key), |entry| entry.0 == key).map(|entry| &entry.1)
    }

    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.0.find_mut(hash_of(key), |entry| entry.0 == key).map(|entry| &mut entry.1)
    }

    /// Adds the entry, or replaces the key's value.
    pub fn set(&mut self, key: K, value: V) -> Result<(), Cause> {
        match self.get_mut(key) {
            Some(old) => *old = value,
            None => self.0.insert(hash_of(key), (key, value), |entry| hash_of(entry.0))?,
        }
        Ok(())
    }

    /// The key's value, which `make` supplies the first time.
    #[inline]
    pub fn get_or_try(&mut self, key: K, make: impl FnOnce() -> Result<V, Cause>) -> Result<V, Cause>
    where
        V: Copy,
    {
        if let Some(&value) = self.get(key) {
            return Ok(value);
        }
        let value = make()?;
        self.set(key, value)?;
        Ok(value)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.0.iter().map(|entry| &entry.1)
    }

    pub fn remove(&mut self, key: K) -> Option<V> {
        let entry = self.0.0.find_entry(hash_of(key), |entry| entry.0 == key).ok()?;
        Some(entry.remove().0.1)
    }
}
