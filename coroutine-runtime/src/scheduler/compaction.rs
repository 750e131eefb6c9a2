//! Closes up the positions and places of ended coroutines, a bounded number at a time.

use core::ops::Range;

use super::NONE;
use super::bits::{locate, take_lowest};
use super::lane::{Lane, Page, Queue};
use super::ledger::{Books, Shelf};
use super::lists::Role;
use super::map::{Key, Topic};
use super::places::Moves;
use super::task::{Status, Task};
use crate::Scheduler;

/// How many pages a step goes through, beyond twice those that were added since the last.
const PAGES_IN_A_STEP: usize = 128;

/// The unused positions of a lane that is being compacted.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    pub start: usize,
    /// The page after it, which is the first that has not been moved.
    pub next_page: usize,
    /// How many pages the lane had after the last step.
    pages: usize,
}

/// What a compaction has to keep up to date.
struct Dependants<'a, S, M> {
    shelves: &'a mut [Shelf],
    /// Moves machines in a pool.
    shift: S,
    /// Is told the serial number and new position of each task that something refers to.
    moved: M,
}

impl<S: FnMut(usize, Moves), M> Dependants<'_, S, M> {
    #[inline(always)]
    fn keep(&mut self, pool: usize, first: u32, kept: u64, count: u32) -> Option<u32> {
        self.shelves[pool].places.keep(first, kept, count, |moves| (self.shift)(pool, moves))
    }
}

impl Lane {
    fn compact(
        &mut self,
        dependants: &mut Dependants<impl FnMut(usize, Moves), impl FnMut(Task, u64, u32)>,
    ) {
        let pages = self.pages.len();
        let gap = self.gap.take().unwrap_or_else(|| {
            let whole = self.pages.iter().take_while(|page| page.live == u64::MAX).count();
            Gap { start: whole * 64, next_page: whole, pages }
        });
        let next_page = pages.min(gap.next_page + PAGES_IN_A_STEP + 2 * (pages - gap.pages));
        let start = (gap.next_page..next_page)
            .fold(gap.start, |start, number| self.move_page(number, start, dependants));
        if next_page < pages {
            self.gap = Some(Gap { start, next_page, pages });
            return;
        }
        self.ended -= self.entries.len() - start;
        self.entries.truncate(start);
        self.tasks.truncate(start);
        self.tasks.resize(start.next_multiple_of(64), Task::READY);
        self.pages.truncate(start.div_ceil(64));
        self.queues.iter_mut().for_each(|queue| queue.resize(self.pages.len()));
    }

    /// Moves the live tasks of a page to the positions from `first` on, and gives the next free one.
    fn move_page(
        &mut self,
        number: usize,
        first: usize,
        dependants: &mut Dependants<impl FnMut(usize, Moves), impl FnMut(Task, u64, u32)>,
    ) -> usize {
        let (page, base) = (self.pages[number], number * 64);
        let (count, queued) =
            (page.live.count_ones(), self.queues.each_ref().map(|queue| queue.word(number)));
        self.pages[number].live = 0;
        self.queues.iter_mut().for_each(|queue| queue.edit().remove((number, u64::MAX)));

        let end = first + count as usize;
        let is_row = self.move_entries(page, base, first..end, dependants);
        self.enter_as_plain(first, end, is_row);
        // Any task that is not plain is involved, flagged, or not awake.
        if page.live & (page.involved | page.flagged | !queued[Queue::Tick as usize]) == 0 {
            self.tasks[first..end].fill(Task::READY);
            return end;
        }

        let mut live = page.live;
        for position in first as u32..end as u32 {
            let offset = take_lowest(&mut live);
            let task = self.tasks[base + offset as usize];
            self.tasks[position as usize] = task;
            if task.is_plain() {
                continue;
            }
            self.leave(Queue::Tick, position);
            for (queue, word) in self.queues.iter_mut().zip(queued) {
                if word >> offset & 1 != 0 {
                    queue.edit().insert(locate(position));
                }
            }
            self.set_involved(position, page.involved >> offset & 1 != 0);
            if page.flagged >> offset & 1 != 0 {
                self.set_flagged(position);
            }
            (dependants.moved)(task, self.entries[position as usize].serial(), position);
        }
        end
    }

