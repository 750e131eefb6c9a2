//! Coroutines in the order in which they are resumed, and which of them each call has to resume.

use alloc::vec::Vec;

use super::bits::{Bits, locate};
use super::compaction::Gap;
use super::map::{Key, Topic};
use super::task::{Entry, Task};
use super::{NONE, reusing_clone};

/// Where a coroutine is until its lane is next compacted. Handles sort in the order of resuming.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub lane: u16,
    pub position: u32,
}

/// A call that resumes coroutines. A paused one is in no queue.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Queue {
    /// Those in it are *awake*.
    Tick,
    FixedUpdate,
    EndOfFrame,
}

impl Queue {
    pub const PHASES: [Self; 2] = [Self::FixedUpdate, Self::EndOfFrame];

    /// The phase that `key` stands for.
    #[inline]
    pub fn of(key: Key) -> Option<Self> {
        match key.0 {
            Topic::FixedUpdate => Some(Self::FixedUpdate),
            Topic::EndOfFrame => Some(Self::EndOfFrame),
            _ => None,
        }
    }

    pub fn key(self) -> Option<Key> {
        match self {
            Self::Tick => None,
            Self::FixedUpdate => Some(Key(Topic::FixedUpdate, 0)),
            Self::EndOfFrame => Some(Key(Topic::EndOfFrame, 0)),
        }
    }
}

/// What is known of 64 positions in a row.
#[derive(Clone, Copy)]
pub(crate) struct Page {
    /// Those that have not ended.
    pub live: u64,
    /// Those whose turn has to begin with a look at their [`Task`]. The rest just stay in a queue.
    pub involved: u64,
    /// Those that may have a flag which their end has to mind.
    pub flagged: u64,
    pub first_serial: u64,
    /// The pool that all are in, or `NONE`.
    pub pool: u32,
    /// Where their machines begin if they lie in a row, or `NONE`.
    pub first_index: u32,
}

impl Page {
    /// Whether all of it is `due` in a tick, and waits for nothing else.
    #[inline(always)]
    pub fn is_whole(&self, due: u64, queue: Queue) -> bool {
        due & !self.involved == u64::MAX && queue == Queue::Tick
    }

    /// `due` are to be resumed in a tick, and it is page `number`.
    #[inline(always)]
    pub fn row(&self, number: usize, due: u64) -> Option<Row> {
        let row = Row {
            position: number as u32 * 64,
            index: self.first_index,
            due,
            flagged: self.flagged,
        };
        (self.first_index != NONE && due & self.involved == 0).then_some(row)
    }

    /// With none live yet.
    pub fn beginning_with(first: Entry) -> Self {
        Self {
            live: 0,
            involved: 0,
            flagged: 0,
            first_serial: first.serial(),
            pool: first.pool().into(),
            first_index: first.index,
        }
    }

    /// Takes into account the pool and the place of one more.
    #[inline(always)]
    pub fn note(&mut self, entry: Entry, offset: u32) {
        if self.pool != entry.pool().into() {
            (self.pool, self.first_index) = (NONE, NONE);
        } else if self.first_index != entry.index.wrapping_sub(offset) {
            self.first_index = NONE;
        }
    }
}

/// A page whose machines lie in a row, and in which all that are `due` only wait for this tick.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// The page's first position, and the place that belongs to that.
    pub position: u32,
    pub index: u32,
    pub due: u64,
    pub flagged: u64,
}

/// Whole pages of coroutines that only wait for this tick, and whose machines lie in a row.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub position: u32,
    pub index: u32,
    pub len: u32,
}

/// A run is looked for again after each wait that it stops at, so it cannot be too long.
const PAGES_IN_A_RUN: usize = 32;

/// Up to half may have ended, and a [`Ticket`](super::batch::Ticket) needs two more bits.
const MOST_POSITIONS: usize = 1 << 30;

#[derive(Default)]
pub(crate) struct Lane {
    /// In spawn order, as `tasks` is.
    pub entries: Vec<Entry>,
    /// It is filled up to a whole page with [`Task::READY`].
    pub tasks: Vec<Task>,
    pub pages: Vec<Page>,
    pub queues: [Bits; 3],
    /// How many positions are not live.
    pub ended: usize,
    pub gap: Option<Gap>,
}
reusing_clone!(Lane { entries, tasks, pages, queues, ended, gap });

