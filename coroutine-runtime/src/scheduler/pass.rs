//! The loops that resume coroutines, and what happens when one of them panics.

use alloc::boxed::Box;
use core::cmp::Reverse;

use super::clock::Times;
use super::lane::{Handle, Status, Task};
use super::ledger::{Pass, Stopped};
use super::map::{Key, Topic};
use super::pool::{self, Pool};
use crate::{Cause, CoroutineId, Ending, Fault, Scheduler};

const HAS_POOL: &str = "a coroutine has a pool";
/// In pages.
const BATCH: usize = 256;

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
        (ledger.pass, ledger.books.delta, ledger.frontier) =
            (Pass::None, self.1, Handle::default());
        ledger.late.clear();
    }
}

fn pool<W>(pools: &mut [pool::Slot<W>], pool: u16) -> &mut dyn Pool<W> {
    pools[usize::from(pool)].as_deref_mut().expect(HAS_POOL)
}

impl<W: 'static> Scheduler<W> {
    pub(super) fn run_tick(&mut self, world: &mut W, elapsed: Times) {
        let ledger = &mut self.frame.ledger;
        (0..ledger.books.lanes.len()).for_each(|lane| ledger.compact(lane));
        (ledger.books.pass, ledger.spawns) = (ledger.books.pass.wrapping_add(1), 0);
        ledger.books.delta = elapsed[0];
        ledger.books.advance(elapsed);
        if !core::mem::take(&mut ledger.books.end_of_frame_was_called) {
            ledger.fire(Key(Topic::EndOfFrame, 0), Ending::Completed);
        }
        self.guarded(world, Pass::Tick, Self::sweep);
    }

    /// Resumes all that are awake, from the frontier on.
    fn sweep(&mut self, world: &mut W) {
        self.catch_up(world, 0);
        // What has been gathered is lost at an interruption, so after one the batches start small.
        let mut most = BATCH;
        let ledger = &mut self.frame.ledger;
        ledger.postponed.reserve(ledger.books.running.min(BATCH * 64));
        self.batch.clear();
        self.batch.reserve(BATCH);
        loop {
            let ledger = &mut self.frame.ledger;
            let Handle { lane: number, position } = ledger.frontier;
            let Some(lane) = ledger.books.lanes.get(usize::from(number)) else { return };
            if position as usize >= lane.tasks.len() {
                if usize::from(number) + 1 == ledger.books.lanes.len() {
                    return;
                }
                ledger.frontier = Handle { lane: number + 1, position: 0 };
                continue;
            }
            (ledger.current.lane, ledger.stepping) = (number, true);
            let next = if self.step_hook.is_some() {
                self.batch.clear();
                let next = lane.gather(position, 1, &mut self.batch);
                if let Some((position, _)) = self.batch.first().and_then(|due| due.tasks().next()) {
                    self.run_alone(world, Handle { lane: number, position });
                    self.frame.ledger.interrupt();
                }
                next
            } else if let Some(run) = lane.run(position) {
                pool(&mut self.pools, run.pool).resume_run(world, &mut self.frame, run);
                self.frame.ledger.current.position + 1
            } else {
                self.batch.clear();
                let next = lane.gather(position, most, &mut self.batch);
                self.resume_batch(world);
                next
            };
            let ledger = &mut self.frame.ledger;
            (ledger.stepping, ledger.frontier.position, most) = (false, next, BATCH.min(most * 2));
            if ledger.interrupted {
                (ledger.frontier.position, most) = (ledger.current.position + 1, 1);
                self.catch_up(world, 0);
            }
        }
    }

    fn resume_batch(&mut self, world: &mut W) {
        if let Some(only) = self.batch.first().and_then(|due| due.page.pool) {
            pool(&mut self.pools, only).resume_each(world, &mut self.frame, &self.batch);
            return self.frame.ledger.settle_postponed();
        }
        for due in &self.batch {
            // The processor cannot predict these calls, so it at least gets each address early.
            let (ledger, mut mixed) = (&self.frame.ledger, [(0, false, 0, 0); 65]);
            let tasks = &ledger.books.lanes[usize::from(ledger.current.lane)].tasks;
            let listed = due.tasks().map(|(position, woken)| {
                (position, woken, tasks[position as usize].pool, tasks[position as usize].index)
            });
            let len = mixed.iter_mut().zip(listed).map(|(place, task)| *place = task).count();
            let resumer = |pools: &[pool::Slot<W>], number: u16| {
                pools[usize::from(number)].as_ref().map(|pool| pool.resume_one)
            };
            let mut next = resumer(&self.pools, mixed[0].2);
            for (&(position, woken, number, index), following) in
                mixed[..len].iter().zip(&mixed[1..])
            {
                let resume = core::mem::replace(&mut next, resumer(&self.pools, following.2));
                self.frame.ledger.current.position = position;
                if woken {
                    self.frame.ledger.begin_turn();
                }
                resume.expect(HAS_POOL)(
                    &mut self.pools[usize::from(number)],
                    world,
                    &mut self.frame,
                    index,
                );
                if self.frame.ledger.interrupted {
                    return;
                }
            }
        }
    }

    fn run_alone(&mut self, world: &mut W, task: Handle) {
        let ledger = &mut self.frame.ledger;
        let &Task { pool: number, index, .. } = ledger.books.task(task);
        // It may not be awake, which a wait for the next frame then has to see to.
        (ledger.current, ledger.stepping, ledger.dirty) = (task, true, true);
        ledger.begin_turn();
        let slot = &mut self.pools[usize::from(number)];
        (slot.as_ref().expect(HAS_POOL).resume_one)(slot, world, &mut self.frame, index);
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
                if ledger.books.lane(task).is_awake(task.position) {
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

    pub(super) fn run_phase(&mut self, world: &mut W, key: Key, delta: u64) {
        let books = &mut self.frame.ledger.books;
        books.pass = books.pass.wrapping_add(1);
        books.phase_waiters(key, &mut self.phase_waiters);
        let (spared, mut next) = (books.stopped.len(), 0);
        self.guarded(world, Pass::Phase, |this, world| {
            this.frame.ledger.books.delta = delta;
            this.catch_up(world, spared);
            while let Some(&task) = this.phase_waiters.get(next) {
                next += 1;
                let books = &mut this.frame.ledger.books;
                if books.task(task).status != Status::Ended && !books.task(task).has(Task::PAUSED) {
                    books.open_phase(task, key);
                    this.run_alone(world, task);
                    if this.frame.ledger.interrupted || this.step_hook.is_some() {
                        this.catch_up(world, spared);
                    }
                }
            }
        });
    }

    pub(super) fn run_first_step(&mut self, world: &mut W, id: CoroutineId) {
        let ledger = &mut self.frame.ledger;
        ledger.compact(id.lane().into());
        let last = ledger.books.lanes[usize::from(id.lane())].tasks.len() as u32 - 1;
        let mut task = Some(Handle { lane: id.lane(), position: last });
        (ledger.interrupted, ledger.dirty) = (false, false);
        self.guarded(world, Pass::None, |this, world| {
            task.take().into_iter().for_each(|task| this.run_alone(world, task));
            this.catch_up(world, usize::MAX);
        });
    }

    /// Runs `work` as a pass. After a panic that the handler takes, it is called again to go on.
    pub(super) fn guarded(
        &mut self,
        world: &mut W,
        pass: Pass,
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
        let stepped = || Stopped {
            id: ledger.books.id(task),
            pool: ledger.books.task(task).pool,
            index: ledger.books.task(task).index,
        };
        let Some(Stopped { id, pool: number, index }) =
            ledger.cleaning.or(ledger.stepping.then(stepped))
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
            if ledger.pass == Pass::Tick {
                ledger.frontier =
                    ledger.frontier.max(Handle { position: task.position + 1, ..task });
            }
            if ledger.books.task(task).status == Status::Ended {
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
