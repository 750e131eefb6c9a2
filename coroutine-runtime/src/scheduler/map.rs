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
struct Bucket {
    value: u64,
    topic: Topic,
    /// `NONE` if the bucket is empty.
    index: u32,
}

const EMPTY: Bucket = Bucket { value: 0, topic: Topic::Signal, index: NONE };

/// Linear probing, at most half full, with no tombstones.
#[derive(Default)]
pub(crate) struct Map {
    buckets: Vec<Bucket>,
    len: usize,
}
reusing_clone!(Map { buckets, len });

impl Map {
    #[inline]
    fn home(&self, Key(topic, value): Key) -> usize {
        let mixed = value.wrapping_add((topic as u64) << 56).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - self.buckets.len().trailing_zeros())) as usize
    }

    /// The bucket that has `key`, or the empty one where it belongs.
    #[inline]
    fn probe(&self, key: Key) -> usize {
        let mut at = self.home(key);
        while self.buckets[at].index != NONE
            && Key(self.buckets[at].topic, self.buckets[at].value) != key
        {
            at = (at + 1) & (self.buckets.len() - 1);
        }
        at
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        (self.len > 0).then(|| self.buckets[self.probe(key)].index).filter(|&index| index != NONE)
    }

    /// The index that `key` already has, or else `None`, after giving it `index`.
    #[inline]
    pub fn get_or_insert(&mut self, key: Key, index: u32) -> Option<u32> {
        if self.len * 2 >= self.buckets.len() {
            self.grow();
        }
        let at = self.probe(key);
        if self.buckets[at].index != NONE {
            return Some(self.buckets[at].index);
        }
        self.buckets[at] = Bucket { value: key.1, topic: key.0, index };
        self.len += 1;
        None
    }

    /// Changes the index of a key that is present.
    pub fn replace(&mut self, key: Key, index: u32) {
        let at = self.probe(key);
        self.buckets[at].index = index;
    }

    #[inline]
    pub fn remove(&mut self, key: Key) -> Option<u32> {
        let mut hole = (self.len > 0).then(|| self.probe(key))?;
        let (index, mask) = (
            Some(self.buckets[hole].index).filter(|&index| index != NONE)?,
            self.buckets.len() - 1,
        );
        let mut at = (hole + 1) & mask;
        while let bucket = self.buckets[at]
            && bucket.index != NONE
        {
            let displacement = at.wrapping_sub(self.home(Key(bucket.topic, bucket.value))) & mask;
            if displacement >= at.wrapping_sub(hole) & mask {
                (self.buckets[hole], hole) = (bucket, at);
            }
            at = (at + 1) & mask;
        }
        self.buckets[hole] = EMPTY;
        self.len -= 1;
        Some(index)
    }

    #[cold]
    fn grow(&mut self) {
        let larger = alloc::vec![EMPTY; (self.buckets.len() * 2).max(16)];
        for bucket in core::mem::replace(&mut self.buckets, larger)
            .into_iter()
            .filter(|bucket| bucket.index != NONE)
        {
            let at = self.probe(Key(bucket.topic, bucket.value));
            self.buckets[at] = bucket;
        }
    }
}
