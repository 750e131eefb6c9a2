//! The scheduler's side: passes, claims, and the end of each resume.

use super::armed::Armed;
use super::fields::{Claim, Context, Habit, Mode, Running, View};
use crate::fault::{Cause, Ending, Fault};
use crate::ids::CoroutineId;
use crate::state::record::{Flag, Record, Sleep};
use crate::state::scopes::{Repair, root_of};
use crate::state::tasks::{Batch, Due, Handle, Layout};
use crate::state::whole::{Location, State};
use crate::time::{Carry, Clock, Times};
use crate::wait::{Key, Topic, Until};

/// In pages. One task that does more than wait for the next tick wastes the search for the rest.
const LONGEST_RUN: usize = 16;

/// A claim, as the loop that resumes it needs it.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub batch: Batch,
    pub source: Source,
    /// See [`Layout::first_index`].
    pub first_index: Option<u32>,
}

/// Where the machines of a claim are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Pool(u16),
    Mixed,
    /// In this pool, or in several. Each task has to be shown its own time before its step.
    Paced(Option<u16>),
    /// Nothing has been claimed, as the scheduler is to [look ahead](Context::look_ahead) first.
    Unclaimed,
}

impl Context {
    pub(super) fn set_shared_view(&mut self, delta: u64, mode: Mode) {
        self.real_delta = self.state.settings.real_delta;
        self.shared_view = View { now: self.state.timers.now(), delta, mode };
        self.has_resumed_any = false;
        self.lookahead.clear();
        self.end_resume_fully();
    }

    /// Begins a call that runs clean-up or a first step, and resumes nothing else.
    pub fn begin_call(&mut self) {
        self.state.tidy();
        self.state.wake_fired();
        self.set_shared_view(self.state.settings.delta, Mode::Between);
    }

    pub fn begin_tick(&mut self, elapsed: Times) {
        self.state.tidy();
        let State { settings, tasks, timers, events, .. } = &mut self.state;
        (settings.delta, self.spawns_in_tick) = (elapsed[Clock::Game as usize], 0);
        settings.real_delta = elapsed[Clock::Real as usize];
        tasks.begin_tick();
        timers.advance(tasks, elapsed);
        if !core::mem::take(&mut settings.end_of_frame_was_called) {
            events.fire(tasks, Key::END_OF_FRAME, Ending::Completed);
        }
        self.state.wake_fired();
        self.set_shared_view(elapsed[Clock::Game as usize], Mode::Tick);
    }

    pub fn begin_phase(&mut self, phase: Key, delta: u64) {
        self.state.tidy();
        self.state.wake_fired();
        self.state.tasks.begin_phase();
        self.state.events.gather_for_phase(&mut self.state.tasks, phase);
        self.set_shared_view(delta, Mode::Phase(phase.0));
    }

    /// Ends any of those three, however it is left.
    pub fn end_call(&mut self) {
        self.state.tasks.end_pass();
    }

    #[inline(always)]
    pub fn has_chores(&self) -> bool {
        self.has_chores
    }

    #[inline]
    pub fn clear_chores(&mut self) {
        self.has_chores = false;
    }

    #[inline]
    pub fn take_fault(&mut self) -> Option<Fault> {
        self.faults.pop_front()
    }

    #[cfg(feature = "std")]
    pub fn report_panic(&mut self, fault: Fault) {
        self.faults.push_back(fault);
    }

    /// Claims the next tasks of this pass, and sets up what they are to be told.
    #[inline(always)]
    pub fn claim(&mut self) -> Option<Work> {
        let Due { batch, plain, shifted, layout, first } = self.state.tasks.first_due()?;
        let task = batch.first();
        if plain & task.bit() == 0 && self.lookahead.is_behind(task) && first.is_lone() {
            return Some(Work { batch, source: Source::Unclaimed, first_index: None });
        }
        self.begin_claim(task);
        if plain & shifted & task.bit() != 0 {
            let batch = batch.prefix_in(plain);
            (self.claim.batch, self.claim.habit, self.claim.is_paced) =
                (batch, Habit::NextTick, true);
            return Some(Work {
                batch,
                source: Source::Paced((layout != Layout::MIXED).then(|| first.pool())),
                first_index: None,
            });
        }
        let (batch, habit) = if plain & task.bit() != 0 {
            (batch.prefix_in(plain & !shifted), Habit::NextTick)
        } else {
            let (class, habit) = self.prepare(first);
            (batch.prefix_in(class & !shifted | task.bit()), habit)
        };
        (self.claim.batch, self.claim.habit) = (batch, habit);
        let is_alone = batch.mask == task.bit();
        Some(Work {
            batch,
            source: if is_alone || layout != Layout::MIXED || self.state.tasks.has_one_pool(batch) {
                Source::Pool(first.pool())
            } else {
                Source::Mixed
            },
            first_index: layout.first_index(),
        })
    }

