//! Tweens, results and starts. Scales, holds and children are mostly left to the model test.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use coroutine_runtime::prelude::*;

use crate::support::*;

#[test]
fn a_tween_goes_from_0_to_exactly_1_on_any_clock() {
    #[co::coroutine]
    fn show(#[context] game: &mut Game, length: Wait) {
        tween!(length, |t| game.note(t));
    }
    for (length, expected) in [
        (Wait::seconds(0.2), "0:0 1:0.25 2:0.5 3:0.75 4:1"),
        (Wait::realtime(TENTH * 2), "0:0 1:0.5 2:1"),
        (Wait::frames(2), "0:0 1:0.5 2:1"),
        (Wait::seconds(0.0), "0:1"),
    ] {
        let mut rig = Rig::default();
        rig.scheduler.set_time_scale(0.5);
        rig.start(show(length));
        assert_eq!(rig.run(9), expected);
    }
    let endless = AssertUnwindSafe(|| Rig::default().start(show(Wait::fixed_update())));
    assert!(catch_unwind(endless).is_err());
}

#[test]
fn a_chain_of_tweens_does_not_drift() {
    #[co::coroutine]
    fn bob(#[context] game: &mut Game) {
        let mut ends = 0;
        for _ in 0..100 {
            tween!(Wait::seconds(0.25), |t| ends += u32::from(t == 1.0));
        }
        game.note(ends);
    }
    let mut rig = Rig::default();
    rig.start(bob());
    assert_eq!(rig.run(400), "250:100");
}

#[co::coroutine]
#[derive(Clone)]
fn quest(frames: u32, reward: Result<Rc<u8>, u8>) -> Result<Rc<u8>, u8> {
    yield_!(Wait::frames(frames));
    assert_ne!(reward, Err(0));
    reward
}

#[test]
fn a_handle_gives_the_value_or_the_ending_once() {
    #[co::coroutine]
    fn ask(#[context] game: &mut Game, handle: ResultHandle<Result<Rc<u8>, u8>>) {
        let result = yield_from!(handle);
        game.note(format!("{result:?}"));
    }
    let mut rig = Rig::default();
    rig.scheduler.set_fault_handler(|game, _| game.note("fault"));
    let rewards = [Ok(Rc::new(7)), Err(1), Err(0), Err(2)];
    let handles = rewards.map(|reward| rig.scheduler.spawn_for_result(quest(1, reward)));
    handles.iter().for_each(|handle| _ = rig.start(ask(handle.clone())));
    assert_eq!(rig.scheduler.take_result(&handles[0]), None);
    rig.scheduler.stop(handles[3].id());
    assert_eq!(rig.run(2), "1:Err(Stopped) 2:fault 2:Ok(Ok(7)) 2:Ok(Err(1)) 2:Err(Panicked)");
    assert_eq!(rig.scheduler.take_result(&handles[0]), Some(Err(Ending::Forgotten)));
}

#[test]
fn a_result_lasts_as_long_as_a_handle_and_comes_back_with_a_snapshot() {
    let (mut rig, reward) = (Rig::default(), Rc::new(7));
    rig.note_faults();
    let kept = rig.scheduler.spawn_for_result(quest(1, Ok(reward.clone())));
    drop(rig.scheduler.spawn_for_result(quest(1, Ok(reward.clone()))));
    drop(rig.scheduler.spawn_for_result(quest(1, Err(1))));
    assert_eq!(rig.run(500), "");
    assert_eq!(Rc::strong_count(&reward), 2);
    let snapshot = rig.scheduler.snapshot().unwrap();
    for _ in 0..2 {
        assert_eq!(rig.scheduler.take_result(&kept), Some(Ok(Ok(reward.clone()))));
        rig.scheduler.restore(&snapshot);
    }
    drop((kept, snapshot));
    rig.run(2);
    assert_eq!(Rc::strong_count(&reward), 1);
}

