//! Task trees. A [`Task`] describes, a node is what [`TaskRef`]s share, and a runner executes.

mod body;
mod children;
mod code;
mod copying;
mod hooks;
mod node;
mod runner;
#[cfg(feature = "serde")]
mod saving;
mod task;

use children::Runs;
use coroutine_runtime::{Call, Cause, Clocks, CoroutineState, Frame, NotClone, Script, Wait};
pub use node::{MAX_DEPTH, TaskRef};
use runner::Child;
#[cfg(feature = "serde")]
pub use saving::RegisterTasks;
pub use task::Task;

/// How a task ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum TaskEnding {
    /// It and its children have finished.
    Finished,
    /// It or an ancestor was cancelled, or the tree was stopped.
    Cancelled,
    /// Its body returned an `Err`, or it or one of its hooks panicked.
    Failed,
}

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum TaskStatus {
    /// Its turn has not come.
    Pending,
    /// It has started.
    Running,
    /// [`TaskRef::now`] has interrupted it or an ancestor.
    Suspended,
    /// It started, and has ended.
    Ended(TaskEnding),
    /// It never started, and never will.
    Dropped,
}

/// What an [`on_error`](Task::on_error) handler is given.
#[derive(Debug, thiserror::Error)]
#[error("task {task:?} {cause}")]
#[non_exhaustive]
pub struct TaskError {
    /// The name of the task that failed.
    pub task: String,
    /// What went wrong.
    pub cause: Cause,
}

/// The machine that runs a task and all that is added to it. Spawn it, or run it inline.
///
/// A task that sleeps costs nothing. A tree can be in a snapshot and in a save while only its own
/// tasks hold handles to it. One that the game held would not follow it through a restore.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// # use coroutine_tasks::{Task, TaskTree};
/// let tree = TaskTree::new(Task::new("level"));
/// tree.root().then(Task::seconds(1.0)).then(Task::action("score", |score: &mut u32| *score += 1));
/// Scheduler::new().spawn(tree);
/// ```
#[must_use = "a tree does nothing until it is given to `yield_from!`, `spawn` or `start`"]
pub struct TaskTree<W: 'static> {
    runner: Box<Child<W>>,
}

impl<W> TaskTree<W> {
    /// A tree of one task.
    pub fn new(root: Task<W>) -> Self {
        Self { runner: Box::new(Runs::new(TaskRef::root(root), None)) }
    }

    /// A handle that stays usable after the tree has been spawned.
    #[must_use]
    pub fn root(&self) -> TaskRef<W> {
        self.runner.task().clone()
    }
}

impl<W> Script<W> for TaskTree<W> {
    type Output = TaskEnding;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, TaskEnding> {
        match (self.runner.step(world, frame), self.runner.task().status()) {
            // A handle may change the tree at any time, so it looks again in the next frame.
            (CoroutineState::Yielded(_), _) => {
                CoroutineState::Yielded(children::next_frame(world, frame))
            }
            (_, TaskStatus::Ended(ending)) => CoroutineState::Complete(ending),
            _ => CoroutineState::Complete(TaskEnding::Cancelled),
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.runner.task().cancel();
        self.runner.stop(world, frame);
    }

    fn name(&self) -> &'static str {
        "task tree"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.runner.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self { runner: Box::new(copying::copying(|| self.runner.try_clone())?) })
    }

    fn clone_output(&self, ending: &TaskEnding) -> Option<TaskEnding> {
        Some(*ending)
    }
}

/// # Panics
///
/// If there is a handle outside it, or one of its bodies is not `Clone`.
impl<W> Clone for TaskTree<W> {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<W> std::fmt::Debug for TaskTree<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("TaskTree").field(self.runner.task()).finish()
    }
}