    /// How many tasks of the following pages a claim of a whole page of plain ones goes on to, with
    /// their machines side by side. The claim moves on by itself as the current task does.
    #[inline]
    pub fn extend_run(&self) -> u32 {
        let batch = self.claim.batch;
        let is_whole = batch.mask == u64::MAX && matches!(self.claim.habit, Habit::NextTick);
        if is_whole { self.state.tasks.run_length(batch, LONGEST_RUN) * 64 } else { 0 }
    }

    /// Claims one task that is not plain, with the others that wait just as it does left out.
    pub fn claim_alone(&mut self, task: Handle) {
        self.begin_claim(task);
        let (_, habit) = self.prepare(*self.state.tasks.record(task));
        (self.claim.batch, self.claim.habit) = (task.alone(), habit);
    }

    #[inline(always)]
    fn begin_claim(&mut self, first: Handle) {
        if self.is_dirty {
            self.end_resume_fully();
        }
        (self.claim, self.current, self.running) = (Claim::default(), first, Running::Step);
        (self.horizon, self.has_resumed_any) = (self.state.settings.next_sequence, true);
    }

    /// Sets up for a task that is not plain. Gives the others that wait just as it does.
    #[inline(always)]
    fn prepare(&mut self, record: Record) -> (u64, Habit) {
        if record.is_special() {
            self.prepare_clock_and_scopes(record);
        }
        match record.sleep() {
            Sleep::Timer(clock, deadline) => {
                self.carry = Carry::new(clock, deadline.lateness(self.view.now[clock as usize]));
                (0, Habit::None)
            }
            Sleep::Listening(link) => {
                let group = *self.state.events.listeners.get(link);
                self.claim.group = Some(link);
                match group.key {
                    Key(Topic::Channel, channel) => {
                        self.inbox.extend(self.state.events.mail.iter(group.inbox()));
                        (self.inbox_channel, self.inbox_read) = (channel, 0);
                    }
                    Key(Topic::Finished, id) => {
                        self.claim.ending = group.ending().map(|ending| (CoroutineId(id), ending));
                    }
                    _ => {}
                }
                (if record.is_special() { 0 } else { group.members.mask }, Habit::Key(group.key))
            }
            Sleep::Signal(signal) => (0, Habit::Key(Key(Topic::Signal, signal))),
            _ => (0, Habit::None),
        }
    }

    #[inline(never)]
    fn prepare_clock_and_scopes(&mut self, record: Record) {
        self.is_dirty = true;
        self.show_clocks(&record);
        if !record.has(Flag::Scoped) {
            return;
        }
        let root = root_of(record.serial());
        self.hear(root);
        self.stop_keeping_events(root);
        let events = &self.state.events;
        let repair = events.scopes.repair(root);
        self.has_news = repair.is_some() || events.scopes.woken(root).next().is_some();
        for child in events.scopes.children(root).take_while(|_| repair == Some(Repair::Inherited))
        {
            if let Some(listening) = events.scopes.listening(child) {
                self.inherited.insert(events.listeners.get(listening.listener).key, child);
            }
        }
    }

    #[inline]
    pub fn show_clocks(&mut self, record: &Record) {
        let (now, delta) = self.state.timers.local_view(record, self.shared_view.delta);
        self.set_view(View { now, delta, ..self.shared_view });
    }

    /// For a task of a paced claim: shows all the time that a machine can see if it does not use its
    /// frame. Gives the place of the machine.
    #[inline(always)]
    pub fn show_delta(&mut self, task: Handle) -> u32 {
        let record = self.state.tasks.record(task);
        self.view.delta = record.scaled(self.shared_view.delta);
        record.index()
    }

