//! Control over coroutines, which works alike between ticks and inside one.

use super::fields::Context;
use crate::fault::{Cause, Ending};
use crate::ids::{CoroutineId, Signal, Tags, Target};
use crate::state::tasks::Handle;
use crate::state::whole::{Location, State};
use crate::wait::{Key, Topic};

/// How many coroutines that are spawned during a tick first run in it.
const SPAWNS_PER_TICK: u32 = 65_536;

impl Context {
    /// Adds a task while a pass may be under way. The caller has to put its machine in place
    /// before anything else is resumed.
    pub fn spawn(&mut self, pool: u16, tags: Tags, is_child: bool) -> (Handle, Location) {
        self.interrupt();
        let (task, location) = self.state.spawn(pool, tags);
        if is_child && !self.is_alive() {
            self.state.stop(task, Ending::Stopped);
            return (task, location);
        }
        if is_child {
            if self.state.adopt(self.current, task) {
                self.state.redirect(task, |_| true);
            }
            if self.skip.contains(self.state.tasks.id(self.current)) {
                self.skip.add(location.id);
            }
        }
        let tasks = &mut self.state.tasks;
        if tasks.is_ticking() && self.spawns_in_tick < SPAWNS_PER_TICK && !tasks.is_paused(task) {
            self.spawns_in_tick += 1;
            tasks.bring_forward(task);
        }
        (task, location)
    }

    /// Keeps what the running coroutine returns for its handle, or else gives that back.
    #[inline]
    pub fn keep_result<T: 'static>(&mut self, output: T) -> Option<T> {
        if self.state.results.is_empty() {
            return Some(output);
        }
        self.state.results.fill(self.state.tasks.id(self.current), output)
    }

    pub fn take_result<T: 'static>(&mut self, id: CoroutineId) -> Option<Result<T, Ending>> {
        self.state.results.take(id)
    }

    fn act_on_selected(&mut self, act: impl Fn(&mut Self, Handle)) {
        if !self.selected.is_empty() {
            self.interrupt();
            self.state.wake_fired();
            let mut selected = core::mem::take(&mut self.selected);
            selected.drain(..).for_each(|task| act(self, task));
            self.selected = selected;
            self.look_for_news();
        }
    }

    pub(super) fn for_each(&mut self, target: Target, act: impl Fn(&mut Self, Handle)) {
        self.state.select(target).for_each(|task| self.selected.push(task));
        self.act_on_selected(act);
    }

    /// After a call that may have stopped the running task, or woken one of its branches.
    #[inline]
    pub(super) fn look_for_news(&mut self) {
        self.has_news |= self.wake_count() > 0 && self.is_scoped();
        if self.is_alive() && !self.state.tasks.is_live(self.current) {
            // News takes its branches off their quick way, which would not notice the stop.
            (self.is_stopped, self.has_news) = (true, true);
            self.set_view(self.view);
        }
    }

    /// It may have been stopped with its parent already.
    fn stop_task(&mut self, task: Handle) {
        if self.state.tasks.is_live(task) {
            self.state.stop(task, Ending::Stopped);
        }
    }

    pub fn stop(&mut self, target: Target) {
        self.for_each(target, Self::stop_task);
    }

    pub fn stop_all(&mut self) {
        self.selected.extend(self.state.tasks.iter());
        self.act_on_selected(Self::stop_task);
    }

    pub fn signal(&mut self) -> Signal {
        self.state.settings.next_signal += 1;
        Signal(self.state.settings.next_signal - 1)
    }

    /// Fires a signal while a call is under way.
    pub fn fire(&mut self, signal: Signal) {
        let key = Key(Topic::Signal, signal.0);
        if self.state.events.listeners.has_any(key) {
            self.interrupt();
            self.notes.forget_hearing(key);
            self.state.events.fire(&mut self.state.tasks, key, Ending::Completed);
            self.look_for_news();
        }
    }

    pub fn send<T: Clone + 'static>(&mut self, channel: u64, event: T) {
        self.interrupt();
        let (key, sequence) = (Key(Topic::Channel, channel), self.state.take_sequence());
        // A script that was waiting on the channel gets this too, if it goes on waiting on it.
        let is_echo = self.is_alive() && self.notes.get(key, self.innermost().notes_from).is_some();
        let State { tasks, events, .. } = &mut self.state;
        let letter = events.mail.payloads_mut().insert(event, sequence);
        events.send(tasks, channel, letter);
        if is_echo {
            self.notes.add_echo(&mut events.mail, key, letter);
        }
        events.mail.payloads_mut().release(letter);
        self.look_for_news();
    }

    /// Queues a fault of the running coroutine for the handler.
    pub fn report(&mut self, function: &'static str, cause: Cause) {
        self.faults.push_back(self.fault(function, cause));
        self.interrupt();
    }
}
