//! The bookkeeping for *quiet* machines, which use the frame for nothing but the delta. They cannot
//! tell that it is done later, for many at once, as long as that is before any other machine runs.

use super::batch::Stack;
use super::bits::locate;
use super::clock::{Clock, Deadline};
use super::lane::{Handle, Lane};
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
    }

    /// After a quiet step whose bookkeeping cannot wait.
    #[cold]
    pub fn begin_late_turn(&mut self) {
        self.settle_postponed();
        self.begin_turn();
    }

    fn end_finished(&mut self) {
        let (mut finished, lane) =
            (core::mem::take(&mut self.postponed.finished), self.current.lane);
        let positions = finished.items().iter().copied();
        let tasks = &self.books.lanes[usize::from(lane)].tasks[..];
        if !positions.clone().all(|position| tasks[position as usize].is_plain()) {
            positions
                .clone()
                .for_each(|position| self.release(Handle { lane, position }, Ending::Completed));
        }
        self.books.lanes[usize::from(lane)].end(positions);
        let (entries, shelves) =
            (&self.books.lanes[usize::from(lane)].entries[..], &mut self.books.shelves[..]);
        for entry in finished.items().iter().map(|&position| entries[position as usize]) {
            shelves[usize::from(entry.pool())].free.push(entry.index);
        }
        self.books.running -= core::mem::take(&mut finished.len);
        self.postponed.finished = finished;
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