    /// After a paced claim.
    pub fn show_shared_time(&mut self) {
        self.set_view(self.shared_view);
    }

    /// Says which task of the claim is being resumed. For a machine that does not use its frame,
    /// that can wait until it does more than repeat its habit.
    #[inline(always)]
    pub fn enter(&mut self, position: u32) {
        (self.current.position, self.inbox_read) = (position, 0);
    }

    /// Says the same after the step has begun.
    #[inline(always)]
    pub fn set_current(&mut self, position: u32) {
        self.current.position = position;
    }

    /// The claimed tasks that are still to run, among others. Empty after an interruption.
    #[inline(always)]
    pub fn claimed(&self) -> Batch {
        self.claim.batch
    }

    /// After the last claimed task has run, or the claim has been interrupted.
    #[inline(always)]
    pub fn release_claim(&mut self) {
        self.follow_run();
        let batch = self.claim.batch;
        if batch.mask != 0 {
            self.current = self.current.max(batch.task(batch.mask.ilog2()));
        }
        (self.running, self.claim.ending) = (Running::Nothing, None);
        self.commit(u64::MAX);
    }

    #[inline(always)]
    pub fn habit(&self) -> Habit {
        self.claim.habit
    }

    /// Begins or ends a call that follows the step at `position`, in which no coroutine is running.
    #[inline]
    pub fn call_between_steps(&mut self, position: u32, begins: bool) {
        self.set_current(position);
        self.running = if begins { Running::Nothing } else { Running::Step };
    }

    /// After a step that has yielded `until`. `function` names the machine.
    #[inline]
    pub fn suspend(&mut self, until: Until, function: impl FnOnce() -> &'static str) {
        self.leave_claim();
        if self.claim.is_paced {
            self.show_clocks(&{ *self.state.tasks.record(self.current) });
        }
        let armed = self.arm(until, function);
        let task = self.current;
        // The usual case for a sleeper.
        if !self.is_dirty
            && let Some((clock @ (Clock::Game | Clock::Real), deadline)) = armed.deadline()
            && !self.state.tasks.record(task).has(Flag::Scoped)
        {
            self.state.tasks.set_next(task, false, false);
            self.state.timers.sleep(&mut self.state.tasks, task, clock, deadline);
            self.carry = Carry::NONE;
        } else {
            self.sleep(armed, until == Until::RegisteredNextFrame);
        }
    }

    #[inline(never)]
    fn sleep(&mut self, armed: Armed, wants_next_tick: bool) {
        if self.is_stopped {
            return self.end_resume();
        }
        let (task, next_tick) = (self.current, self.frames() + 1);
        let (mut is_woken, is_plain) =
            if self.is_scoped() { self.review_root(armed == Armed::Nested) } else { (false, true) };
        let (has_reports, has_strands) = (self.mark() > 0, self.has_sleeping_strands());
        let deadlines = self.take_deadlines(0);
        let wants_next_tick = match armed {
            Armed::Frames(due) => due == next_tick,
            Armed::Nested => wants_next_tick || deadlines[Clock::Frames as usize] <= next_tick,
            _ => false,
        };
        let State { tasks, timers, .. } = &mut self.state;
        match (armed, armed.deadline()) {
            _ if is_woken => tasks.record_mut(task).set_sleep(Sleep::Idle),
            _ if wants_next_tick => {
                timers.sleep_one_tick(tasks, task, is_plain && !has_reports);
                return self.end_resume();
            }
            (Armed::Nested, _) => {
                let is_shifted = tasks.record(task).has(Flag::Shifted);
                timers.sleep_until_any(tasks, task, deadlines);
                tasks.set_next(task, false, is_plain && !has_strands && !is_shifted);
                return self.end_resume();
            }
            (Armed::Key(topic, value), _) => is_woken = self.await_key(Key(topic, value)),
            (_, Some((clock, deadline))) => timers.sleep(tasks, task, clock, deadline),
            _ => tasks.record_mut(task).set_sleep(Sleep::Idle),
        }
        self.state.tasks.set_next(task, is_woken, false);
        self.end_resume();
    }

