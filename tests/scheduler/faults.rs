use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_runtime::prelude::*;

use crate::support::*;

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("destructor");
    }
}

#[co::coroutine]
fn fragile(#[context] game: &mut Game, place: &'static str) {
    let _bomb = (place == "destructor").then(|| Bomb);
    defer! {
        assert!(place != "defer", "defer");
        game.note("cleaned");
    }
    yield_!(Wait::seconds(if place == "nan" { f32::NAN } else { 0.1 }));
    assert!(place != "body", "body");
}

#[test]
fn a_panic_unwinds_and_costs_only_its_coroutine() {
    let mut rig = Rig::default();
    rig.start(after(Wait::seconds(0.1), "before"));
    let id = rig.start(fragile("body"));
    rig.start(after(Wait::seconds(0.1), "after"));
    rig.start(after(Wait::finished(id), "waiter"));
    let payload = catch_unwind(AssertUnwindSafe(|| rig.run(1))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"body"));
    assert_eq!((rig.scheduler.is_running(id), rig.scheduler.len()), (false, 2));
    assert_eq!(rig.run(2), "1:before 2:after 2:waiter");
}

#[test]
fn a_panic_among_sleepers_keeps_the_waits_of_those_before_it() {
    #[co::coroutine]
    fn sleeper(#[context] game: &mut Game, number: u32) {
        yield_!(Wait::seconds(0.1));
        assert_ne!(number, 1);
        yield_!(Wait::seconds(0.3));
        game.note(number);
    }
    let mut rig = Rig::default();
    rig.scheduler.set_fault_handler(|_, _| {});
    (0..3).for_each(|number| _ = rig.start(sleeper(number)));
    assert_eq!(rig.run(9), "4:0 4:2");
}

#[test]
fn the_handler_is_told_of_a_panic_anywhere() {
    for (place, stops, expected) in [
        ("body", false, "2:coroutine `fragile` (#1, \"boss\") panicked: body"),
        ("defer", false, "2:coroutine `fragile` (#1, \"boss\") panicked: defer"),
        ("defer", true, "2:coroutine `fragile` (#1) panicked: defer"),
        ("destructor", true, "2:cleaned 2:coroutine `fragile` (#1) panicked: destructor"),
        (
            "nan",
            false,
            "1:coroutine `fragile` (#1, \"boss\") panicked: coroutine `fragile` (#1, \"boss\") failed: it waited for NaN seconds 1:cleaned",
        ),
    ] {
        let mut rig = Rig::default();
        rig.note_faults();
        rig.scheduler.spawn_named("boss", fragile(place));
        rig.scheduler.spawn(after(Wait::frames(1), "other"));
        let first = rig.run(1);
        if stops {
            rig.scheduler.stop("boss");
        }
        assert_eq!(format!("{first} {}", rig.run(2)).trim(), format!("{expected} 2:other"));
        assert!(rig.scheduler.is_empty());
    }
}

#[test]
fn an_error_is_reported_through_combinators_and_aliases() {
    struct Unprintable;
    type Outcome = Result<u8, Unprintable>;
    #[co::coroutine]
    fn quest() -> Outcome {
        Err(Unprintable)
    }
    let mut rig = Rig::with(timeout(TENTH, join(Wait::next_frame(), quest().boxed())));
    rig.note_faults();
    let notes = rig.run(2);
    assert!(
        notes.starts_with("2:coroutine `timeout` (#1) failed: an error of type")
            && notes.ends_with("Unprintable`"),
        "{notes}"
    );
}

#[test]
#[should_panic = "no coroutine is running"]
fn a_step_hook_has_no_coroutine_to_blame() {
    let mut rig = Rig::with(after(Wait::next_frame(), "innocent"));
    rig.scheduler.set_step_hook(|_, frame| {
        frame.report("hook", coroutine_runtime::Cause::Error("no".into()))
    });
    rig.run(1);
}

#[test]
fn callers_and_siblings_are_cleaned_up_after_a_panic() {
    #[co::coroutine]
    fn cutscene(#[context] game: &mut Game) {
        defer! { game.note("caller"); }
        yield_from!(join(guarded(Wait::frames(9), "sibling"), fragile("body")));
    }
    let mut rig = Rig::with(cutscene());
    rig.scheduler.set_fault_handler(|_, _| {});
    assert_eq!(rig.run(3), "2:sibling 2:caller");

    let mut rig = Rig::with(cutscene());
    assert!(catch_unwind(AssertUnwindSafe(|| rig.run(2))).is_err());
    assert_eq!(rig.run(1), "3:sibling 3:caller");
}
