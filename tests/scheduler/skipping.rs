use std::time::Duration;

use coroutine_runtime::Skipped;
use coroutine_runtime::prelude::*;
use fastrand::Rng;

use crate::support::*;

const DT: Duration = Duration::from_nanos(16_666_667);

type Log = Vec<String>;

fn random_wait(rng: &mut Rng) -> Wait {
    let length = Duration::from_millis(rng.u64(..150));
    match rng.u8(..7) {
        0 => Wait::frames(rng.u32(..5)),
        1 => Wait::realtime(length),
        2 => Wait::fixed_update(),
        3 => Wait::end_of_frame(),
        _ => Wait::duration(length),
    }
}

fn inner(rng: &mut Rng, depth: u8) -> BoxedScript<'static, Log> {
    if depth == 0 { random_wait(rng).boxed() } else { scene(rng.fork(), depth - 1).boxed() }
}

#[co::coroutine]
fn cue(#[context] log: &mut Log, #[frame] frame: &mut Frame<Log>, wait: Wait, signal: Signal) {
    yield_!(wait);
    log.push(format!("{signal:?}"));
    frame.fire(signal);
}

#[co::coroutine]
fn scene(#[context] log: &mut Log, #[frame] frame: &mut Frame<Log>, mut rng: Rng, depth: u8) {
    let name = rng.u16(..);
    defer! { log.push(format!("{name} ends {}", frame.is_stopped())); }
    for _ in 0..3 {
        let (first, second) = (inner(&mut rng, depth), inner(&mut rng, depth));
        let (wait, signal) = (random_wait(&mut rng), frame.signal());
        match rng.u8(..12) {
            0 => _ = yield_from!(race(first, second)),
            1 => _ = yield_from!(join(first, second)),
            2 => _ = yield_from!(timeout(DT * 5, first)),
            3 => _ = frame.spawn_child(first),
            4 => _ = yield_from!(ended(frame.spawn_child(first))),
            5 => tween!(Wait::seconds(0.07), |t| log.push(format!("{name} at {t}"))),
            6 => yield_from!(fixed_step(DT / 2, Wait::seconds(0.05))),
            7 => frame.set_time_scale_of(frame.id(), [0.5, 1.0, 1.7][rng.usize(..3)]),
            8 => {
                frame.spawn_child(cue(wait, signal));
                yield_!(Wait::signal(signal));
            }
            9 => {
                frame.spawn_child(cue(wait, signal));
                wait_until!(log.contains(&format!("{signal:?}")));
            }
            10 => yield_from!(fixed_time(DT * 3)),
            _ => yield_!(wait),
        }
        log.push(format!("{name} has {:?}", frame.delta()));
    }
}

/// Watches `frames` frames, and skips the rest. Gives the log, and whether any was left to skip.
fn play(seed: u64, frames: u32) -> (Log, bool) {
    let (mut scheduler, mut log) = (Scheduler::new(), Log::new());
    let id = scheduler.spawn(scene(Rng::with_seed(seed), 2));
    for _ in 0..frames {
        scheduler.fixed_tick(&mut log, DT);
        scheduler.tick(&mut log, DT);
        scheduler.end_of_frame(&mut log);
    }
    let is_running = scheduler.is_running(id);
    assert_eq!(scheduler.skip(&mut log, id), Skipped::ToTheEnd, "seed {seed}");
    assert!(scheduler.is_empty());
    (log, is_running)
}

#[test]
fn a_random_scene_ends_alike_from_whichever_tick_it_is_skipped() {
    let scenes = std::env::var("SKIPPED_SCENES").map_or(150, |count| count.parse().unwrap());
    for seed in 0..scenes {
        let (watched, false) = play(seed, 3_000) else { panic!("seed {seed} is too long") };
        for frames in 0.. {
            let (skipped, was_running) = play(seed, frames);
            assert_eq!(skipped, watched, "seed {seed}, after {frames} frames");
            if !was_running {
                break;
            }
        }
    }
}

#[test]
fn a_skip_stops_where_only_another_can_answer() {
    #[co::coroutine]
    fn talk(#[context] game: &mut Game, key: Signal, choices: Channel<u8>, other: CoroutineId) {
        yield_!(Wait::seconds(3_600.0));
        game.note("key?");
        yield_!(Wait::signal(key));
        game.note("choice?");
        yield_from!(timeout(TENTH, choices.receive()));
        yield_from!(choices.receive());
        game.note("door?");
        wait_until!(game.tick > 0);
        game.note("other?");
        yield_from!(ended(other));
        loop {
            yield_!();
        }
    }
    let mut rig = Rig::default();
    let (key, choices) = (rig.scheduler.signal(), rig.scheduler.channel());
    let other = rig.start(after(Wait::seconds(1.0), "time has passed"));
    let id = rig.scheduler.spawn(talk(key, choices, other));
    let skip = |rig: &mut Rig| (rig.scheduler.skip(&mut rig.game, id), rig.run(0));
    assert_eq!(skip(&mut rig), (Skipped::UntilBlocked, "0:key?".into()));
    rig.scheduler.fire(key);
    assert_eq!(skip(&mut rig), (Skipped::UntilBlocked, "0:choice?".into()));
    rig.scheduler.send(choices, 1);
    assert_eq!(skip(&mut rig), (Skipped::UntilBlocked, "0:door?".into()));
    rig.game.tick = 1;
    assert_eq!(skip(&mut rig), (Skipped::UntilBlocked, "1:other?".into()));
    rig.scheduler.stop(other);
    assert_eq!(skip(&mut rig), (Skipped::OutOfBudget, String::new()));
    rig.scheduler.pause(id);
    assert_eq!(skip(&mut rig).0, Skipped::UntilBlocked);
}

