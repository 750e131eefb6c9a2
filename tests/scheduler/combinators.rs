use coroutine_runtime::prelude::*;

use crate::support::*;

#[co::coroutine]
#[derive(Clone)]
fn value(frames: u32) -> u32 {
    yield_!(Wait::frames(frames));
    frames
}

#[co::coroutine]
fn show<M: Script<Game, Output: std::fmt::Debug>>(#[context] game: &mut Game, machine: M) {
    let output = yield_from!(machine);
    game.note(format!("{output:?}"));
}

fn outcome(machine: impl Script<Game, Output: std::fmt::Debug> + 'static) -> String {
    Rig::with(show(machine)).run(9)
}

#[test]
fn ties_go_to_the_first() {
    assert_eq!(outcome(race(value(2), after(Wait::frames(2), "never"))), "3:First(2)");
    assert_eq!(outcome(timeout(TENTH * 2, value(2))), "3:Some(2)");
    assert_eq!(outcome(timeout(TENTH, guarded(Wait::frames(2), "stopped"))), "2:stopped 2:None");
}

#[test]
fn three_branches_and_lists() {
    assert_eq!(
        outcome(race3(value(3), guarded(Wait::frames(9), "lost"), Wait::seconds(0.1))),
        "2:lost 2:Third(())"
    );
    assert_eq!(outcome(join3(value(3), value(1), Wait::seconds(0.4))), "5:(3, 1, ())");
    assert_eq!(outcome(race_all([4, 2, 2].map(value))), "3:(1, 2)");
    assert_eq!(outcome(join_all(vec![value(3), value(1)])), "4:[3, 1]");
    assert_eq!(outcome(join_all(Vec::<Wait>::new())), "1:[]");
}

#[test]
fn they_nest() {
    let slow = join(guarded(Wait::frames(1), "done"), guarded(Wait::frames(7), "cut"));
    assert_eq!(
        outcome(race(slow, join(value(1), timeout(TENTH * 3, value(8))))),
        "2:done 4:cut 4:Second((1, None))"
    );
}

#[test]
fn a_lost_branch_leaves_nothing_to_wake_its_parent() {
    #[co::coroutine]
    fn parent(#[context] game: &mut Game, signal: Signal) {
        yield_from!(race3(Wait::signal(signal), Wait::seconds(0.3), Wait::next_frame()));
        yield_!(Wait::seconds(0.6));
        game.note("woke");
    }
    let mut rig = Rig::default();
    let signal = rig.scheduler.signal();
    rig.start(parent(signal));
    rig.run(1);
    rig.scheduler.fire(signal);
    assert_eq!(rig.run(9), "7:woke");
}

#[test]
fn sleeping_branches_are_not_polled() {
    struct Counted<M>(M);
    impl<M: Script<Game>> Script<Game> for Counted<M> {
        type Output = M::Output;

        fn step(
            &mut self,
            game: &mut Game,
            frame: &mut Frame<Game>,
        ) -> CoroutineState<Wait, M::Output> {
            game.note("step");
            self.0.step(game, frame)
        }
    }
    assert_eq!(
        Rig::with(Counted(join(Wait::seconds(2.0), Wait::frames(50)))).run(99),
        "1:step 21:step 51:step"
    );
}

#[test]
fn a_half_done_join_is_in_a_snapshot() {
    let mut rig = Rig::with(join(value(1), after(Wait::frames(4), "end")));
    rig.run(3);
    let snapshot = rig.scheduler.snapshot().unwrap();
    assert_eq!(rig.run(3), "5:end");
    rig.scheduler.restore(&snapshot.clone());
    assert_eq!(rig.run(3), "8:end");
}
