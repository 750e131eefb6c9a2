use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_runtime::prelude::*;
use coroutine_tasks::{MAX_DEPTH, Task, TaskEnding, TaskRef, TaskStatus, TaskTree};

use crate::noted;
use crate::support::*;

fn plant(root: Task<Game>) -> (Rig, TaskRef<Game>) {
    let tree = TaskTree::new(root);
    let root = tree.root();
    (Rig::with(tree), root)
}

fn frames(name: &'static str, count: u32) -> Task<Game> {
    noted(Task::frames(count).named(name))
}

#[test]
fn a_suspended_subtree_keeps_its_time_and_misses_nothing() {
    #[co::coroutine]
    fn listen(#[context] game: &mut Game, channel: Channel<u8>) {
        for _ in 0..2 {
            let event = yield_from!(channel.receive());
            game.note(event);
        }
    }
    let (mut rig, root) = plant(Task::new("root"));
    let (signal, channel) = (rig.scheduler.signal(), rig.scheduler.channel());
    root.then(Task::new("group"))
        .last()
        .also(Task::once("timer", after(Wait::seconds(0.5), "timer")));
    root.last()
        .also(Task::once("signal", after(Wait::signal(signal), "signal")))
        .also(Task::once("events", listen(channel)));
    rig.run(2);
    root.now(Task::once("interruption", join(listen(channel), Wait::frames(5))));
    rig.run(1);
    assert_eq!(root.find("timer").unwrap().status(), TaskStatus::Suspended);
    rig.scheduler.fire(signal);
    (1..=2).for_each(|event| rig.scheduler.send(channel, event));
    assert_eq!(rig.run(12), "4:1 4:2 8:signal 8:1 8:2 11:timer");
}

#[test]
fn a_child_cancels_its_own_ancestor() {
    let (mut rig, root) = plant(noted(Task::new("root")));
    let branch = root.then(noted(Task::new("branch"))).last();
    root.then(frames("next", 1));
    let target = branch.clone();
    branch.also(noted(Task::action("traitor", move |_| target.cancel()))).also(frames("never", 1));
    assert_eq!(
        rig.run(3),
        "1:+root 1:.root 1:+branch 1:.branch 1:+traitor 1:xtraitor 1:xbranch 1:+next 2:.next 2:-next 2:-root"
    );
}

#[test]
fn a_task_adds_to_its_own_queue_and_to_its_parents() {
    let (mut rig, root) = plant(Task::new("root"));
    root.then(Task::run("planner", |task| {
        task.then(frames("own", 1)).parent().unwrap().now(frames("urgent", 1));
        Wait::next_frame()
    }));
    assert_eq!(rig.run(5), "1:+urgent 2:.urgent 2:-urgent 3:+own 4:.own 4:-own");
}

#[test]
fn an_error_goes_to_the_nearest_handler_and_the_rest_goes_on() {
    #[co::coroutine]
    fn fail() -> Result<(), &'static str> {
        yield_!();
        Err("no path")
    }
    let (mut rig, root) = plant(Task::new("root"));
    rig.note_faults();
    let guarded =
        root.also(Task::new("guarded").on_error(|game: &mut Game, error| game.note(error))).last();
    guarded.then(noted(Task::run("walk", |_| fail()))).last().also(frames("below", 9));
    guarded.then(Task::new("hook").on_start(|_, _| panic!("oops"))).then(frames("last", 1));
    root.also(Task::action("loose", |_| panic!("again")));
    let expected = "1:+walk 1:+below 1:coroutine `task tree` (#1) failed: task \"loose\" panicked: again \
                    2:xbelow 2:task \"walk\" failed: \"no path\" 2:task \"hook\" panicked: oops 2:+last 3:.last 3:-last";
    assert_eq!(rig.run(4), expected);
    assert_eq!(root.status(), TaskStatus::Ended(TaskEnding::Finished));
}

#[test]
fn stopping_the_tree_cancels_it_and_runs_the_defers() {
    let (mut rig, root) = plant(noted(Task::new("root")).endless());
    root.then(noted(Task::once("body", guarded(Wait::frames(9), "defer"))));
    rig.run(2);
    assert!(rig.scheduler.snapshot().unwrap_err().to_string().contains("a handle outside it"));
    rig.scheduler.stop_all();
    assert_eq!(rig.run(1), "3:defer 3:xbody 3:xroot");
}

#[test]
fn a_subtree_shares_one_fixed_step() {
    let (mut rig, root) = plant(Task::new("root").fixed_step_for_subtree(TENTH));
    let beat = Task::update("beat", |game: &mut Game, dt| {
        game.note(dt.as_millis());
        false
    });
    root.then(Task::frames(3)).then(beat);
    assert_eq!(rig.run_at(3, TENTH * 5 / 2), "2:100 2:100 3:100 3:100");
}

#[test]
fn a_wide_tree_works_and_a_deep_one_is_refused_at_the_limit() {
    let (mut rig, root) = plant(Task::new("root"));
    let count = Task::action("count", |game: &mut Game| game.tick += 1);
    (0..100_000).for_each(|_| _ = root.also(Task::frames(1)).then(count.clone()));
    let deepest = (1..MAX_DEPTH).fold(root, |parent, _| parent.also(Task::frames(1)).last());
    let refusal =
        catch_unwind(AssertUnwindSafe(|| _ = deepest.then(Task::new("one more")))).unwrap_err();
    assert!(refusal.downcast_ref::<String>().unwrap().contains("at most 128 levels"));
    rig.run(2);
    assert_eq!((rig.game.tick, rig.scheduler.len()), (100_002, 0));
}

#[test]
fn tasks_that_keep_adding_tasks_cannot_hang_a_tick() {
    fn again() -> Task<Game> {
        Task::new("again").on_start(|_, task| _ = task.parent().unwrap().then(again()))
    }
    let (mut rig, root) = plant(Task::new("root"));
    root.then(again());
    rig.run(2);
    assert_eq!(root.status(), TaskStatus::Running);
}

#[test]
fn a_background_task_that_is_added_now_blocks_nothing() {
    let (mut rig, root) = plant(Task::new("root"));
    root.then(Task::frames(2));
    rig.run(1);
    root.now(Task::new("music").endless().background());
    rig.run(2);
    assert_eq!(root.status(), TaskStatus::Ended(TaskEnding::Finished));
}
