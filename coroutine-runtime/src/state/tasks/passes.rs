//! Which tasks are due in a tick or a phase, and which have had their turn.

use super::{Batch, Due, Handle, Lane, Page, Tasks};
use crate::collections::bits::take_lowest;
use crate::state::record::{Flag, Record, Sleep};

impl Tasks {
    /// Has them run in this tick, unless they already have; otherwise in the next.
    #[inline(always)]
    pub fn wake(&mut self, batch: Batch) {
        let lane = &mut self.lanes[usize::from(batch.lane)];
        let (page, mut later) = (&mut lane.pages[batch.page as usize], batch.mask);
        debug_assert!(batch.mask & !page.live == 0);
        if self.is_ticking {
            page.enter_pass(self.pass);
            later &= page.ran | page.paused;
            page.todo |= batch.mask & !later;
            lane.pending.insert(batch.page as usize);
            self.cursor = self.cursor.min(batch.lane.into());
        }
        if later != 0 {
            page.next |= later;
            lane.awake.insert(batch.page as usize);
        }
    }

    /// [`wake`](Self::wake) for one that is not paused, before anything has run in the tick.
    #[inline(always)]
    pub fn wake_sleeper(&mut self, task: Handle) {
        let lane = &mut self.lanes[usize::from(task.lane)];
        let page = &mut lane.pages[task.position as usize / 64];
        page.enter_pass(self.pass);
        debug_assert!(page.live & !page.paused & !page.ran & task.bit() != 0);
        page.todo |= task.bit();
        if page.plain & task.bit() != 0 {
            lane.records[task.position as usize].set_sleep(Sleep::NextTick);
        }
        lane.pending.insert(task.position as usize / 64);
    }

    /// Has one that is due in the next tick run in this one, if it can.
    pub fn bring_forward(&mut self, task: Handle) {
        self.page_mut(task.alone()).next &= !task.bit();
        self.wake(task.alone());
    }

    /// Notes that a task has clocks of its own.
    pub fn shift(&mut self, task: Handle) {
        self.record_mut(task).set(Flag::Shifted, true);
        self.page_mut(task.alone()).shifted |= task.bit();
        self.clear_plain(task);
    }

    /// Gives whether its turn in this tick had yet to come. That turn is kept for it.
    pub fn pause(&mut self, task: Handle) -> bool {
        self.shift(task);
        let (pass, is_ticking) = (self.pass, self.is_ticking);
        let page = self.page_mut(task.alone());
        page.enter_pass(pass);
        let turn = if is_ticking { page.todo & task.bit() } else { 0 };
        page.paused |= task.bit();
        (page.todo, page.next) = (page.todo & !turn, page.next | turn);
        turn != 0
    }

    /// In a phase, it gets its turn unless that `has_passed`.
    pub fn unpause(&mut self, task: Handle, has_passed: bool) {
        let pass = self.pass;
        let page = self.page_mut(task.alone());
        page.enter_pass(pass);
        page.paused &= !task.bit();
        if has_passed {
            page.todo &= !task.bit();
        } else if page.todo & task.bit() != 0 {
            self.add_to_phase(task.alone());
        }
        if self.is_awake(task) {
            self.bring_forward(task);
        }
    }

    pub fn begin_tick(&mut self) {
        self.begin_partial_tick();
        for Lane { pages, awake, pending, .. } in &mut self.lanes {
            pending.append(awake);
            pending.all(|number| {
                let page = &mut pages[number];
                (page.todo, page.ran, page.pass) = (page.next & !page.paused, 0, self.pass as u16);
                page.next &= page.paused;
                true
            });
        }
    }

    /// Begins a tick in which only those are due that are woken or brought forward.
    pub fn begin_partial_tick(&mut self) {
        self.begin_phase();
        self.is_ticking = true;
    }

    /// Takes a task out of this pass. In a tick, it is due in the next one instead.
    pub fn put_off(&mut self, task: Handle) {
        self.page_mut(task.alone()).todo &= !task.bit();
        if self.is_ticking {
            self.set_next(task, true, false);
        }
    }

    pub fn begin_phase(&mut self) {
        (self.pass, self.cursor) = (self.pass.wrapping_add(1), 0);
        // A page would otherwise take an old pass with the same low bits for this one.
        if self.pass as u16 == 0 {
            let pages = self.lanes.iter_mut().flat_map(|lane| &mut lane.pages);
            pages.for_each(|page| (page.todo, page.ran) = (0, 0));
        }
    }

