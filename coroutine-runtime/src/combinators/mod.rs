//! The machines that the library provides. Those made of other machines store them inline.

mod agenda;
mod branch;
mod branches;
mod channel;
mod declare;
mod ended;
mod fixed_step;
mod fixed_time;
#[cfg(target_has_atomic = "ptr")]
mod flag;
mod handle;
mod joined;
mod list;
mod lists;
mod on;
mod pairs;
mod strand;
mod strands;
pub(crate) mod stray;

pub use channel::{Channel, Receive};
pub use ended::{Ended, ended};
pub use fixed_step::{FixedStep, fixed_step};
pub use fixed_time::{FixedTime, fixed_time};
#[cfg(target_has_atomic = "ptr")]
pub use flag::Flag;
pub use handle::ResultHandle;
pub use list::List;
pub use lists::{JoinAll, RaceAll, join_all, race_all};
pub use on::{On, OnPart, Part};
pub use pairs::{
    Either, Either3, Join, Join3, Race, Race3, Timeout, join, join3, race, race3, timeout,
};
pub use strand::Strand;
pub use strands::{StrandId, Strands};
