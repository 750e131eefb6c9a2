//! The table of tasks, in the order in which they are resumed, and which of them are due.
//!
//! A task is a spawned coroutine without its machine. Tasks lie in lanes: one, or in a grouped
//! scheduler one for each function. A lane is cut into pages of 64, and a page keeps a bit mask
//! for each thing that a tick has to know, so a crowd is handled 64 at a time.

mod passes;

use alloc::vec::Vec;

use super::record::{Flag, Record};
use crate::collections::bits::{BitSet, ones};
use crate::collections::reuse::reusing_clone;
use crate::ids::CoroutineId;

/// Where a task is in the table. It changes when the table is compacted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub lane: u16,
    pub position: u32,
}

impl Handle {
    #[inline(always)]
    pub fn bit(self) -> u64 {
        1 << (self.position % 64)
    }

    #[inline(always)]
    pub fn alone(self) -> Batch {
        Batch { lane: self.lane, page: self.position / 64, mask: self.bit() }
    }
}

/// Some of the tasks of one page.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Batch {
    pub lane: u16,
    pub page: u32,
    pub mask: u64,
}

impl Batch {
    #[inline(always)]
    pub fn task(self, offset: u32) -> Handle {
        Handle { lane: self.lane, position: self.page * 64 + offset }
    }

    #[inline(always)]
    pub fn first(self) -> Handle {
        self.task(self.mask.trailing_zeros())
    }

    #[inline(always)]
    pub fn with(self, mask: u64) -> Self {
        Self { mask, ..self }
    }

    /// Its tasks up to the first that is not in `class`.
    #[inline(always)]
    pub fn prefix_in(self, class: u64) -> Self {
        let others = self.mask & !class;
        self.with(self.mask & others.wrapping_sub(1) & !others)
    }

    pub fn tasks(self) -> impl Iterator<Item = Handle> {
        ones(self.mask).map(move |offset| self.task(offset))
    }
}

/// How the machines of a page lie in their pools.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Layout(u32);

impl Layout {
    /// They are of several functions.
    pub const MIXED: Self = Self(u32::MAX);
    /// They are of one function, in any order.
    const SCATTERED: Self = Self(u32::MAX - 1);

    /// The index of the machine of the page's first task, if the others follow it in order.
    #[inline(always)]
    pub fn first_index(self) -> Option<u32> {
        (self.0 < Self::SCATTERED.0).then_some(self.0)
    }
}

/// One cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Page {
    live: u64,
    /// Due in the next tick; or if paused, as soon as it is resumed.
    next: u64,
    /// Yet to run in the pass whose number is `pass`.
    todo: u64,
    /// Has run in that pass.
    ran: u64,
    /// Only waits for the next tick, or for a deadline that a branch keeps, and needs nothing but its
    /// clocks set up before its step.
    plain: u64,
    paused: u64,
    /// Has a clock of its own.
    shifted: u64,
    /// The low bits of the number of a pass.
    pass: u16,
    /// Whether any of its tasks may be tagged or watched, and so needs more work when it ends.
    has_flags: bool,
    layout: Layout,
}

impl Page {
    fn new(first_index: u32) -> Self {
        let [live, next, todo, ran, plain, paused, shifted] = [0; 7];
        Self {
            live,
            next,
            todo,
            ran,
            plain,
            paused,
            shifted,
            pass: 0,
            has_flags: false,
            layout: Layout(first_index),
        }
    }

    /// Forgets what belongs to an earlier pass.
    #[inline(always)]
    fn enter_pass(&mut self, pass: u32) {
        let pass = pass as u16;
        let kept = u64::from(self.pass == pass).wrapping_neg();
        (self.todo, self.ran, self.pass) = (self.todo & kept, self.ran & kept, pass);
    }
}

reusing_clone! {
    #[derive(Default)]
    struct Lane {
        records: Vec<Record>,
        pages: Vec<Page>,
        /// The pages that may have a bit in `next`.
        awake: BitSet,
        /// The pages that may have a bit in `todo`.
        pending: BitSet,
        /// During a compaction: each old page's `live`, and the new position of the first of those.
        moves: Vec<(u64, u32)>,
    }
}

/// Adds the task that follows `previous` to the layout of `page`.
#[inline(always)]
fn extend_layout(page: &mut Page, previous: Record, record: Record) {
    if previous.pool() != record.pool() {
        page.layout = Layout::MIXED;
    } else if previous.index() + 1 != record.index() {
        page.layout.0 = page.layout.0.max(Layout::SCATTERED.0);
    }
}

