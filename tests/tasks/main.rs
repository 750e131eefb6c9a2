//! Sequences and task trees.

mod model;
mod saving;
mod sequence;
#[path = "../support/mod.rs"]
mod support;
mod tree;

use coroutine_tasks::Task;
use support::Game;

/// Has a task note all that happens to it.
fn noted(task: Task<Game>) -> Task<Game> {
    macro_rules! hook {
        ($what:literal) => {
            |game, task| game.note(format!("{}{}", $what, task.name()))
        };
    }
    task.on_start(hook!("+"))
        .on_finish(hook!("."))
        .on_all_finished(hook!("-"))
        .on_cancel(hook!("x"))
        .on_suspend(hook!("<"))
        .on_resume(hook!(">"))
}
