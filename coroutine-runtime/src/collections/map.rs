//! A hash map that does not allocate while it stays within the largest size that it has had.

use core::hash::Hash;
use core::ops::{Deref, DerefMut};

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::reuse::reusing_clone;

reusing_clone! {
    /// Its entries lie side by side, so a new one goes to memory that is in the cache. The table of
    /// their indices clears its tombstones in place only when it is at most half full, and otherwise
    /// grows. This keeps it that empty.
    pub(crate) struct Map<K, V> {
        map: IndexMap<K, V, FixedState>,
        largest: usize,
    }
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self { map: IndexMap::default(), largest: 0 }
    }
}

impl<K: Hash + Eq, V> Map<K, V> {
    #[inline]
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        if self.map.len() >= self.largest {
            self.largest = self.map.len() + 1;
            self.map.reserve(self.largest + 2);
        }
        self.map.entry(key)
    }

    #[inline]
    pub fn insert(&mut self, key: K, value: V) {
        self.entry(key).insert_entry(value);
    }
}

impl<K, V> Deref for Map<K, V> {
    type Target = IndexMap<K, V, FixedState>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.map
    }
}

impl<K, V> DerefMut for Map<K, V> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.map
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_does_not_grow_while_its_keys_are_replaced() {
        for size in [3, 100, 800, 890] {
            let mut map = Map::default();
            (0..=size).for_each(|key| map.insert(key, ()));
            let entries = map.as_slice().first().map(|(key, _)| &raw const *key);
            let capacity = map.capacity();
            for key in 0..100_000 {
                map.swap_remove(&key);
                map.insert(key + size + 1, ());
            }
            assert_eq!(map.as_slice().first().map(|(key, _)| &raw const *key), entries);
            assert!(map.capacity() <= capacity);
        }
    }
}
