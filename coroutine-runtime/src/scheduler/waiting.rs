//! Putting coroutines to sleep and waking them.

use core::cmp::Reverse;

use super::NONE;
use super::batch::warm;
use super::bits::locate;
use super::clock::{Carry, Clock, Deadline, Times};
use super::lane::{Handle, Lane, Queue};
use super::ledger::{Books, Ledger};
use super::lists::{Lists, Node, Role};
use super::map::{Key, Topic};
use super::task::{Status, Task};
use super::turn::Turn;
use super::wheel::Timer;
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
            Armed::Key(key) => match Queue::of(key) {
                Some(phase) => return self.sleep_until_phase(task, phase),
                None => (Status::Listening, self.add_node(task, key, Role::Listed, NONE).into()),
            },
            Armed::Never => (Status::Idle, 0),
            Armed::Ready | Armed::Registered | Armed::NotStarted => {
                self.task_mut(task).status = Status::Ready;
                return self.lane(task).enter(Queue::Tick, task.position);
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

    fn sleep_until_phase(&mut self, task: Handle, phase: Queue) {
        self.task_mut(task).status = Status::InPhase;
        let lane = self.lane(task);
        lane.leave(Queue::Tick, task.position);
        lane.enter(phase, task.position);
        lane.set_involved(task.position, false);
    }

    #[inline(never)]
    fn add_node(&mut self, task: Handle, key: Key, role: Role, sibling: u32) -> u32 {
        if let Some(phase) = Queue::of(key).filter(|_| role == Role::Listed) {
            self.lane(task).enter(phase, task.position);
        }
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
    pub fn add_wait(&mut self, task: Handle, key: Key, role: Role) -> u32 {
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

    pub fn add_timer(&mut self, task: Handle, clock: Clock, deadline: Deadline) {
        let node = self.add_wait(task, Key::UNUSED, Role::Timer(clock));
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
            Status::InPhase => return self.lane(task).leave_phases(task.position),
            Status::Solo => {
                self.solo.remove(state.note());
                NONE
            }
            Status::Listening | Status::Registered => state.link,
            _ => NONE,
        };
        while link != NONE {
            let node = self.lists[link];
            if let Some(phase) = Queue::of(node.key) {
                self.lane(task).leave(phase, task.position);
            }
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

    /// The key that a task which is `Solo` or `InPhase` still waits on.
    pub fn unlisted_key(&self, task: Handle) -> Option<Key> {
        let (state, lane) = (self.task(task), &self.lanes[usize::from(task.lane)]);
        match state.status {
            Status::Solo if !self.is_awake(task) => Some(Key(Topic::Signal, state.note())),
            Status::InPhase => {
                Queue::PHASES.into_iter().find(|&phase| lane.is_in(phase, task.position))?.key()
            }
            _ => None,
        }
    }

    /// Moves such a task to the lists, which can also tell a paused coroutine that its key has fired.
    pub fn enlist(&mut self, task: Handle) {
        let (key, state, earlier) =
            (self.unlisted_key(task), *self.task(task), self.pass.wrapping_sub(1));
        let slot = (state.status == Status::Solo).then(|| self.solo.remove(state.note())).flatten();
        let (status, link) = key.map_or((Status::Woken, earlier), |key| {
            let node = self.add_node(task, key, Role::Listed, NONE);
            self.lists[node].pass = slot.map_or(earlier, |(_, pass)| pass);
            (Status::Listening, node)
        });
        let state = self.task_mut(task);
        (state.status, state.link) = (status, link);
        self.lane(task).set_involved(task.position, true);
    }

    /// Moves the clocks on, and wakes those whose timers are due.
    pub fn advance(&mut self, by: Times) {
        for clock in Clock::ALL {
            let now = self.now[clock as usize].saturating_add(by[clock as usize]).min(u64::MAX - 1);
            let before = core::mem::replace(&mut self.now[clock as usize], now);
            let Self { wheels, lanes, lists, .. } = self;
            let wheel = &mut wheels[clock as usize];
            wheel.advance(now, |task, timer| {
                let state = &mut lanes[usize::from(task.lane)].tasks[task.position as usize];
                *timer_link(state, lists, clock) = timer;
            });
            if !wheel.is_empty() {
                wheel.expire(before, |timers| wake_sleepers(timers, lanes, lists, clock, now));
            }
        }
    }
}

/// Where a task keeps the reference to its timer.
fn timer_link<'a>(state: &'a mut Task, lists: &'a mut Lists, clock: Clock) -> &'a mut u32 {
    if state.status != Status::Registered {
        return &mut state.link;
    }
    let node = lists.siblings(state.link).find(|&node| lists[node].role == Role::Timer(clock));
    &mut lists[node.expect("a timer has a node")].previous
}

#[inline(never)]
fn wake_sleepers(timers: &[Timer], lanes: &mut [Lane], lists: &mut Lists, clock: Clock, now: u64) {
    for timers in timers.chunk_by(|a, b| a.parts().0.lane == b.parts().0.lane) {
        let Lane { tasks, queues: [awake, ..], .. } =
            &mut lanes[usize::from(timers[0].parts().0.lane)];
        let (tasks, mut awake) = (&mut tasks[..], awake.edit());
        let timers = timers.iter().map(|timer| timer.parts());
        warm(timers.clone().map(|(task, _)| tasks[task.position as usize].flags != 0));
        for (Handle { position, .. }, deadline) in timers {
            let state = &mut tasks[position as usize];
            if state.status == Status::Registered {
                *timer_link(state, lists, clock) = NONE;
            } else {
                // After a jump of over a day there is nothing to make up for.
                let late = Some(deadline.lateness(now)).filter(|&late| late <= Task::NOTE_MASK / 2);
                state.status = Status::Expired;
                state.set_note(now - late.unwrap_or(0));
            }
            awake.insert(locate(position));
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
        self.books.lane(task).set_flagged(task.position);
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
        if self.pass == Some(Queue::Tick) {
            self.interrupt();
            let has_run = match state.status {
                Status::Woken => state.link == self.books.pass,
                Status::Registered => self.books.lists[state.link].pass == self.books.pass,
                _ => false,
            };
            if !has_run && self.has_passed(task) && !self.books.is_awake(task) {
                self.late.push(Reverse(task));
            }
        }
        self.books.lane(task).enter(Queue::Tick, task.position);
    }

    #[inline(always)]
    pub fn fire_signal(&mut self, signal: u64) {
        if self.pass == Some(Queue::Tick) {
            self.wake_solo(signal);
        } else if let Some(task) = self.books.solo.waiter(signal) {
            self.books.lane(task).enter(Queue::Tick, task.position);
        }
        if self.stepping || !self.books.lists.heads.is_empty() {
            self.fire(Key(Topic::Signal, signal), Ending::Completed);
        }
    }

    fn wake_solo(&mut self, signal: u64) {
        if let Some((task, pass)) = self.books.solo.remove(signal) {
            let state = self.books.task_mut(task);
            (state.status, state.link) = (Status::Woken, pass);
            self.wake(task);
        }
    }

    /// Has those that wait for a phase go on in this tick instead.
    pub fn skip_phase(&mut self, phase: Queue) {
        for lane in (0..=u16::MAX).take(self.books.lanes.len()) {
            let mut task = Handle { lane, position: 0 };
            while let Some((page, due)) =
                self.books.lane(task).queues[phase as usize].first_from(task.position)
            {
                task.position = page as u32 * 64 + due.trailing_zeros();
                if self.books.task(task).status == Status::InPhase {
                    self.books.enlist(task);
                }
                self.books.lane(task).leave(phase, task.position);
            }
        }
        if let Some(key) = phase.key() {
            self.fire(key, Ending::Completed);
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
