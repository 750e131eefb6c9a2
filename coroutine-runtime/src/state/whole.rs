//! The parts of the state together, and a task's life through all of them.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::any::TypeId;

use super::directions::{Directions, Subject};
use super::endings::Endings;
use super::events::Events;
use super::functions::Functions;
use super::record::{Flag, Record, Sleep};
use super::results::Results;
use super::scopes::root_of;
use super::tags::TagIndex;
use super::tasks::{Batch, Handle, Tasks};
use super::timers::Timers;
use crate::collections::bits::ones;
use crate::collections::reuse::reusing_clone;
use crate::fault::Ending;
use crate::ids::{CoroutineId, Owner, Tags, Target};
use crate::time::Times;
use crate::wait::{Key, Topic};

/// A coroutine and the place of its machine, which outlasts the task if that is stopped.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub id: CoroutineId,
    pub pool: u16,
    pub index: u32,
}

/// The plain values of a scheduler, which have no invariant between them.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub grouped: bool,
    /// The length of the last tick, in game time and in real time.
    pub delta: u64,
    pub real_delta: u64,
    /// That of the last fixed update.
    pub fixed_delta: u64,
    /// The last tick did not use the time scale.
    pub is_scaled_by_engine: bool,
    pub time_scale: f32,
    pub end_of_frame_was_called: bool,
    pub next_serial: u64,
    pub next_signal: u64,
    /// Numbers events as they are sent and branches as they begin, to tell which came first.
    pub next_sequence: u64,
}

impl Settings {
    pub fn new(grouped: bool) -> Self {
        Self {
            grouped,
            delta: 0,
            real_delta: 0,
            fixed_delta: 0,
            is_scaled_by_engine: false,
            time_scale: 1.0,
            end_of_frame_was_called: false,
            next_serial: 1,
            next_signal: 1,
            next_sequence: FIRST_SEQUENCE,
        }
    }
}

const FIRED_AT_ONCE: usize = 128;

/// Lower numbers are for the events that a save of format 1 holds inside a machine.
pub(crate) const FIRST_SEQUENCE: u64 = 1 << 32;

reusing_clone! {
    /// Each part keeps its own invariants behind private fields, so the parts themselves are open
    /// to the layer above, which has to borrow several at once.
    pub(crate) struct State {
        pub settings: Settings,
        pub tasks: Tasks,
        pub timers: Timers,
        pub events: Events,
        pub functions: Functions,
        pub endings: Endings,
        pub directions: Directions,
        pub results: Results,
        tags: TagIndex,
        /// Signals that were fired since the last call, and whose lone waiters have yet to be woken.
        fired: Vec<u64>,
        /// Those whose clean-up has yet to run.
        stopped: VecDeque<Location>,
        /// How many of them each pool has.
        stopped_by_pool: Vec<u32>,
        /// Empty between uses.
        pub(super) scratch: Vec<Handle>,
    }
}

impl State {
    pub fn new(settings: Settings, now: Times) -> Self {
        let mut tasks = Tasks::default();
        if !settings.grouped {
            tasks.add_lane();
        }
        Self {
            settings,
            tasks,
            timers: Timers::new(now),
            events: Events::default(),
            functions: Functions::default(),
            endings: Endings::default(),
            directions: Directions::default(),
            results: Results::default(),
            tags: TagIndex::default(),
            fired: Vec::new(),
            stopped: VecDeque::new(),
            stopped_by_pool: Vec::new(),
            scratch: Vec::new(),
        }
    }

    #[inline]
    pub fn take_sequence(&mut self) -> u64 {
        self.settings.next_sequence += 1;
        self.settings.next_sequence - 1
    }

    pub fn add_function(&mut self, type_id: Option<TypeId>, name: &str) -> u16 {
        if self.settings.grouped {
            self.tasks.add_lane();
        }
        self.functions.add(type_id, name)
    }

    /// The number of the pool for machines of this type.
    #[inline]
    pub fn pool_of(&mut self, type_id: TypeId, name: &'static str) -> u16 {
        let known =
            self.functions.find(type_id).or_else(|| self.functions.recognise(type_id, name));
        let pool = known.unwrap_or_else(|| self.add_function(Some(type_id), name));
        self.functions.set_name(pool, name);
        pool
    }

