//! What the scheduler keeps for each coroutine, in two records that are used at different times.

use super::clock::Clock;

/// Which coroutine it is, and where its machine lies.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(crate) struct Entry {
    /// The serial number above the pool.
    key: u64,
    /// Its place in the pool.
    pub index: u32,
}

impl Entry {
    #[inline(always)]
    pub fn new(serial: u64, pool: u16, index: u32) -> Self {
        Self { key: serial << 16 | u64::from(pool), index }
    }

    #[inline(always)]
    pub fn serial(self) -> u64 {
        self.key >> 16
    }

    #[inline(always)]
    pub fn pool(self) -> u16 {
        self.key as u16
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    /// It waits for its next turn.
    Ready,
    /// What it waited for has fired. `link` is the pass in which it last ran.
    Woken,
    /// Its timer is due. [`Task::note`] has the low bits of the deadline.
    Expired,
    /// `link` refers to its timer.
    Sleeping,
    /// `link` is the node of the one key that it waits on.
    Listening,
    /// [`Task::note`] is the signal that it waits on. If it is awake, that has fired between ticks.
    Solo,
    /// It is in the queue of one phase, and waits for nothing else.
    InPhase,
    /// It waits for any of several things. `link` is the first of their nodes.
    Registered,
    /// It waits for ever, or its timer is put aside while it is paused.
    Idle,
}

/// What it waits for.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub link: u32,
    link_high: u16,
    pub status: Status,
    pub flags: u8,
}

const _: () = assert!(size_of::<Entry>() + size_of::<Task>() == 20);

impl Task {
    pub const READY: Self = Self { link: 0, link_high: 0, status: Status::Ready, flags: 0 };
    pub const PAUSED: u8 = 1;
    /// It has a name or an owner, or has been paused.
    pub const HAS_EXTRAS: u8 = 2;
    /// Another may be waiting for its end.
    pub const WATCHED: u8 = 4;
    /// While paused: it would be awake.
    pub const DUE: u8 = 8;
    const CLOCK_SHIFT: u8 = 6;
    pub const NOTE_MASK: u64 = (1 << 48) - 1;

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Whether it only waits for its turn in a tick, and nothing refers to it.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.status as u8 | self.flags << (8 - Self::CLOCK_SHIFT) == Status::Ready as u8
    }

    /// The clock of a task that is `Sleeping` or `Expired`. It shares a byte with the flags.
    #[inline]
    pub fn clock(&self) -> Clock {
        match self.flags >> Self::CLOCK_SHIFT {
            0 => Clock::Game,
            1 => Clock::Real,
            _ => Clock::Frames,
        }
    }

    #[inline]
    pub fn set_clock(&mut self, clock: Clock) {
        self.flags = self.flags & !(3 << Self::CLOCK_SHIFT) | (clock as u8) << Self::CLOCK_SHIFT;
    }

    /// `link` widened to 48 bits.
    #[inline]
    pub fn note(&self) -> u64 {
        u64::from(self.link) | u64::from(self.link_high) << 32
    }

    /// How long before `now` the deadline of an expired task was.
    #[inline]
    pub fn lateness(&self, now: u64) -> u64 {
        now.wrapping_sub(self.note()) & Self::NOTE_MASK
    }

    #[inline]
    pub fn set_note(&mut self, note: u64) {
        (self.link, self.link_high) = (note as u32, (note >> 32) as u16);
    }
}
