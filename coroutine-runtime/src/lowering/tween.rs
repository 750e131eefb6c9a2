//! The clock of a `tween!`, which stands for this loop:
//!
//! ```text
//! let mut tween = Tween::new(length);
//! loop { tween = yield_from!(tween); tween.show(block); if tween.is_over() { break } }
//! ```

use crate::context::armed::Armed;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::time::{Carry, Clock, Deadline, NEVER};
use crate::wait::{Until, Wait};

/// The names are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage {
    /// With whether it makes up for the lateness of the last wait.
    New(bool),
    /// With the time that is left. It has to wait for a frame before it goes on.
    Shown(Deadline, u64),
    Waiting(Deadline),
}

/// As a script, it waits for its next frame and returns itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tween {
    clock: Clock,
    length: u64,
    stage: Stage,
}

impl Tween {
    /// # Panics
    ///
    /// Unless `length` is a finite time or a number of frames.
    #[inline]
    #[track_caller]
    pub fn new(length: Wait) -> Self {
        let (clock, nanos) = match length.0 {
            Until::NextFrame => (Clock::Frames, 1),
            Until::Frames(count) => (Clock::Frames, count),
            Until::Time(length) | Until::AtLeast(length) => (Clock::Game, length),
            Until::Realtime(length) => (Clock::Real, length),
            _ => (Clock::Game, NEVER),
        };
        assert!(nanos != NEVER, "a tween needs a finite time or frames, not {length:?}");
        Self { clock, length: nanos, stage: Stage::New(!matches!(length.0, Until::AtLeast(_))) }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Shown(_, 0))
    }

    /// Calls `block` with how far it is.
    #[inline(always)]
    pub fn show(&self, block: impl FnOnce(f32)) {
        block(match self.stage {
            Stage::Shown(_, left @ 1..) => (1.0 - left as f64 / self.length as f64).max(0.0) as f32,
            _ => 1.0,
        });
    }
}

impl<W> Script<W> for Tween {
    type Output = Self;

    #[inline(always)]
    fn step(&mut self, _: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self> {
        let now = frame.context().view().now[self.clock as usize];
        let deadline = match self.stage {
            Stage::Shown(deadline, _) => {
                self.stage = Stage::Waiting(deadline);
                return CoroutineState::Yielded(Wait::next_frame());
            }
            Stage::Waiting(deadline) => deadline,
            Stage::New(_) if self.clock == Clock::Frames => {
                Deadline::exact(now.saturating_add(self.length))
            }
            Stage::New(makes_up) => {
                let late = if makes_up { frame.carry().late_on(self.clock) } else { 0 };
                Deadline::after(now, self.length, late).unwrap_or(Deadline::exact(NEVER))
            }
        };
        let is_over = deadline.due <= now;
        if is_over && matches!(self.stage, Stage::Waiting(_)) {
            frame.set_carry(Carry::new(self.clock, deadline.lateness(now)));
        }
        let left = if is_over { 0 } else { deadline.left(now) };
        CoroutineState::Complete(Self { stage: Stage::Shown(deadline, left), ..*self })
    }

    fn name(&self) -> &'static str {
        "tween"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        let waiting = match self.stage {
            Stage::Waiting(deadline) => clocks.waiting(Armed::timer(self.clock, deadline)),
            _ => None,
        };
        Call { waiting, ..Call::new("tween") }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(*self)
    }
}
