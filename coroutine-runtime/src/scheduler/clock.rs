//! Integer time, and the rules for deadlines.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Clock {
    /// Scaled nanoseconds.
    Game,
    /// Unscaled nanoseconds.
    Real,
    /// Ticks.
    Frames,
}

impl Clock {
    pub const ALL: [Self; 3] = [Self::Game, Self::Real, Self::Frames];
}

/// A reading of each clock.
pub(crate) type Times = [u64; 3];

/// How far past its deadline the last timed wait ended. The next one on that clock makes up for it.
#[derive(Clone, Copy)]
pub(crate) struct Carry {
    pub clock: Clock,
    pub late: u64,
}

impl Carry {
    pub const NONE: Self = Self { clock: Clock::Frames, late: 0 };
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
    pub fn exact(due: u64) -> Self {
        Self { due, slack: 0 }
    }

    /// `None` for never.
    #[inline]
    pub fn after(now: u64, length: u64, late: u64) -> Option<Self> {
        let tolerance = length / 1_000_000;
        let exponent = 54u32.saturating_sub(tolerance.leading_zeros());
        let slack = (exponent << 10) as u16 | (tolerance >> exponent) as u16;
        let shortest = length - (tolerance >> exponent << exponent);
        // One that would be due already counts from now: there is no burst of catching up.
        let left = if late < shortest { shortest - late } else { shortest };
        Some(Self { due: now.checked_add(left).filter(|_| length < u64::MAX)?, slack })
    }

    #[inline]
    fn tolerance(self) -> u64 {
        u64::from(self.slack & 0x3ff) << (self.slack >> 10)
    }

    /// How long ago it passed. Within the tolerance, it snaps to `now`.
    #[inline]
    pub fn lateness(self, now: u64) -> u64 {
        let late = (now - self.due).saturating_sub(self.tolerance());
        if late <= self.tolerance() { 0 } else { late }
    }

    pub fn left(self, now: u64) -> u64 {
        self.due.saturating_add(self.tolerance()).saturating_sub(now)
    }

    pub fn delayed(self, by: u64) -> Self {
        Self { due: self.due.saturating_add(by), ..self }
    }
}
