//! The clocks of a task that has been paused, scaled or skipped.

use core::array;

use crate::time::{Clock, NEVER, Times};

const GAME: usize = Clock::Game as usize;
/// Rates and game time have this many bits after the point, so that ticks add up exactly.
const FRACTION_BITS: u32 = 32;
const ONE: u64 = 1 << FRACTION_BITS;

/// A span of the scheduler's game time, on a clock with this rate.
#[inline(always)]
pub(super) fn scaled(span: u64, rate: u64) -> u64 {
    let exact = u128::from(span) * u128::from(rate) + u128::from(ONE / 2);
    u64::try_from(exact >> FRACTION_BITS).unwrap_or(NEVER)
}

/// Follows the scheduler's clocks from the last time at which its pace was changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TaskClock {
    /// What the scheduler's clocks read then, and what these did.
    shared: Times,
    local: Times,
    fraction: u32,
    /// Of game time.
    rate: u64,
    is_paused: bool,
}

impl TaskClock {
    pub fn new(shared: Times, local: Times, fraction: u32) -> Self {
        Self { shared, local, fraction, rate: ONE, is_paused: false }
    }

    /// What it reads once `elapsed` has passed for the scheduler.
    #[inline]
    fn after(&self, elapsed: Times) -> (Times, u32) {
        if self.is_paused {
            return (self.local, self.fraction);
        }
        let game = u128::from(elapsed[GAME]) * u128::from(self.rate) + u128::from(self.fraction);
        let whole = u64::try_from(game >> FRACTION_BITS).unwrap_or(NEVER);
        let own = [whole, elapsed[1], elapsed[2]];
        (array::from_fn(|at| self.local[at].saturating_add(own[at]).min(NEVER - 1)), game as u32)
    }

    /// Its time, and the fraction of a nanosecond of game time beyond that.
    #[inline]
    pub fn read(&self, shared: Times) -> (Times, u32) {
        self.after(array::from_fn(|at| shared[at] - self.shared[at]))
    }

    /// Moves it on as if `elapsed` had passed.
    pub fn advance(&mut self, shared: Times, elapsed: Times) {
        (self.local, self.fraction) = self.read(shared);
        (self.local, self.fraction) = self.after(elapsed);
        self.shared = shared;
    }

    pub fn set_paused(&mut self, shared: Times, is_paused: bool) {
        self.advance(shared, [0; 3]);
        self.is_paused = is_paused;
    }

    /// Gives whether that changes anything.
    pub fn set_scale(&mut self, shared: Times, scale: f64) -> bool {
        self.advance(shared, [0; 3]);
        let rate = (scale * ONE as f64 + 0.5) as u64;
        core::mem::replace(&mut self.rate, rate) != rate
    }

    #[inline]
    pub fn rate(&self) -> u64 {
        self.rate
    }

    /// The scheduler's time by which it will read `time`.
    #[inline]
    pub fn to_shared(self, clock: Clock, time: u64) -> u64 {
        let left = time.saturating_sub(self.local[clock as usize]);
        let span = match (clock, self.rate) {
            _ if self.is_paused || time == NEVER => NEVER,
            (Clock::Real | Clock::Frames, _) | (_, ONE) => left,
            _ if left == 0 => 0,
            (_, 0) => NEVER,
            (_, rate) => {
                let exact = (u128::from(left) << FRACTION_BITS) - u128::from(self.fraction);
                u64::try_from(exact.div_ceil(rate.into())).unwrap_or(NEVER)
            }
        };
        self.shared[clock as usize].saturating_add(span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_is_met_at_just_the_time_that_is_given_for_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut clock, mut now) = (TaskClock::new([0; 3], [0; 3], 0), 0);
        for _ in 0..10_000 {
            now += rng.u64(..1 << 30);
            clock.set_scale([now; 3], rng.f64() * 3.0 + 0.001);
            let due = clock.read([now; 3]).0[GAME] + rng.u64(1..1 << 30);
            let met = clock.to_shared(Clock::Game, due);
            assert!(clock.read([met; 3]).0[GAME] >= due && clock.read([met - 1; 3]).0[GAME] < due);
        }
    }
}
