//! Says which of many branches have to be polled, so that those that sleep cost nothing.
//!
//! It is only an index. A branch keeps its own wait, and polling one that is not due does no harm,
//! so an agenda is neither cloned nor saved: a new one has each branch polled once.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::branch::{NEXT_TICK, REGISTERED};
use crate::collections::bits::BitSet;
use crate::context::fields::Context;
use crate::time::{Clock, NEVER, Times};
use crate::wait::Wait;

/// Branches are known by their slots, and are polled in the order of those.
#[derive(Default)]
pub(super) struct Agenda {
    /// Yet to be polled in this step.
    todo: BitSet,
    /// To be polled in the next tick.
    next: BitSet,
    /// Each branch's deadlines. An entry of `timers` that differs from them is stale.
    deadlines: Vec<Times>,
    timers: [BinaryHeap<Reverse<(u64, u32)>>; 3],
    /// The turn of the slots below this one is over.
    cursor: usize,
    /// How many of this resume's wake-ups have been looked at.
    wakes_seen: usize,
}

impl Agenda {
    /// Adds or removes slots at the end. New ones are polled in this step or the next.
    pub fn resize(&mut self, len: usize) {
        self.todo.grow(len);
        self.next.grow(len);
        (self.deadlines.len()..len).for_each(|slot| self.todo.insert(slot));
        (len..self.deadlines.len()).for_each(|slot| self.forget(slot));
        self.deadlines.resize(len, [NEVER; 3]);
    }

    /// Starts afresh, with each of `len` slots to be polled.
    pub fn reset(&mut self, len: usize) {
        self.resize(0);
        self.timers.iter_mut().for_each(BinaryHeap::clear);
        self.resize(len);
    }

    /// Begins a step. `slot_of` finds a branch by its id.
    #[inline]
    pub fn begin(&mut self, context: &Context, slot_of: impl Fn(u64) -> Option<usize>) {
        let len = self.deadlines.len();
        if context.needs_repair() || self.timers.iter().any(|timers| timers.len() > 2 * len + 16) {
            self.reset(len);
        }
        if context.may_resume() {
            self.todo.append(&mut self.next);
            for clock in Clock::ALL {
                while let Some((due, slot)) = self.first_timer(clock)
                    && due <= context.view().now[clock as usize]
                {
                    self.deadlines[slot][clock as usize] = NEVER;
                    self.todo.insert(slot);
                }
            }
        }
        if context.has_news() {
            context.woken_branches().filter_map(slot_of).for_each(|slot| self.todo.insert(slot));
        }
        (self.cursor, self.wakes_seen) = (0, context.wake_count());
    }

    #[inline]
    fn first_timer(&mut self, clock: Clock) -> Option<(u64, usize)> {
        loop {
            let Reverse((due, slot)) = *self.timers[clock as usize].peek()?;
            if self.deadlines.get(slot as usize).is_some_and(|all| all[clock as usize] == due) {
                return Some((due, slot as usize));
            }
            self.timers[clock as usize].pop();
        }
    }

    /// Has a slot polled in this step if its turn is not over, and otherwise in the next tick.
    pub fn wake(&mut self, slot: usize) {
        if slot >= self.cursor { self.todo.insert(slot) } else { self.next.insert(slot) }
    }

    /// The next slot to poll. The caller has to [record](Self::record) or [forget](Self::forget) it.
    #[inline(always)]
    pub fn next(
        &mut self,
        context: &Context,
        slot_of: impl Fn(u64) -> Option<usize>,
    ) -> Option<usize> {
        if self.wakes_seen < context.wake_count() {
            let woken = context.branches_woken_since(self.wakes_seen).filter_map(slot_of);
            // The others stay marked as woken, and so are found by the next `begin`.
            woken.filter(|&slot| slot >= self.cursor).for_each(|slot| self.todo.insert(slot));
            self.wakes_seen = context.wake_count();
        }
        let slot = self.todo.pop_first()?;
        self.cursor = self.cursor.max(slot + 1);
        Some(slot)
    }

    /// Takes a slot out of this step, as the caller polls it out of turn.
    pub fn take(&mut self, slot: usize) {
        self.todo.remove(slot);
    }

    /// After a poll: notes the deadlines that were reported after `mark`, and withdraws them.
    #[inline(always)]
    pub fn record(
        &mut self,
        context: &mut Context,
        slot: usize,
        mark: usize,
        wants_next_tick: bool,
    ) {
        let deadlines = context.take_deadlines(mark);
        if wants_next_tick || deadlines[Clock::Frames as usize] <= context.frames() + 1 {
            // Its old deadlines can stay, as they cost at most a poll that it has anyway.
            return self.next.insert(slot);
        }
        self.next.remove(slot);
        let old = core::mem::replace(&mut self.deadlines[slot], deadlines);
        for ((timers, due), old) in self.timers.iter_mut().zip(deadlines).zip(old) {
            if due != old && due != NEVER {
                timers.push(Reverse((due, slot as u32)));
            }
        }
    }

    /// For a branch that has ended.
    pub fn forget(&mut self, slot: usize) {
        self.todo.remove(slot);
        self.next.remove(slot);
        self.deadlines[slot] = [NEVER; 3];
    }

    /// Ends a step, and gives what the combinator is to yield.
    #[inline]
    pub fn end(&mut self, context: &mut Context) -> Wait {
        self.cursor = 0;
        if !self.next.is_empty() || !self.todo.is_empty() {
            return NEXT_TICK;
        }
        for clock in Clock::ALL {
            self.first_timer(clock)
                .into_iter()
                .for_each(|(due, _)| context.report_deadline(clock, due));
        }
        REGISTERED
    }
}
