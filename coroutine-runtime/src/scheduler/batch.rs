//! The next few hundred coroutines to resume, and what they have left to do.
//!
//! Each stage is a short loop over the whole batch, so that its cache misses overlap.

use alloc::vec::Vec;

use super::NONE;
use super::bits::take_lowest;
use super::lane::{Lane, Queue};
use crate::wait::Until;

/// A batch ends with the page that takes it to this length.
pub(super) const LONGEST: usize = 256;

#[derive(Clone, Copy, Default)]
pub(crate) struct Due {
    /// Its position, above whether it is [involved](super::lane::Page::involved).
    key: u32,
    pub index: u32,
}

impl Due {
    #[inline(always)]
    pub fn position(self) -> u32 {
        self.key >> 1
    }

    #[inline(always)]
    pub fn is_involved(self) -> bool {
        self.key & 1 != 0
    }
}

/// A list whose room is made in advance, so that a loop which adds to it has no call in it.
pub(crate) struct List<T> {
    room: Vec<T>,
    pub len: usize,
}

impl<T> List<T> {
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.room[self.len] = item;
        self.len += 1;
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.room[..self.len]
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { room: Vec::new(), len: 0 }
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    pub due: List<Due>,
    /// They are few for their pages, so their machines are unlikely to be in the cache.
    pub is_sparse: bool,
    /// The waits that quiet machines have yielded and not begun, by position.
    pub waits: List<(u32, Until)>,
    /// Quiet machines that have finished and been dropped, but are still on the books.
    pub finished: List<Due>,
}

impl Batch {
    #[inline]
    pub fn make_room(&mut self, coroutines: usize) {
        let room = coroutines.min(LONGEST + 64);
        if room > self.due.room.len() {
            self.due.room.resize(room, Due::default());
            self.waits.room.resize(room, (0, Until::NextFrame));
            self.finished.room.resize(room, Due::default());
        }
    }

    /// Lists `members` of the page `number`, then those of further pages in `queue` until it has
    /// `enough`. The pages are all of one pool or all mixed, and only the first could be in a run.
    #[inline(never)]
    pub fn gather(
        &mut self,
        lane: &Lane,
        queue: Queue,
        (first, mut members): (usize, u64),
        enough: usize,
    ) {
        let (queued, room) = (&lane.queues[queue as usize], &mut self.due.room[..]);
        let (mut number, mut page, mut scan, mut len) =
            (first, &lane.pages[first], queued.scan(first + 1), 0);
        let pool = page.pool;
        loop {
            let (base, involved, first_index) =
                (number as u32 * 128, page.involved & members, page.first_index);
            let key = |offset: u32| base + offset * 2 + (involved >> offset) as u32 % 2;
            let mut list = |due: &dyn Fn(u32) -> Due| {
                while members != 0 {
                    room[len] = due(take_lowest(&mut members));
                    len += 1;
                }
            };
            if first_index != NONE {
                list(&|offset| Due { key: key(offset), index: first_index + offset });
            } else {
                let entries = &lane.entries[number * 64..];
                if involved == 0 {
                    list(&|offset| Due {
                        key: base + offset * 2,
                        index: entries[offset as usize].index,
                    });
                } else {
                    list(&|offset| Due { key: key(offset), index: entries[offset as usize].index });
                }
            }
            let Some(next) = queued.next_word(&mut scan).filter(|_| len < enough) else { break };
            (number, page, members) = (next, &lane.pages[next], queued.word(next));
            if page.pool != pool || page.fits_a_run(members) && queue == Queue::Tick {
                break;
            }
        }
        (self.due.len, self.is_sparse) = (len, (number - first) * 4 > len);
    }
}

/// Loads each of `values` and nothing else, so that they are in the cache for a longer loop.
#[inline(always)]
pub(super) fn warm(values: impl Iterator<Item = bool>) {
    core::hint::black_box(values.fold(false, |any, value| any | value));
}