impl Lane {
    /// Closes the gaps that ended tasks have left.
    fn compact(&mut self) {
        self.moves.clear();
        self.awake.clear();
        let (mut len, mut page) = (0, Page::new(0));
        for number in 0..self.pages.len() {
            let old = self.pages[number];
            self.moves.push((old.live, len as u32));
            for from in ones(old.live) {
                let (record, to) = (self.records[number * 64 + from as usize], len as u32 % 64);
                if to == 0 {
                    page = Page::new(record.index());
                } else {
                    extend_layout(&mut page, self.records[len - 1], record);
                }
                let moved = |mask: u64| (mask >> from & 1) << to;
                page.has_flags |= old.has_flags;
                page.live |= 1 << to;
                page.next |= moved(old.next);
                page.plain |= moved(old.plain);
                if old.shifted != 0 {
                    page.paused |= moved(old.paused);
                    page.shifted |= moved(old.shifted);
                }
                self.records[len] = record;
                len += 1;
                if to == 63 {
                    self.pages[len / 64 - 1] = page;
                }
            }
        }
        if len % 64 != 0 {
            self.pages[len / 64] = page;
        }
        self.records.truncate(len);
        self.pages.truncate(len.div_ceil(64));
        for (number, _) in self.pages.iter().enumerate().filter(|(_, page)| page.next != 0) {
            self.awake.insert(number);
        }
    }
}

/// The first tasks that are due, with what is needed to decide how to resume them.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub batch: Batch,
    pub plain: u64,
    pub shifted: u64,
    pub layout: Layout,
    pub first: Record,
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Tasks {
        lanes: Vec<Lane>,
        running: usize,
        ended: usize,
        /// Counts ticks and phases, which are the passes over the table.
        pass: u32,
        is_ticking: bool,
        /// No lane before this one has a task that is due in this pass.
        cursor: usize,
    }
}

impl Tasks {
    /// How many are running.
    #[inline]
    pub fn len(&self) -> usize {
        self.running
    }

    #[inline]
    pub fn pass(&self) -> u32 {
        self.pass
    }

    #[inline(always)]
    pub fn is_ticking(&self) -> bool {
        self.is_ticking
    }

    pub fn add_lane(&mut self) {
        self.lanes.push(Lane::default());
    }

    #[inline(always)]
    pub fn record(&self, task: Handle) -> &Record {
        &self.lanes[usize::from(task.lane)].records[task.position as usize]
    }

    #[inline(always)]
    pub fn page_records(&self, batch: Batch) -> &[Record] {
        let rest = &self.lanes[usize::from(batch.lane)].records[batch.page as usize * 64..];
        &rest[..rest.len().min(64)]
    }

    #[inline(always)]
    pub fn record_mut(&mut self, task: Handle) -> &mut Record {
        &mut self.lanes[usize::from(task.lane)].records[task.position as usize]
    }

    #[inline(always)]
    fn page(&self, task: Handle) -> &Page {
        &self.lanes[usize::from(task.lane)].pages[task.position as usize / 64]
    }

    #[inline(always)]
    fn page_mut(&mut self, batch: Batch) -> &mut Page {
        &mut self.lanes[usize::from(batch.lane)].pages[batch.page as usize]
    }

    /// Whether all of `batch` are of one function. On a mixed page, the others may be asleep.
    #[inline(never)]
    pub fn has_one_pool(&self, batch: Batch) -> bool {
        let records = self.page_records(batch);
        let pool = records[batch.mask.trailing_zeros() as usize].pool();
        ones(batch.mask).all(|offset| records[offset as usize].pool() == pool)
    }

    /// See [`Layout::first_index`].
    #[inline(always)]
    pub fn first_index(&self, batch: Batch) -> Option<u32> {
        self.page(batch.task(0)).layout.first_index()
    }

    /// For a flag that matters when the task ends.
    pub fn set_flag(&mut self, task: Handle, flag: Flag) {
        self.record_mut(task).set(flag, true);
        self.page_mut(task.alone()).has_flags = true;
    }

    /// Whether any task of the page may have been given [such a flag](Self::set_flag).
    #[inline(always)]
    pub fn has_flags(&self, batch: Batch) -> bool {
        self.page(batch.task(0)).has_flags
    }

    /// Whether the next task of a lane begins a page.
    #[inline(always)]
    pub fn is_page_full(&self, lane: u16) -> bool {
        self.lanes[usize::from(lane)].records.len().is_multiple_of(64)
    }

    #[inline]
    pub fn id(&self, task: Handle) -> CoroutineId {
        CoroutineId::new(self.record(task).serial(), task.lane)
    }

    #[inline]
    pub fn is_live(&self, task: Handle) -> bool {
        self.page(task).live & task.bit() != 0
    }

    #[inline]
    pub fn is_paused(&self, task: Handle) -> bool {
        self.page(task).paused & task.bit() != 0
    }

    /// Whether it is due in the next tick, or would be if it were not paused.
    #[inline]
    pub fn is_awake(&self, task: Handle) -> bool {
        self.page(task).next & task.bit() != 0
    }

    pub fn find(&self, id: CoroutineId) -> Option<Handle> {
        let records = &self.lanes.get(usize::from(id.lane()))?.records;
        // Serial numbers rise by at least one, so it is no farther from the end than this.
        let behind = records.last()?.serial().checked_sub(id.serial())?;
        let first =
            (records.len() - 1).saturating_sub(usize::try_from(behind).unwrap_or(usize::MAX));
        let position = match records[first].serial() == id.serial() {
            true => first,
            false => {
                first
                    + records[first..].binary_search_by_key(&id.serial(), |it| it.serial()).ok()?
            }
        };
        Some(Handle { lane: id.lane(), position: position as u32 }).filter(|&t| self.is_live(t))
    }

