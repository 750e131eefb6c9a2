//! Where in its pool each machine goes.
//!
//! A pool begins *packed*: new machines go at its end, and the lane's compaction closes its holes,
//! so it stays in the order of resuming. If the lane is compacted too seldom for that, as among
//! many long-lived coroutines of other functions, the pool goes over to filling its holes for good.

use alloc::vec::Vec;

use super::bits::take_lowest;
use super::reusing_clone;

#[derive(Default)]
pub(crate) struct Places {
    len: u32,
    /// How many holes it has while it is packed.
    holes: u32,
    fills_holes: bool,
    free: Vec<u32>,
    /// During a compaction that has reached it: the place for the next machine that is kept.
    next_kept: Option<u32>,
    /// Machines that have been given new places and have yet to be moved.
    pending: Moves,
}
reusing_clone!(Places { len, holes, fills_holes, free, next_kept, pending });

/// The machines at `first` plus each bit of `kept` go to the places from `to` on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moves {
    pub first: u32,
    pub kept: u64,
    pub to: u32,
}

impl Places {
    #[inline(always)]
    pub fn take(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.len += 1;
            self.len - 1
        })
    }

    /// Frees the places at `first` plus each of `bits`. Callers have their `count` at hand, and
    /// counting bits is slow on the baseline x86-64.
    #[inline(always)]
    pub fn give_back(&mut self, first: u32, mut bits: u64, count: u32) {
        if self.fills_holes {
            self.free.extend((0..count).map(|_| first + take_lowest(&mut bits)));
        } else {
            self.holes += count;
        }
    }

    /// Whether it has holes that a lane of this length will not soon close: it is a small part of
    /// the lane, or over three quarters of it, and more than a few places, are holes.
    #[inline(always)]
    pub fn is_wasteful(&self, lane: usize) -> bool {
        let (holes, len) = (u64::from(self.holes), u64::from(self.len));
        holes > 0 && len * 8 < lane as u64 || holes > 16 && holes * 4 > len * 3
    }

    /// Does nothing while a compaction is moving it. A place that is `owed` will be given back later.
    pub fn fill_holes_from_now_on(
        &mut self,
        is_empty: impl Fn(u32) -> bool,
        owed: impl Iterator<Item = u32>,
    ) {
        if self.next_kept.is_some() {
            return;
        }
        (self.fills_holes, self.holes) = (true, 0);
        self.free.reserve(self.len as usize);
        self.free.extend((0..self.len).filter(|&index| is_empty(index)));
        for index in owed {
            _ = self.free.binary_search(&index).map(|at| self.free.remove(at));
        }
    }

    /// A compaction has come to the places from `first` on, of which it keeps `count`: those in
    /// `kept`. Gives where they go, unless they stay. `shift` is told of moves, in their order.
    #[inline(always)]
    pub fn keep(
        &mut self,
        first: u32,
        kept: u64,
        count: u32,
        shift: impl FnOnce(Moves),
    ) -> Option<u32> {
        if self.fills_holes {
            return None;
        }
        let to = self.next_kept.unwrap_or(first);
        self.next_kept = Some(to + count);
        // The single machines of mixed pages are gathered, to save a virtual call for each.
        let offset = first.wrapping_sub(self.pending.first);
        if self.pending.kept != 0 && kept <= 1 && offset < 64 {
            self.pending.kept |= kept << offset;
        } else if kept != 0 {
            self.flush(shift);
            self.pending = Moves { first, kept, to };
        }
        Some(to)
    }

    #[inline(always)]
    pub fn flush(&mut self, shift: impl FnOnce(Moves)) {
        if self.pending.kept != 0 {
            shift(core::mem::take(&mut self.pending));
        }
    }

    /// The compaction has reached the end of the lane.
    pub fn end_compaction(&mut self) {
        if let Some(len) = self.next_kept.take() {
            (self.holes, self.len) = (self.holes - (self.len - len), len);
        }
    }
}
