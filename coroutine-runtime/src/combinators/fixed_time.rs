//! A wait that counts the time of fixed updates.

use core::time::Duration;

use super::declare::combinator;
use crate::context::fields::{Mode, View};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::script::{NotClone, Script};
use crate::time::{Carry, Clock, nanos};
use crate::wait::{Topic, Wait};

combinator! {
    /// See [`fixed_time`].
    pub struct FixedTime {
        left: u64,
        /// As with any wait, rounding never costs a step.
        tolerance: u64,
        has_begun: bool,
    }
}

/// Waits until the deltas of the [`fixed_tick`](crate::Scheduler::fixed_tick)s that follow add up to
/// `length`, and goes on in the last of them. A loop of these does not drift.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// # use std::time::Duration;
/// let mut scheduler = Scheduler::new();
/// scheduler.start(&mut (), fixed_time(Duration::from_millis(40)));
/// (0..2).for_each(|_| scheduler.fixed_tick(&mut (), Duration::from_millis(20)));
/// assert!(scheduler.is_empty());
/// ```
pub fn fixed_time(length: Duration) -> FixedTime {
    FixedTime { left: nanos(length), tolerance: nanos(length) / 1_000_000, has_begun: false }
}

impl<W> Script<W> for FixedTime {
    type Output = ();

    #[inline]
    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        let View { delta, mode, .. } = *frame.context().view();
        if !core::mem::replace(&mut self.has_begun, true) {
            let is_fixed_update = mode == Mode::Phase(Topic::FixedUpdate);
            let late = frame.carry().late_on(Clock::Game);
            self.left -= if is_fixed_update && late < self.left { late } else { 0 };
        } else if self.left - self.tolerance.min(self.left) <= delta {
            frame.set_carry(Carry::new(Clock::Game, delta.saturating_sub(self.left)));
            return CoroutineState::Complete(());
        } else {
            self.left -= delta;
        }
        CoroutineState::Yielded(Wait::fixed_update())
    }

    fn name(&self) -> &'static str {
        "fixed_time"
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}
