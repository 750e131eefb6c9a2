//! The usual way to wait on a signal: alone, and for nothing else.
//!
//! Signals are numbered in order, so their low bits are a perfect hash for most. A waiter whose
//! bucket is taken goes in the [`lists`](super::lists) instead.

use alloc::vec::Vec;

use super::lane::Handle;
use super::reusing_clone;

#[derive(Clone, Copy, Default)]
struct Bucket {
    /// The signal above the lane, or 0 if the bucket is empty.
    tag: u64,
    position: u32,
    /// The pass in which the waiter last ran.
    pass: u32,
}

impl Bucket {
    #[inline(always)]
    fn waiter(self) -> Handle {
        Handle { lane: self.tag as u16, position: self.position }
    }
}

#[derive(Default)]
pub(crate) struct Solo {
    buckets: Vec<Bucket>,
    len: usize,
}
reusing_clone!(Solo { buckets, len });

impl Solo {
    #[inline]
    fn bucket(&mut self, signal: u64) -> Option<&mut Bucket> {
        let index = signal as usize & self.buckets.len().wrapping_sub(1);
        self.buckets.get_mut(index)
    }

    /// Whether there was room.
    #[inline]
    pub fn insert(&mut self, signal: u64, task: Handle, pass: u32) -> bool {
        if self.len * 8 >= self.buckets.len() * 7 {
            self.grow();
        }
        let Some(bucket) =
            self.bucket(signal).filter(|bucket| bucket.tag == 0 && (1..1 << 48).contains(&signal))
        else {
            return false;
        };
        *bucket =
            Bucket { tag: signal << 16 | u64::from(task.lane), position: task.position, pass };
        self.len += 1;
        true
    }

    #[inline(always)]
    fn find(&mut self, signal: u64) -> Option<&mut Bucket> {
        self.bucket(signal).filter(|bucket| bucket.tag >> 16 == signal && signal != 0)
    }

    #[inline(always)]
    pub fn waiter(&mut self, signal: u64) -> Option<Handle> {
        self.find(signal).map(|bucket| bucket.waiter())
    }

    /// Has `task` wait again, if the bucket is still its own.
    #[inline(always)]
    pub fn renew(&mut self, signal: u64, task: Handle, pass: u32) -> bool {
        self.find(signal)
            .filter(|bucket| bucket.waiter() == task)
            .map(|bucket| bucket.pass = pass)
            .is_some()
    }

    /// The waiter and the pass in which it last ran.
    #[inline]
    pub fn remove(&mut self, signal: u64) -> Option<(Handle, u32)> {
        let bucket = core::mem::take(self.find(signal)?);
        let waiter = (bucket.waiter(), bucket.pass);
        self.len -= 1;
        Some(waiter)
    }

    pub fn retarget(&mut self, signal: u64, position: u32) {
        self.bucket(signal).into_iter().for_each(|bucket| bucket.position = position);
    }

    #[cold]
    fn grow(&mut self) {
        let larger = alloc::vec![Bucket::default(); (self.buckets.len() * 2).max(16)];
        for old in core::mem::replace(&mut self.buckets, larger)
            .into_iter()
            .filter(|bucket| bucket.tag != 0)
        {
            self.bucket(old.tag >> 16).into_iter().for_each(|bucket| *bucket = old);
        }
    }
}