    /// Adds a task that waits for the next tick. The caller puts its machine at its location.
    #[inline(always)]
    pub fn spawn(&mut self, pool: u16, tags: Tags) -> (Handle, Location) {
        let serial = self.settings.next_serial;
        assert!(serial < CoroutineId::MAX_SERIAL, "a scheduler spawns at most 2^48 coroutines");
        self.settings.next_serial += 1;
        self.add_task(serial, pool, tags)
    }

    /// `serial` has to be above that of each task in the lane.
    #[inline(always)]
    pub fn add_task(&mut self, serial: u64, pool: u16, tags: Tags) -> (Handle, Location) {
        let (places, lane) =
            (self.functions.places(pool), if self.settings.grouped { pool } else { 0 });
        if self.tasks.is_page_full(lane) {
            // The machines of the next page can then lie side by side.
            places.prefer_empty_block();
        }
        let index = places.take();
        let task = self.tasks.push(lane, Record::new(serial, pool, index));
        if tags.name.is_some() || tags.owner.is_some() {
            self.tag(task, tags);
        }
        (task, Location { id: CoroutineId::new(serial, lane), pool, index })
    }

    fn tag(&mut self, task: Handle, tags: Tags) {
        self.tasks.set_flag(task, Flag::Tagged);
        self.tags.insert(self.tasks.record(task).serial(), task, tags);
        if tags.owner.is_some_and(|owner| self.directions.concern(Subject::Owner(owner))) {
            self.redirect(task, |_| true);
        }
    }

