use coroutine_runtime::Flag;
use coroutine_runtime::prelude::*;

use crate::support::*;

#[co::coroutine]
#[derive(Clone)]
fn listen(#[context] game: &mut Game, channel: Channel<u32>, label: &'static str) {
    loop {
        let event = yield_from!(channel.receive());
        game.note(format!("{label}{event}"));
    }
}

#[test]
fn each_waiter_gets_each_event_once() {
    let mut rig = Rig::default();
    let channel = rig.scheduler.channel();
    rig.scheduler.send(channel, 0);
    rig.start(listen(channel, "a"));
    let paused = rig.start(listen(channel, "b"));
    rig.start(join(listen(channel, "c"), listen(channel, "d")));
    rig.scheduler.pause(paused);
    (1..=2).for_each(|event| rig.scheduler.send(channel, event));
    let undelivered = rig.scheduler.snapshot().unwrap();
    assert_eq!(rig.run(2), "1:a1 1:a2 1:c1 1:c2 1:d1 1:d2");
    rig.scheduler.restore(&undelivered);
    rig.scheduler.resume(paused);
    assert_eq!(rig.run(2), "3:a1 3:a2 3:b1 3:b2 3:c1 3:c2 3:d1 3:d2");
}

#[test]
fn a_branch_that_lost_a_race_loses_no_event() {
    #[co::coroutine]
    fn either(#[context] game: &mut Game, left: Channel<u32>, right: Channel<&'static str>) {
        loop {
            let event = yield_from!(race(left.receive(), right.receive()));
            game.note(format!("{event:?}"));
        }
    }
    let mut rig = Rig::default();
    let (left, right) = (rig.scheduler.channel(), Channel::named("right"));
    rig.start(either(left, right));
    rig.scheduler.send(right, "x");
    rig.scheduler.send(left, 1);
    rig.scheduler.send(right, "y");
    assert_eq!(rig.run(2), "1:First(1) 1:Second(\"x\") 1:Second(\"y\")");
}

#[test]
fn an_event_sent_to_oneself_comes_in_the_next_tick() {
    #[co::coroutine]
    fn echo(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, channel: Channel<u32>) {
        loop {
            let event = yield_from!(channel.receive());
            game.note(event);
            frame.send(channel, event + 1);
        }
    }
    let mut rig = Rig::default();
    let channel = rig.scheduler.channel();
    rig.start(echo(channel));
    rig.scheduler.send(channel, 1);
    assert_eq!(rig.run(3), "1:1 2:2 3:3");
}

#[test]
fn another_thread_sets_a_flag() {
    let flag = Flag::new();
    let mut rig = Rig::with(race(flag.clone(), guarded(Wait::frames(99), "set")));
    assert_eq!(rig.run(3), "");
    std::thread::spawn(move || flag.set()).join().unwrap();
    assert_eq!(rig.run(3), "4:set");
}

#[test]
fn a_waiter_learns_how_another_ended() {
    #[co::coroutine]
    fn end(how: u8) -> Result<(), ()> {
        yield_!(Wait::frames(2));
        assert!(how != 2, "on purpose");
        if how == 1 { Err(()) } else { Ok(()) }
    }
    #[co::coroutine]
    fn watch(#[context] game: &mut Game, id: CoroutineId) {
        let ending = yield_from!(ended(id));
        game.note(format!("{ending:?}"));
    }
    let mut rig = Rig::default();
    rig.scheduler.set_fault_handler(|_, _| {});
    let ids = [0, 1, 2, 3].map(|how| rig.start(end(how)));
    _ = ids.map(|id| rig.start(watch(id)));
    rig.scheduler.stop(ids[3]);
    assert_eq!(rig.run(3), "1:Stopped 2:Completed 2:Failed 2:Panicked");
    _ = ids.map(|id| rig.start(watch(id)));
    assert_eq!(rig.run(0), "3:Completed 3:Failed 3:Panicked 3:Stopped");
    (0..512).for_each(|_| _ = rig.scheduler.spawn(end(0)));
    rig.scheduler.stop_all();
    rig.start(watch(ids[3]));
    assert_eq!(rig.run(0), "3:Forgotten");
}

#[test]
fn the_ending_of_a_long_lived_one_is_known_after_many_restarts() {
    #[co::coroutine]
    fn watch(#[context] game: &mut Game, id: CoroutineId) {
        let ending = yield_from!(ended(id));
        game.note(format!("{ending:?}"));
    }
    let mut rig = Rig::default();
    let id = rig.start(Wait::frames(1_000));
    rig.start(watch(id));
    for _ in 0..999 {
        (0..3).for_each(|_| _ = rig.scheduler.restart("flash", Wait::frames(9)));
        rig.run(1);
    }
    assert_eq!(rig.run(1), "1000:Completed");
    rig.start(watch(id));
    assert_eq!(rig.run(0), "1000:Completed");
}