    pub fn add_to_phase(&mut self, batch: Batch) {
        let lane = &mut self.lanes[usize::from(batch.lane)];
        let page = &mut lane.pages[batch.page as usize];
        page.enter_pass(self.pass);
        page.todo |= batch.mask;
        lane.pending.insert(batch.page as usize);
    }

    /// Those of `batch` that are not due in the next tick.
    pub fn asleep(&self, batch: Batch) -> Batch {
        batch.with(batch.mask & !self.page(batch.first()).next)
    }

    /// If a panic has cut a tick short, those that have not had their turn have it in the next.
    pub fn end_pass(&mut self) {
        for Lane { pages, awake, pending, .. } in self.lanes.iter_mut().skip(self.cursor) {
            while let Some(number) = pending.pop_first() {
                let todo = core::mem::take(&mut pages[number].todo);
                if self.is_ticking {
                    pages[number].next |= todo;
                    awake.insert(number);
                }
            }
        }
        self.is_ticking = false;
        // The turns that paused tasks have missed in a phase lapse with it.
        self.begin_phase();
    }

    /// Those that are due in this pass, on the first page that has any.
    #[inline(always)]
    pub fn first_due(&mut self) -> Option<Due> {
        loop {
            let lane = self.lanes.get_mut(self.cursor)?;
            let Some(number) = lane.pending.first() else {
                self.cursor += 1;
                continue;
            };
            let &Page { todo, paused, plain, shifted, layout, .. } = &lane.pages[number];
            let batch =
                Batch { lane: self.cursor as u16, page: number as u32, mask: todo & !paused };
            if batch.mask != 0 {
                let first = lane.records[batch.first().position as usize];
                return Some(Due { batch, plain, shifted, layout, first });
            }
            lane.pending.remove(number);
        }
    }

    /// How many pages after that of `batch`, up to `most`, are all plain and due, and have machines of
    /// the same function that follow its own in the pool.
    #[inline]
    pub fn run_length(&self, batch: Batch, most: usize) -> u32 {
        let (lane, number) = (&self.lanes[usize::from(batch.lane)], batch.page as usize);
        let (mut index, pool) = (lane.pages[number].layout.0, lane.records[number * 64].pool());
        let mut next = number + 1;
        while let Some(page) = lane.pages.get(next).filter(|_| next <= number + most) {
            index += 64;
            let is_whole =
                (page.todo & page.plain & !page.shifted, page.pass) == (u64::MAX, self.pass as u16);
            if !is_whole || page.layout.0 != index || lane.records[next * 64].pool() != pool {
                break;
            }
            next += 1;
        }
        (next - number - 1) as u32
    }

    /// Shows `visit` the tasks that are due in this pass, in order, until it gives false. It stops
    /// at the end of the lane, and before a page that is crowded with plain ones.
    #[inline(always)]
    pub fn visit_due(&self, mut visit: impl FnMut(Handle, &Record) -> bool) {
        let lane = &self.lanes[self.cursor];
        lane.pending.all(|number| {
            let page = &lane.pages[number];
            let batch = Batch {
                lane: self.cursor as u16,
                page: number as u32,
                mask: page.todo & !page.paused,
            };
            let mut rest = batch.mask;
            if rest & !page.plain == 0 && rest.count_ones() > 8 {
                return false;
            }
            while rest != 0 {
                let task = batch.task(take_lowest(&mut rest));
                if !visit(task, &lane.records[task.position as usize]) {
                    return false;
                }
            }
            true
        });
    }

    /// Notes that they have had their turn, and if they `stay` that they are due in the next tick.
    #[inline(always)]
    pub fn mark_run(&mut self, batch: Batch, stay: bool) {
        let lane = &mut self.lanes[usize::from(batch.lane)];
        let page = &mut lane.pages[batch.page as usize];
        (page.todo, page.ran) = (page.todo & !batch.mask, page.ran | batch.mask);
        lane.pending.remove_if(batch.page as usize, page.todo == 0);
        if stay {
            page.next |= batch.mask;
            lane.awake.insert(batch.page as usize);
        }
    }

    /// Notes that the first few due tasks of a lane have had their turn. Gives the lane's records.
    #[inline(always)]
    pub fn mark_all_run(
        &mut self,
        lane: u16,
        positions: impl Iterator<Item = u32>,
    ) -> &mut [Record] {
        let (lane, mut last) = (&mut self.lanes[usize::from(lane)], 0);
        for position in positions {
            last = position as usize / 64;
            let (page, bit) = (&mut lane.pages[last], 1 << (position % 64));
            (page.todo, page.ran) = (page.todo & !bit, page.ran | bit);
        }
        lane.pending.remove_below(last);
        &mut lane.records
    }
}
