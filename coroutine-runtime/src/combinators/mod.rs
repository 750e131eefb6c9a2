//! The machines that the library provides. Those made of other machines store them inline.

mod agenda;
mod branch;
mod branches;
mod channel;
mod declare;
pub(crate) mod driver;
mod ended;
mod fixed_step;
mod fixed_time;
#[cfg(target_has_atomic = "ptr")]
mod flag;
mod handle;
mod joined;
mod joins;
mod list;
mod lists;
mod on;
mod races;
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
pub use joins::{Join, Join3, TryJoin, join, join3, try_join};
pub use list::{IntoList, List};
pub use lists::{JoinAll, RaceAll, join_all, race_all};
pub use on::{On, OnPart, Part};
pub use races::{Either, Either3, Race, Race3, Timeout, race, race3, timeout};
pub use strand::Strand;
pub use strands::{StrandId, Strands};
