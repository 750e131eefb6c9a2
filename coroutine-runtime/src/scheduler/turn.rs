//! One resume of one coroutine: what it is told, and what it registers.
//!
//! A machine with several waits, such as a race, keeps them itself. At each resume all that it had
//! registered ends; it looks at what has fired, and registers again what it still waits for. So a
//! branch that is dropped leaves nothing behind.

use alloc::vec::Vec;

use super::clock::{Carry, Clock, Deadline, Times};
use super::lane::Queue;
use super::ledger::Ledger;
use super::lists::{Node, Role};
use super::mail::Letter;
use super::map::{Key, Topic};
use super::task::{Status, Task};
use super::waiting::Armed;
use crate::Ending;
use crate::wait::Until;

pub(crate) struct Turn {
    pub carry: Carry,
    /// Whether any of the fields below may have changed.
    pub is_used: bool,
    /// The keys that it waited on, sorted, and how each has fired.
    pub heard: Vec<(Key, Option<Ending>)>,
    /// What it waits for next, on its own clocks, and whether that has fired since.
    pub registered: Vec<(Armed, Option<Ending>)>,
    /// Events for it, oldest first.
    pub letters: Vec<Letter>,
    /// Events that it has sent to itself, for its next resume.
    pub outbox: Vec<Letter>,
    /// Numbers the branches as they are entered; `strand` is the one that is running.
    pub strands: u32,
    pub strand: u32,
    /// The strand and channel of the last letter taken, and where it was.
    pub last_taken: (u32, u64, usize),
    /// Set by `fixed_step` and `Strand` for what is inside them.
    pub own_time: Option<OwnTime>,
}

#[derive(Clone, Copy)]
pub(crate) struct OwnTime {
    pub now: Times,
    pub delta: u64,
    /// No step is due or the strand is paused, so branches only take note of what has fired.
    pub holding: bool,
    /// It is not the first fixed step of this resume, so what has fired is no news.
    pub repeating: bool,
}

impl Default for Turn {
    fn default() -> Self {
        let (heard, registered, letters, outbox) = Default::default();
        Self {
            carry: Carry::NONE,
            is_used: false,
            heard,
            registered,
            letters,
            outbox,
            strands: 1,
            strand: 1,
            last_taken: (0, 0, 0),
            own_time: None,
        }
    }
}

impl Turn {
    pub fn hear(&mut self, node: &Node) {
        match node.role {
            Role::Listed => self.heard.push((node.key, None)),
            Role::Fired(ending) => self.heard.push((node.key, Some(ending))),
            Role::Letter => self.letters.push(Letter {
                channel: node.key.1,
                bag: node.previous,
                place: node.next,
                taken_by: 0,
                only_for: None,
            }),
            Role::Timer(_) => {}
        }
    }

    pub fn find(&self, key: Key) -> Option<usize> {
        self.heard.binary_search_by_key(&key, |(key, _)| *key).ok()
    }

    pub fn has_fired(&self, key: Key) -> Option<Ending> {
        self.heard[self.find(key)?].1.filter(|_| !self.is_repeating())
    }

    pub fn is_repeating(&self) -> bool {
        self.own_time.is_some_and(|own| own.repeating)
    }

    /// The running coroutine has itself caused `key` to fire.
    pub fn overhear(&mut self, key: Key, ending: Ending) {
        if let Some(index) = self.find(key) {
            self.heard[index].1 = Some(ending);
        }
        self.registered
            .iter_mut()
            .filter(|(armed, _)| *armed == Armed::Key(key))
            .for_each(|(_, fired)| *fired = Some(ending));
    }

    pub fn is_registered(&self, key: Key) -> bool {
        self.registered.iter().any(|(armed, _)| *armed == Armed::Key(key))
    }
}

impl Ledger {
    /// The clocks as the running machine reads them.
    #[inline]
    pub fn local_now(&self) -> Times {
        match self.turn.own_time {
            Some(own) => own.now,
            None if self.stepping => self.books.local_now(self.current),
            None => self.books.now,
        }
    }

    #[inline]
    pub fn use_turn(&mut self) {
        (self.dirty, self.turn.is_used) = (true, true);
    }

    #[inline]
    pub fn await_also(&mut self, armed: Armed) {
        self.use_turn();
        self.turn.registered.push((armed, None));
    }

    /// Whether `until` is the phase that is being resumed.
    #[inline(always)]
    pub fn is_phase_of(&self, until: Until) -> bool {
        matches!(
            (until, self.pass),
            (Until::FixedUpdate, Some(Queue::FixedUpdate))
                | (Until::EndOfFrame, Some(Queue::EndOfFrame))
        )
    }

