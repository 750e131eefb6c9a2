//! The clock of a `tween!`, which stands for this loop:
//!
//! ```text
//! let mut tween = Tween::new(length);
//! loop { tween.advance(frame); tween.show(block); if tween.is_over() { break } yield_!() }
//! ```

use crate::context::armed::Armed;
use crate::frame::Frame;
use crate::inspect::{Call, Clocks};
use crate::time::{Carry, Clock, Deadline, NEVER};
use crate::wait::{Until, Wait};

/// The names are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage {
    /// With whether it makes up for the lateness of the last wait.
    New(bool),
    /// With the time that is left.
    Running(Deadline, u64),
}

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
        matches!(self.stage, Stage::Running(_, 0))
    }

    /// Calls `block` with how far it is.
    #[inline(always)]
    pub fn show(&self, block: impl FnOnce(f32)) {
        block(match self.stage {
            Stage::Running(_, left @ 1..) => {
                (1.0 - left as f64 / self.length as f64).max(0.0) as f32
            }
            _ => 1.0,
        });
    }

    pub(super) fn describe(&self, clocks: &Clocks) -> Call {
        let waiting = match self.stage {
            Stage::Running(deadline, _) => clocks.waiting(Armed::timer(self.clock, deadline)),
            Stage::New(_) => None,
        };
        Call { waiting, ..Call::new("tween") }
    }

    /// Reads its clock.
    #[inline(always)]
    pub fn advance<W>(&mut self, frame: &mut Frame<W>) {
        let now = frame.context().view().now[self.clock as usize];
        match &mut self.stage {
            Stage::Running(deadline, left) if deadline.due > now => *left = deadline.left(now),
            _ => self.begin_or_end(frame, now),
        }
    }

    #[inline]
    fn begin_or_end<W>(&mut self, frame: &mut Frame<W>, now: u64) {
        let deadline = match self.stage {
            Stage::Running(deadline, _) => {
                frame.set_carry(Carry::new(self.clock, deadline.lateness(now)));
                deadline
            }
            Stage::New(_) if self.clock == Clock::Frames => {
                Deadline::exact(now.saturating_add(self.length))
            }
            Stage::New(makes_up) => {
                let late = if makes_up { frame.carry().late_on(self.clock) } else { 0 };
                Deadline::after(now, self.length, late).unwrap_or(Deadline::exact(NEVER))
            }
        };
        self.stage =
            Stage::Running(deadline, if deadline.due <= now { 0 } else { deadline.left(now) });
    }
}
