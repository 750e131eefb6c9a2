//! Coroutines in the order in which they are resumed, and which of them are awake.

use alloc::vec::Vec;

use super::clock::Clock;
use super::reusing_clone;

/// Where a coroutine is until its lane is next compacted. Handles sort in the order of resuming.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub lane: u16,
    pub position: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    /// It waits for its next turn.
    Ready,
    /// What it waited for has fired. `link` is the pass in which it last ran.
    Woken,
    /// Its timer is due. [`Task::note`] has the low bits of the deadline.
    Expired(Clock),
    /// `link` refers to its timer.
    Sleeping(Clock),
    /// `link` is the node of the one key that it waits on.
    Listening,
    /// It waits for any of several things. `link` is the first of their nodes.
    Registered,
    /// It waits for ever, or its timer is put aside while it is paused.
    Idle,
    Ended,
}

#[derive(Clone, Copy)]
pub(crate) struct Task {
    serial: [u16; 3],
    pub pool: u16,
    /// Where its machine is in the pool.
    pub index: u32,
    pub link: u32,
    link_high: u16,
    pub status: Status,
    pub flags: u8,
}

impl Task {
    pub const PAUSED: u8 = 1;
    /// It has a name or an owner, or has been paused.
    pub const HAS_EXTRAS: u8 = 2;
    /// Another may be waiting for its end.
    pub const WATCHED: u8 = 4;
    /// While paused: it would be awake.
    pub const DUE: u8 = 8;
    pub const NOTE_MASK: u64 = (1 << 48) - 1;

    #[inline]
    pub fn new(serial: u64, pool: u16, index: u32) -> Self {
        let serial = [serial as u16, (serial >> 16) as u16, (serial >> 32) as u16];
        Self { serial, pool, index, link: 0, link_high: 0, status: Status::Ready, flags: 0 }
    }

    #[inline]
    pub fn serial(&self) -> u64 {
        u64::from(self.serial[0])
            | u64::from(self.serial[1]) << 16
            | u64::from(self.serial[2]) << 32
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// `link` widened to 48 bits.
    #[inline]
    pub fn note(&self) -> u64 {
        u64::from(self.link) | u64::from(self.link_high) << 32
    }

    /// How long before `now` the deadline of an expired task was.
    #[inline]
    pub fn lateness(&self, now: u64) -> u64 {
        now.wrapping_sub(self.note()) & Self::NOTE_MASK
    }

    #[inline]
    pub fn set_note(&mut self, note: u64) {
        (self.link, self.link_high) = (note as u32, (note >> 32) as u16);
    }
}

/// What is known of 64 tasks in a row.
#[derive(Clone, Copy)]
pub(crate) struct Page {
    pub awake: u64,
    /// Those that are not `Ready`, as far as they are awake.
    pub woken: u64,
    /// The pool that all are in, if there is one.
    pub pool: Option<u16>,
    /// Where their machines begin, if they lie in a row too.
    pub first_index: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Lane {
    /// In spawn order.
    pub tasks: Vec<Task>,
    pub pages: Vec<Page>,
    /// One bit for each page that may have a task awake.
    summary: Vec<u64>,
    pub ended: usize,
}
reusing_clone!(Lane { tasks, pages, summary, ended });

impl Lane {
    #[inline]
    pub fn push(&mut self, task: Task) -> u32 {
        let position = self.tasks.len();
        self.tasks.push(task);
        self.add_to_page(position, task);
        position as u32
    }

    #[inline]
    fn add_to_page(&mut self, position: usize, task: Task) {
        if let Some(page) = self.pages.get_mut(position / 64) {
            page.pool = page.pool.filter(|&pool| pool == task.pool);
            page.first_index =
                page.first_index.filter(|&first| first + position as u32 % 64 == task.index);
        } else {
            self.pages.push(Page {
                awake: 0,
                woken: 0,
                pool: Some(task.pool),
                first_index: Some(task.index),
            });
            self.summary.resize(self.pages.len().div_ceil(64), 0);
        }
    }

    pub fn find(&self, serial: u64) -> Option<u32> {
        let position = self.tasks.binary_search_by_key(&serial, Task::serial).ok()?;
        (self.tasks[position].status != Status::Ended).then_some(position as u32)
    }

    #[inline]
    pub fn is_awake(&self, position: u32) -> bool {
        self.pages[position as usize / 64].awake >> (position % 64) & 1 != 0
    }

    #[inline]
    pub fn set_awake(&mut self, position: u32, woken: bool) {
        let (number, bit) = (position as usize / 64, position % 64);
        let page = &mut self.pages[number];
        (page.awake, page.woken) = (page.awake | 1 << bit, page.woken | u64::from(woken) << bit);
        self.summary[number / 64] |= 1 << (number % 64);
    }

    #[inline]
    pub fn set_asleep(&mut self, position: u32) {
        let (page, others) = (&mut self.pages[position as usize / 64], !(1 << (position % 64)));
        (page.awake, page.woken) = (page.awake & others, page.woken & others);
    }

    /// The first page from `position` on that has tasks awake, with only those from there on.
    #[inline]
    pub fn next_page(&mut self, position: u32) -> Option<(u32, Page)> {
        let first = position as usize / 64;
        let mut number = first;
        loop {
            let candidates = self.summary.get(number / 64)? >> (number % 64);
            if candidates == 0 {
                number = (number / 64 + 1) * 64;
                continue;
            }
            number += candidates.trailing_zeros() as usize;
            let mut page = self.pages[number];
            if page.awake == 0 {
                self.summary[number / 64] &= !(1 << (number % 64));
            } else if number == first {
                page.awake &= u64::MAX << (position % 64);
            }
            if page.awake != 0 {
                return Some((number as u32 * 64, page));
            }
            number += 1;
        }
    }

    /// Tells the lane that a page has fallen asleep, so that the next pass need not look at it.
    #[inline]
    pub fn tidy(&mut self, base: u32) {
        let number = base as usize / 64;
        self.summary[number / 64] &= !(u64::from(self.pages[number].awake == 0) << (number % 64));
    }

    /// Drops the ended tasks. `moved` is told the new position of each that something refers to.
    pub fn compact(&mut self, scratch: &mut Vec<Page>, mut moved: impl FnMut(&Task, u32)) {
        scratch.clear();
        scratch.append(&mut self.pages);
        self.summary.clear();
        let mut kept = 0;
        for position in 0..self.tasks.len() {
            let task = self.tasks[position];
            if task.status == Status::Ended {
                continue;
            }
            self.tasks[kept] = task;
            self.add_to_page(kept, task);
            if scratch[position / 64].awake >> (position % 64) & 1 != 0 {
                self.set_awake(kept as u32, task.status != Status::Ready);
            }
            if kept != position && (task.status != Status::Ready || task.flags != 0) {
                moved(&task, kept as u32);
            }
            kept += 1;
        }
        self.tasks.truncate(kept);
        self.ended = 0;
    }
}
