//! Runs a machine on a clock of its own, which moves in equal steps.

use core::time::Duration;

use super::branch::{Branch, NEXT_TICK, Poll, Restore};
use super::declare::{combinator, script_of_branch};
use super::driver::{Driver, Own, driven_by};
use crate::context::fields::{Context, Mode, View};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::Script;
use crate::time::{Carry, Clock, Spare, Times, nanos};
use crate::wait::Wait;

const MOST_STEPS: u64 = 64;

combinator! {
    /// See [`fixed_step`].
    pub struct FixedStep<M> {
        branch: Branch<M>,
        step: u64,
        /// Game time that has not been made into steps yet.
        remainder: u64,
        steps: u64,
        /// The last tick whose time has been counted.
        counted: Option<u64>,
    }
}

/// Runs `machine` once for each `step` of game time, keeping the remainder: with a step of 0.1 s,
/// ticks of 0.25 s run 2, 3, 2, 3 steps.
///
/// To `machine` each step is a frame whose delta is `step`. One tick runs at most 64 steps, and
/// the rest of a longer hitch is dropped.
///
/// The tick in which it starts counts in full, unless it directly follows another `fixed_step`. It
/// then goes on from where that one ended, as a call does from the last.
///
/// # Panics
///
/// If `step` is zero.
pub fn fixed_step<M>(step: Duration, machine: M) -> FixedStep<M> {
    assert!(!step.is_zero(), "a fixed step cannot be zero");
    let branch = Branch::new(machine);
    FixedStep { branch, step: nanos(step), remainder: 0, steps: 0, counted: None }
}

impl<M> FixedStep<M> {
    fn now(&self) -> Times {
        let time = self.steps.saturating_mul(self.step);
        [time, time, self.steps]
    }

    /// Takes over what the last `fixed_step` has left of this tick. If the machine is to begin in
    /// that one's last step, gives the carry to begin with.
    fn follow(&mut self, context: &Context) -> Option<Carry> {
        let carry = context.carry();
        let spare = carry.spare().filter(|_| self.counted.is_none() && !context.is_held())?;
        (self.remainder, self.counted) = (spare.time, Some(context.frames()));
        let late = carry.late_on(Clock::Game).saturating_sub(spare.time);
        spare.shares_step.then(|| Carry::new(Clock::Game, late))
    }

    /// Adds this tick's time to the remainder, once.
    fn count_tick(&mut self, context: &Context) {
        if context.may_resume() && self.counted.replace(context.frames()) != Some(context.frames())
        {
            self.remainder = self.remainder.saturating_add(context.view().delta);
        }
    }

    fn take_steps(&mut self) -> u64 {
        // As with a wait, rounding never costs a step.
        let step = self.step.max(1);
        let due = self.remainder.saturating_add(step / 1_000_000) / step;
        self.remainder = self.remainder.saturating_sub(due * step);
        due.min(MOST_STEPS)
    }
}

impl<W, M: Script<W>, D: Driver<W, M>> Driver<W, FixedStep<M>> for (D,) {
    fn step(
        &mut self,
        fixed: &mut FixedStep<M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, M::Output> {
        let outer = Restore::new(frame);
        let context = outer.frame.context_mut();
        let (mark, outer_mode) = (context.mark(), context.view().mode);
        let mut shared = fixed.follow(context);
        fixed.count_tick(context);
        let mut due = if context.may_resume() { fixed.take_steps() } else { 0 };
        loop {
            let takes_step = shared.is_some() || due > 0;
            // Between steps, only a phase can go on.
            let is_phase = matches!(outer_mode, Mode::Phase(_)) && fixed.steps > 0;
            let mode = if takes_step || is_phase { outer_mode } else { Mode::Held };
            due -= u64::from(shared.is_none() && due > 0);
            fixed.steps += u64::from(takes_step);
            let (context, has_waited) = (outer.frame.context_mut(), fixed.branch.has_started());
            context.set_view(View { now: fixed.now(), delta: fixed.step, mode });
            context.set_carry(shared.take().unwrap_or(Carry::NONE));
            let poll = fixed.branch.drive(&mut self.0, world, outer.frame);
            let context = outer.frame.context_mut();
            // Its deadlines are on its own clock, which it looks at in every tick.
            context.withdraw(mark);
            let unspent = fixed.remainder.saturating_add(due.saturating_mul(fixed.step));
            if let Poll::Ready(output) = poll {
                // One that never waited uses up its step, so a loop of such cannot hang a tick.
                let spare = Spare { time: unspent, shares_step: has_waited };
                let late = unspent.saturating_add(context.carry().late_on(Clock::Game));
                context.set_carry(Carry::new(Clock::Game, late).with_spare(spare));
                return CoroutineState::Complete(output);
            }
            if due == 0 || context.is_stopped() || context.is_paused() {
                fixed.remainder = unspent;
                return CoroutineState::Yielded(NEXT_TICK);
            }
        }
    }

    fn stop(&mut self, fixed: &mut FixedStep<M>, world: &mut W, frame: &mut Frame<W>) {
        let outer = Restore::new(frame);
        let context = outer.frame.context_mut();
        let carry = context.carry();
        // It has lost a race, and the next one is not to count this tick again.
        if fixed.counted.is_some() && carry.spare().is_none() {
            fixed.count_tick(context);
            context
                .set_carry(carry.with_spare(Spare { time: fixed.remainder, shares_step: false }));
        }
        fixed.branch.stop_by(&mut self.0, world, outer.frame);
    }
}

impl<W, M: Script<W>> Script<W> for FixedStep<M> {
    type Output = M::Output;

    driven_by!((Own,));

    fn describe(&self, _: &Clocks) -> Call {
        let children = [self.branch.describe::<W>(&Clocks(self.now()))].into();
        Call { children, ..Call::new("fixed_step") }
    }

    script_of_branch!();
}