    pub fn tags(&self, id: CoroutineId) -> Tags<'_> {
        self.tags.get(id.serial())
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.tags.owners()
    }

    /// All that are running, in spawn order.
    pub fn tasks_by_id(&self) -> Vec<Handle> {
        let mut tasks: Vec<_> = self.tasks.iter().collect();
        tasks.sort_by_key(|&task| self.tasks.id(task));
        tasks
    }

    pub fn map_owners(&mut self, mut map: impl FnMut(Owner) -> Owner) {
        let old = core::mem::take(&mut self.tags);
        self.map_directed_owners(&mut map);
        for task in self.tasks_by_id() {
            if self.tasks.record(task).has(Flag::Tagged) {
                let tags = old.get(self.tasks.record(task).serial());
                self.tag(task, Tags { owner: tags.owner.map(&mut map), ..tags });
            }
        }
    }

    /// The running tasks that `target` stands for, in spawn order.
    #[inline]
    pub fn select(&self, target: Target) -> impl Iterator<Item = Handle> + use<'_> {
        let (single, tags) = match target {
            Target::Id(id) => (self.tasks.find(id), Tags::default()),
            Target::Tagged(tags) => (None, tags),
        };
        single.into_iter().chain(self.tags.select(tags))
    }

    #[inline]
    pub fn location(&self, task: Handle) -> Location {
        let record = self.tasks.record(task);
        Location { id: self.tasks.id(task), pool: record.pool(), index: record.index() }
    }

    /// Fires a signal between calls. Its lone waiter is only [woken](Self::wake_fired) later,
    /// together with others, so that their cache misses overlap.
    #[inline(always)]
    pub fn fire_between_calls(&mut self, signal: u64) {
        if self.fired.len() == self.fired.capacity() {
            self.wake_fired();
            self.fired.reserve_exact(FIRED_AT_ONCE);
        }
        self.fired.push(signal);
        self.events.fire_listed(&mut self.tasks, Key(Topic::Signal, signal), Ending::Completed);
    }

    /// This has to come before anything that looks at who is awake.
    #[inline]
    pub fn wake_fired(&mut self) {
        let Self { fired, events, tasks, .. } = self;
        let waiter = |&signal: &u64| events.listeners.lone_waiter(Key(Topic::Signal, signal));
        let loaded = fired
            .iter()
            .filter_map(waiter)
            .filter(|&task| tasks.record(task).touch() ^ tasks.is_paused(task));
        core::hint::black_box(loaded.count());
        fired.iter().filter_map(waiter).for_each(|task| tasks.wake(task.alone()));
        self.fired.clear();
    }

    /// Whether a task is due in the next tick, or would be if it were not paused.
    pub fn is_awake(&self, task: Handle) -> bool {
        let record = self.tasks.record(task);
        self.tasks.is_awake(task) || self.fired.iter().any(|&signal| record.awaits_signal(signal))
    }

    /// Whether `id` is running. If so, its end will fire its key.
    pub fn watch(&mut self, id: CoroutineId) -> bool {
        self.tasks.find(id).map(|task| self.tasks.set_flag(task, Flag::Watched)).is_some()
    }

    /// Takes a task out of everything. The place of its machine is the caller's to give back.
    pub fn end(&mut self, task: Handle, ending: Ending) {
        let (id, record) = (self.tasks.id(task), *self.tasks.record(task));
        if record.has(Flag::Directed) {
            self.end_directions(task, id);
        }
        self.tasks.remove(task.alone());
        self.tasks.record_mut(task).set_sleep(Sleep::Idle);
        self.timers.forget(self.tasks.record_mut(task));
        self.endings.insert(id, ending, self.settings.next_serial);
        if record.has(Flag::Tagged) {
            self.tags.remove(id.serial());
        }
        self.events.listeners.stop_listening(&mut self.events.mail, task, record.sleep());
        if record.has(Flag::Scoped) {
            self.tasks.record_mut(task).set(Flag::Scoped, false);
            self.events.close(root_of(id.serial()));
        }
        if record.has(Flag::Watched) {
            self.results.end(id, ending);
            self.events.fire(&mut self.tasks, Key(Topic::Finished, id.0), ending);
        }
    }

    /// Whether nothing refers to the plain tasks of this page, so that those which complete without
    /// using their frames can be [removed](Self::remove_completed) together.
    #[inline(always)]
    pub fn can_remove_together(&self, batch: Batch) -> bool {
        let oldest = self.tasks.record(batch.task(0)).serial();
        !self.tasks.has_flags(batch) && !self.endings.is_notable(oldest, Ending::Completed)
    }

    /// They have to be of one function.
    #[inline]
    pub fn remove_completed(&mut self, batch: Batch) {
        let records = self.tasks.page_records(batch);
        let places = self.functions.places(records[batch.mask.trailing_zeros() as usize].pool());
        match self.tasks.first_index(batch) {
            Some(first) => places.give_back_many(first, batch.mask),
            None => ones(batch.mask).for_each(|at| places.give_back(records[at as usize].index())),
        }
        self.tasks.remove(batch);
    }

    /// Ends a task that has not returned, and queues its clean-up.
    pub fn stop(&mut self, task: Handle, ending: Ending) {
        self.end(task, ending);
        self.queue_clean_up(self.location(task));
    }

    pub fn queue_clean_up(&mut self, location: Location) {
        let pool = usize::from(location.pool);
        self.stopped_by_pool.resize(self.stopped_by_pool.len().max(pool + 1), 0);
        self.stopped_by_pool[pool] += 1;
        self.stopped.push_back(location);
    }

    /// Whether any machine of `pool` has yet to be cleaned up.
    pub fn has_clean_up(&self, pool: u16) -> bool {
        self.stopped_by_pool.get(usize::from(pool)).is_some_and(|&count| count > 0)
    }

    #[inline]
    pub fn pending_clean_ups(&self) -> &VecDeque<Location> {
        &self.stopped
    }

    #[inline]
    pub fn take_clean_up(&mut self) -> Option<Location> {
        self.stopped.pop_front().inspect(|at| self.stopped_by_pool[usize::from(at.pool)] -= 1)
    }

    /// Between passes: drops what ended tasks and cancelled timers have left, once that is enough
    /// to pay for the work.
    #[inline]
    pub fn tidy(&mut self) {
        self.results.sweep();
        if self.tasks.is_sparse() {
            self.tasks.compact();
            self.tags.renew(&self.tasks);
            self.events.listeners.renew(&mut self.tasks, &mut self.events.mail);
        } else if !self.timers.is_cluttered(&self.tasks) {
            return;
        }
        self.timers.rebuild(&self.tasks);
    }

    /// The key that the task's own code waits on, and whether that has fired.
    pub fn awaited_key(&self, task: Handle) -> Option<(Key, Option<Ending>)> {
        let (record, events) = (self.tasks.record(task), &self.events);
        let fired = |how: Option<_>| self.is_awake(task).then(|| how.unwrap_or(Ending::Completed));
        match record.sleep() {
            Sleep::Signal(signal) => return Some((Key(Topic::Signal, signal), fired(None))),
            Sleep::Listening(group) => {
                let group = events.listeners.get(group);
                return Some((group.key, fired(group.ending())));
            }
            _ => {}
        }
        let listening = events.scopes.listening(root_of(record.serial()))?;
        Some((events.listeners.get(listening.listener).key, listening.fired))
    }
}