    /// Moves the live entries of `page` and their machines. Gives whether those still lie in a row.
    #[inline(always)]
    fn move_entries(
        &mut self,
        page: Page,
        base: usize,
        to: Range<usize>,
        dependants: &mut Dependants<impl FnMut(usize, Moves), impl Sized>,
    ) -> bool {
        let (entries, mut live) = (&mut self.entries[..], page.live);
        let row = if page.first_index == NONE {
            for (entry, offset) in entries[base..].iter_mut().zip(0..64) {
                let kept = live >> offset & 1;
                let index = dependants.keep(entry.pool().into(), entry.index, kept, kept as u32);
                entry.index = index.unwrap_or(entry.index);
            }
            None
        } else {
            dependants.keep(page.pool as usize, page.first_index, live, to.len() as u32)
        };
        for (to, offset) in to.zip(0..) {
            let mut entry = entries[base + take_lowest(&mut live) as usize];
            entry.index = row.map_or(entry.index, |first| first + offset);
            entries[to] = entry;
        }
        row.is_some()
    }

    /// Enters the positions from `start` to `end` in their pages, as plain tasks.
    fn enter_as_plain(&mut self, mut start: usize, end: usize, is_row: bool) {
        while start < end {
            let (number, offset) = (start / 64, start % 64);
            let len = (end - start).min(64 - offset);
            let (page, bits) = (&mut self.pages[number], u64::MAX >> (64 - len) << offset);
            if offset == 0 {
                *page = Page::beginning_with(self.entries[start]);
            }
            for (entry, offset) in
                self.entries[start..][..if is_row { 1 } else { len }].iter().zip(offset as u32..)
            {
                page.note(*entry, offset);
            }
            page.live |= bits;
            self.queues[Queue::Tick as usize].edit().insert((number, bits));
            start += len;
        }
    }
}

impl Books {
    /// `shift` moves machines in a pool.
    fn compact(&mut self, number: usize, shift: impl FnMut(usize, Moves)) {
        let Self { lanes, shelves, wheels, solo, lists, extras, .. } = self;
        let moved = |task: Task, serial, position| {
            let mut link = NONE;
            match task.status {
                Status::Sleeping => wheels[task.clock() as usize].retarget(task.link, position),
                Status::Solo => solo.retarget(task.note(), position),
                Status::Listening | Status::Registered => link = task.link,
                _ => {}
            }
            while link != NONE {
                let node = &mut lists[link];
                (node.task.position, link) = (position, node.sibling);
                if let Role::Timer(clock) = node.role
                    && node.previous != NONE
                {
                    wheels[clock as usize].retarget(node.previous, position);
                }
            }
            if task.has(Task::HAS_EXTRAS)
                && let Some(index) = lists.heads.get(Key(Topic::Extras, serial))
            {
                for node in extras[index as usize].nodes.into_iter().filter(|&node| node != NONE) {
                    lists[node].task.position = position;
                }
            }
        };
        let pools = if self.grouped { number..number + 1 } else { 0..shelves.len() };
        let mut dependants = Dependants { shelves, shift, moved };
        lanes[number].compact(&mut dependants);
        for pool in pools {
            let places = &mut dependants.shelves[pool].places;
            places.flush(|moves| (dependants.shift)(pool, moves));
            if lanes[number].gap.is_none() {
                places.end_compaction();
            }
        }
    }
}

impl<W: 'static> Scheduler<W> {
    /// Goes on with each lane's compaction, or begins one if most of it has ended. Handles and
    /// places change, so it is not for use during a pass, and it waits for pending clean-ups.
    #[inline]
    pub(super) fn compact(&mut self, lanes: Range<usize>) {
        let (books, pools) = (&mut self.frame.ledger.books, &mut self.pools);
        for number in lanes {
            let Lane { entries, ended, gap, .. } = &books.lanes[number];
            if (*ended * 2 > entries.len() || gap.is_some()) && books.stopped.is_empty() {
                books.compact(number, |pool, moves| pools[pool].shift(moves));
            }
        }
        self.end_waste();
    }

    #[inline]
    pub(super) fn compact_all(&mut self) {
        self.compact(0..self.frame.ledger.books.lanes.len());
    }

    /// Has the pools that compactions do not keep small fill their holes. It moves nothing.
    #[inline]
    pub(super) fn end_waste(&mut self) {
        let books = &mut self.frame.ledger.books;
        if !core::mem::take(&mut books.has_waste) {
            return;
        }
        for (pool, number) in self.pools.iter().zip(0..=u16::MAX) {
            if books.is_wasteful(number) {
                let owed = books.stopped.iter().filter(|stopped| stopped.pool == number);
                let places = &mut books.shelves[usize::from(number)].places;
                places.fill_holes_from_now_on(
                    |index| pool.name(index).is_none(),
                    owed.map(|stopped| stopped.index),
                );
            }
        }
    }
}
