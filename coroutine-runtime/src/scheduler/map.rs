//! A hash map from a [`Key`] to an index. `no_std` has none, and this one is copied in one piece.

use alloc::vec::Vec;

use super::{NONE, reusing_clone};

/// What a list or a node is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Topic {
    Signal,
    Finished,
    FixedUpdate,
    EndOfFrame,
    Channel,
    Name,
    Owner,
    Extras,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Key(pub Topic, pub u64);

impl Key {
    /// For a node that is in no list.
    pub const UNUSED: Self = Self(Topic::Extras, 0);
}

#[derive(Clone, Copy)]
struct Slot {
    value: u64,
    topic: Topic,
    /// `NONE` if the slot is empty.
    index: u32,
}

const EMPTY: Slot = Slot { value: 0, topic: Topic::Signal, index: NONE };

/// Linear probing, at most half full, with no tombstones.
#[derive(Default)]
pub(crate) struct Map {
    slots: Vec<Slot>,
    len: usize,
}
reusing_clone!(Map { slots, len });

impl Map {
    #[inline]
    fn home(&self, Key(topic, value): Key) -> usize {
        let mixed = value.wrapping_add((topic as u64) << 56).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// The slot that has `key`, or the empty one where it belongs.
    #[inline]
    fn probe(&self, key: Key) -> usize {
        let mut at = self.home(key);
        while self.slots[at].index != NONE && Key(self.slots[at].topic, self.slots[at].value) != key
        {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        (self.len > 0).then(|| self.slots[self.probe(key)].index).filter(|&index| index != NONE)
    }

    /// The index that `key` already has, or else `None`, after giving it `index`.
    #[inline]
    pub fn get_or_insert(&mut self, key: Key, index: u32) -> Option<u32> {
        if self.len * 2 >= self.slots.len() {
            self.grow();
        }
        let at = self.probe(key);
        if self.slots[at].index != NONE {
            return Some(self.slots[at].index);
        }
        self.slots[at] = Slot { value: key.1, topic: key.0, index };
        self.len += 1;
        None
    }

    /// Changes the index of a key that is present.
    pub fn replace(&mut self, key: Key, index: u32) {
        let at = self.probe(key);
        self.slots[at].index = index;
    }

    #[inline]
    pub fn remove(&mut self, key: Key) -> Option<u32> {
        let mut hole = (self.len > 0).then(|| self.probe(key))?;
        let (index, mask) =
            (Some(self.slots[hole].index).filter(|&index| index != NONE)?, self.slots.len() - 1);
        let mut at = (hole + 1) & mask;
        while let slot = self.slots[at]
            && slot.index != NONE
        {
            let displacement = at.wrapping_sub(self.home(Key(slot.topic, slot.value))) & mask;
            if displacement >= at.wrapping_sub(hole) & mask {
                (self.slots[hole], hole) = (slot, at);
            }
            at = (at + 1) & mask;
        }
        self.slots[hole] = EMPTY;
        self.len -= 1;
        Some(index)
    }

    #[cold]
    fn grow(&mut self) {
        let larger = alloc::vec![EMPTY; (self.slots.len() * 2).max(16)];
        for slot in core::mem::replace(&mut self.slots, larger)
            .into_iter()
            .filter(|slot| slot.index != NONE)
        {
            let at = self.probe(Key(slot.topic, slot.value));
            self.slots[at] = slot;
        }
    }
}
