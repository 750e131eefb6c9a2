//! A machine together with its own wait, so that several can share one coroutine.

use super::declare::combinator;
use super::driver::{Driver, Own};
use crate::context::armed::{Armed, Progress};
use crate::context::branches::Surroundings;
use crate::context::fields::Context;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::time::Clock;
use crate::unwind::Unwind;
use crate::wait::{Until, Wait};

/// What a combinator yields once its branches have [reported](Branch::report) their deadlines.
pub(super) const REGISTERED: Wait = Wait(Until::Registered);
/// What it yields instead if one of them wants the next tick. Nothing has to be reported then.
pub(super) const NEXT_TICK: Wait = Wait(Until::RegisteredNextFrame);

/// Has the optimiser lay out the code around it off the straight path.
#[cold]
#[inline]
fn unlikely() {}

pub(super) enum Poll<T> {
    Ready(T),
    NextTick,
    Asleep,
}

/// Leaves the frame's clocks and scopes as they were, also for a caller that catches a panic.
pub(super) struct Restore<'a, W> {
    pub frame: &'a mut Frame<W>,
    surroundings: Surroundings,
}

impl<'a, W> Restore<'a, W> {
    #[inline(always)]
    pub fn new(frame: &'a mut Frame<W>) -> Self {
        Self { surroundings: frame.context().surroundings(), frame }
    }
}

impl<W> Drop for Restore<'_, W> {
    #[inline(always)]
    fn drop(&mut self) {
        self.frame.context_mut().restore(self.surroundings);
    }
}

combinator! {
    pub struct Branch<M> {
        machine: M,
        #[cfg_attr(feature = "serde", serde(rename = "armed"))]
        progress: Progress,
    }
}

impl<M> Branch<M> {
    #[inline(always)]
    pub(super) fn new(machine: M) -> Self {
        Self { machine, progress: Progress::NEW }
    }

    #[inline(always)]
    pub(super) fn into_machine(self) -> M {
        self.machine
    }

    pub(super) fn machine(&self) -> &M {
        &self.machine
    }

    #[inline(always)]
    pub(super) fn machine_mut(&mut self) -> &mut M {
        &mut self.machine
    }

    #[inline(always)]
    pub(super) fn has_started(&self) -> bool {
        self.progress.armed != Armed::NotStarted
    }

    /// The id of its scope. Ids rise in the order in which branches are given them.
    pub(super) fn id(&self) -> Option<u64> {
        Some(self.progress.id).filter(|&id| id != 0)
    }

    pub(super) fn ensure_id(&mut self, context: &mut Context) -> u64 {
        self.progress.id = self.id().unwrap_or_else(|| context.new_scope_id());
        self.progress.id
    }

