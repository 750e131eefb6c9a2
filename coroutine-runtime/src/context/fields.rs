//! The context's fields, and the claim: the tasks that the scheduler is resuming in one loop.
//!
//! The tasks of a claim lie on one page and wait for the same thing. While each of them only waits
//! for that again, the loop keeps no books at all, and the claim is committed as a whole. Any call
//! that could tell the difference first [interrupts](Context::interrupt) it.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::lookahead::Lookahead;
use super::notes::{Note, Notes};
use super::skip::Skip;
use crate::collections::lists::Link;
use crate::collections::map::Map;
use crate::fault::{Ending, Fault};
use crate::ids::CoroutineId;
use crate::state::mail::Address;
use crate::state::payloads::Letter;
use crate::state::record::{Flag, Sleep};
use crate::state::scopes::root_of;
use crate::state::tasks::{Batch, Handle};
use crate::state::whole::State;
use crate::time::{Carry, Clock, NEVER, Times};
use crate::wait::{Key, Topic, Until};

/// Which waits can end in the present step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    /// Any.
    Tick,
    /// Those for this phase.
    Phase(Topic),
    /// None, but new branches begin: in `start`, and in clean-up.
    Between,
    /// None, and nothing begins: a strand is paused, or no fixed step is due.
    Held,
}

/// Time as the running machine sees it. A combinator may change it for what is inside it.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub now: Times,
    pub delta: u64,
    pub mode: Mode,
}

/// A scope that is being stepped.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(super) id: u64,
    /// Events from this sequence number on were sent during its step, and wait for the next.
    pub(super) horizon: u64,
    /// The position of the first note that it sees.
    pub(super) notes_from: usize,
    /// Whether it may take the events that its parent had left unread when it began.
    pub(super) inherits: bool,
    /// Whether it has begun in this step, and so has an entry in `outer_carries`.
    pub(super) is_new: bool,
}

/// The wait that a claimed task can repeat without any bookkeeping.
#[derive(Clone, Copy, Default)]
pub(crate) enum Habit {
    NextTick,
    Key(Key),
    #[default]
    None,
}

