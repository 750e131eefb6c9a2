//! The part of the scheduler that knows the types of the world and of the machines.

mod control;
mod driver;
mod inspect;
pub(crate) mod pool;
mod public;
mod snapshot;

pub use public::Scheduler;
pub use snapshot::Snapshot;
