//! Closes up the positions of ended coroutines, a bounded number in each tick.

use super::NONE;
use super::bits::{locate, take_lowest};
use super::lane::{Lane, Page, Queue};
use super::ledger::Books;
use super::lists::Role;
use super::map::{Key, Topic};
use super::task::{Status, Task};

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

impl Lane {
    /// `moved` is told the serial number and new position of each task that something refers to.
    fn compact(&mut self, mut moved: impl FnMut(Task, u64, u32)) {
        let pages = self.pages.len();
        let gap = self.gap.take().unwrap_or_else(|| {
            let whole = self.pages.iter().take_while(|page| page.live == u64::MAX).count();
            Gap { start: whole * 64, next_page: whole, pages }
        });
        let next_page = pages.min(gap.next_page + PAGES_IN_A_STEP + 2 * (pages - gap.pages));
        let start = (gap.next_page..next_page)
            .fold(gap.start, |start, number| self.move_page(number, start, &mut moved));
        for number in gap.start / 64..start.div_ceil(64) {
            let Page { live, involved, .. } = self.pages[number];
            let entries = &self.entries[number * 64..start.min(number * 64 + 64)];
            self.pages[number] = Page { live, involved, ..Page::of(entries) };
        }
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
        if let Some(last) = self.pages.get_mut(start / 64) {
            last.involved &= last.live;
        }
    }

    /// Moves the live tasks of a page to the positions from `to` on, and gives the next free one.
    fn move_page(
        &mut self,
        number: usize,
        mut to: usize,
        moved: &mut impl FnMut(Task, u64, u32),
    ) -> usize {
        let Page { mut live, involved, .. } = self.pages[number];
        let queued = self.queues.each_ref().map(|queue| queue.word(number));
        self.pages[number].live = 0;
        self.queues.iter_mut().for_each(|queue| queue.edit().remove((number, u64::MAX)));
        // Most are plain, so all begin as that.
        let span = ((1u128 << live.count_ones()) - 1) << (to % 64);
        for (number, bits) in [(to / 64, span as u64), (to / 64 + 1, (span >> 64) as u64)] {
            if bits != 0 {
                let page = &mut self.pages[number];
                (page.live, page.involved) = (page.live | bits, page.involved & !bits);
                self.queues[Queue::Tick as usize].edit().insert((number, bits));
            }
        }
        while live != 0 {
            let (entries, tasks) = (&mut self.entries[..], &mut self.tasks[..]);
            let offset = loop {
                let offset = take_lowest(&mut live);
                let from = number * 64 + offset as usize;
                entries.copy_within(from..from + 1, to);
                tasks.copy_within(from..from + 1, to);
                to += 1;
                if !tasks[from].is_plain() {
                    break offset;
                } else if live == 0 {
                    return to;
                }
            };
            let position = to as u32 - 1;
            self.leave(Queue::Tick, position);
            for (queue, word) in self.queues.iter_mut().zip(queued) {
                if word >> offset & 1 != 0 {
                    queue.edit().insert(locate(position));
                }
            }
            self.set_involved(position, involved >> offset & 1 != 0);
            moved(self.tasks[to - 1], self.entries[to - 1].serial(), position);
        }
        to
    }
}

impl Books {
    /// Goes on with a lane's compaction, or begins one if most of it has ended. Handles change, so
    /// it is not for use during a pass.
    #[inline]
    pub fn compact(&mut self, number: usize) {
        let Lane { entries, ended, gap, .. } = &self.lanes[number];
        if *ended * 2 > entries.len() || gap.is_some() {
            self.compact_now(number);
        }
    }

    fn compact_now(&mut self, number: usize) {
        let Self { lanes, wheels, solo, lists, extras, .. } = self;
        lanes[number].compact(|task, serial, position| {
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
        });
    }
}
