//! The loops that resume coroutines, and what happens when one of them panics.

use alloc::boxed::Box;
use core::cmp::Reverse;

use super::NONE;
use super::batch;
use super::bits::take_lowest;
use super::clock::Times;
use super::lane::{Handle, Queue};
use super::ledger::Location;
use super::pool::{self, Erased};
use super::task::Entry;
use crate::wait::Until;
use crate::{Cause, CoroutineId, Ending, Fault, Frame, Scheduler};

const HAS_POOL: &str = "a coroutine has a pool";

/// Puts the scheduler in order if the code that it guards unwinds.
struct Recovery<'a, W: 'static>(&'a mut Scheduler<W>);

impl<W: 'static> Drop for Recovery<'_, W> {
    fn drop(&mut self) {
        self.0.recover();
    }
}

/// Ends a pass, however it is left. The second field is the delta to go back to.
struct Passing<'a, W>(&'a mut Scheduler<W>, u64);

impl<W> Drop for Passing<'_, W> {
    fn drop(&mut self) {
        let ledger = &mut self.0.frame.ledger;
        (ledger.pass, ledger.books.delta, ledger.frontier) = (None, self.1, Handle::default());
        ledger.late.clear();
    }
}

#[inline(always)]
fn pool<W>(pools: &mut [pool::Slot<W>], pool: u16) -> &mut Erased<W> {
    pools[usize::from(pool)].as_mut().expect(HAS_POOL)
}

#[inline(always)]
fn resume_current<W>(pools: &mut [pool::Slot<W>], world: &mut W, frame: &mut Frame<W>) {
    let entry = frame.ledger.books.entry(frame.ledger.current);
    let pool = pool(pools, entry.pool());
    if (pool.resume_one)(pool, world, frame, entry.index)
        && !frame.ledger.can_stay(Until::NextFrame)
    {
        frame.ledger.suspend(Until::NextFrame, "");
    }
}

/// Resumes the current coroutine and those after it, until one does more than wait for a frame.
#[inline(never)]
fn resume_row<W>(
    pools: &mut [pool::Slot<W>],
    world: &mut W,
    frame: &mut Frame<W>,
    entries: &[Entry; 64],
) {
    // The processor cannot predict these calls, so it at least gets each address a call early.
    let mut resume = pool(pools, entries[0].pool()).resume_one;
    for pair in entries.windows(2) {
        let now = core::mem::replace(&mut resume, pool(pools, pair[1].pool()).resume_one);
        if !now(pool(pools, pair[0].pool()), world, frame, pair[0].index) {
            return;
        }
        frame.ledger.current.position += 1;
    }
    resume(pool(pools, entries[63].pool()), world, frame, entries[63].index);
}

