//! The bookkeeping for *quiet* machines, which use the frame for nothing but the delta. They cannot
//! tell that it is done later, for many at once, as long as that is before any other machine runs.

use super::batch::{ENOUGH, Stack};
use super::bits::locate;
use super::clock::{Clock, Deadline};
use super::lane::{Handle, Lane, Page, Queue, Row};
use super::ledger::{Books, Ledger};
use super::task::Status;
use crate::Ending;
use crate::wait::Until;

/// All are of the current lane.
#[derive(Default)]
pub(crate) struct Postponed {
    /// The waits that have been yielded and not begun, by position.
    pub waits: Stack<(u32, Until)>,
    /// The positions of those that have finished and been dropped, but are still on the books.
    pub finished: Stack<u32>,
    /// The same for plain ones in the current [`Row`], as bits.
    pub finished_in_row: u64,
}

impl Postponed {
    #[inline]
    pub fn make_room(&mut self, coroutines: usize) {
        self.waits.make_room(coroutines, (0, Until::NextFrame));
        self.finished.make_room(coroutines, 0);
    }
}

impl Ledger {
    #[inline(always)]
    pub fn settle_postponed(&mut self) {
        if self.postponed.waits.len > 0 {
            self.begin_waits();
        }
        if self.postponed.finished.len > 0 {
            self.end_finished();
        }
        if self.postponed.finished_in_row != 0 {
            self.end_finished_in_row();
        }
    }

    /// After a quiet step whose bookkeeping cannot wait.
    #[cold]
    pub fn begin_late_turn(&mut self) {
        self.settle_postponed();
        self.begin_turn();
    }

    fn end_finished(&mut self) {
        for at in 0..self.postponed.finished.len {
            let task = Handle { position: self.postponed.finished.items()[at], ..self.current };
            let entry = self.books.entry(task);
            self.end(task, Ending::Completed);
            self.books.free_place(entry.pool(), entry.index);
        }
        self.postponed.finished.len = 0;
    }

    #[inline(always)]
    fn end_finished_in_row(&mut self) {
        let (bits, books) = (core::mem::take(&mut self.postponed.finished_in_row), &mut self.books);
        let (number, count) = (self.current.position as usize / 64, bits.count_ones());
        let lane = &mut books.lanes[usize::from(self.current.lane)];
        let Page { pool, first_index, .. } = lane.pages[number];
        lane.end((number, bits), count);
        books.free_places(pool as u16, first_index, bits, count);
        books.running -= count as usize;
    }

    /// After the current row: the next page, if that is a row of the same pool too.
    pub fn next_row(&mut self) -> Option<Row> {
        let has_finished = self.postponed.finished_in_row != 0;
        if has_finished {
            self.end_finished_in_row();
        }
        let (lane, number) =
            (&self.books.lanes[usize::from(self.current.lane)], self.current.position / 64);
        let (next, due) = lane.queues[Queue::Tick as usize].first_from(number * 64 + 64)?;
        let page = &lane.pages[next];
        // A run is faster for a whole page, unless some of it finish.
        let goes_on = page.pool == lane.pages[number as usize].pool
            && (has_finished || due != u64::MAX)
            && self.postponed.waits.len.max(self.postponed.finished.len) < ENOUGH;
        page.row(next, due).filter(|_| goes_on)
    }

    fn begin_waits(&mut self) {
        let (current, mut waits) = (self.current, core::mem::take(&mut self.postponed.waits));
        let mut rest = waits.items();
        while let [(position, until), after @ ..] = self.books.repeat_waits(current.lane, rest) {
            (self.current.position, rest) = (*position, after);
            self.begin_turn();
            self.suspend(*until, "");
        }
        waits.len = 0;
        (self.current, self.postponed.waits) = (current, waits);
    }
}

impl Books {
    /// Begins waits as long as each is of the same kind as the one that has just ended: on the same
    /// signal, or in game time. Crowds loop in these ways, which leave most records as they are.
    fn repeat_waits<'a>(&mut self, lane: u16, mut waits: &'a [(u32, Until)]) -> &'a [(u32, Until)] {
        let Self { lanes, wheels: [wheel, ..], solo, now: [now, ..], pass, .. } = self;
        let Lane { tasks, queues: [awake, ..], .. } = &mut lanes[usize::from(lane)];
        let (tasks, mut awake, now) = (&mut tasks[..], awake.edit(), *now);
        while let &[(position, until), ref after @ ..] = waits {
            let task = Handle { lane, position };
            match until {
                Until::Signal(signal) if solo.renew(signal.0, task, *pass) => {}
                Until::Time(length @ 1..) => {
                    let state = &mut tasks[position as usize];
                    if state.status != Status::Expired || state.clock() != Clock::Game {
                        break;
                    }
                    let Some(deadline) = Deadline::after(now, length, state.lateness(now)) else {
                        break;
                    };
                    (state.status, state.link) = (Status::Sleeping, wheel.insert(task, deadline));
                }
                _ => break,
            }
            awake.remove(locate(position));
            waits = after;
        }
        waits
    }
}