    /// Tidies the scopes of a task after its step. Gives whether a branch has been woken since its
    /// turn, and whether the task can do without set-up at its next step.
    fn review_root(&mut self, has_branches: bool) -> (bool, bool) {
        let root = self.root().id;
        self.drop_early_mail(root);
        let events = &mut self.state.events;
        if has_branches && events.scopes.is_at_rest(root) {
            return (false, true);
        }
        if !has_branches || events.scopes.repair(root) == Some(Repair::Inherited) {
            self.inherited.drain(..).for_each(|(_, scope)| events.close(scope));
            events.scopes.set_repair(root, None);
        }
        let is_woken = self.review_children(root, has_branches);
        let events = &mut self.state.events;
        let needs_repair = events.scopes.repair(root).is_some();
        if !needs_repair && !events.is_in_use(root) {
            events.close(root);
            self.state.tasks.record_mut(self.current).set(Flag::Scoped, false);
        }
        (is_woken, !needs_repair)
    }

    /// Has the task's own code wait on `key`. Gives whether that counts as fired already.
    fn await_key(&mut self, key: Key) -> bool {
        if self.is_scoped() || self.notes.bears_on(key) {
            self.state.tasks.record_mut(self.current).set_sleep(Sleep::Idle);
            return self.listen(key, None);
        }
        self.state.events.listeners.listen(&mut self.state.tasks, key, self.current);
        false
    }

    /// Notes that plain tasks of the claim have completed, which nothing needs to know before the
    /// claim ends. The rest of the claim must be machines that do not use the frame.
    #[inline(always)]
    pub fn finish_later(&mut self, mask: u64) {
        self.claim.finished |= mask;
    }

    /// After the last step of the current task, whose machine has been dropped.
    #[inline(never)]
    pub fn finish(&mut self, ending: Ending) {
        self.leave_claim();
        let record = *self.state.tasks.record(self.current);
        // One that has stopped itself is in the queue for clean-up, which frees its place.
        if !self.is_stopped {
            if record.has(Flag::Watched) {
                self.interrupt();
            }
            self.state.functions.places(record.pool()).give_back(record.index());
            self.state.end(self.current, ending);
        }
        self.end_resume();
    }

    #[inline]
    fn end_resume(&mut self) {
        self.carry = Carry::NONE;
        if self.is_dirty {
            self.end_resume_fully();
        }
    }

    pub(super) fn end_resume_fully(&mut self) {
        (self.is_dirty, self.has_news, self.may_inherit) = (false, false, false);
        (self.is_stopped, self.is_halted, self.is_stopping) = (false, false, false);
        (self.carry, self.horizon) = (Carry::NONE, self.state.settings.next_sequence);
        self.set_view(self.shared_view);
        self.path.clear();
        self.outer_carries.clear();
        self.deadlines.clear();
        self.inherited.clear();
        // A resume that has been set aside has yet to see what this one has woken.
        if self.nesting == 0 {
            self.state.events.scopes.clear_log();
            self.early_mail.clear();
        }
        self.notes.clear(&mut self.state.events.mail);
    }

    /// Takes the next stopped coroutine, whose machine the caller has to stop and drop.
    #[inline]
    pub fn begin_clean_up(&mut self) -> Option<Location> {
        let location = self.state.take_clean_up()?;
        self.running = Running::CleanUp(location.id);
        Some(location)
    }

    /// Frees its place, also after a panic in the clean-up.
    pub fn end_clean_up(&mut self, Location { pool, index, .. }: Location) {
        self.state.functions.places(pool).give_back(index);
        self.running = Running::Nothing;
        self.end_resume_fully();
    }

    /// The place of the machine that is in its step.
    pub fn stepping(&self) -> Option<Location> {
        (self.running == Running::Step).then(|| self.state.location(self.current))
    }

    /// Puts the books in order while a panic unwinds, and gives the fault if a coroutine is to
    /// blame. `function` names its machine, unless that is gone.
    /// One that was in its step is stopped, so that the rest of it is cleaned up.
    pub fn recover(&mut self, function: Option<&'static str>, cause: Cause) -> Option<Fault> {
        let function = function.or_else(|| Some(self.state.functions.name(self.stepping()?.pool)));
        let fault = function.map(|function| self.fault(function, cause));
        self.interrupt();
        self.commit(0);
        if self.running == Running::Step && self.state.tasks.is_live(self.current) {
            self.state.stop(self.current, Ending::Panicked);
        }
        self.running = Running::Nothing;
        self.end_resume_fully();
        fault
    }
}
