//! Runs a machine on a clock of its own, which moves in equal steps.

use core::time::Duration;

use super::branch::{Branch, REGISTERED, script_of_branch};
use super::combinator;
use crate::scheduler::clock::{Carry, Clock, Times};
use crate::scheduler::lane::Queue;
use crate::scheduler::turn::OwnTime;
use crate::scheduler::waiting::Armed;
use crate::wait::nanos;
use crate::{Call, Clocks, CoroutineState, Frame, Script, Wait};

const MOST_STEPS: u64 = 64;

combinator! {
    /// See [`fixed_step`].
    pub struct FixedStep<M> {
        branch: Branch<M>,
        step: u64,
        /// Game time that does not make a step yet.
        remainder: u64,
        steps: u64,
        /// The last tick whose time has been counted.
        counted: Option<u64>,
    }
}

/// Runs `machine` once for each `step` of game time, keeping the remainder: with a step of 0.1 s,
/// ticks of 0.25 s run 2, 3, 2, 3 steps. The tick in which it starts counts in full.
///
/// To `machine` each step is a frame whose delta is `step`. One tick runs at most 64 steps, and
/// the rest of a longer hitch is dropped.
///
/// # Panics
///
/// If `step` is zero.
pub fn fixed_step<M>(step: Duration, machine: M) -> FixedStep<M> {
    assert!(!step.is_zero(), "a fixed step cannot be zero");
    FixedStep {
        branch: Branch::new(machine),
        step: nanos(step),
        remainder: 0,
        steps: 0,
        counted: None,
    }
}

impl<M> FixedStep<M> {
    fn now(&self) -> Times {
        let time = self.steps.saturating_mul(self.step);
        [time, time, self.steps]
    }

    fn steps_due<W>(&mut self, frame: &Frame<W>) -> u64 {
        let tick = frame.ledger.local_now()[Clock::Frames as usize];
        if frame.ledger.pass != Some(Queue::Tick)
            || frame.is_held()
            || self.counted.replace(tick) == Some(tick)
        {
            return 0;
        }
        // As with a wait, rounding never costs a step.
        let (time, step) = (self.remainder.saturating_add(frame.delta_nanos()), self.step.max(1));
        let due = time.saturating_add(step / 1_000_000) / step;
        self.remainder = time.saturating_sub(due * step);
        due.min(MOST_STEPS)
    }
}

impl<W, M: Script<W>> Script<W> for FixedStep<M> {
    type Output = M::Output;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        let due = self.steps_due(frame);
        let (outer, first) = (frame.ledger.turn.own_time, frame.ledger.turn.registered.len());
        // Between steps, only a phase can go on.
        let is_phase =
            frame.ledger.pass.is_some_and(|queue| queue != Queue::Tick) && self.steps > 0;
        let holding = frame.is_held() || due == 0 && !is_phase;
        let mut output = None;
        for index in 0..due.max(1) {
            let repeating = index > 0 || outer.is_some_and(|outer| outer.repeating);
            self.steps += u64::from(due > 0);
            let turn = &mut frame.ledger.turn;
            turn.registered.truncate(first);
            (turn.own_time, turn.carry) = (
                Some(OwnTime { now: self.now(), delta: self.step, holding, repeating }),
                Carry::NONE,
            );
            output = self.branch.poll(world, frame);
            if output.is_some()
                || frame.ledger.turn.registered[first..].iter().any(|(_, fired)| fired.is_some())
            {
                break;
            }
        }
        let turn = &mut frame.ledger.turn;
        (turn.own_time, turn.carry) = (outer, Carry::NONE);
        // Its timers are on its own clock, which it looks at in every tick.
        turn.registered[first..]
            .iter_mut()
            .filter(|(armed, _)| matches!(armed, Armed::Timer(..)))
            .for_each(|(armed, _)| *armed = Armed::Never);
        output.map_or_else(
            || {
                frame.ledger.await_also(Armed::Ready);
                CoroutineState::Yielded(REGISTERED)
            },
            CoroutineState::Complete,
        )
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call {
            children: [self.branch.describe::<W>(&Clocks(self.now()))].into(),
            ..Call::new("fixed_step")
        }
    }

    script_of_branch!();
}
