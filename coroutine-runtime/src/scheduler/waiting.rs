//! Putting coroutines to sleep and waking them.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::NONE;
use super::clock::{Carry, Clock, Deadline, Times};
use super::lane::{Handle, Status, Task};
use super::ledger::{Books, Ledger, Pass};
use super::lists::{Node, Role};
use super::map::{Key, Topic};
use super::turn::Turn;
use super::wheel::Change;
use crate::wait::Until;
use crate::{Cause, CoroutineId, Ending};

/// A wait that has begun. Inside a combinator, the names are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Armed {
    Timer(Clock, Deadline),
    Key(Key),
    /// It is over, but only a tick may go on from it.
    Ready,
    Never,
    /// The machine registers what it waits for at each step.
    Registered,
    NotStarted,
}

impl Books {
    #[inline(always)]
    pub fn sleep(&mut self, task: Handle, armed: Armed) {
        let (status, note) = match armed {
            Armed::Timer(clock, deadline) => {
                (Status::Sleeping, self.wheels[clock as usize].insert(task, deadline).into())
            }
            Armed::Key(Key(Topic::Signal, signal)) if self.solo.insert(signal, task, self.pass) => {
                (Status::Solo, signal)
            }
            Armed::Key(key) => {
                (Status::Listening, self.add_node(task, key, Role::Listed, NONE).into())
            }
            Armed::Never => (Status::Idle, 0),
            Armed::Ready | Armed::Registered | Armed::NotStarted => {
                self.task_mut(task).status = Status::Ready;
                return self.lane(task).set_awake(task.position, false);
            }
        };
        let lane = self.lane(task);
        let state = &mut lane.tasks[task.position as usize];
        state.status = status;
        state.set_note(note);
        if let Armed::Timer(clock, _) = armed {
            state.set_clock(clock);
        }
        lane.set_asleep(task.position);
    }

    #[inline(never)]
    fn add_node(&mut self, task: Handle, key: Key, role: Role, sibling: u32) -> u32 {
        self.lists.add(Node {
            key,
            role,
            task,
            previous: NONE,
            next: NONE,
            sibling,
            pass: self.pass,
        })
    }

    /// Adds one more thing to what `task` waits for, or has been told.
    pub fn register(&mut self, task: Handle, key: Key, role: Role) -> u32 {
        let state = *self.task(task);
        let first = (state.status == Status::Registered).then_some(state.link);
        let node = self.add_node(task, key, role, first.unwrap_or(NONE));
        if let Some(first) = first {
            self.lists[node].pass = self.lists[first].pass;
        }
        let state = self.task_mut(task);
        (state.status, state.link) = (Status::Registered, node);
        node
    }

    pub fn register_timer(&mut self, task: Handle, clock: Clock, deadline: Deadline) {
        let node = self.register(task, Key(Topic::Extras, 0), Role::Timer(clock));
        self.lists[node].previous = self.wheels[clock as usize].insert(task, deadline);
    }

    pub fn nodes(&self, task: Handle) -> impl Iterator<Item = u32> {
        let state = self.task(task);
        self.lists.siblings(if matches!(state.status, Status::Listening | Status::Registered) {
            state.link
        } else {
            NONE
        })
    }

    pub fn timer_node(&self, task: Handle, clock: Clock) -> Option<u32> {
        self.nodes(task).find(|&node| self.lists[node].role == Role::Timer(clock))
    }

    /// Ends all that `task` waits for. If it is about to run, `turn` learns what has happened.
    pub fn forget_waits(&mut self, task: Handle, mut turn: Option<&mut Turn>) {
        let state = *self.task(task);
        self.task_mut(task).status = Status::Ready;
        let mut link = match state.status {
            Status::Sleeping => return self.wheels[state.clock() as usize].remove(state.link),
            Status::Solo if !self.lane(task).is_awake(task.position) => {
                self.solo.remove(state.note());
                NONE
            }
            Status::Listening | Status::Registered => state.link,
            _ => NONE,
        };
        while link != NONE {
            let node = self.lists[link];
            match (node.role, &mut turn) {
                (Role::Timer(clock), _) if node.previous != NONE => {
                    self.wheels[clock as usize].remove(node.previous)
                }
                (Role::Letter, None) => self.post.discard(node.previous, node.next),
                (_, Some(turn)) if state.status == Status::Registered => turn.hear(&node),
                _ => {}
            }
            self.lists.remove(link);
            link = node.sibling;
        }
    }

    /// Moves a solo waiter to the lists, which can tell a paused coroutine of a signal.
    pub fn end_solo(&mut self, task: Handle) {
        let (signal, earlier) = (self.task(task).note(), self.pass.wrapping_sub(1));
        let waiting =
            (!self.lane(task).is_awake(task.position)).then(|| self.solo.remove(signal)).flatten();
        let (status, link) = waiting.map_or((Status::Woken, earlier), |(_, pass)| {
            let node = self.add_node(task, Key(Topic::Signal, signal), Role::Listed, NONE);
            self.lists[node].pass = pass;
            (Status::Listening, node)
        });
        let state = self.task_mut(task);
        (state.status, state.link) = (status, link);
    }

