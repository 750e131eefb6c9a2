//! What a gameplay coroutine yields.

use core::hash::{Hash, Hasher};
use core::time::Duration;

use crate::ids::{CoroutineId, Signal};
use crate::time::nanos;

/// Says when a coroutine is to go on: `yield_!(Wait::seconds(0.5))`.
///
/// It is also a [`Script`](crate::Script) that waits once, so it can be a branch of a race.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// fn countdown(go: Signal) {
///     yield_!(Wait::seconds(3.0));
///     yield_!(Wait::frames(2));
///     yield_!(Wait::signal(go));
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[must_use = "a `Wait` does nothing until it is given to `yield_!`"]
pub struct Wait(pub(crate) Until);

/// Lengths are in nanoseconds. The names and their order are part of the save format.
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
    /// Whatever the machine's branches wait for. They have told the frame.
    Registered,
    /// As a script, it has been yielded.
    Over,
    /// As `Registered`, and one of them waits for the next tick, so no deadline matters.
    RegisteredNextFrame,
    /// An event on the channel with this number.
    Event(u64),
}

impl Until {
    /// The key that it waits on, if that can fire more than once.
    #[inline(always)]
    pub fn recurring_key(self) -> Option<Key> {
        match self {
            Self::FixedUpdate => Some(Key::FIXED_UPDATE),
            Self::EndOfFrame => Some(Key::END_OF_FRAME),
            Self::Signal(signal) => Some(Key(Topic::Signal, signal.0)),
            Self::Event(channel) => Some(Key(Topic::Channel, channel)),
            _ => None,
        }
    }
}

/// The names and their order are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Topic {
    Signal,
    Finished,
    FixedUpdate,
    EndOfFrame,
    Channel,
}

/// Something to wait for other than time: a topic, and which signal, coroutine or channel it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Key(
    pub Topic,
    #[cfg_attr(feature = "serde", serde(with = "crate::big"))] pub u64,
);

impl Key {
    pub const FIXED_UPDATE: Self = Self(Topic::FixedUpdate, 0);
    pub const END_OF_FRAME: Self = Self(Topic::EndOfFrame, 0);
}

/// One word is faster to hash than two.
impl Hash for Key {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.1 ^ (self.0 as u64) << 60);
    }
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
