//! The calls that resume coroutines, what lies between their steps, and what happens at a panic.

use alloc::boxed::Box;
use core::cmp::Reverse;

use super::clock::Times;
use super::lane::{Handle, Queue};
use super::ledger::Location;
use super::pool;
use crate::{Cause, CoroutineId, Ending, Fault, Scheduler};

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

impl<W: 'static> Scheduler<W> {
    pub(super) fn run_tick(&mut self, world: &mut W, elapsed: Times) {
        if self.casualty.take().is_some() {
            // The last call has unwound before it could.
            self.compact_all();
        }
        let ledger = &mut self.frame.ledger;
        (ledger.books.pass, ledger.spawns) = (ledger.books.pass.wrapping_add(1), 0);
        ledger.books.delta = elapsed[0];
        ledger.books.advance(elapsed);
        if !core::mem::take(&mut ledger.books.end_of_frame_was_called) {
            ledger.skip_phase(Queue::EndOfFrame);
        }
        self.guarded(world, Some(Queue::Tick), |this, world| this.sweep(world, Queue::Tick, 0));
        self.compact_all();
    }

    pub(super) fn run_phase(&mut self, world: &mut W, phase: Queue, delta: u64) {
        let books = &mut self.frame.ledger.books;
        books.pass = books.pass.wrapping_add(1);
        let spared = books.stopped.len();
        self.guarded(world, Some(phase), |this, world| {
            this.frame.ledger.books.delta = delta;
            this.sweep(world, phase, spared);
        });
        self.compact_all();
    }

    /// Does what the last step left to do: takes in new machines, reports faults, cleans up after
    /// the stopped (but for the first `spared`), and resumes those that were woken after their turn.
    pub(super) fn catch_up(&mut self, world: &mut W, spared: usize) {
        loop {
            self.step_hook.iter().for_each(|hook| hook(world, &mut self.frame));
            if !self.frame.full_inboxes.is_empty() {
                self.take_in_arrivals();
                self.end_waste();
            }
            let ledger = &mut self.frame.ledger;
            (ledger.interrupted, ledger.dirty) = (false, false);
            if let Some(fault) = ledger.faults.pop_front() {
                self.report(world, fault);
            } else if let Some(stopped) = ledger.books.stopped.remove(spared) {
                ledger.cleaning = Some(stopped);
                self.pools[usize::from(stopped.pool)].stop(world, &mut self.frame, stopped.index);
                self.frame.ledger.cleaning = None;
                self.frame.ledger.books.free_place(stopped.pool, stopped.index);
            } else if let Some(Reverse(task)) = ledger.late.pop() {
                // A pause and a resume can queue it twice.
                while ledger.late.peek() == Some(&Reverse(task)) {
                    ledger.late.pop();
                }
                if ledger.books.is_awake(task) {
                    self.run_now(world, task);
                }
            } else {
                return;
            }
        }
    }

    fn take_in_arrivals(&mut self) {
        while let Some(number) = self.frame.full_inboxes.pop() {
            self.frame.inboxes[usize::from(number)]
                .move_arrivals(pool::slot(&mut self.pools, number));
        }
    }

    pub(super) fn run_first_step(&mut self, world: &mut W, id: CoroutineId) {
        self.compact(id.lane().into()..usize::from(id.lane()) + 1);
        let ledger = &mut self.frame.ledger;
        let last = ledger.books.lanes[usize::from(id.lane())].entries.len() as u32 - 1;
        let mut task = Some(Handle { lane: id.lane(), position: last });
        (ledger.interrupted, ledger.dirty) = (false, false);
        self.guarded(world, None, |this, world| {
            task.take().into_iter().for_each(|task| this.run_now(world, task));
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
        self.frame.ledger.settle_postponed();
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
            self.pools[usize::from(number)].name(index).unwrap_or(function),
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
            self.pools[usize::from(number)].discard(index);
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
