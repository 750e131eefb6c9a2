//! All that the scheduler knows of its coroutines, apart from their machines.

use alloc::collections::{BinaryHeap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::cmp::Reverse;

use super::bits::locate;
use super::clock::{Clock, Deadline, Times};
use super::extras::Extras;
use super::lane::{Handle, Lane, Queue};
use super::lists::Lists;
use super::mail::Post;
use super::map::{Key, Topic};
use super::places::Places;
use super::postponed::Postponed;
use super::reusing_clone;
use super::solo::Solo;
use super::task::{Entry, Status, Task};
use super::turn::Turn;
use super::waiting::Armed;
use super::wheel::Wheel;
use crate::{Cause, CoroutineId, Ending, Fault, Tags};

/// How many coroutines that are spawned during a tick first run in it.
const SPAWNS_PER_TICK: u32 = 65_536;
pub(crate) const ENDINGS_REMEMBERED: usize = 256;

/// The places of one function's machines.
#[derive(Default)]
pub(crate) struct Shelf {
    /// `None` after a load, for a function that had no machine saved and is not registered.
    pub type_id: Option<TypeId>,
    /// Its name as in a save.
    pub function: String,
    /// Its name in this program, once a machine has been put in.
    pub name: &'static str,
    pub places: Places,
}
reusing_clone!(Shelf { type_id, function, name, places });

/// A coroutine and the place of its machine, which outlasts its position if it is stopped.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub id: CoroutineId,
    pub pool: u16,
    pub index: u32,
}

/// What lasts from one call of the scheduler to the next, and so goes in a snapshot.
#[derive(Default)]
pub(crate) struct Books {
    pub grouped: bool,
    pub now: Times,
    pub delta: u64,
    pub time_scale: f32,
    pub next_serial: u64,
    pub next_signal: u64,
    pub running: usize,
    /// Counts ticks and phase calls.
    pub pass: u32,
    pub end_of_frame_was_called: bool,
    /// One, or if `grouped` one for each shelf.
    pub lanes: Vec<Lane>,
    pub shelves: Vec<Shelf>,
    /// A shelf may have become wasteful.
    pub has_waste: bool,
    pub types: Vec<(TypeId, u16)>,
    pub wheels: [Wheel; 3],
    pub lists: Lists,
    pub solo: Solo,
    pub extras: Vec<Extras>,
    pub free_extras: Vec<u32>,
    pub post: Post,
    /// Those whose clean-up has yet to run.
    pub stopped: VecDeque<Location>,
    /// The latest endings other than `Completed`.
    pub endings: VecDeque<(CoroutineId, Ending)>,
    /// All that ended badly and have left `endings` have a lower serial number.
    pub forgotten_below: u64,
}
reusing_clone!(Books {
    grouped,
    now,
    delta,
    time_scale,
    next_serial,
    next_signal,
    running,
    pass,
    end_of_frame_was_called,
    lanes,
    shelves,
    has_waste,
    types,
    wheels,
    lists,
    solo,
    extras,
    free_extras,
    post,
    stopped,
    endings,
    forgotten_below
});

/// The books, and what is only needed during a call.
#[derive(Default)]
pub(crate) struct Ledger {
    pub books: Books,
    pub turn: Turn,
    /// The queue that is being resumed. `None` between calls, and in `start` and `shutdown`.
    pub pass: Option<Queue>,
    /// The coroutine being resumed, while `stepping`.
    pub current: Handle,
    pub stepping: bool,
    /// The one being cleaned up.
    pub cleaning: Option<Location>,
    /// The first whose turn in this pass has not come.
    pub frontier: Handle,
    /// Those woken after their turn.
    pub late: BinaryHeap<Reverse<Handle>>,
    pub postponed: Postponed,
    pub spawns: u32,
    /// This step has done more than stay in its queue.
    pub dirty: bool,
    /// It may have changed who runs next.
    pub interrupted: bool,
    pub faults: VecDeque<Fault>,
    pub handles: Vec<Handle>,
}

impl Books {
    pub fn new(grouped: bool, now: Times) -> Self {
        // 8 ms a slot, so that waits of up to 17 s never move.
        let wheels = [Wheel::new(23, now[0]), Wheel::new(23, now[1]), Wheel::new(0, now[2])];
        let lanes = (!grouped).then(Lane::default).into_iter().collect();
        Self {
            grouped,
            now,
            time_scale: 1.0,
            next_serial: 1,
            next_signal: 1,
            wheels,
            lanes,
            ..Self::default()
        }
    }

