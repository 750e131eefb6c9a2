//! The clocks, and the tasks that sleep on them or are paused.
//!
//! A task's record says when it is due. The wheels only remind us to look, so a wait that ends
//! early leaves a stale reminder, which is dropped when it comes up or the wheels are rebuilt.

use super::clock::{TaskClock, scaled};
use super::record::{Flag, Record, Sleep};
use super::tasks::{Handle, Tasks};
use crate::collections::map::Map;
use crate::collections::reuse::reusing_clone;
use crate::collections::wheel::Wheel;
use crate::time::{Clock, Deadline, NEVER, Times};

/// A slot of a wheel of nanoseconds spans 8 ms, so waits of up to 17 s never change levels.
const SLOT_BITS: u32 = 23;

reusing_clone! {
    pub(crate) struct Timers {
        now: Times,
        wheels: [Wheel<Handle>; 3],
        /// By serial number, for tasks with [`Flag::Shifted`].
        clocks: Map<u64, TaskClock>,
        /// Likewise for [`Flag::MoreTimers`]: the deadline on each clock.
        deadlines: Map<u64, Times>,
    }
}

/// The deadline of a task on one of its clocks.
#[inline(always)]
fn deadline(record: &Record, clock: Clock, deadlines: &Map<u64, Times>) -> u64 {
    match record.sleep() {
        Sleep::Timer(on, Deadline { due, .. }) | Sleep::Branches(on, due) if on == clock => due,
        Sleep::Branches(..) if record.has(Flag::MoreTimers) => {
            deadlines[&record.serial()][clock as usize]
        }
        _ => NEVER,
    }
}

/// A time on one of a task's clocks, as a time on the scheduler's.
#[inline(always)]
fn to_shared(record: &Record, clock: Clock, time: u64, clocks: &Map<u64, TaskClock>) -> u64 {
    if record.has(Flag::Shifted) { clocks[&record.serial()].to_shared(clock, time) } else { time }
}

#[inline(never)]
fn shared_deadline(
    record: &Record,
    clock: Clock,
    clocks: &Map<u64, TaskClock>,
    deadlines: &Map<u64, Times>,
) -> u64 {
    to_shared(record, clock, deadline(record, clock, deadlines), clocks)
}

impl Timers {
    pub fn new(now: Times) -> Self {
        let wheels =
            [Wheel::new(SLOT_BITS, now[0]), Wheel::new(SLOT_BITS, now[1]), Wheel::new(0, now[2])];
        Self { now, wheels, clocks: Map::default(), deadlines: Map::default() }
    }

    #[inline(always)]
    pub fn now(&self) -> Times {
        self.now
    }

    /// The clocks as a task reads them.
    #[inline]
    pub fn local_now(&self, record: &Record) -> Times {
        if record.has(Flag::Shifted) {
            self.clocks[&record.serial()].read(self.now).0
        } else {
            self.now
        }
    }

    /// A task's deadline on each of its clocks.
    pub fn deadlines(&self, record: &Record) -> Times {
        Clock::ALL.map(|clock| deadline(record, clock, &self.deadlines))
    }

    /// At the start of a tick: moves the clocks on, and wakes those that are due.
    pub fn advance(&mut self, tasks: &mut Tasks, by: Times) {
        for clock in Clock::ALL {
            let now = self.now[clock as usize].saturating_add(by[clock as usize]).min(NEVER - 1);
            self.now[clock as usize] = now;
            self.wheels[clock as usize].advance(now, |reminders, again| {
                // Loading the records in a loop of its own lets their cache misses overlap.
                let loaded = reminders.iter().filter(|&&task| tasks.record(task).touch());
                core::hint::black_box(loaded.count());
                for &task in reminders {
                    let record = tasks.record(task);
                    let due = record.shared_timer(clock).map_or_else(
                        || shared_deadline(record, clock, &self.clocks, &self.deadlines),
                        |deadline| deadline.due,
                    );
                    if due <= now {
                        tasks.wake_sleeper(task);
                    } else if due != NEVER {
                        again.push((due, task));
                    }
                }
            });
        }
    }