    /// Moves the clocks on, and wakes those whose timers are due.
    pub fn advance(&mut self, by: Times) {
        for clock in Clock::ALL {
            let now = self.now[clock as usize].saturating_add(by[clock as usize]).min(u64::MAX - 1);
            self.now[clock as usize] = now;
            let Self { wheels, lanes, lists, .. } = self;
            wheels[clock as usize].advance(now, |task, change| {
                let lane = &mut lanes[usize::from(task.lane)];
                let state = &mut lane.tasks[task.position as usize];
                if state.status == Status::Registered {
                    let node = lists
                        .siblings(state.link)
                        .find(|&node| lists[node].role == Role::Timer(clock));
                    lists[node.expect("a timer has a node")].previous =
                        if let Change::Moved(timer) = change { timer } else { NONE };
                } else if let Change::Moved(timer) = change {
                    state.link = timer;
                } else if let Change::Due(deadline) = change {
                    // After a jump of over a day there is nothing to make up for.
                    let late =
                        Some(deadline.lateness(now)).filter(|&late| late <= Task::NOTE_MASK / 2);
                    state.status = Status::Expired;
                    state.set_note(now - late.unwrap_or(0));
                }
                if let Change::Due(_) = change {
                    lane.set_awake(task.position, true);
                }
            });
        }
    }

    /// The coroutines that wait for a phase and are not paused, in the order of resuming.
    pub fn phase_waiters(&self, key: Key, waiters: &mut Vec<Handle>) {
        let members = self.lists.members(key).map(|node| self.lists[node].task);
        waiters.clear();
        waiters.extend(members.filter(|&task| !self.task(task).has(Task::PAUSED)));
        waiters.sort_unstable();
        waiters.dedup();
    }

    /// Tells one coroutine that its phase has come.
    pub fn open_phase(&mut self, task: Handle, key: Key) {
        let mut link = self.task(task).link;
        while link != NONE {
            let node = self.lists[link];
            if node.key == key && node.role == Role::Listed {
                self.lists.unlist(link, Ending::Completed);
            }
            link = node.sibling;
        }
    }
}

impl Ledger {
    /// Begins a wait at `now`. `function` names the machine that yielded it.
    #[inline(always)]
    pub fn arm(
        &mut self,
        until: Until,
        now: Times,
        function: impl FnOnce() -> &'static str,
    ) -> Armed {
        let timer = |clock: Clock, length, carry: Carry| {
            let late = if carry.clock == clock { carry.late } else { 0 };
            Deadline::after(now[clock as usize], length, late)
                .map_or(Armed::Never, |deadline| Armed::Timer(clock, deadline))
        };
        let frames = |count: u64| {
            Armed::Timer(
                Clock::Frames,
                Deadline::exact(now[Clock::Frames as usize].saturating_add(count)),
            )
        };
        match until {
            Until::NextFrame
            | Until::Over
            | Until::Time(0)
            | Until::AtLeast(0)
            | Until::Realtime(0) => frames(1),
            Until::Frames(count) => frames(count),
            Until::Time(length) => timer(Clock::Game, length, self.turn.carry),
            Until::AtLeast(length) => timer(Clock::Game, length, Carry::NONE),
            Until::Realtime(length) => timer(Clock::Real, length, self.turn.carry),
            Until::FixedUpdate => Armed::Key(Key(Topic::FixedUpdate, 0)),
            Until::EndOfFrame => Armed::Key(Key(Topic::EndOfFrame, 0)),
            Until::Signal(signal) => Armed::Key(Key(Topic::Signal, signal.0)),
            Until::Finished(id) => self.watch(id).map_or_else(|| frames(1), Armed::Key),
            Until::Registered => Armed::Registered,
            Until::NotANumber => self.refuse_nan(function()),
        }
    }

    #[cold]
    fn refuse_nan(&self, function: &'static str) -> ! {
        panic!("{}", self.fault(function, Cause::Error("it waited for NaN seconds".into())))
    }

    /// The key that fires when `id` ends, if it is still running.
    pub fn watch(&mut self, id: CoroutineId) -> Option<Key> {
        let task = self.books.find(id)?;
        self.books.task_mut(task).flags |= Task::WATCHED;
        Some(Key(Topic::Finished, id.0))
    }

    /// Whether the turn of `task` in this tick has come.
    #[inline]
    pub fn has_passed(&self, task: Handle) -> bool {
        task < self.frontier || self.stepping && task <= self.current
    }

    /// Has `task` run in this tick, unless it already has; otherwise in the next.
    #[inline]
    pub fn wake(&mut self, task: Handle) {
        let state = *self.books.task(task);
        if state.has(Task::PAUSED) {
            self.books.task_mut(task).flags |= Task::DUE;
            return;
        }
        if self.pass == Pass::Tick {
            self.interrupt();
            let has_run = match state.status {
                Status::Woken => state.link == self.books.pass,
                Status::Registered => self.books.lists[state.link].pass == self.books.pass,
                _ => false,
            };
            if !has_run && self.has_passed(task) && !self.books.lane(task).is_awake(task.position) {
                self.late.push(Reverse(task));
            }
        }
        self.books.lane(task).set_awake(task.position, true);
    }

    #[inline]
    pub fn fire_signal(&mut self, signal: u64) {
        if let Some((task, pass)) = self.books.solo.remove(signal) {
            if self.pass == Pass::None {
                self.books.lane(task).set_awake(task.position, true);
            } else {
                let state = self.books.task_mut(task);
                (state.status, state.link) = (Status::Woken, pass);
                self.wake(task);
            }
        }
        if self.stepping || !self.books.lists.heads.is_empty() {
            self.fire(Key(Topic::Signal, signal), Ending::Completed);
        }
    }

    /// Wakes all in the list of `key`.
    pub fn fire(&mut self, key: Key, ending: Ending) {
        if self.stepping {
            self.turn.overhear(key, ending);
        }
        let Some(first) = self.books.lists.heads.remove(key) else { return };
        let mut index = first;
        loop {
            let node = &mut self.books.lists[index];
            node.role = Role::Fired(ending);
            let Node { task, next, pass, .. } = *node;
            let state = self.books.task_mut(task);
            if state.status == Status::Listening {
                (state.status, state.link) = (Status::Woken, pass);
                self.books.lists.remove(index);
            }
            self.wake(task);
            index = next;
            if index == first {
                return;
            }
        }
    }
}
