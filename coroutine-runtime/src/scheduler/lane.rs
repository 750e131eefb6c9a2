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
    Expired,
    /// `link` refers to its timer.
    Sleeping,
    /// `link` is the node of the one key that it waits on.
    Listening,
    /// [`Task::note`] is the signal that it waits on. If it is awake, that has fired between ticks.
    Solo,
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

const _: () = assert!(size_of::<Task>() == 20);

impl Task {
    pub const PAUSED: u8 = 1;
    /// It has a name or an owner, or has been paused.
    pub const HAS_EXTRAS: u8 = 2;
    /// Another may be waiting for its end.
    pub const WATCHED: u8 = 4;
    /// While paused: it would be awake.
    pub const DUE: u8 = 8;
    const CLOCK_SHIFT: u8 = 6;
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

    /// Whether it has any flag that its end or its move has to mind.
    #[inline]
    pub fn is_special(&self) -> bool {
        self.flags << (8 - Self::CLOCK_SHIFT) != 0
    }

    /// The clock of a task that is `Sleeping` or `Expired`. It shares a byte with the flags.
    #[inline]
    pub fn clock(&self) -> Clock {
        Clock::ALL[usize::from(self.flags >> Self::CLOCK_SHIFT).min(2)]
    }

    #[inline]
    pub fn set_clock(&mut self, clock: Clock) {
        self.flags = self.flags & !(3 << Self::CLOCK_SHIFT) | (clock as u8) << Self::CLOCK_SHIFT;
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

impl Page {
    fn of(tasks: &[Task]) -> Self {
        let Task { pool, index: first, .. } = tasks[0];
        let differences =
            tasks.iter().zip(first..).fold((0, 0), |(pools, indices), (task, index)| {
                (pools | task.pool ^ pool, indices | task.index ^ index)
            });
        Self {
            awake: 0,
            woken: 0,
            pool: (differences.0 == 0).then_some(pool),
            first_index: (differences.1 == 0).then_some(first),
        }
    }
}

/// The tasks of a page whose turn is coming.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub base: u32,
    pub page: Page,
}

impl Due {
    /// The position of each, and whether it is `woken`.
    #[inline(always)]
    pub fn tasks(&self) -> impl Iterator<Item = (u32, bool)> + use<> {
        let (base, Page { mut awake, woken, .. }) = (self.base, self.page);
        core::iter::from_fn(move || {
            let offset = core::num::NonZero::new(awake)?.trailing_zeros();
            awake &= awake - 1;
            Some((base + offset, woken >> offset & 1 != 0))
        })
    }
}

/// Tasks in a row that are all `Ready`, and whose machines lie in a row.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub position: u32,
    pub pool: u16,
    pub index: u32,
    pub len: u32,
}

/// A run is looked for again after each wait that it stops at, so it cannot be too long.
const PAGES_IN_A_RUN: usize = 32;

#[derive(Default)]
pub(crate) struct Lane {
    /// In spawn order.
    pub tasks: Vec<Task>,
    pub pages: Vec<Page>,
    /// One bit for each page that has a task awake.
    summary: Vec<u64>,
    pub ended: usize,
}
reusing_clone!(Lane { tasks, pages, summary, ended });

impl Lane {
    #[inline(always)]
    pub fn push(&mut self, task: Task) -> u32 {
        let position = self.tasks.len() as u32;
        self.tasks.push(task);
        if let Some(page) = self.pages.get_mut(position as usize / 64) {
            page.pool = page.pool.filter(|&pool| pool == task.pool);
            page.first_index =
                page.first_index.filter(|&first| first + position % 64 == task.index);
        } else {
            self.add_page(task);
        }
        position
    }

    fn add_page(&mut self, first: Task) {
        self.pages.push(Page::of(&[first]));
        self.summary.resize(self.pages.len().div_ceil(64), 0);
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
        self.summary[position as usize / 4096] &=
            !(u64::from(page.awake == 0) << (position / 64 % 64));
    }

    /// The run that begins at `position`, unless it is short.
    #[inline]
    pub fn run(&self, position: u32) -> Option<Run> {
        let (number, skipped) = (position as usize / 64, position % 64);
        let Page { awake, woken, pool, first_index } = *self.pages.get(number)?;
        let len = ((awake & !woken) >> skipped).trailing_ones();
        let mut run = Run { position, pool: pool?, index: first_index? + skipped, len };
        for page in self.pages[number + 1..].iter().take(PAGES_IN_A_RUN) {
            if run.len == 0
                || !(skipped + run.len).is_multiple_of(64)
                || (page.pool, page.first_index) != (pool, Some(run.index + run.len))
            {
                break;
            }
            run.len += (page.awake & !page.woken).trailing_ones();
        }
        (run.len >= 8).then_some(run)
    }

    /// Lists up to `most` pages that have tasks awake from `position` on, and gives where it stopped.
    /// They are all of one pool, or all mixed, and none but the first could begin a run.
    #[inline]
    pub fn gather(&self, position: u32, most: usize, batch: &mut Vec<Due>) -> u32 {
        let first = position as usize / 64;
        for word in first / 64..self.summary.len() {
            let mut numbers = self.summary[word]
                & if word == first / 64 { u64::MAX << (first % 64) } else { u64::MAX };
            while numbers != 0 {
                let number = word * 64 + numbers.trailing_zeros() as usize;
                numbers &= numbers - 1;
                let (mut page, base) = (self.pages[number], number as u32 * 64);
                if number == first {
                    page.awake &= u64::MAX << (position % 64);
                } else if batch.len() >= most
                    || batch.first().is_some_and(|due| due.page.pool != page.pool)
                    || page.awake & !page.woken == u64::MAX
                        && page.pool.is_some()
                        && page.first_index.is_some()
                {
                    return base;
                }
                batch.push(Due { base, page });
            }
        }
        self.tasks.len() as u32
    }

    /// Drops the ended tasks. `moved` is told the new position of each that something refers to,
    /// and whether it is awake.
    pub fn compact(&mut self, old_pages: &mut Vec<Page>, mut moved: impl FnMut(&Task, u32, bool)) {
        old_pages.clear();
        old_pages.append(&mut self.pages);
        self.pages.resize(
            (self.tasks.len() - self.ended) / 64 + 1,
            Page { awake: 0, woken: 0, pool: None, first_index: None },
        );
        let mut kept = 0;
        // Which tasks have ended is unpredictable, so nothing here branches on it.
        for position in 0..self.tasks.len() {
            let (task, awake) =
                (self.tasks[position], old_pages[position / 64].awake >> (position % 64) & 1);
            self.tasks[kept] = task;
            let (is_kept, page) = (task.status != Status::Ended, &mut self.pages[kept / 64]);
            page.awake |= awake << (kept % 64);
            if is_kept & ((task.status != Status::Ready) | task.is_special()) {
                page.woken |= awake << (kept % 64);
                moved(&task, kept as u32, awake != 0);
            }
            kept += usize::from(is_kept);
        }
        self.tasks.truncate(kept);
        self.pages.truncate(kept.div_ceil(64));
        self.summary.clear();
        self.summary.resize(self.pages.len().div_ceil(64), 0);
        for (number, (page, tasks)) in self.pages.iter_mut().zip(self.tasks.chunks(64)).enumerate()
        {
            *page = Page { awake: page.awake, woken: page.woken, ..Page::of(tasks) };
            self.summary[number / 64] |= u64::from(page.awake != 0) << (number % 64);
        }
        self.ended = 0;
    }
}
