//! Resuming sleepers and the waiters of signals, which lie far apart in memory.
//!
//! Their cost is that of their cache misses, which only overlap in short loops. So the scheduler
//! looks ahead at the next few, loads their machines in one loop, steps those that do not use the
//! frame in another, and begins their next waits in a third.

use super::fields::{Context, Running};
use super::lookahead::Upcoming;
use crate::collections::bits::ones;
use crate::state::tasks::Handle;
use crate::state::whole::State;
use crate::wait::Until;

impl Context {
    /// Lists the next tasks that are due, in the lane of `first`.
    pub fn look_ahead(&mut self, first: Handle) {
        if self.is_dirty {
            self.end_resume_fully();
        }
        self.lookahead.fill(first.lane, |list| {
            let mut len = 0;
            self.state.tasks.visit_due(|Handle { position, .. }, record| {
                let fits = record.is_simple();
                list[len % list.len()] =
                    Upcoming { position, index: record.index(), pool: record.pool() };
                len += usize::from(fits);
                fits && len < list.len()
            });
            len
        });
    }

    /// Those of them that have not been stepped.
    #[inline(always)]
    pub fn upcoming(&self) -> &[Upcoming] {
        self.lookahead.rest()
    }

    #[inline(always)]
    pub fn next_upcoming(&self) -> Option<Upcoming> {
        self.lookahead.next()
    }

    /// Notes what the next of them has yielded, if beginning that wait can be put off. It can unless
    /// it fails, or depends on which other coroutines have ended.
    #[inline(always)]
    pub fn postpone(&mut self, until: Until) -> bool {
        let can_wait = !matches!(until, Until::NotANumber | Until::Finished(_));
        if can_wait {
            self.lookahead.postpone(until);
        }
        can_wait
    }

    /// Claims the next of them after its step, or while a panic unwinds out of that.
    pub fn claim_upcoming(&mut self) {
        self.begin_postponed_waits();
        let task = self.lookahead.take_next();
        self.claim_alone(task);
    }

    pub fn begin_postponed_waits(&mut self) {
        let (State { tasks, timers, .. }, first) =
            (&mut self.state, self.lookahead.first_postponed());
        let (lane, stepped, waits) = self.lookahead.take_postponed();
        let records = tasks.mark_all_run(lane, stepped.iter().map(|task| task.position));
        let mut others = 0_u64;
        for (number, (&Upcoming { position, .. }, &until)) in stepped.iter().zip(waits).enumerate()
        {
            let record = &mut records[position as usize];
            let is_repeated = match until {
                Until::Signal(signal) => record.awaits_signal(signal.0),
                Until::Time(length @ 1..) => {
                    timers.sleep_again(record, Handle { lane, position }, length)
                }
                _ => false,
            };
            others |= u64::from(!is_repeated) << number;
        }
        for number in ones(others) {
            let (task, until) = self.lookahead.get(first + number as usize);
            self.claim_alone(task);
            self.suspend(until, || "");
            self.running = Running::Nothing;
        }
    }
}
