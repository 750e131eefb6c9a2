//! Machines made of other machines, which they store inline.

mod branch;
mod fixed_step;
mod lists;
mod pairs;
mod strand;

pub(crate) use branch::REGISTERED;
pub use fixed_step::{FixedStep, fixed_step};
pub use lists::{JoinAll, List, RaceAll, join_all, race_all};
pub use pairs::{
    Either, Either3, Join, Join3, Race, Race3, Timeout, join, join3, race, race3, timeout,
};
pub use strand::Strand;

/// Declares a combinator: a machine that has each trait that its parts have.
macro_rules! combinator {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[must_use = "a coroutine does nothing until it is given to `yield_from!`, `spawn` or `start`"]
        $item
    )*};
}
pub(crate) use combinator;
