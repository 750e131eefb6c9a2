//! What a combinator needs in order to run several machines in one task.
//!
//! A branch keeps its own deadline, and compares it with the clock at each step of its task. It
//! tells the scheduler of it only when no branch wants the next tick anyway. A branch that waits on
//! a key stays listed until it goes on or ends, so it costs nothing while others run.

use super::armed::{Armed, Progress};
use super::fields::{Context, Entry, Mode, View};
use super::notes::Note;
use crate::ids::CoroutineId;
use crate::state::scopes::{Listening, Repair};
use crate::time::{Carry, Clock, NEVER, Times};
use crate::wait::{Key, Topic, Until};

/// What a combinator has to put back, however its step is left.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    view: View,
    depth: usize,
    carries: usize,
    is_stopping: bool,
}

impl Context {
    #[inline(always)]
    pub fn frames(&self) -> u64 {
        self.view.now[Clock::Frames as usize]
    }

    #[inline]
    pub fn surroundings(&self) -> Surroundings {
        let (depth, carries) = (self.path.len(), self.outer_carries.len());
        Surroundings { view: self.view, depth, carries, is_stopping: self.is_stopping }
    }

    #[inline]
    pub fn restore(&mut self, Surroundings { view, depth, carries, is_stopping }: Surroundings) {
        self.set_view(view);
        self.path.truncate(depth);
        self.outer_carries.truncate(carries);
        self.is_stopping = is_stopping;
    }

    /// An id for a scope that begins now.
    #[inline]
    pub fn new_scope_id(&mut self) -> u64 {
        self.is_dirty = true;
        self.state.take_sequence()
    }

    /// Enters a branch that began in an earlier step.
    #[inline(always)]
    pub fn push_scope(&mut self, id: u64, inherits: bool) {
        let (horizon, notes_from) = (self.state.settings.next_sequence, self.notes.next_position());
        self.path.push(Entry { id, horizon, notes_from, inherits, is_new: false });
    }

    /// Enters a branch as a part of the step of the scope around it.
    #[inline(always)]
    pub fn push_inner_scope(&mut self, id: u64, inherits: bool) {
        self.path.push(Entry { id, inherits, is_new: false, ..self.innermost() });
    }

    #[inline(always)]
    pub fn pop_scope(&mut self) {
        self.path.pop();
    }

    /// After a branch has yielded: its carry is not for the next one.
    #[inline(always)]
    pub fn drop_carry(&mut self) {
        if self.is_dirty {
            self.carry = Carry::NONE;
        }
    }

    /// Leaves any branch, and gives the carry that there was before it.
    fn pop_branch(&mut self) -> Carry {
        let is_new = self.path.pop().is_some_and(|entry| entry.is_new);
        is_new.then(|| self.outer_carries.pop()).flatten().unwrap_or(Carry::NONE)
    }

    /// Enters a branch if it can go on, and sets the carry for it.
    #[inline(never)]
    pub fn enter_branch(&mut self, branch: &mut Progress, inherits: bool) -> bool {
        (self.is_dirty, self.may_inherit) = (true, false);
        let is_new = branch.armed == Armed::NotStarted;
        if is_new && self.is_held() || branch.armed == Armed::Done {
            return false;
        }
        if branch.id == 0 {
            branch.id = self.new_scope_id();
        }
        if is_new {
            self.path.push(Entry { id: branch.id, inherits, is_new, ..self.innermost() });
            self.outer_carries.push(self.carry);
            return true;
        }
        if self.has_news {
            self.state.events.scopes.acknowledge(branch.id);
        }
        self.push_scope(branch.id, inherits);
        let carry = self.end_wait(branch);
        match carry {
            Some(carry) => self.carry = carry,
            None => _ = self.path.pop(),
        }
        carry.is_some()
    }

    /// Ends the wait of the innermost branch, if that is over and the branch may go on.
    fn end_wait(&mut self, branch: &mut Progress) -> Option<Carry> {
        if let Some((clock, deadline)) = branch.armed.deadline() {
            let now = self.view.now[clock as usize];
            let late = if clock == Clock::Frames { 0 } else { deadline.lateness(now) };
            return (self.may_resume && deadline.due <= now).then(|| Carry::new(clock, late));
        }
        let Some(key) = branch.armed.key() else {
            self.may_inherit = !self.inherited.is_empty();
            return (branch.armed == Armed::Nested).then_some(Carry::NONE);
        };
        let has_fired = match self.state.events.scopes.listening(branch.id) {
            Some(Listening { fired, .. }) => fired.is_some(),
            None => self.listen_again(key),
        };
        if has_fired {
            branch.armed = Armed::Fired(key.0, key.1);
        }
        let is_its_phase = self.view.mode == Mode::Phase(key.0) && !self.is_stopped;
        (if has_fired { self.may_resume } else { is_its_phase }).then(|| {
            self.hear(branch.id);
            Carry::NONE
        })
    }

    /// For a branch that has lost its scope: see [`Repair`].
    #[cold]
    fn listen_again(&mut self, key: Key) -> bool {
        let has_ended = key.0 == Topic::Finished && !self.watch(CoroutineId(key.1));
        let ending = has_ended.then(|| self.state.endings.get(CoroutineId(key.1)));
        self.listen(key, self.inherited_firing(key).or(ending))
    }

