//! Calls a task's hooks and error handlers. A panic in one is an error of that task.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_runtime::{Cause, Frame};

use super::code::Moment;
use super::{TaskEnding, TaskError, TaskRef, TaskStatus};

/// Tells a subtree that it has been interrupted, or goes on.
pub(super) fn announce_suspension<W>(
    task: &TaskRef<W>,
    suspended: bool,
    world: &mut W,
    frame: &mut Frame<W>,
) {
    let before = task.0.suspensions.get();
    task.0.suspensions.set(if suspended { before + 1 } else { before.saturating_sub(1) });
    if before == u32::from(!suspended)
        && task.0.status.get() == TaskStatus::Running
        && !task.is_doomed()
        && let Err(cause) =
            call_hooks(task, if suspended { Moment::Suspend } else { Moment::Resume }, world)
    {
        task.doom(TaskEnding::Failed);
        raise(task, cause, world, frame);
    }
    task.started_children()
        .iter()
        .for_each(|child| announce_suspension(child, suspended, world, frame));
}

#[inline(always)]
pub(super) fn caught<T>(code: impl FnOnce() -> T) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(code)).map_err(Cause::Panic)
}

pub(super) fn call_hooks<W>(task: &TaskRef<W>, moment: Moment, world: &mut W) -> Result<(), Cause> {
    caught(|| {
        task.0
            .task
            .code
            .hooks
            .iter()
            .filter(|(when, _)| *when == moment)
            .for_each(|(_, hook)| (hook.call)(world, task))
    })
}

/// Gives an error to the nearest handler.
pub(super) fn raise<W>(task: &TaskRef<W>, cause: Cause, world: &mut W, frame: &mut Frame<W>) {
    let error = TaskError { task: task.name().into(), cause };
    let handler = std::iter::successors(Some(task.clone()), TaskRef::parent)
        .find_map(|task| task.0.task.code.handler.clone());
    let handled = handler
        .ok_or_else(|| Cause::Error(error.to_string()))
        .and_then(|handler| caught(|| (handler.call)(world, &error)));
    handled.unwrap_or_else(|unhandled| frame.report("task tree", unhandled));
}
