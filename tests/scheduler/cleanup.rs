use std::cell::RefCell;
use std::rc::Rc;

use coroutine_runtime::prelude::*;

use crate::support::*;

macro_rules! give_up_if {
    ($test:expr) => {
        if $test {
            return Err("macro");
        }
    };
}

#[co::coroutine]
fn leaves(#[context] game: &mut Game, how: u8) -> Result<(), &'static str> {
    let name = "outer";
    defer! { game.note(name); }
    for round in 0..2 {
        defer! { game.note(format!("{name}{round}")); }
        let name = "shadow";
        yield_!();
        give_up_if!(how == 4);
        match how {
            1 => break,
            2 => return Ok(()),
            3 => Err(name)?,
            5 => continue,
            _ => game.note("end"),
        }
    }
    game.note("after");
    Ok(())
}

#[test]
fn a_defer_runs_once_on_each_exit() {
    let expected = [
        "2:end 2:outer0 3:end 3:outer1 3:after 3:outer",
        "2:outer0 2:after 2:outer",
        "2:outer0 2:outer",
        "2:outer0 2:outer 2:coroutine `leaves` (#1) failed: \"shadow\"",
        "2:outer0 2:outer 2:coroutine `leaves` (#1) failed: \"macro\"",
        "2:outer0 3:outer1 3:after 3:outer",
    ];
    for (how, expected) in (0..).zip(expected) {
        let mut rig = Rig::with(leaves(how));
        rig.note_faults();
        assert_eq!(rig.run(4), expected);
    }
}

struct Noisy(Rc<RefCell<Vec<&'static str>>>, &'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        self.0.borrow_mut().push(self.1);
    }
}

#[co::coroutine]
fn nested(log: Rc<RefCell<Vec<&'static str>>>, depth: u8) {
    let _before = Noisy(log.clone(), "before");
    defer! { log.borrow_mut().push("defer"); }
    let _after = Noisy(log.clone(), "after");
    if depth > 0 {
        yield_from!(inner(log.clone()));
    }
}

#[co::coroutine]
fn inner(log: Rc<RefCell<Vec<&'static str>>>) {
    defer! { log.borrow_mut().push("child"); }
    yield_!(Wait::seconds(9.0));
}

#[test]
fn stopping_runs_defers_and_destructors_innermost_first_and_dropping_only_destructors() {
    for (stops, expected) in
        [(true, &["child", "after", "defer", "before"][..]), (false, &["after", "before"])]
    {
        let (mut rig, log) = (Rig::default(), Rc::default());
        let id = rig.start(nested(Rc::clone(&log), 1));
        if stops {
            rig.scheduler.stop(id);
            assert!(!rig.scheduler.is_running(id) && log.borrow().is_empty());
            rig.run(1);
        }
        drop(rig);
        assert_eq!(*log.borrow(), expected);
    }
}

#[test]
fn a_restart_cleans_up_the_old_one_first() {
    #[co::coroutine]
    fn flash(#[context] game: &mut Game) {
        game.note("on");
        defer! { game.note("off"); }
        yield_!(Wait::seconds(0.3));
    }
    let mut rig = Rig::default();
    rig.scheduler.spawn_as((Owner(2), "flash"), guarded(Wait::frames(99), "other"));
    rig.scheduler.restart((Owner(1), "flash"), flash());
    assert_eq!(rig.run(2), "1:on");
    rig.scheduler.restart((Owner(1), "flash"), flash());
    assert_eq!(rig.run(5), "3:off 3:on 6:off");
    rig.scheduler.shutdown(&mut rig.game);
    assert_eq!((rig.run(0).as_str(), rig.scheduler.len()), ("7:other", 0));
}

#[test]
fn one_that_stops_itself_takes_no_further_fixed_step() {
    #[co::coroutine]
    fn quit(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
        loop {
            game.note("step");
            frame.stop(frame.id());
            yield_!();
        }
    }
    assert_eq!(Rig::with(fixed_step(TENTH / 10, quit())).run(2), "1:step");
}

#[test]
fn a_loser_can_tell_that_it_was_cut_short() {
    #[co::coroutine]
    fn runner(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, frames: u32) {
        defer! { game.note(format!("{frames} {}", frame.is_stopped())); }
        yield_!(Wait::frames(frames));
    }
    assert_eq!(Rig::with(race(runner(5), runner(1))).run(3), "2:1 false 2:5 true");
}

#[test]
fn old_clean_up_runs_before_any_later_call() {
    let calls: [fn(&mut Rig); 3] = [
        |rig| _ = rig.start(Wait::next_frame()),
        |rig| rig.scheduler.fixed_tick(&mut rig.game, TENTH),
        |rig| rig.scheduler.end_of_frame(&mut rig.game),
    ];
    for call in calls {
        let mut rig = Rig::default();
        let id = rig.start(guarded(Wait::frames(9), "old"));
        rig.scheduler.stop(id);
        call(&mut rig);
        assert_eq!(rig.run(0), "0:old");
    }
}

#[test]
fn a_later_defer_that_names_nothing_runs_on_a_stop() {
    thread_local!(static LOG: std::cell::RefCell<Vec<u8>> = const { std::cell::RefCell::new(Vec::new()) });
    fn log(mark: u8) {
        LOG.with_borrow_mut(|log| log.push(mark));
    }
    #[co::coroutine]
    fn script() {
        defer! { log(1); }
        yield_!();
        defer! { log(2); }
        yield_!();
    }
    let mut scheduler = Scheduler::new();
    scheduler.start(&mut (), script());
    scheduler.tick(&mut (), std::time::Duration::ZERO);
    scheduler.shutdown(&mut ());
    assert_eq!(LOG.take(), [2, 1]);
}