impl<W: 'static> Scheduler<W> {
    pub(super) fn run_tick(&mut self, world: &mut W, elapsed: Times) {
        let ledger = &mut self.frame.ledger;
        (0..ledger.books.lanes.len()).for_each(|lane| ledger.books.compact(lane));
        (ledger.books.pass, ledger.spawns) = (ledger.books.pass.wrapping_add(1), 0);
        ledger.books.delta = elapsed[0];
        ledger.books.advance(elapsed);
        if !core::mem::take(&mut ledger.books.end_of_frame_was_called) {
            ledger.skip_phase(Queue::EndOfFrame);
        }
        self.guarded(world, Some(Queue::Tick), |this, world| this.sweep(world, Queue::Tick, 0));
    }

    pub(super) fn run_phase(&mut self, world: &mut W, phase: Queue, delta: u64) {
        let books = &mut self.frame.ledger.books;
        books.pass = books.pass.wrapping_add(1);
        let spared = books.stopped.len();
        self.guarded(world, Some(phase), |this, world| {
            this.frame.ledger.books.delta = delta;
            this.sweep(world, phase, spared);
        });
    }

    /// Resumes all in `queue`, from the frontier on.
    fn sweep(&mut self, world: &mut W, queue: Queue, spared: usize) {
        self.catch_up(world, spared);
        let ledger = &mut self.frame.ledger;
        // What has been gathered is lost at an interruption, so after one the batches start small.
        let mut enough = batch::LONGEST;
        self.stand_in.ledger.books.delta = ledger.books.delta;
        loop {
            let ledger = &mut self.frame.ledger;
            let Handle { lane: number, position } = ledger.frontier;
            let Some(lane) = ledger.books.lanes.get(usize::from(number)) else { return };
            let Some((page, due)) = lane.queues[queue as usize].first_from(position) else {
                if usize::from(number) + 1 == ledger.books.lanes.len() {
                    return;
                }
                ledger.frontier = Handle { lane: number + 1, position: 0 };
                continue;
            };
            let only = lane.pages[page].pool;
            (ledger.current.lane, ledger.stepping) = (number, true);
            if self.step_hook.is_some() {
                self.run_alone(
                    world,
                    Handle { lane: number, position: page as u32 * 64 + due.trailing_zeros() },
                );
                self.frame.ledger.interrupt();
            } else if queue == Queue::Tick && lane.pages[page].fits_a_run(due) {
                let run = lane.run(page);
                pool(&mut self.pools, only as u16).resume_run(world, &mut self.frame, run);
            } else if only != NONE
                && let pool = pool(&mut self.pools, only as u16)
                && pool.is_quiet
            {
                ledger.batch.make_room(ledger.books.running);
                ledger.batch.gather(lane, queue, (page, due), enough);
                pool.resume_quietly(world, &mut self.stand_in, ledger, queue);
                ledger.settle_batch();
            } else {
                self.resume_page(world, queue, page, due);
            }
            let ledger = &mut self.frame.ledger;
            (ledger.stepping, ledger.frontier.position) = (false, ledger.current.position + 1);
            enough = if ledger.interrupted { 1 } else { batch::LONGEST.min(enough * 2) };
            if ledger.interrupted {
                self.catch_up(world, spared);
            }
        }
    }

    /// Resumes those of a page that are `due`, whatever their functions, until the frame is interrupted.
    #[inline(never)]
    fn resume_page(&mut self, world: &mut W, queue: Queue, page: usize, mut due: u64) {
        let Self { frame, pools, .. } = self;
        let (lane, base) = (frame.ledger.books.lane(frame.ledger.current), page as u32 * 64);
        let (entries, involved) = (&lane.entries[page * 64..], lane.pages[page].involved);
        if queue == Queue::Tick && due & !involved == u64::MAX {
            let entries = *entries.first_chunk().expect("the page is full");
            frame.ledger.current.position = base;
            return resume_row(pools, world, frame, &entries);
        }
        while due != 0 && !frame.ledger.interrupted {
            let (offset, ledger) = (take_lowest(&mut due), &mut frame.ledger);
            ledger.current.position = base + offset;
            if involved >> offset & 1 != 0 {
                ledger.begin_turn();
            }
            resume_current(pools, world, frame);
        }
    }

    fn run_alone(&mut self, world: &mut W, task: Handle) {
        let ledger = &mut self.frame.ledger;
        // It may not be awake, which a wait for the next frame then has to see to.
        (ledger.current, ledger.stepping, ledger.dirty) = (task, true, true);
        ledger.begin_turn();
        resume_current(&mut self.pools, world, &mut self.frame);
        self.frame.ledger.stepping = false;
    }

    /// Does what the last step left to do: takes in new machines, reports faults, cleans up after
    /// the stopped (but for the first `spared`), and resumes those that were woken after their turn.
    pub(super) fn catch_up(&mut self, world: &mut W, spared: usize) {
        loop {
            self.step_hook.iter().for_each(|hook| hook(world, &mut self.frame));
            self.take_in_arrivals();
            let ledger = &mut self.frame.ledger;
            (ledger.interrupted, ledger.dirty) = (false, false);
            if let Some(fault) = ledger.faults.pop_front() {
                self.report(world, fault);
            } else if let Some(stopped) = ledger.books.stopped.remove(spared) {
                ledger.cleaning = Some(stopped);
                pool(&mut self.pools, stopped.pool).stop(world, &mut self.frame, stopped.index);
                self.frame.ledger.cleaning = None;
                self.frame.ledger.books.free_place(stopped.pool, stopped.index);
            } else if let Some(Reverse(task)) = ledger.late.pop() {
                // A pause and a resume can queue it twice.
                while ledger.late.peek() == Some(&Reverse(task)) {
                    ledger.late.pop();
                }
                if ledger.books.is_awake(task) {
                    self.run_alone(world, task);
                }
            } else {
                return;
            }
        }
    }

    fn take_in_arrivals(&mut self) {
        while let Some(number) = self.frame.full_inboxes.pop() {
            pool(&mut self.frame.inboxes, number)
                .move_arrivals(pool::slot(&mut self.pools, number));
        }
    }

    pub(super) fn run_first_step(&mut self, world: &mut W, id: CoroutineId) {
        let ledger = &mut self.frame.ledger;
        ledger.books.compact(id.lane().into());
        let last = ledger.books.lanes[usize::from(id.lane())].entries.len() as u32 - 1;
        let mut task = Some(Handle { lane: id.lane(), position: last });
        (ledger.interrupted, ledger.dirty) = (false, false);
        self.guarded(world, None, |this, world| {
            task.take().into_iter().for_each(|task| this.run_alone(world, task));
            this.catch_up(world, usize::MAX);
        });
    }

    /// Runs `work` as a pass. After a panic that the handler takes, it is called again to go on.
    pub(super) fn guarded(
        &mut self,
        world: &mut W,
        pass: Option<Queue>,
        mut work: impl FnMut(&mut Self, &mut W),
    ) {
        self.frame.ledger.pass = pass;
        let delta = self.frame.ledger.books.delta;
        let this = Passing(self, delta);
        let mut attempt = |this: &mut Self, world: &mut W| {
            let recovery = Recovery(this);
            work(recovery.0, world);
            core::mem::forget(recovery);
        };
        #[cfg(feature = "std")]
        while this.0.handler.is_some() {
            let Err(payload) =
                std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| attempt(this.0, world)))
            else {
                return;
            };
            // With no casualty, it was the handler that panicked.
            let Some(fault) = this.0.casualty.take() else { std::panic::resume_unwind(payload) };
            this.0.frame.ledger.faults.push_front(Fault { cause: Cause::Panic(payload), ..fault });
        }
        attempt(this.0, world);
    }

    /// Ends the coroutine that is panicking, without its `defer!`s.
    fn recover(&mut self) {
        self.frame.ledger.settle_batch();
        self.take_in_arrivals();
        let (task, ledger) = (self.frame.ledger.current, &mut self.frame.ledger);
        let Some(Location { id, pool: number, index }) =
            ledger.cleaning.or(ledger.stepping.then(|| ledger.books.location(task)))
        else {
            self.casualty = None;
            return;
        };
        let function = ledger.books.shelves[usize::from(number)].name;
        self.casualty = Some(ledger.fault(
            pool(&mut self.pools, number).name(index).unwrap_or(function),
            Cause::Panic(Box::new(())),
        ));
        let mut owns_place = ledger.cleaning.take().is_some();
        if core::mem::take(&mut ledger.stepping) {
            if ledger.pass.is_some() {
                ledger.frontier =
                    ledger.frontier.max(Handle { position: task.position + 1, ..task });
            }
            if !ledger.books.is_live(task) {
                let queued = ledger.books.stopped.iter().rposition(|stopped| stopped.id == id);
                owns_place =
                    queued.and_then(|queued| ledger.books.stopped.remove(queued)).is_some();
            } else {
                ledger.end(task, Ending::Panicked);
                owns_place = true;
            }
        }
        ledger.end_turn();
        if owns_place {
            ledger.books.free_place(number, index);
            pool(&mut self.pools, number).discard(index);
        }
    }

    fn report(&mut self, world: &mut W, fault: Fault) {
        match &mut self.handler {
            Some(handler) => handler(world, fault),
            #[cfg(feature = "std")]
            None => std::eprintln!("{fault}"),
            #[cfg(not(feature = "std"))]
            None => panic!("{fault}"),
        }
    }
}