impl Habit {
    #[inline(always)]
    pub fn is_kept_by(self, until: Until) -> bool {
        match until {
            Until::NextFrame | Until::RegisteredNextFrame => matches!(self, Self::NextTick),
            _ => matches!((self, until.recurring_key()), (Self::Key(old), Some(new)) if old == new),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Claim {
    /// Those that have yet to run, or have run and wait as before. Empty between claims.
    pub batch: Batch,
    pub habit: Habit,
    /// Some of them have clocks of their own.
    pub is_paced: bool,
    /// Those of `batch` that have completed, and are still in the table.
    pub finished: u64,
    /// They are members of this group of listeners.
    pub group: Option<Link>,
    /// How the coroutine that the group waits for has ended.
    pub ending: Option<(CoroutineId, Ending)>,
}

/// The lists of a resume. Spare ones are kept for their memory.
#[derive(Default)]
pub(super) struct Lists {
    pub path: Vec<Entry>,
    pub outer_carries: Vec<Carry>,
    pub deadlines: Vec<(Clock, u64)>,
    pub notes: Notes,
    pub inherited: Map<Key, u64>,
}

/// What is running.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Running {
    Nothing,
    /// A step of the current task.
    Step,
    /// The clean-up of this coroutine.
    CleanUp(CoroutineId),
}

/// No channel has this number.
pub(super) const NO_CHANNEL: u64 = 0;

pub(crate) struct Context {
    pub(super) state: State,
    /// The view of the pass, which a task has unless it has a clock of its own.
    pub(super) shared_view: View,
    pub(super) real_delta: u64,
    pub(super) spawns_in_tick: u32,
    pub(super) skip: Skip,
    pub(super) is_skipping: bool,
    /// A script has got past a `wait_until!` since the skip last looked.
    pub(super) has_met_condition: bool,
    /// How many resumes are set aside for first steps, and the memory for more.
    pub(super) nesting: u32,
    #[allow(clippy::vec_box, reason = "each is moved out and back")]
    pub(super) spare_lists: Vec<Box<Lists>>,
    /// While any is: how far the pass had come.
    pub(super) turn_set_aside: Option<Handle>,
    /// The scheduler has a fault handler.
    catches_panics: bool,
    /// Whether `current` has been set in this pass.
    pub(super) has_resumed_any: bool,
    pub(super) faults: VecDeque<Fault>,
    /// The scheduler has something to do before the next resume.
    pub(super) has_chores: bool,

    pub(super) claim: Claim,
    /// The events for a claimed group, the channel that they are from, and how many of them the
    /// current task has taken.
    pub(super) inbox: Vec<Letter>,
    pub(super) inbox_channel: u64,
    pub(super) inbox_read: usize,

    pub(super) running: Running,
    /// The task that is being resumed, or the last one that was.
    pub(super) current: Handle,
    /// The sequence number at which its step began.
    pub(super) horizon: u64,
    pub(super) carry: Carry,
    /// The step has changed one of the fields below, or may have.
    pub(super) is_dirty: bool,
    pub(super) view: View,
    /// The mode is `Tick`, and the task has not been stopped.
    pub(super) may_resume: bool,
    /// The reading of the tick counter if `may_resume`, and otherwise one that no wait has.
    pub(super) resumable_tick: u64,
    /// Some scope of the task may have been woken.
    pub(super) has_news: bool,
    pub(super) is_stopped: bool,
    /// It has been stopped and has come to a yield, so not even a new branch begins.
    pub(super) is_halted: bool,
    /// A branch is being stopped.
    pub(super) is_stopping: bool,
    /// The branches that are being stepped, from the outermost.
    pub(super) path: Vec<Entry>,
    /// For each branch in `path` that is new: the carry with which its siblings begin too.
    pub(super) outer_carries: Vec<Carry>,
    /// The deadlines that its branches have reported.
    pub(super) deadlines: Vec<(Clock, u64)>,
    pub(super) notes: Notes,
    /// In the first step after a load of format 1: the scope that stands for each key.
    pub(super) inherited: Map<Key, u64>,
    /// In that step: the running branch may be the one that waited for inherited events.
    pub(super) may_inherit: bool,

    /// Mailboxes that were filled before their task's first step, and that it has not asked for yet.
    pub(super) early_mail: Vec<Address>,

    pub(super) lookahead: Lookahead,
    /// Scratch space.
    pub(super) selected: Vec<Handle>,
}

impl Context {
    pub fn new(state: State) -> Self {
        let view =
            View { now: state.timers.now(), delta: state.settings.delta, mode: Mode::Between };
        Self {
            state,
            shared_view: view,
            real_delta: 0,
            spawns_in_tick: 0,
            skip: Skip::default(),
            is_skipping: false,
            has_met_condition: false,
            nesting: 0,
            spare_lists: Vec::new(),
            turn_set_aside: None,
            catches_panics: false,
            has_resumed_any: false,
            faults: VecDeque::new(),
            has_chores: false,
            claim: Claim::default(),
            inbox: Vec::new(),
            inbox_channel: NO_CHANNEL,
            inbox_read: 0,
            running: Running::Nothing,
            current: Handle::default(),
            horizon: 0,
            carry: Carry::NONE,
            is_dirty: false,
            view,
            may_resume: false,
            resumable_tick: NEVER,
            has_news: false,
            is_stopped: false,
            is_halted: false,
            is_stopping: false,
            path: Vec::new(),
            outer_carries: Vec::new(),
            deadlines: Vec::new(),
            notes: Notes::default(),
            inherited: Map::default(),
            may_inherit: false,
            early_mail: Vec::new(),
            lookahead: Lookahead::default(),
            selected: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Only for calls between passes, or that touch no task.
    #[inline(always)]
    pub fn state_mut(&mut self) -> &mut State {
        &mut self.state
    }

    pub fn catch_panics(&mut self) {
        self.catches_panics = true;
    }

    #[cfg(feature = "std")]
    pub fn catches_panics(&self) -> bool {
        self.catches_panics
    }

    #[inline(always)]
    pub fn real_delta(&self) -> u64 {
        self.real_delta
    }

    #[inline(always)]
    pub fn view(&self) -> &View {
        &self.view
    }

    #[inline]
    pub fn set_view(&mut self, view: View) {
        (self.view, self.may_resume) = (view, view.mode == Mode::Tick && !self.is_stopped);
        self.resumable_tick =
            if self.may_resume { view.now[Clock::Frames as usize] } else { NEVER };
    }

    #[inline(always)]
    pub fn carry(&self) -> Carry {
        self.carry
    }

    #[inline(always)]
    pub fn set_carry(&mut self, carry: Carry) {
        (self.carry, self.is_dirty) = (carry, true);
    }

    /// Whether a branch whose wait is over can go on.
    #[inline(always)]
    pub fn may_resume(&self) -> bool {
        self.may_resume
    }

    /// Whether a branch can go on that waited for the tick with this number, and not longer.
    #[inline(always)]
    pub fn resumes_at(&self, tick: u64) -> bool {
        self.resumable_tick == tick
    }

    #[inline(always)]
    pub fn has_news(&self) -> bool {
        self.has_news
    }

    #[inline(always)]
    pub fn is_dirty(&self) -> bool {
        self.is_dirty
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        self.view.mode == Mode::Held || self.is_halted
    }

    /// Whether the running code is being cut short, or only goes on to its next yield.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped || self.is_stopping || self.running != Running::Step
    }

    /// Whether the running task has paused itself.
    pub fn is_paused(&self) -> bool {
        self.running == Running::Step && self.state.tasks.is_paused(self.current)
    }

    /// The coroutine whose step or clean-up is running.
    #[inline]
    pub fn running_id(&self) -> Option<CoroutineId> {
        match self.running {
            Running::Nothing => None,
            Running::Step => Some(self.state.tasks.id(self.current)),
            Running::CleanUp(id) => Some(id),
        }
    }

    /// Whether a task is in its step and has not been stopped, so that it can begin to wait.
    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.running == Running::Step && !self.is_stopped
    }

    /// Whether the running task has any scope.
    #[inline]
    pub(super) fn is_scoped(&self) -> bool {
        self.running == Running::Step && self.state.tasks.record(self.current).has(Flag::Scoped)
    }

    /// The entry for the running task's own code.
    #[inline]
    pub(super) fn root(&self) -> Entry {
        let serial = self.running_id().map_or(0, CoroutineId::serial);
        Entry {
            id: root_of(serial),
            horizon: self.horizon,
            notes_from: 0,
            inherits: true,
            is_new: false,
        }
    }

    /// The innermost scope that is being stepped.
    #[inline]
    pub(super) fn innermost(&self) -> Entry {
        self.path.last().copied().unwrap_or_else(|| self.root())
    }

    /// Gives the current task's own scope a record, and gives its id.
    pub(super) fn open_root(&mut self) -> u64 {
        let record = self.state.tasks.record_mut(self.current);
        let root = root_of(record.serial());
        if !record.has(Flag::Scoped) {
            record.set(Flag::Scoped, true);
            self.state.events.scopes.insert(root, None);
        }
        root
    }

    /// Moves the claim to the page of the current task, past those that a run has resumed.
    #[inline(always)]
    pub(super) fn follow_run(&mut self) {
        while self.claim.batch.page < self.current.position / 64
            && self.claim.batch.mask == u64::MAX
        {
            self.state.tasks.mark_run(self.claim.batch, true);
            self.claim.batch.page += 1;
        }
    }

    #[inline(always)]
    fn remove_finished(&mut self) {
        if self.claim.finished != 0 {
            let finished = self.claim.batch.with(core::mem::take(&mut self.claim.finished));
            self.claim.batch.mask &= !finished.mask;
            self.state.remove_completed(finished);
        }
    }

    /// Takes the current task out of the claim, as it does something other than wait as before.
    #[inline(always)]
    pub(super) fn leave_claim(&mut self) {
        self.follow_run();
        self.remove_finished();
        let task = self.current;
        if self.claim.batch.mask & task.bit() != 0 {
            self.claim.batch.mask &= !task.bit();
            self.state.tasks.mark_run(task.alone(), false);
            if matches!(self.claim.habit, Habit::Key(_)) {
                self.stop_listening();
            }
        }
    }

    /// The task keeps the events that it has not taken.
    fn stop_listening(&mut self) {
        if self.inbox_read < self.inbox.len() {
            let address = (self.open_root(), self.inbox_channel);
            for &letter in &self.inbox[self.inbox_read..] {
                self.state.events.mail.deliver(address, letter);
            }
        }
        let State { tasks, events, .. } = &mut self.state;
        let sleep = tasks.record(self.current).sleep();
        events.listeners.stop_listening(&mut events.mail, self.current, sleep);
        tasks.record_mut(self.current).set_sleep(Sleep::Idle);
    }

    /// Ends the claim. Those of it that are in `have_run` wait as they did before.
    #[inline(always)]
    pub(super) fn commit(&mut self, have_run: u64) {
        self.remove_finished();
        let batch = self.claim.batch.with(self.claim.batch.mask & have_run);
        self.claim.batch.mask = 0;
        if batch.mask != 0 {
            self.state.tasks.mark_run(batch, matches!(self.claim.habit, Habit::NextTick));
        }
        if self.inbox_channel != NO_CHANNEL {
            self.inbox_channel = NO_CHANNEL;
            if let Some(group) = self.claim.group.filter(|_| batch.mask != 0) {
                let State { tasks, events, .. } = &mut self.state;
                events.listeners.catch_up(tasks, &mut events.mail, group, batch);
            }
            self.inbox.clear();
        }
    }

    /// Brings the books up to date, and has the scheduler look again at who runs next.
    #[inline(always)]
    pub(super) fn interrupt(&mut self) {
        (self.has_chores, self.is_dirty) = (true, true);
        if self.claim.batch.mask != 0 {
            self.end_claim_early();
        }
    }

    fn end_claim_early(&mut self) {
        if self.running == Running::Step {
            if self.inbox_channel != NO_CHANNEL {
                self.notes.add_first(Key(Topic::Channel, self.inbox_channel), Note::Heard);
            }
            self.leave_claim();
        }
        self.commit(self.current.bit() | (self.current.bit() - 1));
    }
}
