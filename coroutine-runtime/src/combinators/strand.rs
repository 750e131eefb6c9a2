//! The building block for combinators of one's own.

use super::branch::{Branch, Poll, REGISTERED, Restore};
use super::declare::{combinator, script_of_branch};
use super::driver::Own;
use crate::context::fields::{Context, Mode, View};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::Script;
use crate::time::{Carry, Clock, LocalClock, Times};
use crate::wait::Wait;

combinator! {
    /// One of several machines that share a coroutine, with a wait and clocks of its own.
    ///
    /// A hand-written [`Script`] steps each of its strands once in every one of its own steps, and
    /// yields the `Wait` that any of them yields. Each runs only when its own wait is over. One
    /// that is no longer wanted has to be [stopped](Script::stop). For many, use
    /// [`Strands`](crate::Strands).
    pub struct Strand<M> {
        branch: Branch<M>,
        lag: Times,
        paused_at: Option<Times>,
    }
}

impl<M> Strand<M> {
    /// One that starts at its first step.
    pub fn new(machine: M) -> Self {
        Self { branch: Branch::new(machine), lag: [0; 3], paused_at: None }
    }

    /// The machine that it runs.
    pub fn machine(&self) -> &M {
        self.branch.machine()
    }

    /// Stops or restarts its clocks. It misses no signal or event that it waits for. A paused
    /// strand still has to be stepped, and may be stepped once more after it is let go on.
    pub fn set_paused<W>(&mut self, paused: bool, frame: &Frame<W>) {
        let mut clock = self.clock();
        clock.set_paused(paused, frame.context().view().now);
        (self.lag, self.paused_at) = clock.into_parts();
    }

    fn clock(&self) -> LocalClock {
        LocalClock::new(self.lag, self.paused_at)
    }

    #[inline(always)]
    fn is_shifted(&self) -> bool {
        self.paused_at.is_some() || self.lag[0] | self.lag[1] | self.lag[2] != 0
    }

    pub(super) fn ensure_id(&mut self, context: &mut Context) -> u64 {
        self.branch.ensure_id(context)
    }

    fn show_own_clocks(&self, context: &mut Context) {
        let View { now, delta, mode } = *context.view();
        let mode = if self.paused_at.is_some() { Mode::Held } else { mode };
        context.set_view(View { now: self.clock().read(now), delta, mode });
    }

    /// As [`Branch::drive_as`]. One that is asleep has reported its deadlines, on the outer clocks.
    #[inline(always)]
    pub(super) fn poll<W>(
        &mut self,
        world: &mut W,
        frame: &mut Frame<W>,
        inherits: bool,
    ) -> Poll<M::Output>
    where
        M: Script<W>,
    {
        let outer = Restore::new(frame);
        let context = outer.frame.context_mut();
        let (mark, carry, is_shifted) = (context.mark(), context.carry(), self.is_shifted());
        if is_shifted {
            self.show_own_clocks(context);
        }
        if self.branch.has_started() {
            context.set_carry(Carry::NONE);
        }
        let poll = self.branch.drive_as(&mut Own, world, outer.frame, inherits);
        let context = outer.frame.context_mut();
        match poll {
            Poll::Ready(_) => return poll,
            Poll::NextTick => {}
            Poll::Asleep => self.branch.report(context),
        }
        context.set_carry(carry);
        if is_shifted {
            self.translate_deadlines(context, mark);
        } else {
            // Only a panic would have left anything to put back.
            core::mem::forget(outer);
        }
        if self.paused_at.is_some() { Poll::Asleep } else { poll }
    }

    fn translate_deadlines(&self, context: &mut Context, mark: usize) {
        for (clock, due) in Clock::ALL.into_iter().zip(context.take_deadlines(mark)) {
            context.report_deadline(clock, self.clock().to_parent(clock, due));
        }
    }
}

impl<W, M: Script<W>> Script<W> for Strand<M> {
    type Output = M::Output;

    #[inline]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        match self.poll(world, frame, true) {
            Poll::Ready(output) => return CoroutineState::Complete(output),
            Poll::NextTick => frame.context_mut().report_strands(true),
            Poll::Asleep => frame.context_mut().report_strands(false),
        }
        CoroutineState::Yielded(REGISTERED)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        let outer = Restore::new(frame);
        self.show_own_clocks(outer.frame.context_mut());
        self.branch.stop(world, outer.frame);
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.branch.describe::<W>(&Clocks(self.clock().read(clocks.0)))
    }

    script_of_branch!();
}
