//! Two ways to script a game with no macro, both as machines for the one
//! [`Scheduler`](coroutine_runtime::Scheduler).
//!
//! A [`Sequence`] is a straight list of steps that allocates nothing. A [`TaskTree`] can be changed
//! while it runs.

mod sequence;
mod tree;

pub use sequence::{Cloneable, Sequence, Steps};
#[cfg(feature = "serde")]
pub use tree::RegisterTasks;
pub use tree::{MAX_DEPTH, Task, TaskEnding, TaskError, TaskRef, TaskStatus, TaskTree};
