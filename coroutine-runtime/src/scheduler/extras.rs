//! Names, owners and pauses, which most coroutines do without.

use alloc::string::String;

use super::clock::{Clock, Deadline, Times};
use super::lane::{Handle, Queue};
use super::ledger::{Books, Ledger};
use super::lists::{Node, Role};
use super::map::{Key, Topic};
use super::task::{Status, Task};
use super::waiting::Armed;
use super::{NONE, reusing_clone};
use crate::{Owner, Tags, Target};

#[derive(Default)]
pub(crate) struct Extras {
    /// Keeps its buffer when the record is reused.
    name: String,
    owner: Option<Owner>,
    /// Its nodes in the lists of its name and of its owner.
    pub nodes: [u32; 2],
    /// How long it has been paused in all. The deadlines inside its machine leave that out.
    pub lag: Times,
    /// While paused: since when, and the timers that it had.
    pub paused_at: Times,
    pub timers: [Option<Deadline>; 3],
}
reusing_clone!(Extras { name, owner, nodes, lag, paused_at, timers });

/// Names that hash alike share a list.
fn name_key(name: &str) -> Key {
    Key(Topic::Name, crate::scheduler::fnv(crate::scheduler::FNV_START, name.as_bytes()))
}

impl Books {
    #[inline]
    fn extras_of(&self, task: Handle) -> Option<&Extras> {
        let index = self
            .task(task)
            .has(Task::HAS_EXTRAS)
            .then(|| self.lists.heads.get(Key(Topic::Extras, self.entry(task).serial())))??;
        Some(&self.extras[index as usize])
    }

    pub fn extras_mut(&mut self, task: Handle) -> &mut Extras {
        let spare = self.free_extras.last().copied().unwrap_or(self.extras.len() as u32);
        if let Some(index) =
            self.lists.heads.get_or_insert(Key(Topic::Extras, self.entry(task).serial()), spare)
        {
            return &mut self.extras[index as usize];
        }
        self.task_mut(task).flags |= Task::HAS_EXTRAS;
        self.lane(task).set_flagged(task.position);
        if self.free_extras.pop().is_none() {
            self.extras.push(Extras::default());
            self.free_extras.reserve(self.extras.len());
        }
        let extras = &mut self.extras[spare as usize];
        *extras = Extras {
            name: core::mem::take(&mut extras.name),
            nodes: [NONE; 2],
            ..Extras::default()
        };
        extras
    }

    pub fn remove_extras(&mut self, task: Handle) {
        self.untag(task);
        self.free_extras
            .extend(self.lists.heads.remove(Key(Topic::Extras, self.entry(task).serial())));
    }

    pub fn untag(&mut self, task: Handle) {
        for node in core::mem::replace(&mut self.extras_mut(task).nodes, [NONE; 2])
            .into_iter()
            .filter(|&node| node != NONE)
        {
            self.lists.remove(node);
        }
    }

    pub fn tag(&mut self, task: Handle, Tags { name, owner }: Tags) {
        let keys = [name.map(name_key), owner.map(|Owner(owner)| Key(Topic::Owner, owner))];
        let node = |key| Node {
            key,
            role: Role::Listed,
            task,
            previous: NONE,
            next: NONE,
            sibling: NONE,
            pass: 0,
        };
        let nodes = keys.map(|key| key.map_or(NONE, |key| self.lists.add(node(key))));
        let extras = self.extras_mut(task);
        (extras.nodes, extras.owner) = (nodes, owner);
        if let Some(name) = name {
            extras.name.clear();
            // Room for any usual name, so that the next one in this record does not allocate.
            extras.name.reserve(32);
            extras.name.push_str(name);
        }
    }

