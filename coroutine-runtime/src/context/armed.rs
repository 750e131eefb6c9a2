//! A wait that has begun, as a branch of a combinator keeps it.

use crate::time::{Clock, Deadline};
use crate::wait::{Key, Topic};

/// Deadlines are on the clocks that the branch reads. The names and their order are part of the
/// save format. Each variant is flat, so that the whole takes 16 bytes and has a plain tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(u8)]
pub(crate) enum Armed {
    Frames(u64),
    Game {
        slack: u16,
        due: u64,
    },
    Real {
        slack: u16,
        due: u64,
    },
    Key(Topic, u64),
    /// The key has fired, but the branch could not go on in that step.
    Fired(Topic, u64),
    /// The machine has branches of its own, and is stepped whenever its parent is.
    Nested,
    Never,
    NotStarted,
    /// It has returned or been stopped.
    Done,
}

impl Armed {
    #[inline(always)]
    pub fn timer(clock: Clock, Deadline { due, slack }: Deadline) -> Self {
        match clock {
            Clock::Game => Self::Game { slack, due },
            Clock::Real => Self::Real { slack, due },
            Clock::Frames => Self::Frames(due),
        }
    }

    #[inline(always)]
    pub fn deadline(self) -> Option<(Clock, Deadline)> {
        match self {
            Self::Game { slack, due } => Some((Clock::Game, Deadline { due, slack })),
            Self::Real { slack, due } => Some((Clock::Real, Deadline { due, slack })),
            Self::Frames(due) => Some((Clock::Frames, Deadline::exact(due))),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn key(self) -> Option<Key> {
        let (Self::Key(topic, value) | Self::Fired(topic, value)) = self else { return None };
        Some(Key(topic, value))
    }
}

/// All that the scheduler needs a branch to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "saved::Progress", into = "saved::Progress")
)]
pub(crate) struct Progress {
    pub armed: Armed,
    /// The id of its scope, or 0 until it has been given one.
    pub id: u64,
}

impl Progress {
    pub const NEW: Self = Self { armed: Armed::NotStarted, id: 0 };
}

#[cfg(feature = "serde")]
mod saved {
    use super::{Armed, Clock, Deadline, Key};

    /// All but the last variant are those of format 1, in which a branch has no id.
    #[derive(serde::Serialize, serde::Deserialize)]
    pub enum Progress {
        Timer(Clock, Deadline),
        Key(Key),
        Ready,
        Never,
        Registered,
        NotStarted,
        Branch(u64, Armed),
    }

    impl From<Progress> for super::Progress {
        fn from(saved: Progress) -> Self {
            let armed = match saved {
                Progress::Branch(id, armed) => return Self { armed, id },
                Progress::Timer(clock, deadline) => Armed::timer(clock, deadline),
                Progress::Key(Key(topic, value)) => Armed::Key(topic, value),
                Progress::Ready => Armed::Frames(0),
                Progress::Never => Armed::Never,
                Progress::Registered => Armed::Nested,
                Progress::NotStarted => Armed::NotStarted,
            };
            Self { armed, id: 0 }
        }
    }

    impl From<super::Progress> for Progress {
        fn from(progress: super::Progress) -> Self {
            if progress == super::Progress::NEW {
                Self::NotStarted
            } else {
                Self::Branch(progress.id, progress.armed)
            }
        }
    }
}
