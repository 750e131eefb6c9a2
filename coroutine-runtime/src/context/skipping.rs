//! Frames that are played for a few coroutines alone.

use super::fields::{Context, Mode};
use crate::ids::Target;
use crate::state::tasks::Handle;
use crate::time::{Clock, NEVER, Times};
use crate::wait::Key;

impl Context {
    /// Adds coroutines, with their descendants, to the next skip or to the one that is playing.
    pub fn order_skip(&mut self, target: Target) {
        self.state.select(target).for_each(|task| self.selected.push(task));
        self.selected.retain(|&task| !self.skip.contains(self.state.tasks.id(task)));
        self.selected.iter().for_each(|&task| self.skip.add(self.state.tasks.id(task)));
        while let Some(task) = self.selected.pop() {
            for child in self.state.directions.children(self.state.tasks.id(task)) {
                self.selected
                    .extend(self.state.tasks.find(child).filter(|_| !self.skip.contains(child)));
                self.skip.add(child);
            }
        }
    }

    #[inline]
    pub fn has_skip_order(&self) -> bool {
        !self.skip.running().is_empty()
    }

    pub fn is_skipping(&self) -> bool {
        self.is_skipping
    }

    /// Those of the skip that are running.
    pub fn skipped_tasks(&self) -> impl Iterator<Item = Handle> {
        self.skip.running().iter().filter_map(|&id| self.state.tasks.find(id))
    }

    /// In how many frames of length `frame` the first of them is due.
    pub fn frames_until_due(&self, frame: Times) -> Option<u64> {
        let tasks = &self.state.tasks;
        let due_in = |task| {
            let left = self.state.timers.time_left(tasks.record(task)).into_iter().zip(frame);
            let set = left.filter(|&(left, length)| left != NEVER && length > 0);
            let timers = set.map(|(left, length)| left.div_ceil(length).max(1));
            timers.chain(self.state.is_awake(task).then_some(1)).min()
        };
        self.skipped_tasks().filter(|&task| !tasks.is_paused(task)).filter_map(due_in).min()
    }

    /// A script has got past a `wait_until!`, which is progress even if it comes to the same again.
    #[inline(always)]
    pub fn note_condition_met(&mut self) {
        self.has_met_condition = true;
    }

    pub fn take_condition_met(&mut self) -> bool {
        core::mem::take(&mut self.has_met_condition)
    }

    /// Begins a tick that comes `count` frames after the last, for those of the skip.
    pub fn begin_skipped_tick(&mut self, frame: Times, count: u64) {
        self.state.tidy();
        self.state.wake_fired();
        self.state.tasks.begin_partial_tick();
        (self.is_skipping, self.spawns_in_tick) = (true, 0);
        self.set_shared_view(frame[Clock::Game as usize], Mode::Tick);
        self.real_delta = frame[Clock::Real as usize];
        let (state, elapsed) = (&mut self.state, frame.map(|length| length.saturating_mul(count)));
        self.skip.retain_running(|&id| {
            let task = state.tasks.find(id);
            if let Some(task) = task.filter(|&task| !state.tasks.is_paused(task)) {
                state.timers.advance_alone(&mut state.tasks, task, elapsed);
            }
            task.is_some()
        });
    }

    pub fn begin_skipped_phase(&mut self, phase: Key, frame: Times) {
        self.begin_phase(phase, frame[Clock::Game as usize]);
        (self.is_skipping, self.real_delta) = (true, frame[Clock::Real as usize]);
    }

    /// Claims the next task of the skip that is due. Any other is left for a real tick or phase.
    pub fn claim_skipped(&mut self) -> bool {
        while let Some(due) = self.state.tasks.first_due() {
            let task = due.batch.first();
            if self.skip.contains(self.state.tasks.id(task)) {
                self.claim_alone(task);
                return true;
            }
            self.state.tasks.put_off(task);
        }
        false
    }

    pub fn end_skip(&mut self) {
        for &id in self.skip.running() {
            let tasks = &self.state.tasks;
            tasks
                .find(id)
                .into_iter()
                .for_each(|task| self.state.timers.remind_of_all(tasks.record(task), task));
        }
        self.skip.clear();
        self.is_skipping = false;
    }
}