    #[inline]
    pub fn task(&self, task: Handle) -> &Task {
        &self.lanes[usize::from(task.lane)].tasks[task.position as usize]
    }

    #[inline]
    pub fn task_mut(&mut self, task: Handle) -> &mut Task {
        &mut self.lane(task).tasks[task.position as usize]
    }

    #[inline]
    pub fn lane(&mut self, task: Handle) -> &mut Lane {
        &mut self.lanes[usize::from(task.lane)]
    }

    #[inline]
    pub fn id(&self, task: Handle) -> CoroutineId {
        CoroutineId::new(self.entry(task).serial(), task.lane)
    }

    #[inline]
    pub fn entry(&self, task: Handle) -> Entry {
        self.lanes[usize::from(task.lane)].entries[task.position as usize]
    }

    pub fn location(&self, task: Handle) -> Location {
        let entry = self.entry(task);
        Location { id: self.id(task), pool: entry.pool(), index: entry.index }
    }

    #[inline]
    pub fn is_live(&self, task: Handle) -> bool {
        self.lanes[usize::from(task.lane)].is_live(task.position)
    }

    #[inline]
    pub fn is_awake(&self, task: Handle) -> bool {
        self.lanes[usize::from(task.lane)].is_in(Queue::Tick, task.position)
    }

    pub fn find(&self, id: CoroutineId) -> Option<Handle> {
        Some(Handle {
            lane: id.lane(),
            position: self.lanes.get(usize::from(id.lane()))?.find(id.serial())?,
        })
    }

    /// All that are running, in the order of resuming.
    pub fn all(&self) -> impl Iterator<Item = Handle> {
        self.lanes.iter().zip(0..=u16::MAX).flat_map(|(members, lane)| {
            (0..members.entries.len() as u32)
                .filter(|&position| members.is_live(position))
                .map(move |position| Handle { lane, position })
        })
    }

    pub fn add_shelf(&mut self, type_id: Option<TypeId>, function: &str) -> u16 {
        let pool =
            u16::try_from(self.shelves.len()).expect("a scheduler holds at most 65,536 functions");
        self.shelves.push(Shelf { type_id, function: function.into(), ..Shelf::default() });
        self.lanes.extend(self.grouped.then(Lane::default));
        self.types.extend(type_id.map(|type_id| (type_id, pool)));
        self.types.sort_unstable();
        pool
    }

    pub fn pool_of(&mut self, type_id: TypeId, function: &'static str) -> u16 {
        let pool = match self.types.binary_search_by_key(&type_id, |(known, _)| *known) {
            Ok(found) => self.types[found].1,
            // A function keeps the place in `grouped` order that it had before a save.
            Err(at) => match self
                .shelves
                .iter()
                .position(|shelf| shelf.type_id.is_none() && shelf.function == function)
            {
                Some(pool) => {
                    self.shelves[pool].type_id = Some(type_id);
                    self.types.insert(at, (type_id, pool as u16));
                    pool as u16
                }
                None => self.add_shelf(Some(type_id), function),
            },
        };
        self.shelves[usize::from(pool)].name = function;
        pool
    }

    /// Adds a coroutine, and gives the place for its machine.
    #[inline(always)]
    pub fn spawn(&mut self, pool: u16, tags: Tags) -> (CoroutineId, Handle, u32) {
        let serial = self.next_serial;
        assert!(serial < CoroutineId::MAX_SERIAL, "a scheduler spawns at most 2^48 coroutines");
        self.next_serial += 1;
        let index = self.take_place(pool);
        let task = self.add_task(serial, pool, index);
        if tags.name.is_some() || tags.owner.is_some() {
            self.tag(task, tags);
        }
        (CoroutineId::new(serial, task.lane), task, index)
    }

    #[inline]
    pub fn take_place(&mut self, pool: u16) -> u32 {
        self.shelves[usize::from(pool)].places.take()
    }

    #[inline]
    pub fn free_place(&mut self, pool: u16, index: u32) {
        self.free_places(pool, index, 1, 1);
    }

    /// See [`Places::give_back`].
    #[inline(always)]
    pub fn free_places(&mut self, pool: u16, first: u32, bits: u64, count: u32) {
        self.shelves[usize::from(pool)].places.give_back(first, bits, count);
        self.has_waste |= self.is_wasteful(pool);
    }

    #[inline(always)]
    pub fn is_wasteful(&self, pool: u16) -> bool {
        let lane = &self.lanes[usize::from(self.lane_of(pool))];
        self.shelves[usize::from(pool)].places.is_wasteful(lane.entries.len())
    }

