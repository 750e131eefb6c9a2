use std::time::Duration;

use coroutine_runtime::prelude::*;

use crate::support::*;

#[co::coroutine]
fn count(#[context] count: &mut u32, seconds: f32) {
    loop {
        yield_!(Wait::seconds(seconds));
        *count += 1;
    }
}

#[test]
fn a_timed_loop_does_not_drift() {
    for rate in [24, 30, 60, 144, 1000] {
        let (mut scheduler, mut fired) = (Scheduler::new(), 0);
        scheduler.start(&mut fired, count(0.1));
        (0..600 * rate).for_each(|_| {
            scheduler.tick(&mut fired, Duration::from_secs_f64(1.0 / f64::from(rate)))
        });
        assert_eq!(fired, 6000, "at {rate} Hz");
    }
}

#[test]
fn rounding_costs_no_frame_after_a_year() {
    for dt in [
        Duration::from_secs_f32(1.0 / 60.0),
        Duration::from_nanos(16_666_666),
        Duration::from_nanos(16_666_667),
    ] {
        let mut rig = Rig::default();
        rig.scheduler.tick(&mut rig.game, Duration::from_secs(365 * 86_400));
        rig.start(after(Wait::seconds(300.0), "long"));
        rig.start(after(Wait::seconds(0.1), "short"));
        assert_eq!(rig.run_at(18_010, dt), "6:short 18000:long");
    }
}

#[test]
fn odd_lengths() {
    let mut rig = Rig::default();
    for (wait, label) in [
        (Wait::seconds(-1.0), "negative"),
        (Wait::seconds(f32::INFINITY), "infinite"),
        (Wait::duration(Duration::MAX), "longest"),
        (Wait::frames(0), "no frames"),
        (Wait::duration(Duration::from_secs(400 * 365 * 86_400)), "centuries"),
    ] {
        rig.start(after(wait, label));
    }
    assert_eq!(rig.run_at(1, Duration::ZERO), "1:negative 1:no frames");
    assert_eq!(rig.run_at(3, Duration::MAX), "2:centuries");
}

#[test]
fn a_coroutine_that_keeps_spawning_cannot_hang_a_tick() {
    fn chain(frame: &mut Frame<u32>) {
        frame.spawn(link());
    }
    #[co::coroutine]
    fn link(#[context] links: &mut u32, #[frame] frame: &mut Frame<u32>) {
        *links += 1;
        chain(frame);
    }
    let (mut scheduler, mut links) = (Scheduler::new(), 0);
    scheduler.spawn(link());
    (0..2).for_each(|_| scheduler.tick(&mut links, TENTH));
    assert_eq!((links, scheduler.len()), (2 * 65_537, 1));
}

#[test]
fn a_crowd_of_sleepers_wakes_on_time_and_in_order() {
    #[co::coroutine]
    fn sleeper(#[context] woken: &mut Vec<(u32, u32)>, number: u32) {
        for round in 1..=3 {
            yield_!(Wait::duration(TENTH * (number % 300 + 1)));
            woken.push(((number % 300 + 1) * round, number));
        }
    }
    let (mut scheduler, mut woken) = (Scheduler::new(), Vec::new());
    (0..5_000).for_each(|number| _ = scheduler.start(&mut woken, sleeper(number)));
    let mut total = 0;
    for tick in 1..=900 {
        scheduler.tick(&mut woken, TENTH);
        assert!(woken.iter().all(|(due, _)| *due == tick) && woken.is_sorted(), "tick {tick}");
        total += woken.drain(..).count();
    }
    assert_eq!((total, scheduler.len()), (15_000, 0));
}

#[test]
fn a_fixed_step_keeps_the_remainder_and_bounds_a_hitch() {
    #[co::coroutine]
    fn physics(#[context] steps: &mut Vec<u32>, #[frame] frame: &mut Frame<Vec<u32>>) {
        loop {
            assert_eq!(frame.delta(), TENTH);
            *steps.last_mut().unwrap() += 1;
            yield_!();
        }
    }
    let (mut scheduler, mut steps) = (Scheduler::new(), Vec::new());
    scheduler.spawn(fixed_step(TENTH, physics()));
    for millis in [250, 250, 250, 250, 50, 50, 60_000, 100] {
        steps.push(0);
        scheduler.tick(&mut steps, Duration::from_millis(millis));
    }
    assert_eq!(steps, [2, 3, 2, 3, 0, 1, 64, 1]);
}

#[test]
fn inside_a_fixed_step_a_signal_counts_once() {
    #[co::coroutine]
    fn listen(#[context] game: &mut Game, signal: Signal) {
        loop {
            yield_!(Wait::signal(signal));
            game.note("heard");
        }
    }
    let mut rig = Rig::default();
    let signal = rig.scheduler.signal();
    rig.scheduler.spawn(fixed_step(TENTH, listen(signal)));
    rig.run(1);
    rig.scheduler.fire(signal);
    assert_eq!(rig.run_at(1, TENTH / 2), "");
    assert_eq!(rig.run_at(2, TENTH * 5), "3:heard");
}

#[test]
fn a_sibling_hears_what_a_later_fixed_step_fires() {
    #[co::coroutine]
    fn fire_in_fourth_step(#[frame] frame: &mut Frame<Game>, signal: Signal) {
        yield_!(Wait::frames(3));
        frame.fire(signal);
    }
    let mut rig = Rig::default();
    let signal = rig.scheduler.signal();
    let both = join(fixed_step(TENTH / 2, fire_in_fourth_step(signal)), Wait::signal(signal));
    let id = rig.scheduler.spawn(both);
    rig.run(3);
    assert!(!rig.scheduler.is_running(id));
}

#[test]
fn one_whose_frame_has_come_keeps_it_through_two_pauses() {
    #[co::coroutine]
    fn director(#[frame] frame: &mut Frame<Game>) {
        frame.pause("actor");
        yield_!();
        frame.resume("actor");
    }
    let mut rig = Rig::with(director());
    rig.scheduler.start_as(&mut rig.game, "actor", after(Wait::next_frame(), "acts"));
    assert_eq!(rig.run(1), "");
    rig.scheduler.resume("actor");
    rig.scheduler.pause("actor");
    assert_eq!(rig.run(2), "2:acts");
}

#[test]
fn a_wait_after_a_join_counts_from_the_latest_deadline() {
    #[co::coroutine]
    fn rounds(#[context] game: &mut Game) {
        for _ in 0..20 {
            yield_from!(join(Wait::seconds(0.15), Wait::seconds(0.12)));
        }
        game.note("done");
    }
    let mut rig = Rig::default();
    rig.start(rounds());
    assert_eq!(rig.run(50), "30:done");
}

#[test]
fn fixed_steps_in_a_row_count_each_tick_once() {
    #[co::coroutine]
    fn rounds(#[context] game: &mut Game) {
        for _ in 0..100 {
            yield_from!(fixed_step(TENTH / 10, Wait::frames(3)));
        }
        game.note("done");
    }
    // 300 steps of waiting, and the one in which the first wait begins.
    assert_eq!(Rig::with(rounds()).run(50), "31:done");
}

#[test]
fn waits_in_fixed_time_do_not_drift() {
    #[co::coroutine]
    fn beats() {
        for _ in 0..10 {
            yield_from!(fixed_time(TENTH * 3 / 2));
        }
    }
    let (mut scheduler, mut steps) = (Scheduler::new(), 0);
    scheduler.start(&mut (), beats());
    while !scheduler.is_empty() {
        scheduler.fixed_tick(&mut (), TENTH);
        steps += 1;
    }
    assert_eq!(steps, 15);
}