#[test]
fn an_owner_keeps_its_scale_and_holds_through_a_restart_but_not_a_stop() {
    let mut rig = Rig::default();
    rig.scheduler.set_time_scale_of(Owner(1), 0.5);
    let [stun, cutscene] = [(); 2].map(|()| rig.scheduler.hold(Owner(1)));
    rig.scheduler.restart(Owner(1), after(Wait::seconds(0.1), "slow"));
    [stun, stun].into_iter().for_each(|hold| rig.scheduler.release(hold));
    rig.scheduler.resume(Owner(1));
    assert_eq!(rig.run(5), "");
    rig.scheduler.release(cutscene);
    assert_eq!(rig.run(5), "8:slow");
    _ = rig.scheduler.hold(Owner(1));
    rig.scheduler.stop(Owner(1));
    rig.scheduler.spawn_as(Owner(1), after(Wait::seconds(0.1), "new"));
    assert_eq!(rig.run(5), "12:new");
}

#[test]
fn the_inspector_shows_scales_children_tweens_and_conditions() {
    #[co::coroutine]
    fn glow(#[context] game: &mut Game) {
        tween!(Wait::seconds(2.0), |t| game.tick += t as u32);
    }
    #[co::coroutine]
    fn torch(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
        game.note(format!("{:?} {:?}", frame.name(), frame.owner()));
        frame.spawn_child(glow());
        wait_until!(game.tick > 9);
    }
    let mut rig = Rig::default();
    rig.scheduler.spawn_as((Owner(3), "torch"), torch());
    rig.scheduler.set_time_scale_of("torch", 0.5);
    assert_eq!(rig.run(3), "1:Some(\"torch\") Some(Owner(3))");
    let text = rig.scheduler.inspect().to_string();
    for part in [
        "waits for a condition",
        "#2 of Owner(3), child of #1, time scale 0.5",
        "tween, waits 1.900 s",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn long_chains_of_starts_and_children_do_not_overflow_the_stack() {
    #[co::coroutine]
    fn link(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, left: u32, starts: bool) {
        follow(game, frame, left, starts);
        yield_!(Wait::seconds(9.0));
    }
    fn follow(game: &mut Game, frame: &mut Frame<Game>, left: u32, starts: bool) {
        match left.checked_sub(1) {
            Some(left) if starts => _ = frame.start(game, link(left, starts)),
            Some(left) => _ = frame.spawn_child(link(left, starts)),
            None => game.note("last"),
        }
    }
    for (starts, left) in [(true, 50_000), (false, 0)] {
        let mut rig = Rig::default();
        let first = rig.scheduler.spawn(link(50_000, starts));
        assert_eq!(rig.run(1), "1:last");
        rig.scheduler.pause(first);
        rig.scheduler.stop(first);
        assert_eq!(rig.scheduler.len(), left);
    }
}

#[test]
fn with_no_handler_a_panic_in_a_start_unwinds_through_the_starter() {
    #[co::coroutine]
    fn bomb() {
        panic!("on purpose");
    }
    #[co::coroutine]
    fn starter(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
        frame.start(game, join(guarded(Wait::frames(9), "sibling"), bomb()));
    }
    let mut rig = Rig::with(starter());
    rig.scheduler.spawn(after(Wait::next_frame(), "other"));
    assert!(catch_unwind(AssertUnwindSafe(|| rig.run(1))).is_err());
    assert_eq!((rig.run(2), rig.scheduler.len()), ("2:sibling 3:other".into(), 0));
}

#[test]
fn a_tween_finds_the_frame_under_a_local_of_its_name() {
    #[co::coroutine]
    fn blink(#[context] shown: &mut Vec<(u8, f32)>, #[frame] frame: &mut Frame<Vec<(u8, f32)>>) {
        _ = frame.delta();
        for frame in 0..2 {
            tween!(Wait::frames(1), |t| shown.push((frame, t)));
        }
    }
    let (mut scheduler, mut shown) = (Scheduler::new(), Vec::new());
    scheduler.spawn(blink());
    (0..3).for_each(|_| scheduler.tick(&mut shown, std::time::Duration::ZERO));
    assert_eq!(shown, [(0, 0.0), (0, 1.0), (1, 0.0), (1, 1.0)]);
}
