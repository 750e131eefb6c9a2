//! The part of the scheduler that knows the types of the world and of the machines.

mod control;
mod directing;
mod driver;
mod engine;
mod inspect;
pub(crate) mod pool;
mod public;
mod skip;
mod snapshot;
mod spawning;
mod steps;
#[cfg(target_has_atomic = "ptr")]
mod thread_safe;
mod wrapper;

pub use public::Scheduler;
pub use skip::Skipped;
pub use snapshot::Snapshot;
#[cfg(target_has_atomic = "ptr")]
pub use thread_safe::{NotThreadSafe, SyncSnapshot, ThreadSafe};
pub use wrapper::StepWrapper;