    #[inline(always)]
    fn remind(&mut self, record: &Record, task: Handle, clock: Clock, due: u64) {
        let due = to_shared(record, clock, due, &self.clocks);
        if due != NEVER {
            self.wheels[clock as usize].insert(due, task);
        }
    }

    pub fn remind_of_all(&mut self, record: &Record, task: Handle) {
        for (clock, due) in Clock::ALL.into_iter().zip(self.deadlines(record)) {
            self.remind(record, task, clock, due);
        }
    }

    #[inline(always)]
    pub fn sleep(&mut self, tasks: &mut Tasks, task: Handle, clock: Clock, deadline: Deadline) {
        let record = tasks.record_mut(task);
        record.set_sleep(Sleep::Timer(clock, deadline));
        self.remind(record, task, clock, deadline.due);
    }

    /// Follows a task's expired wait on game time with another. Gives false, and does nothing, if it
    /// had another kind of wait.
    #[inline(always)]
    pub fn sleep_again(&mut self, record: &mut Record, task: Handle, length: u64) -> bool {
        let now = self.now[Clock::Game as usize];
        let Some(old) = record.shared_timer(Clock::Game) else { return false };
        let Some(deadline) = Deadline::after(now, length, old.lateness(now)) else { return false };
        record.set_sleep(Sleep::Timer(Clock::Game, deadline));
        self.wheels[Clock::Game as usize].insert(deadline.due, task);
        true
    }

    /// Has a task sleep until the first of the deadlines of its branches.
    pub fn sleep_until_any(&mut self, tasks: &mut Tasks, task: Handle, deadlines: Times) {
        let record = tasks.record_mut(task);
        let (before, now) = (self.deadlines(record), self.local_now(record));
        let mut set = Clock::ALL.into_iter().zip(deadlines).filter(|&(_, due)| due != NEVER);
        record
            .set_sleep(set.next().map_or(Sleep::Idle, |(clock, due)| Sleep::Branches(clock, due)));
        if set.next().is_some() || record.has(Flag::MoreTimers) {
            record.set(Flag::MoreTimers, true);
            self.deadlines.insert(record.serial(), deadlines);
        }
        for (index, clock) in Clock::ALL.into_iter().enumerate() {
            // A reminder of an earlier deadline that has yet to come serves for this one too.
            if before[index] <= now[index] || deadlines[index] < before[index] {
                self.remind(record, task, clock, deadlines[index]);
            }
        }
    }

    /// Has a task that has just run wait for the next tick.
    #[inline(always)]
    pub fn sleep_one_tick(&mut self, tasks: &mut Tasks, task: Handle, is_plain: bool) {
        let is_shifted = tasks.record(task).has(Flag::Shifted);
        if is_shifted && tasks.is_paused(task) {
            return self.sleep_one_own_tick(tasks, task);
        }
        let record = tasks.record_mut(task);
        record.set_sleep(Sleep::NextTick);
        if is_shifted {
            record.set_rate(self.clocks[&record.serial()].rate());
        }
        tasks.set_next(task, true, is_plain);
    }

    /// The scheduler's next tick is not that of a paused task, which has to count it as a timer.
    fn sleep_one_own_tick(&mut self, tasks: &mut Tasks, task: Handle) {
        let next = self.local_now(tasks.record(task))[Clock::Frames as usize] + 1;
        tasks.set_next(task, false, false);
        self.sleep(tasks, task, Clock::Frames, Deadline::exact(next));
    }

    /// A task's own clocks, which it gets now if it has none.
    fn own_clock(&mut self, tasks: &mut Tasks, task: Handle) -> &mut TaskClock {
        tasks.shift(task);
        let same = TaskClock::new(self.now, self.now, 0);
        self.clocks.entry(tasks.record(task).serial()).or_insert(same)
    }

    /// Gives a task clocks that read `local` now, and pauses it if it is `paused`.
    #[cfg(feature = "serde")]
    pub fn set_clock(
        &mut self,
        tasks: &mut Tasks,
        task: Handle,
        local: (Times, u32),
        paused: bool,
    ) {
        let mut clock = TaskClock::new(self.now, local.0, local.1);
        clock.set_paused(self.now, paused);
        *self.own_clock(tasks, task) = clock;
        if paused {
            tasks.pause(task);
        }
    }

