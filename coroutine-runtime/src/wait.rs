//! What a gameplay coroutine yields.

use core::time::Duration;

use crate::{Call, Clocks, CoroutineId, CoroutineState, Frame, NotClone, Script, Signal};

/// Says when a coroutine is to go on: `yield_!(Wait::seconds(0.5))`.
///
/// It is also a [`Script`] that waits once, so it can be a branch of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[must_use = "a `Wait` does nothing until it is given to `yield_!`"]
pub struct Wait(pub(crate) Until);

/// Lengths are in nanoseconds. The names are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Until {
    NextFrame,
    Frames(u64),
    Time(u64),
    AtLeast(u64),
    Realtime(u64),
    FixedUpdate,
    EndOfFrame,
    Signal(Signal),
    Finished(CoroutineId),
    NotANumber,
    /// One of the waits that the machine has registered with the frame during this step.
    Registered,
    /// As a script, it has been yielded.
    Over,
}

impl Until {
    /// Whether beginning it can neither fail nor depend on which other coroutines have ended.
    #[inline(always)]
    pub fn can_be_postponed(self) -> bool {
        !matches!(self, Self::NotANumber | Self::Finished(_))
    }
}

/// Saturates at 584 years, which counts as never.
#[inline]
pub(crate) fn nanos(duration: Duration) -> u64 {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos().into())
}

impl Wait {
    /// Until the next tick.
    #[inline]
    pub const fn next_frame() -> Self {
        Self(Until::NextFrame)
    }

    /// Exactly this many ticks. 0 counts as 1.
    #[inline]
    pub const fn frames(count: u32) -> Self {
        Self(if count <= 1 { Until::NextFrame } else { Until::Frames(count as u64) })
    }

    /// As [`duration`](Self::duration). Negative means the next tick, infinite means never, and
    /// NaN panics when it is yielded.
    #[inline]
    pub fn seconds(seconds: f32) -> Self {
        Self(if seconds.is_nan() {
            Until::NotANumber
        } else {
            Until::Time((f64::from(seconds) * 1e9 + 0.5) as u64)
        })
    }

    /// This much game time. After another such wait it counts from that one's deadline, so a loop
    /// does not drift.
    #[inline]
    pub fn duration(length: Duration) -> Self {
        Self(Until::Time(nanos(length)))
    }

    /// This much game time, counted from this tick.
    #[inline]
    pub fn at_least(length: Duration) -> Self {
        Self(Until::AtLeast(nanos(length)))
    }

    /// This much unscaled time: the sum of the ticks' `dt`s, never the wall clock.
    #[inline]
    pub fn realtime(length: Duration) -> Self {
        Self(Until::Realtime(nanos(length)))
    }

    /// Until the next [`fixed_tick`](crate::Scheduler::fixed_tick).
    pub const fn fixed_update() -> Self {
        Self(Until::FixedUpdate)
    }

    /// Until the next [`end_of_frame`](crate::Scheduler::end_of_frame), or the next tick if the
    /// game does not call that.
    pub const fn end_of_frame() -> Self {
        Self(Until::EndOfFrame)
    }

    /// Until `signal` is next fired.
    #[inline]
    pub const fn signal(signal: Signal) -> Self {
        Self(Until::Signal(signal))
    }

    /// Until that coroutine has ended or been stopped; if it already has, until the next tick.
    /// [`ended`](crate::ended) also tells how it ended.
    pub const fn finished(id: CoroutineId) -> Self {
        Self(Until::Finished(id))
    }
}

impl<W> Script<W> for Wait {
    type Output = ();

    #[inline]
    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        match core::mem::replace(&mut self.0, Until::Over) {
            Until::Over => CoroutineState::Complete(()),
            until => CoroutineState::Yielded(Self(until)),
        }
    }

    fn uses_frame() -> bool {
        false
    }

    fn name(&self) -> &'static str {
        "wait"
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call::new("wait")
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(*self)
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}
