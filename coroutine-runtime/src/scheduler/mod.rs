//! The part of the scheduler that knows the types of the world and of the machines.

mod control;
mod directing;
mod driver;
mod inspect;
pub(crate) mod pool;
mod public;
mod skip;
mod snapshot;
mod spawning;
mod steps;

pub use public::Scheduler;
pub use skip::Skipped;
pub use snapshot::Snapshot;