    /// All that are running, in the order of resuming.
    pub fn iter(&self) -> impl Iterator<Item = Handle> {
        self.lanes.iter().zip(0..=u16::MAX).flat_map(|(members, lane)| {
            let pages = members.pages.iter().zip(0..);
            pages.flat_map(move |(&Page { live, .. }, page)| {
                Batch { lane, page, mask: live }.tasks()
            })
        })
    }

    /// Adds a task that waits for the next tick.
    #[inline(always)]
    pub fn push(&mut self, number: u16, record: Record) -> Handle {
        let lane = &mut self.lanes[usize::from(number)];
        let task = Handle { lane: number, position: lane.records.len() as u32 };
        let (page_number, offset) = (task.position as usize / 64, task.position % 64);
        if offset == 0 {
            lane.pages.push(Page::new(record.index()));
            lane.awake.grow(lane.pages.len());
            lane.pending.grow(lane.pages.len());
        }
        let page = &mut lane.pages[page_number];
        if let Some(&previous) = lane.records.last().filter(|_| offset != 0) {
            extend_layout(page, previous, record);
        }
        if page.next & !page.paused == 0 {
            lane.awake.insert(page_number);
        }
        page.live |= task.bit();
        page.next |= task.bit();
        page.plain |= task.bit();
        lane.records.push(record);
        self.running += 1;
        task
    }

    #[inline(always)]
    pub fn remove(&mut self, batch: Batch) {
        let (page, others) = (self.page_mut(batch), !batch.mask);
        debug_assert!(page.live & batch.mask == batch.mask);
        let count = batch.mask.count_ones() as usize;
        page.live &= others;
        page.next &= others;
        page.todo &= others;
        (self.running, self.ended) = (self.running - count, self.ended + count);
    }

    /// Sets whether a task that has just run is due in the next tick, and whether it is plain.
    #[inline(always)]
    pub fn set_next(&mut self, task: Handle, is_due: bool, is_plain: bool) {
        let (lane, bit) = (&mut self.lanes[usize::from(task.lane)], task.bit());
        let page = &mut lane.pages[task.position as usize / 64];
        page.next = if is_due { page.next | bit } else { page.next & !bit };
        page.plain = if is_plain { page.plain | bit } else { page.plain & !bit };
        if is_due {
            lane.awake.insert(task.position as usize / 64);
        }
    }

    /// Notes that a task has something to be told before its next step.
    #[inline]
    pub fn clear_plain(&mut self, task: Handle) {
        self.page_mut(task.alone()).plain &= !task.bit();
    }

    /// Whether so many have ended that a compaction pays for itself. A small table waits longer, as
    /// its gaps take little memory.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.ended > self.running + (3 * self.running).min(1 << 15) + self.lanes.len() + 256
    }

    /// Closes the gaps, between passes. Handles then have to be [renewed](Self::renewed).
    pub fn compact(&mut self) {
        self.lanes.iter_mut().for_each(Lane::compact);
        self.ended = 0;
    }

    /// Where a task is after the last compaction, given where it was before.
    pub fn renewed(&self, Handle { lane, position }: Handle) -> Handle {
        let (live, first) = self.lanes[usize::from(lane)].moves[position as usize / 64];
        Handle { lane, position: first + (live & ((1 << (position % 64)) - 1)).count_ones() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(count: u32) -> (Tasks, Vec<Handle>) {
        let mut tasks = Tasks::default();
        tasks.add_lane();
        let handles = (0..count).map(|n| tasks.push(0, Record::new(n.into(), 0, n))).collect();
        (tasks, handles)
    }

    #[test]
    fn one_that_is_woken_behind_the_others_runs_next_unless_it_has_run() {
        let (mut tasks, handles) = table(200);
        tasks.set_next(handles[3], false, false);
        tasks.begin_tick();
        let first = tasks.first_due().unwrap().batch;
        tasks.mark_run(first, false);
        tasks.wake(first.with(0b11000));
        assert!(tasks.first_due().unwrap().batch.tasks().eq([handles[3]]));
        assert!(tasks.is_awake(handles[4]) && !tasks.is_awake(handles[5]));
    }

    #[test]
    fn a_compaction_keeps_the_order_the_ids_and_the_masks() {
        let (mut tasks, mut handles) = table(1000);
        handles
            .extract_if(.., |task| task.position % 7 > 1)
            .for_each(|task| tasks.remove(task.alone()));
        tasks.pause(handles[70]);
        let ids: Vec<_> = handles.iter().map(|&task| tasks.id(task)).collect();
        tasks.compact();
        assert!(tasks.iter().eq(handles.iter().map(|&task| tasks.renewed(task))));
        assert!(tasks.iter().eq(ids.iter().filter_map(|&id| tasks.find(id))));
        assert!(
            tasks.iter().all(|t| tasks.is_awake(t) && tasks.is_paused(t) == (t.position == 70))
        );
    }
}
