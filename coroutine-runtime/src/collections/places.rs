//! Hands out indices into a vector that is kept elsewhere.

use alloc::vec::Vec;

use super::bits::take_lowest;
use super::reuse::reusing_clone;

reusing_clone! {
    /// The bookkeeping half of a slab. An index can so be taken while the vector is borrowed.
    ///
    /// Indices that are taken together lie together where they can, as their values are likely to
    /// be visited together. So it reuses whole blocks of 64, and fills single holes only once half
    /// of the places are free.
    #[derive(Default)]
    pub(crate) struct Places {
        len: u32,
        used: u32,
        /// For each block, its free places, other than those in `at_hand`.
        free: Vec<u64>,
        /// The blocks that are wholly free.
        empty: Vec<u32>,
        /// Free places of `block`, which are taken next.
        at_hand: u64,
        block: u32,
    }
}

impl Places {
    #[inline(always)]
    pub fn take(&mut self) -> u32 {
        self.used += 1;
        if self.at_hand == 0 {
            if self.empty.is_empty() && self.len < 2 * self.used - 1 {
                return self.grow();
            }
            self.take_block();
        }
        self.block * 64 + take_lowest(&mut self.at_hand)
    }

    /// Has the next places come from a block that is wholly free, if there is one.
    #[inline]
    pub fn prefer_empty_block(&mut self) {
        if self.at_hand != 0 && !self.empty.is_empty() {
            let rest = core::mem::take(&mut self.at_hand);
            self.mark_free(self.block, rest);
        }
    }

    #[inline]
    fn grow(&mut self) -> u32 {
        if self.len.is_multiple_of(64) {
            self.free.push(0);
            self.empty.reserve(self.free.len());
        }
        self.len += 1;
        self.len - 1
    }

    fn take_block(&mut self) {
        self.block = self.empty.pop().unwrap_or_else(|| {
            let (blocks, last) = (self.free.len() as u32, self.block);
            let mut others = (last + 1..blocks).chain(0..=last);
            others.find(|&block| self.free[block as usize] != 0).expect("half of them are free")
        });
        self.at_hand = core::mem::take(&mut self.free[self.block as usize]);
    }

    #[inline(always)]
    fn mark_free(&mut self, block: u32, places: u64) {
        let free = &mut self.free[block as usize];
        debug_assert!(*free & places == 0);
        *free |= places;
        if *free == u64::MAX {
            self.empty.push(block);
        }
    }

    #[inline(always)]
    pub fn give_back(&mut self, index: u32) {
        self.mark_free(index / 64, 1 << (index % 64));
        self.count_out(1);
    }

    /// Frees the places at `first` plus each bit of `mask`.
    #[inline(always)]
    pub fn give_back_many(&mut self, first: u32, mask: u64) {
        let masks = u128::from(mask) << (first % 64);
        for (block, places) in [(first / 64, masks as u64), (first / 64 + 1, (masks >> 64) as u64)]
        {
            if places != 0 {
                self.mark_free(block, places);
            }
        }
        self.count_out(mask.count_ones());
    }

    #[inline(always)]
    fn count_out(&mut self, count: u32) {
        self.used -= count;
        if self.used == 0 {
            self.start_afresh();
        }
    }

    fn start_afresh(&mut self) {
        self.free.clear();
        self.empty.clear();
        (self.len, self.at_hand, self.block) = (0, 0, 0);
    }
}

/// Makes room up to a place, which may be filled later than those after it, or never.
#[cold]
fn reach<T>(values: &mut Vec<Option<T>>, index: u32) {
    values.resize_with(values.len().max(index as usize + 1), || None);
}

/// Fills a place if there is a value, and in any case makes room for it.
#[inline]
pub(crate) fn fill<T>(values: &mut Vec<Option<T>>, index: u32, value: Option<T>) {
    match value {
        Some(value) => put(values, index, value),
        None => reach(values, index),
    }
}

/// Fills a place.
#[inline(always)]
pub(crate) fn put<T>(values: &mut Vec<Option<T>>, index: u32, value: T) {
    match values.get_mut(index as usize) {
        Some(place) => *place = Some(value),
        None => {
            if index as usize > values.len() {
                reach(values, index - 1);
            }
            values.push(Some(value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_place_is_given_twice_and_there_are_at_most_twice_as_many_as_were_ever_used() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut places, mut values, mut taken, mut most) =
            (Places::default(), Vec::new(), Vec::new(), 0);
        for round in 0..50_000 {
            if taken.is_empty() || rng.u8(..100) < [60, 50, 35][round / 2_000 % 3] {
                let index = places.take();
                assert!(values.get(index as usize).is_none_or(Option::is_none));
                put(&mut values, index, ());
                taken.push(index);
            } else {
                let index = taken.swap_remove(rng.usize(..taken.len()));
                values[index as usize] = None;
                places.give_back(index);
            }
            most = most.max(taken.len());
            assert!(values.len() <= 2 * most);
        }
    }

    #[test]
    fn a_free_block_is_reused_in_order() {
        let mut places = Places::default();
        assert!((0..200).all(|index| places.take() == index));
        places.give_back(127);
        places.give_back_many(63, u64::MAX);
        assert!((64..128).chain(200..210).all(|index| places.take() == index));
    }
}
