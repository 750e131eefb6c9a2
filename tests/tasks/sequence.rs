use coroutine_runtime::Flag;
use coroutine_runtime::prelude::*;
use coroutine_tasks::Sequence;

use crate::support::*;

fn note(what: &'static str) -> impl FnMut(&mut Game) + Clone {
    move |game| game.note(what)
}

#[test]
fn steps_run_in_order_and_repeat() {
    let (mut rig, flag) = (Rig::default(), Flag::new());
    let signal = rig.scheduler.signal();
    let sequence = Sequence::new()
        .then(note("a"))
        .then(note("b"))
        .wait_seconds(0.2)
        .run(|_| after(Wait::frames(1), "c"))
        .repeat(2);
    let sequence = sequence.wait_until(|game| game.tick >= 9).yield_frame().then(note("d"));
    rig.scheduler
        .spawn(sequence.wait_signal(signal).wait_flag(flag.clone()).wait_frames(2).then(note("e")));
    assert_eq!(rig.run(12), "1:a 1:b 4:c 4:a 4:b 7:c 10:d");
    rig.scheduler.fire(signal);
    rig.run(2);
    flag.set();
    assert_eq!(rig.run(9), "17:e");
}

#[test]
fn a_stop_from_an_action_prevents_the_later_ones() {
    let sequence = Sequence::new()
        .then(note("a"))
        .then_with_frame(|_, frame| frame.stop(frame.id()))
        .then(note("b"));
    assert_eq!(Rig::with(sequence.forever()).run(3), "1:a");
}

#[test]
fn a_round_that_does_not_wait_takes_a_frame() {
    assert_eq!(Rig::with(Sequence::new().then(note("a")).forever()).run(2), "1:a 2:a");
    assert_eq!(
        Rig::with(Sequence::new().then(note("a")).wait_frames(2).forever()).run(5),
        "1:a 3:a 5:a"
    );
}

#[test]
fn it_is_raced_and_snapshotted_like_any_machine() {
    let sequence = Sequence::new().run(|_| guarded(Wait::frames(9), "stopped"));
    assert!(
        Rig::with(sequence).scheduler.snapshot().unwrap_err().to_string().contains("`sequence`")
    );
    let mut rig = Rig::with(timeout(
        TENTH * 2,
        Sequence::new().run(|_| guarded(Wait::frames(9), "stopped")).cloneable(),
    ));
    rig.run(1);
    let snapshot = rig.scheduler.snapshot().unwrap();
    assert_eq!(rig.run(2), "3:stopped");
    rig.scheduler.restore(&snapshot);
    assert_eq!(rig.run(2), "5:stopped");
}
