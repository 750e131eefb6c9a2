//! What the table keeps for each task. It is packed by hand, as there may be millions.

use super::clock::scaled;
use crate::collections::lists::Link;
use crate::time::{Clock, Deadline};

/// What a task waits for. Deadlines are on the task's own clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sleep {
    NextTick,
    Timer(Clock, Deadline),
    /// The earliest deadline of its branches. Those on other clocks are kept by the schedule.
    Branches(Clock, u64),
    /// A key, as a member of this group of listeners.
    Listening(Link),
    /// This signal, as its only waiter outside the groups.
    Signal(u64),
    /// Nothing, or only what its scopes listen for.
    Idle,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    NextTick,
    Timer,
    Signal,
    Branches,
    Listening,
    Idle,
}

/// Says that something about a task is kept elsewhere, and so has to be looked up.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// A name or an owner.
    Tagged = 4,
    /// A clock of its own.
    Shifted = 8,
    /// Deadlines on further clocks.
    MoreTimers = 16,
    /// A scope.
    Scoped = 32,
    /// Others may be waiting for its end.
    Watched = 64,
    /// A scale, a pause, a hold, a parent or children.
    Directed = 128,
}

const CLOCK_BITS: u8 = 3;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Record {
    /// The serial number, above the number of its function's pool.
    key: u64,
    /// A deadline or a link. For a plain task with clocks of its own, the rate of those.
    value: u64,
    index: u32,
    slack: u16,
    kind: Kind,
    /// The flags, above the clock.
    flags: u8,
}

const _: () = assert!(size_of::<Record>() == 24);

impl Record {
    #[inline(always)]
    pub fn new(serial: u64, pool: u16, index: u32) -> Self {
        let key = serial << 16 | u64::from(pool);
        Self { key, value: 0, index, slack: 0, kind: Kind::NextTick, flags: 0 }
    }

    /// Its place in spawn order.
    #[inline(always)]
    pub fn serial(&self) -> u64 {
        self.key >> 16
    }

    #[inline(always)]
    pub fn pool(&self) -> u16 {
        self.key as u16
    }

    /// The place of its machine in the pool.
    #[inline(always)]
    pub fn index(&self) -> u32 {
        self.index
    }

    #[inline(always)]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }

    /// Reads both ends of it, which may lie on two cache lines. The result means nothing.
    #[inline(always)]
    pub fn touch(&self) -> bool {
        self.key as u8 == self.flags
    }

    /// Whether its clocks or scopes have to be set up for its step.
    #[inline(always)]
    pub fn is_special(&self) -> bool {
        self.flags & (Flag::Shifted as u8 | Flag::Scoped as u8) != 0
    }

    #[inline(always)]
    pub fn set(&mut self, flag: Flag, is_set: bool) {
        self.flags = if is_set { self.flags | flag as u8 } else { self.flags & !(flag as u8) };
    }

    #[inline(always)]
    pub fn sleep(&self) -> Sleep {
        let clock = match self.flags & CLOCK_BITS {
            0 => Clock::Game,
            1 => Clock::Real,
            _ => Clock::Frames,
        };
        match self.kind {
            Kind::NextTick => Sleep::NextTick,
            Kind::Timer => Sleep::Timer(clock, Deadline { due: self.value, slack: self.slack }),
            Kind::Branches => Sleep::Branches(clock, self.value),
            Kind::Listening => Sleep::Listening(Link::from_bits(self.value as u32)),
            Kind::Signal => Sleep::Signal(self.value),
            Kind::Idle => Sleep::Idle,
        }
    }

    /// Its deadline, if it has a plain timer on this clock of the scheduler's.
    #[inline(always)]
    pub fn shared_timer(&self, clock: Clock) -> Option<Deadline> {
        let is_on_clock = self.flags & (CLOCK_BITS | Flag::Shifted as u8) == clock as u8;
        (self.kind == Kind::Timer && is_on_clock)
            .then_some(Deadline { due: self.value, slack: self.slack })
    }

    /// For a task that waits for the next tick.
    #[inline(always)]
    pub fn set_rate(&mut self, rate: u64) {
        self.value = rate;
    }

    /// A span of the scheduler's game time in its own, if it is plain.
    #[inline(always)]
    pub fn scaled(&self, span: u64) -> u64 {
        if self.has(Flag::Shifted) { scaled(span, self.value) } else { span }
    }

    /// Whether its sleep is `Sleep::Signal(signal)`.
    #[inline(always)]
    pub fn awaits_signal(&self, signal: u64) -> bool {
        self.kind == Kind::Signal && self.value == signal
    }

    /// Whether it or a branch of it may be listed as waiting on a key.
    #[inline]
    pub fn may_listen(&self) -> bool {
        self.has(Flag::Scoped) || self.kind == Kind::Listening
    }

    /// Whether it waits for something that few others wait for, and needs no set-up.
    #[inline(always)]
    pub fn is_lone(&self) -> bool {
        !self.is_special() && matches!(self.kind, Kind::Timer | Kind::Signal)
    }

    /// Whether it is that, or only waits for the next tick.
    #[inline(always)]
    pub fn is_simple(&self) -> bool {
        !self.is_special() & matches!(self.kind, Kind::NextTick | Kind::Timer | Kind::Signal)
    }

    #[inline(always)]
    pub fn set_sleep(&mut self, sleep: Sleep) {
        let (kind, clock, Deadline { due, slack }) = match sleep {
            Sleep::NextTick => return self.kind = Kind::NextTick,
            Sleep::Idle => return self.kind = Kind::Idle,
            Sleep::Listening(link) => {
                return (self.kind, self.value) = (Kind::Listening, link.to_bits().into());
            }
            Sleep::Signal(signal) => return (self.kind, self.value) = (Kind::Signal, signal),
            Sleep::Timer(clock, deadline) => (Kind::Timer, clock, deadline),
            Sleep::Branches(clock, due) => (Kind::Branches, clock, Deadline::exact(due)),
        };
        (self.kind, self.value, self.slack) = (kind, due, slack);
        self.flags = self.flags & !CLOCK_BITS | clock as u8;
    }
}