    /// The fraction of a nanosecond by which a task's game time is past what it reads.
    #[cfg(feature = "serde")]
    pub fn fraction(&self, record: &Record) -> u32 {
        self.clocks.get(&record.serial()).map_or(0, |clock| clock.read(self.now).1)
    }

    /// A task's clocks, and what a span of the scheduler's game time is on them.
    #[inline]
    pub fn local_view(&self, record: &Record, delta: u64) -> (Times, u64) {
        if !record.has(Flag::Shifted) {
            return (self.now, delta);
        }
        let clock = &self.clocks[&record.serial()];
        (clock.read(self.now).0, scaled(delta, clock.rate()))
    }

    /// How much has to pass on each of the scheduler's clocks until a task is due by it.
    pub fn time_left(&self, record: &Record) -> Times {
        Clock::ALL.map(|clock| {
            match shared_deadline(record, clock, &self.clocks, &self.deadlines) {
                NEVER => NEVER,
                due => due.saturating_sub(self.now[clock as usize]),
            }
        })
    }

    /// In a tick: moves on the clocks of one task alone, and wakes it if it is due. The caller has
    /// to [renew its reminders](Self::remind_of_all) before the next real tick.
    pub fn advance_alone(&mut self, tasks: &mut Tasks, task: Handle, by: Times) {
        let now = self.now;
        self.own_clock(tasks, task).advance(now, by);
        if tasks.is_awake(task) || self.time_left(tasks.record(task)).contains(&0) {
            tasks.bring_forward(task);
        }
    }

    pub fn set_scale(&mut self, tasks: &mut Tasks, task: Handle, scale: f64) {
        let (now, is_shifted) = (self.now, tasks.record(task).has(Flag::Shifted));
        if (is_shifted || scale != 1.0) && self.own_clock(tasks, task).set_scale(now, scale) {
            self.remind_of_all(tasks.record(task), task);
        }
    }

    pub fn pause(&mut self, tasks: &mut Tasks, task: Handle) {
        if tasks.is_paused(task) {
            return;
        }
        let now = self.now;
        self.own_clock(tasks, task).set_paused(now, true);
        let (was_due, record) = (tasks.pause(task), tasks.record_mut(task));
        match record.sleep() {
            Sleep::NextTick if was_due => record.set_sleep(Sleep::Idle),
            Sleep::NextTick => self.sleep_one_own_tick(tasks, task),
            _ => {}
        }
    }

    /// `has_passed` is whether its turn in a phase that is under way has gone by.
    pub fn resume(&mut self, tasks: &mut Tasks, task: Handle, has_passed: bool) {
        if tasks.is_paused(task) {
            let now = self.now;
            self.own_clock(tasks, task).set_paused(now, false);
            self.remind_of_all(tasks.record(task), task);
            tasks.unpause(task, has_passed);
        }
    }

    /// Drops what is kept for a task that has ended.
    pub fn forget(&mut self, record: &mut Record) {
        if record.has(Flag::Shifted) || record.has(Flag::MoreTimers) {
            self.clocks.swap_remove(&record.serial());
            self.deadlines.swap_remove(&record.serial());
            record.set(Flag::Shifted, false);
            record.set(Flag::MoreTimers, false);
        }
    }

    /// Whether so many reminders are stale that rebuilding the wheels pays for itself.
    #[inline]
    pub fn is_cluttered(&self, tasks: &Tasks) -> bool {
        self.wheels.iter().any(|wheel| wheel.len() > 2 * tasks.len() + 256)
    }

    pub fn rebuild(&mut self, tasks: &Tasks) {
        if self.wheels.iter().any(|wheel| wheel.len() > 0) {
            self.wheels.iter_mut().for_each(Wheel::clear);
            tasks.iter().for_each(|task| self.remind_of_all(tasks.record(task), task));
        }
    }
}
