//! A direct-mapped table, for keys that are handed out in sequence.

use alloc::vec::Vec;

use super::reuse::reusing_clone;

const EMPTY: u32 = 0;

reusing_clone! {
    /// A key has one possible slot, so a look-up touches one cache line and hashes nothing. An
    /// insertion can fail, and the caller then keeps the value elsewhere.
    pub(crate) struct DirectMap<V> {
        /// A power of two of them, or none.
        slots: Vec<(u32, V)>,
        len: usize,
    }
}

impl<V> Default for DirectMap<V> {
    fn default() -> Self {
        Self { slots: Vec::new(), len: 0 }
    }
}

impl<V: Copy + Default> DirectMap<V> {
    #[inline(always)]
    fn slot(&self, key: u64) -> usize {
        key as usize & self.slots.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<V> {
        let &(found, value) = self.slots.get(self.slot(key))?;
        (u64::from(found) == key && found != EMPTY).then_some(value)
    }

    /// Fails if the slot is taken, or the key is zero or needs more than 32 bits.
    #[inline]
    pub fn try_insert(&mut self, key: u64, value: V) -> bool {
        let Ok(short @ 1..) = u32::try_from(key) else { return false };
        if self.len >= self.slots.len() / 8 * 7 {
            self.grow();
        }
        let slot = self.slot(key);
        let is_free = self.slots[slot].0 == EMPTY;
        if is_free {
            (self.slots[slot], self.len) = ((short, value), self.len + 1);
        }
        is_free
    }

    /// `key` has to be in it.
    #[inline]
    pub fn remove(&mut self, key: u64) {
        debug_assert!(self.get(key).is_some());
        let slot = self.slot(key);
        (self.slots[slot].0, self.len) = (EMPTY, self.len - 1);
    }

    #[cold]
    fn grow(&mut self) {
        let before = self.slots.len();
        self.slots.resize((before * 2).max(64), (EMPTY, V::default()));
        for old in 0..before {
            let new = self.slot(self.slots[old].0.into());
            if self.slots[old].0 != EMPTY {
                self.slots.swap(old, new);
            }
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        let slots = self.slots.iter_mut().filter(|(key, _)| *key != EMPTY);
        slots.map(|(_, value)| value).take(self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_keys_in_sequence_through_growth_and_refuses_the_rest() {
        let mut map = DirectMap::default();
        assert!((1_000..2_000).all(|key| map.try_insert(key, key * 2)));
        assert!((1_000..2_000).all(|key| map.get(key) == Some(key * 2)));
        for refused in [0, 1_500, 1_500 + 2_048, 1 << 32] {
            assert!(!map.try_insert(refused, 1));
        }
        assert_eq!([0, 1_500 + 2_048, 1_500 + (1 << 32)].map(|key| map.get(key)), [None; 3]);
        map.remove(1_500);
        assert_eq!((map.get(1_500), map.values_mut().count()), (None, 999));
    }
}
