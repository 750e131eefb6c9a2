//! Integer time: clocks, deadlines, and what one wait passes on to the next.

use core::array;
use core::time::Duration;

/// The names are part of the save format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Clock {
    /// Scaled nanoseconds.
    Game,
    /// Unscaled nanoseconds.
    Real,
    /// Ticks.
    #[default]
    Frames,
}

impl Clock {
    pub const ALL: [Self; 3] = [Self::Game, Self::Real, Self::Frames];
}

/// A value for each clock.
pub(crate) type Times = [u64; 3];

/// A time that no clock reaches.
pub(crate) const NEVER: u64 = u64::MAX;

/// Saturates at 584 years, which counts as never.
#[inline]
pub(crate) fn nanos(duration: Duration) -> u64 {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos().into())
}

/// A deadline that is met within a millionth of the wait's length, so rounding never costs a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Deadline {
    /// The earliest time at which it is met.
    pub due: u64,
    /// The tolerance: ten bits of mantissa under six of exponent.
    pub slack: u16,
}

impl Deadline {
    #[inline(always)]
    pub fn exact(due: u64) -> Self {
        Self { due, slack: 0 }
    }

    /// The end of a wait of `length` that should have begun `late` before `now`. `None` for never.
    #[inline(always)]
    pub fn after(now: u64, length: u64, late: u64) -> Option<Self> {
        let tolerance = length / 1_000_000;
        let exponent = 54u32.saturating_sub((tolerance | 1).leading_zeros());
        let slack = (exponent << 10) as u16 | (tolerance >> exponent) as u16;
        let shortest = length - (tolerance >> exponent << exponent);
        // One that would be due already counts from now: there is no burst of catching up.
        let left = if late < shortest { shortest - late } else { shortest };
        Some(Self { due: now.checked_add(left).filter(|_| length < NEVER)?, slack })
    }

    #[inline(always)]
    fn tolerance(self) -> u64 {
        u64::from(self.slack & 0x3ff) << (self.slack >> 10)
    }

    /// How long ago it passed. Within the tolerance, it snaps to `now`.
    #[inline(always)]
    pub fn lateness(self, now: u64) -> u64 {
        let late = now.saturating_sub(self.due).saturating_sub(self.tolerance());
        if late <= self.tolerance() { 0 } else { late }
    }

    #[inline(always)]
    pub fn left(self, now: u64) -> u64 {
        self.due.saturating_add(self.tolerance()).saturating_sub(now)
    }
}

/// The part of this tick that lies after the moment at which the last wait should have ended.
///
/// The next timed wait, or the next [`fixed_step`](crate::fixed_step), counts from that moment, so
/// that no time is lost. Only a combinator of your own has to pass it on: see
/// [`Frame::carry`](crate::Frame::carry).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Carry {
    clock: Clock,
    late: u64,
    spare: Option<Spare>,
}

/// What a `fixed_step` that has just ended leaves of this tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Spare {
    /// The game time after its last step.
    pub time: u64,
    /// Whether the next one begins in that same step, as a call begins in the frame in which the
    /// last one returned.
    pub shares_step: bool,
}

impl Carry {
    pub(crate) const NONE: Self = Self { clock: Clock::Frames, late: 0, spare: None };

    #[inline(always)]
    pub(crate) fn new(clock: Clock, late: u64) -> Self {
        Self { clock, late, spare: None }
    }

    #[inline(always)]
    pub(crate) fn late_on(self, clock: Clock) -> u64 {
        if self.clock == clock { self.late } else { 0 }
    }

    pub(crate) fn spare(self) -> Option<Spare> {
        self.spare
    }

    pub(crate) fn with_spare(self, spare: Spare) -> Self {
        Self { spare: Some(spare), ..self }
    }

    /// The carry for what follows two things that have both ended in this step.
    #[must_use]
    pub fn latest(self, other: Self) -> Self {
        let late = self.late.min(other.late_on(self.clock));
        let spare = |carry: Self| {
            let Spare { time, shares_step } = carry.spare?;
            // If the other ended after its last step, that step is over.
            let is_last = late == carry.late;
            Some(Spare { time, shares_step: shares_step && is_last })
        };
        let spare = spare(self).into_iter().chain(spare(other)).min_by_key(|spare| spare.time);
        Self { clock: self.clock, late, spare }
    }
}

/// A clock that follows its parent's, except while it is paused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LocalClock {
    /// How long it has been paused in all, without the present pause.
    lag: Times,
    paused_at: Option<Times>,
}

impl LocalClock {
    pub fn new(lag: Times, paused_at: Option<Times>) -> Self {
        Self { lag, paused_at }
    }

    pub fn into_parts(self) -> (Times, Option<Times>) {
        (self.lag, self.paused_at)
    }

    pub fn set_paused(&mut self, paused: bool, parent: Times) {
        let local = self.read(parent);
        self.lag = array::from_fn(|clock| parent[clock] - local[clock]);
        self.paused_at = paused.then_some(parent);
    }

    #[inline]
    pub fn read(&self, parent: Times) -> Times {
        let now = self.paused_at.unwrap_or(parent);
        array::from_fn(|clock| now[clock].min(parent[clock]).saturating_sub(self.lag[clock]))
    }

    /// The parent's time at which this one will read `time`.
    #[inline]
    pub fn to_parent(self, clock: Clock, time: u64) -> u64 {
        if self.paused_at.is_some() { NEVER } else { time.saturating_add(self.lag[clock as usize]) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_clock_stands_still_while_it_is_paused() {
        let mut clock = LocalClock::default();
        clock.set_paused(true, [10, 20, 1]);
        assert_eq!(clock.read([50, 50, 5]), [10, 20, 1]);
        assert_eq!(clock.to_parent(Clock::Game, 15), NEVER);
        clock.set_paused(false, [50, 50, 5]);
        assert_eq!((clock.read([60, 60, 6]), clock.to_parent(Clock::Game, 15)), ([20, 30, 2], 55));
    }

    #[test]
    fn what_follows_two_waits_counts_from_the_later_deadline() {
        let [early, late] = [90, 10].map(|late| Carry::new(Clock::Game, late));
        assert_eq!((early.latest(late), late.latest(early)), (late, late));
        assert_eq!(early.latest(Carry::new(Clock::Real, 50)).late_on(Clock::Game), 0);
    }
}
