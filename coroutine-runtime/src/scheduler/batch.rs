//! The next few hundred coroutines to resume.
//!
//! Each stage of resuming them is a short loop over the whole batch, so that its cache misses overlap.

use alloc::vec::Vec;

use super::NONE;
use super::bits::take_lowest;
use super::lane::{Lane, Queue};
use super::task::Entry;

/// A batch ends with the page that takes it to this length.
pub(super) const ENOUGH: usize = 256;
pub(super) const MOST: usize = ENOUGH + 64;

/// A position, above what its turn has to mind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ticket(u32);

impl Ticket {
    const INVOLVED: u32 = 1;
    const IN_PHASE: u32 = 2;

    #[inline(always)]
    pub fn new(position: u32, queue: Queue, is_involved: bool) -> Self {
        Self(
            position << 2
                | if queue == Queue::Tick { 0 } else { Self::IN_PHASE }
                | u32::from(is_involved),
        )
    }

    #[inline(always)]
    pub fn position(self) -> u32 {
        self.0 >> 2
    }

    /// See [`Page::involved`](super::lane::Page::involved).
    #[inline(always)]
    pub fn is_involved(self) -> bool {
        self.0 & Self::INVOLVED != 0
    }

    #[inline(always)]
    pub fn is_in_phase(self) -> bool {
        self.0 & Self::IN_PHASE != 0
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Due {
    pub ticket: Ticket,
    pub index: u32,
    /// It is a `u16`, but one store is faster than two.
    pub pool: u32,
}

/// A stack whose room is made in advance, so that a loop which adds to it has no call in it.
pub(crate) struct Stack<T> {
    room: Vec<T>,
    pub len: usize,
}

impl<T: Clone> Stack<T> {
    /// For a batch out of this many coroutines.
    #[inline]
    pub fn make_room(&mut self, coroutines: usize, filler: T) {
        let room = coroutines.min(MOST);
        if room > self.room.len() {
            self.room.resize(room, filler);
        }
    }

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

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Self { room: Vec::new(), len: 0 }
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    pub due: Stack<Due>,
    /// They are few for their pages, so their machines are unlikely to be in the cache.
    pub is_sparse: bool,
    /// They are certainly all of one pool.
    pub is_uniform: bool,
}

impl Batch {
    /// Lists `members` of the page `first`, then those of further pages in `queue`, until it has
    /// `enough` or comes to one that has a faster way.
    #[inline(never)]
    pub fn gather(
        &mut self,
        lane: &Lane,
        queue: Queue,
        (first, mut members): (usize, u64),
        enough: usize,
    ) {
        let (queued, room) = (&lane.queues[queue as usize], &mut self.due.room[..]);
        let (mut number, mut page, mut scan) = (first, &lane.pages[first], queued.scan(first + 1));
        let (mut len, mut is_uniform) = (0, page.pool != NONE);
        loop {
            let (base, involved) = (number as u32 * 64, page.involved & members);
            let ticket = |offset: u32, is_involved| {
                Ticket(Ticket::new(base, queue, is_involved).0 + offset * 4)
            };
            let full = |offset: u32| ticket(offset, involved >> offset & 1 != 0);
            let of_entry = |ticket, entry: Entry| Due {
                ticket,
                index: entry.index,
                pool: entry.pool().into(),
            };
            // It is inlined three times, each with only the work that such a page needs.
            let mut list = |due: &dyn Fn(u32) -> Due| {
                while members != 0 {
                    room[len] = due(take_lowest(&mut members));
                    len += 1;
                }
            };
            if page.first_index != NONE {
                let (first, pool) = (page.first_index, page.pool);
                list(&|offset| Due { ticket: full(offset), index: first + offset, pool });
            } else {
                let entries = &lane.entries[number * 64..];
                if involved == 0 {
                    list(&|offset| of_entry(ticket(offset, false), entries[offset as usize]));
                } else {
                    list(&|offset| of_entry(full(offset), entries[offset as usize]));
                }
            }
            if len >= enough {
                break;
            }
            let Some(next) = queued.next_word(&mut scan) else { break };
            let pool = page.pool;
            (number, page, members) = (next, &lane.pages[next], queued.word(next));
            if page.is_whole(members, queue) && (page.first_index != NONE || page.pool == NONE) {
                break;
            }
            is_uniform &= page.pool == pool;
        }
        (self.due.len, self.is_sparse) = (len, number - first > 8 + len / 4);
        self.is_uniform = is_uniform;
    }
}

/// Loads each of `values` and nothing else, so that they are in the cache for a longer loop.
#[inline(always)]
pub(super) fn warm(values: impl Iterator<Item = bool>) {
    core::hint::black_box(values.fold(false, |any, value| any | value));
}
