//! Crowds large enough for whole batches, and for a compaction that takes several ticks.

use coroutine_runtime::prelude::*;

use crate::support::TENTH;

type Log = Vec<usize>;

#[co::coroutine]
#[derive(Clone)]
fn member(#[context] log: &mut Log, number: usize, wait: Wait) {
    loop {
        yield_!(wait);
        log.push(number);
    }
}

#[test]
fn waits_ids_and_order_hold_while_a_crowd_is_compacted() {
    let (mut scheduler, mut rng) = (Scheduler::new(), fastrand::Rng::with_seed(1));
    // For each that is running: its number, id and signal.
    let (mut running, mut spawned, mut stale) = (Vec::new(), 0, Vec::new());
    for tick in 0..30 {
        for _ in 0..if tick == 0 { 60_000 } else { 500 } {
            let (signal, owner) = (scheduler.signal(), Owner(spawned as u64));
            let waits = [
                Wait::next_frame(),
                Wait::duration(TENTH),
                Wait::signal(signal),
                Wait::fixed_update(),
            ];
            let id = scheduler.spawn_as(owner, member(spawned, waits[spawned % 4]));
            running.push((spawned, id, signal));
            spawned += 1;
        }
        let new = spawned - if tick == 0 { 60_000 } else { 500 };
        running.retain(|&(number, id, _)| {
            let stays = rng.u32(..100) >= if tick == 3 { 60 } else { 4 };
            match (stays, rng.bool()) {
                (true, _) => assert!(scheduler.is_running(id)),
                (false, true) => scheduler.stop(id),
                (false, false) => scheduler.stop(Owner(number as u64)),
            }
            stale.extend((!stays).then_some(id));
            stays
        });
        assert!(stale.iter().all(|&id| !scheduler.is_running(id)));
        running.iter().for_each(|&(.., signal)| scheduler.fire(signal));
        if tick % 2 == 0 {
            scheduler.restore(&scheduler.snapshot().unwrap());
        }
        let (mut ticked, mut fixed) = (Log::new(), Log::new());
        scheduler.tick(&mut ticked, TENTH);
        scheduler.fixed_tick(&mut fixed, TENTH);
        let numbers = || running.iter().map(|&(number, ..)| number);
        assert!(numbers().filter(|&number| number % 4 != 3 && number < new).eq(ticked), "{tick}");
        assert!(numbers().filter(|number| number % 4 == 3).eq(fixed), "{tick}");
        assert_eq!(scheduler.len(), running.len());
    }
}

#[co::coroutine]
fn timekeeper(#[context] total: &mut f32, #[frame] frame: &mut Frame<f32>) {
    *total += frame.delta_secs();
    yield_!(Wait::fixed_update());
    *total += frame.delta().as_secs_f32();
}

#[test]
fn a_batch_reads_the_delta_of_its_call() {
    let (mut scheduler, mut total) = (Scheduler::new(), 0.0);
    (0..100).for_each(|_| _ = scheduler.spawn(timekeeper()));
    scheduler.set_time_scale(5.0);
    scheduler.tick(&mut total, TENTH);
    assert_eq!(total, 50.0);
    scheduler.fixed_tick(&mut total, TENTH * 20);
    assert_eq!((total, scheduler.len()), (250.0, 0));
}

#[test]
fn any_other_use_of_the_frame_reaches_the_scheduler() {
    macro_rules! passing {
        ($($code:tt)*) => { $($code)* };
    }
    macro_rules! check {
        (|$frame:ident| $body:block) => {{
            #[co::coroutine]
            fn parent(#[frame] $frame: &mut Frame<f32>) $body
            let mut scheduler = Scheduler::new();
            scheduler.spawn(parent());
            scheduler.tick(&mut 0.0, TENTH);
            assert_eq!(scheduler.len(), 1, "{}", stringify!($body));
        }};
    }
    #[co::coroutine]
    fn child(#[frame] frame: &mut Frame<f32>) {
        frame.spawn(timekeeper());
    }
    check!(|frame| {
        Frame::spawn(frame, timekeeper());
    });
    check!(|frame| {
        [frame.delta()].iter().for_each(|_| _ = frame.spawn(timekeeper()));
    });
    check!(|frame| {
        passing!(let _ = frame.spawn(timekeeper()););
    });
    check!(|frame| {
        defer! { frame.spawn(timekeeper()); }
    });
    check!(|frame| {
        assert_eq!(frame.delta(), TENTH);
        yield_from!(child());
    });
}
