//! A wait that counts the time of fixed updates.

use core::time::Duration;

use super::declare::combinator;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::script::{NotClone, Script};
use crate::time::nanos;
use crate::wait::Wait;

combinator! {
    /// See [`fixed_time`].
    pub struct FixedTime {
        left: u64,
        has_begun: bool,
    }
}

/// Waits until the deltas of the [`fixed_tick`](crate::Scheduler::fixed_tick)s that follow add up to
/// `length`, and goes on in the last of them.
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
    // As with any wait, rounding never costs a step.
    FixedTime { left: nanos(length) - nanos(length) / 1_000_000, has_begun: false }
}

impl<W> Script<W> for FixedTime {
    type Output = ();

    #[inline]
    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        if core::mem::replace(&mut self.has_begun, true) {
            self.left = self.left.saturating_sub(frame.context().view().delta);
            if self.left == 0 {
                return CoroutineState::Complete(());
            }
        }
        CoroutineState::Yielded(Wait::fixed_update())
    }

    fn uses_frame() -> bool {
        false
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
