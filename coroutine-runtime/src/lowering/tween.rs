//! The clock of a `tween!`, which stands for this loop:
//!
//! ```text
//! let mut tween = Tween::new(length);
//! loop { Tween::show(tween.advance(frame), block); if tween.is_over() { break } yield_!() }
//! ```

use crate::context::armed::Armed;
use crate::frame::Frame;
use crate::inspect::{Call, Clocks};
use crate::time::{Carry, Clock, Deadline, NEVER};
use crate::wait::{Until, Wait};

/// 146 years, in nanoseconds.
const LONGEST: u64 = 1 << 62;

/// The names are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage {
    /// It makes up for the lateness of the last wait.
    New,
    NewAtLeast,
    Running,
    Over,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tween {
    clock: Clock,
    length: u64,
    stage: Stage,
    /// Its deadline, once it is running. As flat fields they pack with the other small ones.
    due: u64,
    slack: u16,
}

impl Tween {
    /// # Panics
    ///
    /// Unless `length` is a time below 146 years, or a number of frames.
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
        assert!(nanos <= LONGEST, "a tween needs a finite time or frames, not {length:?}");
        let stage =
            if matches!(length.0, Until::AtLeast(_)) { Stage::NewAtLeast } else { Stage::New };
        Self { clock, length: nanos, stage, due: 0, slack: 0 }
    }

    #[inline(always)]
    fn deadline(&self) -> Deadline {
        Deadline { due: self.due, slack: self.slack }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over
    }

    /// Gives `block` the type of its parameter.
    #[inline(always)]
    pub fn show(t: f32, block: impl FnOnce(f32)) {
        block(t);
    }

    pub(super) fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            waiting: clocks.waiting(Armed::timer(self.clock, self.deadline())),
            ..Call::new("tween")
        }
    }

    /// Reads its clock, and gives how far it is.
    #[inline(always)]
    pub fn advance<W>(&mut self, frame: &mut Frame<W>) -> f32 {
        let (now, has_waited) =
            (frame.context().view().now[self.clock as usize], self.stage == Stage::Running);
        if !has_waited {
            Deadline { due: self.due, slack: self.slack } = self.first_deadline(now, frame.carry());
            self.stage = Stage::Running;
        }
        if self.due > now {
            // Signed numbers convert to floats much faster.
            let (left, length) = (self.deadline().left(now) as i64, self.length as i64);
            return (1.0 - left as f64 / length as f64).max(0.0) as f32;
        }
        if has_waited {
            frame.set_carry(Carry::new(self.clock, self.deadline().lateness(now)));
        }
        self.stage = Stage::Over;
        1.0
    }

    #[inline]
    fn first_deadline(self, now: u64, carry: Carry) -> Deadline {
        if self.clock == Clock::Frames {
            return Deadline::exact(now.saturating_add(self.length));
        }
        let late = if self.stage == Stage::New { carry.late_on(self.clock) } else { 0 };
        Deadline::after(now, self.length, late).unwrap_or(Deadline::exact(NEVER))
    }
}