#[test]
fn a_script_orders_a_skip_while_time_stands_still() {
    #[co::coroutine]
    fn film(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, bell: Signal) {
        game.note(frame.is_skipping());
        yield_!(Wait::seconds(9.0));
        frame.fire(bell);
        frame.spawn(after(Wait::next_frame(), "spawned"));
        game.note(frame.is_skipping());
    }
    #[co::coroutine]
    fn menu(#[frame] frame: &mut Frame<Game>) {
        frame.set_time_scale(0.0);
        yield_!();
        frame.skip("film");
    }
    let mut rig = Rig::with(menu());
    let bell = rig.scheduler.signal();
    rig.start(after(Wait::signal(bell), "bell"));
    rig.scheduler.spawn_named("film", film(bell));
    assert_eq!(rig.run(5), "1:false 2:true 3:bell 4:spawned");
}

#[test]
fn what_is_left_of_a_wait_after_a_skip_passes_in_real_ticks() {
    let mut rig = Rig::default();
    let bell = rig.scheduler.signal();
    #[co::coroutine]
    fn film(#[context] game: &mut Game, bell: Signal) {
        yield_!(Wait::seconds(100.0));
        yield_!(Wait::signal(bell));
        yield_!(Wait::seconds(0.3));
        game.note("end");
    }
    let id = rig.start(film(bell));
    rig.scheduler.skip(&mut rig.game, id);
    rig.scheduler.fire(bell);
    assert_eq!(rig.run(9), "4:end");
}

#[test]
fn scripts_that_hand_over_by_conditions_are_not_blocked() {
    #[co::coroutine]
    fn answer(#[context] game: &mut Game) {
        loop {
            wait_while!(game.tick.is_multiple_of(2));
            game.tick += 1;
        }
    }
    #[co::coroutine]
    fn ask(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
        frame.spawn_child(fixed_step(TENTH, answer()));
        loop {
            game.tick += 1;
            wait_until!(game.tick.is_multiple_of(2));
            if game.tick == 1_000 {
                break;
            }
        }
    }
    let mut rig = Rig::default();
    let id = rig.scheduler.spawn(ask());
    assert_eq!(rig.scheduler.skip(&mut rig.game, id), Skipped::ToTheEnd);
}

#[test]
fn polling_alone_is_no_progress() {
    use coroutine_tasks::{Sequence, Task, TaskTree};
    #[co::coroutine]
    fn whole(#[context] _: &mut Game, tree: TaskTree<Game>) {
        _ = yield_from!(tree);
    }
    let mut rig = Rig::default();
    let never = Wait::signal(rig.scheduler.signal());
    for machine in [
        whole(TaskTree::new(Task::once("waits", never))).boxed(),
        whole(TaskTree::new(Task::new("empty").endless())).boxed(),
        Sequence::new().wait_until(|_| false).boxed(),
        fixed_step(TENTH, never).boxed(),
    ] {
        let id = rig.scheduler.spawn(machine);
        assert_eq!(rig.scheduler.skip(&mut rig.game, id), Skipped::UntilBlocked);
    }
    rig.scheduler.spawn_named("frozen", fixed_time(TENTH));
    rig.scheduler.set_time_scale_of("frozen", 0.0);
    assert_eq!(rig.scheduler.skip(&mut rig.game, "frozen"), Skipped::UntilBlocked);
}

#[test]
fn a_skip_follows_the_time_scale_the_fixed_rate_and_a_restart() {
    #[co::coroutine]
    fn physics(#[context] game: &mut Game) {
        loop {
            yield_!(Wait::fixed_update());
            game.tick += 1;
        }
    }
    #[co::coroutine]
    fn film(#[frame] frame: &mut Frame<Game>) {
        frame.set_time_scale(0.5);
        frame.restart("film", race(Wait::realtime(TENTH * 80), physics()));
    }
    let mut rig = Rig::default();
    rig.scheduler.fixed_tick(&mut rig.game, TENTH * 2);
    rig.scheduler.tick(&mut rig.game, TENTH);
    rig.scheduler.spawn_named("film", film());
    assert_eq!(rig.scheduler.skip(&mut rig.game, "film"), Skipped::ToTheEnd);
    assert_eq!(rig.game.tick, 20);
}