impl Lane {
    /// Adds a coroutine that is awake.
    #[inline(always)]
    pub fn push(&mut self, serial: u64, pool: u16, index: u32) -> u32 {
        let position = self.entries.len();
        if position.is_multiple_of(64) {
            self.add_page(serial, pool, index);
        }
        let (number, bit) = (position / 64, 1 << (position % 64));
        self.queues[Queue::Tick as usize].add_in_order((number, bit));
        let page = &mut self.pages[number];
        page.live |= bit;
        page.note(Entry::new(serial, pool, index), position as u32 % 64);
        self.entries.extend([Entry::new(serial, pool, index)]);
        position as u32
    }

    #[cold]
    fn add_page(&mut self, serial: u64, pool: u16, index: u32) {
        assert!(self.entries.len() < MOST_POSITIONS, "a scheduler holds at most 2^29 coroutines");
        self.pages.push(Page::beginning_with(Entry::new(serial, pool, index)));
        self.tasks.resize(self.pages.len() * 64, Task::READY);
        self.queues.iter_mut().for_each(|queue| queue.resize(self.pages.len()));
    }

    pub fn find(&self, serial: u64) -> Option<u32> {
        let (start, end) = match self.gap {
            Some(gap) if serial < self.pages[gap.next_page].first_serial => (0, gap.start),
            Some(gap) => (gap.next_page * 64, self.entries.len()),
            None => (0, self.entries.len()),
        };
        let pages = &self.pages[start / 64..end.div_ceil(64)];
        let base =
            start + pages.partition_point(|page| page.first_serial <= serial).checked_sub(1)? * 64;
        let entries = &self.entries[base..end.min(base + 64)];
        let position = base + entries.binary_search_by_key(&serial, |entry| entry.serial()).ok()?;
        Some(position as u32).filter(|&position| self.is_live(position))
    }

    #[inline]
    pub fn is_live(&self, position: u32) -> bool {
        let (number, bit) = locate(position);
        self.pages[number].live & bit != 0
    }

    #[inline]
    pub fn is_in(&self, queue: Queue, position: u32) -> bool {
        let (number, bit) = locate(position);
        self.queues[queue as usize].word(number) & bit != 0
    }

    #[inline(always)]
    pub fn enter(&mut self, queue: Queue, position: u32) {
        self.queues[queue as usize].edit().insert(locate(position));
    }

    #[inline(always)]
    pub fn leave(&mut self, queue: Queue, position: u32) {
        self.queues[queue as usize].edit().remove(locate(position));
    }

    pub fn leave_phases(&mut self, position: u32) {
        Queue::PHASES.into_iter().for_each(|phase| self.leave(phase, position));
    }

    #[inline(always)]
    pub fn set_involved(&mut self, position: u32, is_involved: bool) {
        let (number, bit) = locate(position);
        let involved = &mut self.pages[number].involved;
        *involved = if is_involved { *involved | bit } else { *involved & !bit };
    }

    pub fn set_flagged(&mut self, position: u32) {
        let (number, bit) = locate(position);
        self.pages[number].flagged |= bit;
    }

    #[inline(always)]
    pub fn set_asleep(&mut self, position: u32) {
        self.leave(Queue::Tick, position);
        self.set_involved(position, true);
    }

    /// Ends `count` coroutines of one page that wait for nothing but a tick.
    #[inline(always)]
    pub fn end(&mut self, (number, bits): (usize, u64), count: u32) {
        self.ended += count as usize;
        self.pages[number].live &= !bits;
        self.queues[Queue::Tick as usize].edit().remove((number, bits));
    }

    /// The run that begins with the page `first`.
    pub fn run(&self, first: usize) -> Run {
        let Page { pool, first_index: index, .. } = self.pages[first];
        let mut run = Run { position: first as u32 * 64, index, len: 64 };
        for number in first + 1..self.pages.len().min(first + PAGES_IN_A_RUN) {
            let page = &self.pages[number];
            if (page.pool, page.first_index) != (pool, index + run.len)
                || !page.is_whole(self.queues[Queue::Tick as usize].word(number), Queue::Tick)
            {
                break;
            }
            run.len += 64;
        }
        run
    }
}