    /// Resumes the machine if its wait is over. If it returns, the frame has its carry.
    #[inline(always)]
    pub(super) fn poll<W>(&mut self, world: &mut W, frame: &mut Frame<W>) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        self.drive(&mut Own, world, frame)
    }

    #[inline(always)]
    pub(super) fn drive<W>(
        &mut self,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        self.drive_as(driver, world, frame, true)
    }

    /// [`drive`](Self::drive) for a branch that is expected to be a timer on game time.
    #[inline(always)]
    pub(super) fn drive_limit<W>(
        &mut self,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        if self.is_counting_down(frame.context()) {
            Poll::Asleep
        } else {
            self.poll_slowly(driver, world, frame, true)
        }
    }

    /// `inherits` is whether it may take events that its parent had left unread.
    ///
    /// A branch that runs in each tick, or goes on sleeping, takes a quick way that calls nothing.
    #[inline(always)]
    pub(super) fn drive_as<W>(
        &mut self,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
        inherits: bool,
    ) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        let (context, uses) = (frame.context_mut(), M::frame_use());
        let is_quiet = !uses.needs_scope() || !context.has_news();
        let is_nested = uses.needs_scope() && matches!(self.progress.armed, Armed::Nested);
        let is_due = matches!(self.progress.armed, Armed::Frames(due) if context.resumes_at(due));
        if !(is_quiet && (is_nested || is_due)) {
            unlikely();
            if self.sleeps_on(context, is_quiet) {
                return Poll::Asleep;
            }
            return self.poll_slowly(driver, world, frame, inherits);
        }
        if uses.needs_scope() {
            context.push_scope(self.progress.id, inherits);
        }
        let state = driver.step(&mut self.machine, world, frame);
        frame.stop_gone_owners();
        let context = frame.context_mut();
        let poll = match state {
            _ if uses.needs_scope() && context.has_news() => {
                return self.leave::<W>(state, context);
            }
            CoroutineState::Yielded(Wait(Until::NextFrame)) if !is_nested => {
                if let Armed::Frames(due) = &mut self.progress.armed {
                    *due += 1;
                }
                Poll::NextTick
            }
            CoroutineState::Yielded(Wait(Until::RegisteredNextFrame)) if is_nested => {
                Poll::NextTick
            }
            CoroutineState::Yielded(Wait(Until::Registered)) if is_nested => Poll::Asleep,
            _ => {
                if !uses.needs_scope() {
                    context.push_scope(self.progress.id, inherits);
                }
                return self.leave::<W>(state, context);
            }
        };
        if uses.needs_scope() {
            context.pop_scope();
        }
        if uses.needs_task() {
            context.drop_carry();
        }
        poll
    }

    /// Whether it has a timer on game time that is not due.
    #[inline(always)]
    fn is_counting_down(&self, context: &Context) -> bool {
        matches!(self.progress.armed, Armed::Game { due, .. } if due > context.view().now[Clock::Game as usize])
    }

    /// Whether it plainly goes on sleeping.
    #[inline(always)]
    fn sleeps_on(&self, context: &Context, is_quiet: bool) -> bool {
        match self.progress.armed {
            Armed::Frames(due) => due > context.frames() + 1 && is_quiet,
            Armed::Key(..) => !context.has_news(),
            _ => self.is_counting_down(context),
        }
    }

    #[cold]
    #[inline(never)]
    fn poll_slowly<W>(
        &mut self,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
        inherits: bool,
    ) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        if !frame.context_mut().enter_branch(&mut self.progress, inherits) {
            return self.pending(frame.context());
        }
        let state = driver.step(&mut self.machine, world, frame);
        frame.stop_gone_owners();
        self.leave::<W>(state, frame.context_mut())
    }

    #[cold]
    #[inline(never)]
    fn leave<W>(
        &mut self,
        state: CoroutineState<Wait, M::Output>,
        context: &mut Context,
    ) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        match state {
            CoroutineState::Complete(output) => {
                context.finish_branch(&mut self.progress);
                Poll::Ready(output)
            }
            CoroutineState::Yielded(Wait(until)) => {
                let (has_scopes, name) = (M::frame_use().needs_scope(), self.machine.name());
                context.suspend_branch(&mut self.progress, until, has_scopes, name);
                if until == Until::RegisteredNextFrame {
                    Poll::NextTick
                } else {
                    self.pending(context)
                }
            }
        }
    }

    fn pending<T>(&self, context: &Context) -> Poll<T> {
        match self.progress.armed {
            Armed::Frames(due) if due <= context.frames() + 1 => Poll::NextTick,
            Armed::Fired(..) | Armed::NotStarted => Poll::NextTick,
            _ => Poll::Asleep,
        }
    }

    /// Tells the frame the deadline of a branch that is asleep.
    #[inline(always)]
    pub(super) fn report(&self, context: &mut Context) {
        if let Some((clock, deadline)) = self.progress.armed.deadline() {
            context.report_deadline(clock, deadline.due);
        }
    }

    /// Runs the machine's clean-up, unless it has returned or been stopped before.
    pub(super) fn stop<W>(&mut self, world: &mut W, frame: &mut Frame<W>)
    where
        M: Script<W>,
    {
        self.stop_by(&mut Own, world, frame);
    }

    pub(super) fn stop_by<W>(
        &mut self,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) where
        M: Script<W>,
    {
        if self.progress.armed != Armed::Done {
            let outer = Restore::new(frame);
            outer.frame.context_mut().enter_stopped_branch(&mut self.progress);
            let mut unwind = Unwind::default();
            unwind.postpone(|| driver.stop(&mut self.machine, world, outer.frame));
            outer.frame.context_mut().close_scope(self.progress.id);
            unwind.resume();
        }
    }

    pub(super) fn describe<W>(&self, clocks: &Clocks) -> Call
    where
        M: Script<W>,
    {
        let mut call = self.machine.describe(clocks);
        call.set_wait(clocks.waiting(self.progress.armed));
        call
    }

    #[inline]
    pub(super) fn try_clone<W>(&self) -> Result<Self, NotClone>
    where
        M: Script<W>,
    {
        Ok(Self { machine: self.machine.try_clone()?, progress: self.progress })
    }
}