    pub fn tags(&self, task: Handle) -> Tags<'_> {
        let extras = self.extras_of(task);
        extras.map_or_else(Tags::default, |e| Tags {
            name: (e.nodes[0] != NONE).then_some(&e.name),
            owner: e.owner,
        })
    }

    /// The running coroutines that `target` stands for, in spawn order.
    pub fn select(&self, target: Target) -> impl Iterator<Item = Handle> {
        let (single, key, name) = match target {
            Target::Id(id) => (self.find(id), None, None),
            Target::Tagged(Tags { name, owner }) => {
                (None, owner.map(|owner| Key(Topic::Owner, owner.0)).or(name.map(name_key)), name)
            }
        };
        let listed = key
            .into_iter()
            .flat_map(|key| self.lists.members(key))
            .map(|node| self.lists[node].task);
        single
            .into_iter()
            .chain(listed.filter(move |&task| name.is_none() || self.tags(task).name == name))
    }

    /// The time that the timers of `task` count from: now, or when it was paused.
    pub fn frozen_now(&self, task: Handle) -> Times {
        self.extras_of(task)
            .filter(|_| self.task(task).has(Task::PAUSED))
            .map_or(self.now, |extras| extras.paused_at)
    }

    /// The clocks as the machine of `task` reads them: they stand still while it is paused.
    #[inline]
    pub fn local_now(&self, task: Handle) -> Times {
        let Some(extras) = self.extras_of(task) else { return self.now };
        let now = self.frozen_now(task);
        core::array::from_fn(|clock| now[clock] - extras.lag[clock])
    }

    /// Its deadline on each clock.
    pub fn timers(&self, task: Handle) -> [Option<Deadline>; 3] {
        let state = self.task(task);
        if let Some(extras) = self.extras_of(task).filter(|_| state.has(Task::PAUSED)) {
            return extras.timers;
        }
        Clock::ALL.map(|clock| {
            let of_several = || {
                self.timer_node(task, clock)
                    .map(|node| self.lists[node].previous)
                    .filter(|&timer| timer != NONE)
            };
            let timer = (state.status == Status::Sleeping && state.clock() == clock)
                .then_some(state.link)
                .or_else(of_several);
            timer.map(|timer| self.wheels[clock as usize].deadline(timer))
        })
    }

    /// What it waits for, unless its machine keeps that.
    pub fn single_wait(&self, task: Handle) -> Armed {
        let (state, mut timers) = (self.task(task), Clock::ALL.into_iter().zip(self.timers(task)));
        match state.status {
            Status::Registered => Armed::Registered,
            Status::Solo | Status::InPhase => {
                self.unlisted_key(task).map_or(Armed::Ready, Armed::Key)
            }
            Status::Listening => Armed::Key(self.lists[state.link].key),
            Status::Sleeping | Status::Idle => timers
                .find_map(|(clock, timer)| Some(Armed::Timer(clock, timer?)))
                .unwrap_or(Armed::Never),
            _ => Armed::Ready,
        }
    }

    /// Takes a paused coroutine out of the queues, and its timers out of the wheels.
    pub fn set_aside(&mut self, task: Handle) {
        let (state, mut timers) = (*self.task(task), [None; 3]);
        let mut take = |books: &mut Self, clock: Clock, timer: u32| {
            timers[clock as usize] = Some(books.wheels[clock as usize].deadline(timer));
            books.wheels[clock as usize].remove(timer);
        };
        match state.status {
            Status::Sleeping => {
                take(self, state.clock(), state.link);
                self.task_mut(task).status = Status::Idle;
            }
            Status::Registered => {
                for clock in Clock::ALL {
                    let Some(node) = self.timer_node(task, clock) else { continue };
                    let timer = core::mem::replace(&mut self.lists[node].previous, NONE);
                    if timer != NONE {
                        take(self, clock, timer);
                    }
                }
            }
            Status::Solo | Status::InPhase => self.enlist(task),
            Status::Ready if !state.has(Task::DUE) => {
                timers[Clock::Frames as usize] =
                    Some(Deadline::exact(self.now[Clock::Frames as usize] + 1));
                self.task_mut(task).status = Status::Idle;
            }
            _ => {}
        }
        self.extras_mut(task).timers = timers;
        self.lane(task).set_asleep(task.position);
        self.lane(task).leave_phases(task.position);
    }
}

impl Ledger {
    pub fn for_each(&mut self, target: Target, act: fn(&mut Self, Handle)) {
        let mut selected = core::mem::take(&mut self.handles);
        selected.extend(self.books.select(target));
        selected.drain(..).for_each(|task| act(self, task));
        self.handles = selected;
    }

    fn is_stepping(&self, task: Handle) -> bool {
        self.stepping && self.current == task
    }

    pub fn pause(&mut self, task: Handle) {
        let (state, now) = (*self.books.task(task), self.books.now);
        if state.has(Task::PAUSED) {
            return;
        }
        self.books.extras_mut(task).paused_at = now;
        let is_due = self.books.is_awake(task)
            && (state.status != Status::Ready
                || self.pass == Some(Queue::Tick) && !self.has_passed(task));
        self.books.task_mut(task).flags |= Task::PAUSED | if is_due { Task::DUE } else { 0 };
        // One that pauses itself goes on to its next wait.
        if !self.is_stepping(task) {
            if is_due && state.status == Status::Ready {
                // Its frame has come, which a later pause between ticks could not tell.
                let (previous, state) =
                    (self.books.pass.wrapping_sub(1), self.books.task_mut(task));
                (state.status, state.link) = (Status::Woken, previous);
            }
            self.books.set_aside(task);
        }
        self.interrupt();
    }

    pub fn resume(&mut self, task: Handle) {
        let (state, now) = (*self.books.task(task), self.books.now);
        if !state.has(Task::PAUSED) {
            return;
        }
        self.books.task_mut(task).flags &= !(Task::PAUSED | Task::DUE);
        let extras = self.books.extras_mut(task);
        let pause: Times = core::array::from_fn(|clock| now[clock] - extras.paused_at[clock]);
        extras.lag = core::array::from_fn(|clock| extras.lag[clock] + pause[clock]);
        for (clock, timer) in Clock::ALL.into_iter().zip(core::mem::take(&mut extras.timers)) {
            let Some(deadline) = timer.map(|timer| timer.delayed(pause[clock as usize])) else {
                continue;
            };
            match self.books.timer_node(task, clock) {
                Some(node) => {
                    self.books.lists[node].previous =
                        self.books.wheels[clock as usize].insert(task, deadline)
                }
                None => self.books.sleep(task, Armed::Timer(clock, deadline)),
            }
        }
        if state.status == Status::Expired {
            let clock = state.clock();
            self.books.task_mut(task).set_note(state.note().wrapping_add(pause[clock as usize]));
        }
        for phase in Queue::PHASES {
            let is_awaited =
                |node: &Node| node.role == Role::Listed && Queue::of(node.key) == Some(phase);
            if self.books.nodes(task).any(|node| is_awaited(&self.books.lists[node])) {
                self.books.lane(task).enter(phase, task.position);
            }
        }
        if state.has(Task::DUE) {
            self.wake(task);
        }
        self.interrupt();
    }
}