    /// Leaves the innermost branch, which has yielded `until`. `function` names its machine, which
    /// may have branches of its own if it `has_scopes`.
    #[inline(never)]
    pub fn suspend_branch(
        &mut self,
        branch: &mut Progress,
        until: Until,
        has_scopes: bool,
        function: &'static str,
    ) {
        (self.is_dirty, self.may_inherit, self.is_halted) = (true, false, self.is_stopped);
        if branch.id == 0 {
            branch.id = self.new_scope_id();
            self.path.last_mut().into_iter().for_each(|entry| entry.id = branch.id);
        }
        branch.armed = self.arm(until, || function);
        if self.has_news || has_scopes && branch.armed != Armed::Nested && self.is_scoped() {
            self.review_children(branch.id, branch.armed == Armed::Nested);
        }
        if let Armed::Key(topic, value) = branch.armed
            && self.listen(Key(topic, value), None)
        {
            branch.armed = Armed::Fired(topic, value);
        }
        self.carry = self.pop_branch();
    }

    /// After a step of a scope: closes the children that it no longer has, and leaves it marked as
    /// woken only if one of the others is. Gives whether one is.
    pub fn review_children(&mut self, scope: u64, has_branches: bool) -> bool {
        let (root, pass, events) =
            (self.root().id, self.state.tasks.pass(), &mut self.state.events);
        if !events.scopes.contains(scope) {
            return false;
        }
        if !has_branches {
            events.close_children(scope);
        }
        // A hand-written combinator has dropped a strand, which must not go on collecting events.
        while let Some(child) = events.scopes.neglected_child(scope, pass) {
            events.close(child);
            events.scopes.set_repair(root, Some(Repair::Abandoned));
        }
        let is_woken = events.scopes.woken(scope).next().is_some();
        if !is_woken {
            events.scopes.acknowledge(scope);
        }
        is_woken
    }

    /// Leaves the innermost branch, which has returned. The carry stays, for what follows it.
    #[inline(never)]
    pub fn finish_branch(&mut self, branch: &mut Progress) {
        (self.is_dirty, self.may_inherit, branch.armed) = (true, false, Armed::Done);
        self.pop_branch();
        self.close_scope(branch.id);
    }

    pub fn close_scope(&mut self, id: u64) {
        if self.is_scoped() {
            self.state.events.close(id);
        }
    }

    /// Enters a branch to run its clean-up. What it waited for is left to the waits that follow.
    pub fn enter_stopped_branch(&mut self, branch: &mut Progress) {
        let from = self.innermost().notes_from;
        if self.is_scoped()
            && let Some((key, fired)) = self.state.events.stop_listening(branch.id)
        {
            match (key.0, fired) {
                (Topic::Channel, _) => self.notes.add(key, Note::Heard),
                (Topic::Signal, Some(_)) if self.notes.get(key, from) != Some(Note::Heard) => {
                    self.notes.add(key, Note::Missed);
                }
                (Topic::Finished, Some(ending)) => self.notes.add(key, Note::Ended(ending)),
                _ => {}
            }
        }
        if branch.id == 0 {
            branch.id = self.new_scope_id();
        }
        (self.is_dirty, self.is_stopping, branch.armed) = (true, true, Armed::Done);
        self.push_inner_scope(branch.id, true);
    }

    /// Has the task resumed when `clock` reads `due`, if the machine yields `Registered`.
    #[inline]
    pub fn report_deadline(&mut self, clock: Clock, due: u64) {
        self.is_dirty = true;
        self.deadlines.push((clock, due));
    }

    /// Keeps the task out of the loop for plain ones, which would not notice if the hand-written
    /// machine that holds these strands dropped them.
    #[inline]
    pub fn report_strands(&mut self, want_next_tick: bool) {
        self.report_deadline(Clock::Frames, if want_next_tick { 0 } else { NEVER });
    }

    #[inline]
    pub(super) fn has_sleeping_strands(&self) -> bool {
        self.deadlines.contains(&(Clock::Frames, NEVER))
    }

    /// Marks the deadlines that have been reported so far.
    #[inline(always)]
    pub fn mark(&self) -> usize {
        self.deadlines.len()
    }

    /// Withdraws the deadlines that were reported after `mark`.
    #[inline(always)]
    pub fn withdraw(&mut self, mark: usize) {
        self.deadlines.truncate(mark);
    }

    /// Withdraws them, and gives the earliest on each clock.
    #[inline]
    pub fn take_deadlines(&mut self, mark: usize) -> Times {
        let mut earliest = [NEVER; 3];
        for &(clock, due) in &self.deadlines[mark..] {
            earliest[clock as usize] = earliest[clock as usize].min(due);
        }
        self.withdraw(mark);
        earliest
    }

    /// Whether each branch has to be polled in this step, as some may have lost their scopes.
    pub fn needs_repair(&self) -> bool {
        self.has_news && self.state.events.scopes.repair(self.root().id).is_some()
    }

    /// The ids of the woken branches of the innermost scope.
    pub fn woken_branches(&self) -> impl Iterator<Item = u64> {
        self.state.events.scopes.woken(self.innermost().id)
    }

    /// How many scopes have been woken in this resume.
    #[inline(always)]
    pub fn wake_count(&self) -> usize {
        self.state.events.scopes.log().len()
    }

    /// The branches of the innermost scope that were woken after the first `seen` of those.
    pub fn branches_woken_since(&self, seen: usize) -> impl Iterator<Item = u64> {
        let (scope, log) = (self.innermost().id, &self.state.events.scopes.log()[seen..]);
        log.iter().filter(move |&&(parent, _)| parent == scope).map(|&(_, id)| id)
    }
}