    /// Ends the waits of the current coroutine. One that is not involved can do without.
    #[inline(always)]
    pub fn begin_turn(&mut self) {
        let lane = &mut self.books.lanes[usize::from(self.current.lane)];
        lane.set_involved(self.current.position, false);
        let state = &mut lane.tasks[self.current.position as usize];
        match state.status {
            Status::Ready => {}
            Status::Expired => {
                let clock = state.clock();
                let late = state.lateness(self.books.now[clock as usize]);
                (state.status, self.turn.carry, self.dirty) =
                    (Status::Ready, Carry { clock, late }, true);
            }
            _ => self.gather(),
        }
    }

    fn gather(&mut self) {
        let status = self.books.task(self.current).status;
        self.books.forget_waits(self.current, Some(&mut self.turn));
        self.dirty |= self.pass != Some(Queue::Tick);
        if status == Status::Registered {
            self.turn.letters.reverse();
            self.turn.heard.sort_unstable_by_key(|&(key, fired)| (key, fired.is_none()));
            self.turn.heard.dedup_by_key(|(key, _)| *key);
            if let Some(phase) = self.pass.and_then(Queue::key) {
                self.turn.overhear(phase, Ending::Completed);
            }
            self.use_turn();
        }
    }

    /// After a step that suspended. `function` names the machine.
    pub fn suspend(&mut self, until: Until, function: &'static str) {
        let task = self.current;
        if self.books.is_live(task) {
            let state = *self.books.task(task);
            if state.status == Status::InPhase {
                self.books.forget_waits(task, None);
            }
            match until {
                Until::NextFrame => self.books.sleep(task, Armed::Ready),
                Until::Registered => self.commit(),
                _ => {
                    let armed = self.arm(until, self.books.now, || function);
                    self.books.sleep(task, armed);
                }
            }
            if state.has(Task::PAUSED) {
                self.books.set_aside(task);
            }
        }
        self.end_turn();
    }

    /// Waits for all that the machine has registered.
    fn commit(&mut self) {
        let (task, local, now) = (self.current, self.local_now(), self.books.now);
        let (mut timers, mut has_keys, mut has_fired) = ([None::<Deadline>; 3], false, false);
        let next_tick = Deadline::exact(now[Clock::Frames as usize] + 1);
        for &(armed, fired) in &self.turn.registered {
            let (clock, deadline) = match armed {
                Armed::Timer(clock, deadline) => {
                    (clock as usize, deadline.delayed(now[clock as usize] - local[clock as usize]))
                }
                Armed::Ready => (Clock::Frames as usize, next_tick),
                Armed::Key(key) => {
                    self.books.add_wait(task, key, fired.map_or(Role::Listed, Role::Fired));
                    (has_keys, has_fired) = (true, has_fired || fired.is_some());
                    continue;
                }
                _ => continue,
            };
            timers[clock] = Some(
                timers[clock].filter(|earlier| earlier.due < deadline.due).unwrap_or(deadline),
            );
        }
        // It is resumed in the next tick in any case, and then looks at its own timers.
        if !has_keys
            && timers[Clock::Frames as usize].is_some_and(|timer| timer.due <= next_tick.due)
        {
            return self.books.sleep(task, Armed::Ready);
        }
        while let Some(index) = self
            .turn
            .outbox
            .iter()
            .position(|letter| self.turn.is_registered(Key(Topic::Channel, letter.channel)))
        {
            self.books.deliver(task, self.turn.outbox.remove(index));
            has_fired = true;
        }
        for (clock, timer) in Clock::ALL.into_iter().zip(timers) {
            timer.into_iter().for_each(|timer| self.books.add_timer(task, clock, timer));
        }
        if self.books.task(task).status != Status::Registered {
            return self.books.sleep(task, Armed::Never);
        }
        self.books.lane(task).set_asleep(task.position);
        if has_fired {
            self.wake(task);
        }
    }

    #[inline(always)]
    pub fn end_turn(&mut self) {
        (self.turn.carry, self.dirty) = (Carry::NONE, self.interrupted);
        if self.turn.is_used {
            self.clear_turn();
        }
    }

    fn clear_turn(&mut self) {
        let turn = &mut self.turn;
        turn.is_used = false;
        turn.heard.clear();
        turn.registered.clear();
        (turn.strands, turn.strand, turn.last_taken, turn.own_time) = (1, 1, (0, 0, 0), None);
        while let Some(letter) = turn.letters.pop().or_else(|| turn.outbox.pop()) {
            self.books.post.discard(letter.bag, letter.place);
        }
    }
}
