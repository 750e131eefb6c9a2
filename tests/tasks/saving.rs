//! Trees in snapshots and saves. The model has more.

use coroutine_runtime::prelude::*;
use coroutine_tasks::{RegisterTasks, Task, TaskRef, TaskTree};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn direct(#[context] game: &mut Game, this: TaskRef<Game>) {
    yield_!(Wait::frames(2));
    game.note("interrupts");
    this.parent().unwrap().now(until_five());
}

fn director() -> Task<Game> {
    Task::run("director", |this| direct(this.clone()))
}

fn until_five() -> Task<Game> {
    Task::update("until five", |game: &mut Game, _| game.tick == 5)
        .on_finish(|game, _| game.note("five"))
}

fn boom() -> Task<Game> {
    Task::action("boom", |game: &mut Game| game.note("boom"))
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn level(#[context] game: &mut Game) {
    let tree = TaskTree::new(Task::new("level").fixed_step_for_subtree(TENTH));
    tree.root().then(Task::frames(4).fixed_step(TENTH)).then(boom()).also(director());
    let ending = yield_from!(tree);
    game.note(format_args!("{ending:?}"));
}

#[test]
fn a_tree_plays_alike_through_a_save_in_each_tick() {
    let registry = Registry::new().add("level", level).add("direct", direct);
    let registry = registry.add_task("director", director).add_task("boom", boom);
    let registry = registry.add_task("until five", until_five);
    let (mut rig, expected) = (Rig::with(level()), Rig::with(level()).run(12));
    for _ in 0..12 {
        let save = registry.save(&rig.scheduler.snapshot().unwrap()).unwrap();
        rig.scheduler.restore(&registry.open(&save).unwrap());
        rig.game.tick += 1;
        rig.scheduler.tick(&mut rig.game, TENTH);
    }
    assert_eq!(rig.run(0), expected);
    assert!(expected.starts_with("3:interrupts 5:five") && expected.ends_with("Finished"));
}

#[test]
fn what_cannot_be_saved_is_named() {
    let error = |task| {
        let snapshot = Rig::with(TaskTree::new(task)).scheduler.snapshot().unwrap();
        Registry::new().add("tree", TaskTree::new).save(&snapshot).unwrap_err().to_string()
    };
    let word = "hi";
    let greet = Task::action("greet", move |game: &mut Game| game.note(word));
    for (task, message) in [
        (boom(), "\"boom\": it has closures, so add it to the registry with `add_task`"),
        (greet, "\"greet\": one of its closures captures a value"),
        (Task::once("all", level()), "\"all\": add the coroutine `level` to the registry"),
    ] {
        let error = error(task);
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_snapshot_needs_all_handles_inside_the_tree() {
    let tree = TaskTree::new(Task::new("root").endless());
    let child = tree.root().then(Task::frames(9)).last();
    let mut rig = Rig::with(tree);
    rig.run(1);
    assert!(rig.scheduler.snapshot().unwrap_err().to_string().contains("a handle outside it"));
    drop(child);
    assert_eq!(rig.scheduler.snapshot().unwrap().len(), 1);
}