    #[inline(always)]
    fn lane_of(&self, pool: u16) -> u16 {
        if self.grouped { pool } else { 0 }
    }

    /// Adds a coroutine that is awake.
    #[inline(always)]
    pub fn add_task(&mut self, serial: u64, pool: u16, index: u32) -> Handle {
        let lane = self.lane_of(pool);
        self.running += 1;
        Handle { lane, position: self.lanes[usize::from(lane)].push(serial, pool, index) }
    }

    /// How a coroutine that is not running ended.
    pub fn ending(&self, id: CoroutineId) -> Ending {
        let known = self.endings.iter().rfind(|(ended, _)| *ended == id).map(|(_, ending)| *ending);
        known.unwrap_or(if id.serial() < self.forgotten_below {
            Ending::Forgotten
        } else {
            Ending::Completed
        })
    }

    pub fn remember(&mut self, id: CoroutineId, ending: Ending) {
        self.endings.reserve(ENDINGS_REMEMBERED - self.endings.len());
        if self.endings.len() == ENDINGS_REMEMBERED
            && let Some((oldest, _)) = self.endings.pop_front()
        {
            self.forgotten_below = self.forgotten_below.max(oldest.serial() + 1);
        }
        self.endings.push_back((id, ending));
    }
}

impl Ledger {
    pub fn new(books: Books) -> Self {
        Self { books, ..Self::default() }
    }

    #[inline]
    pub fn interrupt(&mut self) {
        (self.dirty, self.interrupted) = (true, true);
    }

    /// Has one that was spawned during a tick run in it.
    pub fn admit_to_tick(&mut self, task: Handle) {
        self.spawns = self.spawns.saturating_add(1);
        if self.spawns > SPAWNS_PER_TICK {
            let next_tick = Deadline::exact(self.books.now[Clock::Frames as usize] + 1);
            return self.books.sleep(task, Armed::Timer(Clock::Frames, next_tick));
        }
        if self.has_passed(task) {
            let (previous, state) = (self.books.pass.wrapping_sub(1), self.books.task_mut(task));
            (state.status, state.link) = (Status::Woken, previous);
            self.books.lane(task).set_involved(task.position, true);
            self.late.push(Reverse(task));
        }
    }

    /// Takes a coroutine off the books. Its machine is the caller's to dispose of.
    #[inline(always)]
    pub fn end(&mut self, task: Handle, ending: Ending) {
        if !self.books.task(task).is_plain() || ending != Ending::Completed {
            self.release(task, ending);
        }
        self.books.lane(task).end(locate(task.position), 1);
        self.books.running -= 1;
    }

    /// After the last step of the current coroutine, whose machine has been dropped.
    pub fn finish(&mut self, ending: Ending) {
        if self.books.is_live(self.current) {
            let entry = self.books.entry(self.current);
            self.end(self.current, ending);
            self.books.free_place(entry.pool(), entry.index);
        }
        self.end_turn();
    }

    fn release(&mut self, task: Handle, ending: Ending) {
        let (id, state) = (self.books.id(task), *self.books.task(task));
        self.books.forget_waits(task, None);
        if state.has(Task::HAS_EXTRAS) {
            self.books.remove_extras(task);
        }
        if ending != Ending::Completed {
            self.books.remember(id, ending);
        }
        if state.has(Task::WATCHED) {
            self.fire(Key(Topic::Finished, id.0), ending);
        }
    }

    pub fn stop(&mut self, task: Handle) {
        self.end(task, Ending::Stopped);
        self.books.stopped.push_back(self.books.location(task));
        self.interrupt();
    }

    pub fn stop_all(&mut self) {
        let mut all = core::mem::take(&mut self.handles);
        all.extend(self.books.all());
        all.drain(..).for_each(|task| self.stop(task));
        self.handles = all;
    }

    pub fn current_id(&self) -> CoroutineId {
        assert!(self.stepping || self.cleaning.is_some(), "no coroutine is running");
        self.cleaning.map_or_else(|| self.books.id(self.current), |stopped| stopped.id)
    }

    /// A fault of the coroutine that is running.
    pub fn fault(&self, function: &'static str, cause: Cause) -> Fault {
        let id = self.current_id();
        let tags = self.books.find(id).map(|task| self.books.tags(task)).unwrap_or_default();
        Fault { id, function, name: tags.name.map(String::from), owner: tags.owner, cause }
    }

    pub fn report(&mut self, function: &'static str, cause: Cause) {
        self.faults.push_back(self.fault(function, cause));
        self.interrupt();
    }
}
