//! Once its storage has grown, the scheduler does not allocate, and its memory follows what is alive.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_tasks::{Sequence, Task, TaskTree};

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes each call on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + 1);
        BYTES.set(BYTES.get() + layout.size().cast_signed());
        // SAFETY: the caller's promises are the ones that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size().cast_signed());
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const DT: Duration = Duration::from_millis(16);

fn allocations(run: impl FnOnce()) -> usize {
    let before = CALLS.get();
    run();
    CALLS.get() - before
}

#[co::coroutine]
#[derive(Clone)]
fn sleeper(#[context] total: &mut u32, mut seed: u32, step: u32, round: u32) {
    loop {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(step);
        *total = total.wrapping_add(round);
        yield_!(Wait::duration(DT * (30 + (seed >> 23))));
    }
}

#[co::coroutine]
#[derive(Clone)]
fn busy(
    #[context] total: &mut u32,
    #[frame] frame: &mut Frame<u32>,
    signal: Signal,
    channel: Channel<u32>,
) {
    defer! { *total += 1; }
    let child = frame.spawn_named("child", timeout(DT * 3, sleeper(1, 1, 1)));
    yield_from!(race3(Wait::signal(signal), Wait::seconds(600.0), ended(child)));
    let (event, ()) = yield_from!(join(channel.receive(), Wait::fixed_update()));
    *total += event;
    yield_!(Wait::signal(signal));
}

#[test]
fn nothing_allocates_once_warm() {
    for mut scheduler in [Scheduler::new(), Scheduler::grouped()] {
        let (mut total, mut snapshot) = (0, Snapshot::default());
        let (signal, channel) = (scheduler.signal(), scheduler.channel());
        (0..500).for_each(|seed| _ = scheduler.spawn(sleeper(seed, 7, 0)));
        let mut play = |frames| {
            for frame in 0..frames {
                (0..10)
                    .for_each(|_| _ = scheduler.spawn_as(Owner(frame % 8), busy(signal, channel)));
                scheduler.restart(
                    "steps",
                    Sequence::new().wait_frames(2).then(|total| *total += 1).cloneable(),
                );
                scheduler.stop(Owner((frame + 1) % 8));
                scheduler.pause(Owner((frame + 6) % 8));
                scheduler.resume(Owner((frame + 5) % 8));
                scheduler.fire(signal);
                scheduler.send(channel, 1);
                scheduler.fixed_tick(&mut total, DT);
                scheduler.tick(&mut total, DT);
                scheduler.snapshot_into(&mut snapshot).unwrap();
                scheduler.restore(&snapshot);
            }
        };
        play(1000);
        assert_eq!(allocations(|| play(4000)), 0);
        assert!(total > 40_000);
    }
}

#[test]
fn a_million_sleepers_take_56_bytes_each_and_stay_there() {
    let (count, before) = (1 << 20, BYTES.get());
    let (mut scheduler, mut total) = (Scheduler::new(), 0);
    (0..count).for_each(|seed| _ = scheduler.spawn(sleeper(seed, 7, 1)));
    (0..60).for_each(|_| scheduler.tick(&mut total, DT));
    let bytes = BYTES.get() - before;
    assert!(bytes <= 56 * count as isize, "{} bytes each", bytes as f64 / f64::from(count));
    (0..600).for_each(|_| scheduler.tick(&mut total, DT));
    assert_eq!((BYTES.get() - before, scheduler.len()), (bytes, count as usize));
}

#[test]
fn ten_million_spawned_and_stopped_leave_nothing() {
    let (mut scheduler, mut total, mut warm) = (Scheduler::new(), 0, 0);
    let first = scheduler.spawn(sleeper(0, 0, 0));
    scheduler.stop(first);
    for round in 0..10_000 {
        let ids: [_; 1000] =
            std::array::from_fn(|seed| scheduler.spawn(sleeper(seed as u32, 7, 0)));
        scheduler.tick(&mut total, DT);
        scheduler.stop(first);
        assert_eq!(scheduler.len(), 1000, "a stale id stopped another coroutine");
        ids.into_iter().for_each(|id| scheduler.stop(id));
        if round == 10 {
            warm = BYTES.get();
        }
    }
    assert_eq!(BYTES.get(), warm);
}

#[test]
fn a_function_that_churns_among_many_others_takes_room_for_few() {
    #[co::coroutine]
    fn heavy(#[context] total: &mut u32, ballast: [u32; 256]) {
        yield_!(Wait::frames(10));
        *total += ballast[255];
    }
    let (mut scheduler, mut total) = (Scheduler::new(), 0);
    (0..100_000).for_each(|_| _ = scheduler.spawn(Wait::seconds(f32::INFINITY)));
    scheduler.tick(&mut total, DT);
    let before = BYTES.get();
    for _ in 0..10_010 {
        scheduler.spawn(heavy([1; 256]));
        scheduler.tick(&mut total, DT);
    }
    assert_eq!(total, 10_000);
    assert!(BYTES.get() - before < 200_000, "{} bytes", BYTES.get() - before);
}

#[test]
fn places_are_reused_where_no_tick_ends() {
    #[co::coroutine]
    fn link(#[frame] frame: &mut Frame<u32>, ballast: [u32; 256], left: u32) {
        follow(frame, ballast, left);
    }
    fn follow(frame: &mut Frame<u32>, ballast: [u32; 256], left: u32) {
        if left > 0 {
            frame.spawn(link(ballast, left - 1));
        }
    }
    #[co::coroutine]
    fn bomb() {
        std::panic::resume_unwind(Box::new(()));
    }
    let games: [fn(&mut Scheduler<u32>); 4] = [
        |scheduler| {
            scheduler.spawn(link([0; 256], 1000));
            scheduler.tick(&mut 0, DT);
        },
        |scheduler| {
            scheduler.restart("pending", Wait::next_frame());
            scheduler.stop("pending");
            (0..1000).for_each(|_| _ = scheduler.start(&mut 0, link([0; 256], 0)));
        },
        |scheduler| {
            for _ in 0..1000 {
                scheduler.spawn(link([0; 256], 0));
                scheduler.shutdown(&mut 0);
            }
        },
        |scheduler| {
            for _ in 0..1000 {
                scheduler.spawn(link([0; 256], 0));
                scheduler.spawn(bomb());
                let tick = std::panic::AssertUnwindSafe(|| scheduler.tick(&mut 0, DT));
                assert!(std::panic::catch_unwind(tick).is_err());
            }
        },
    ];
    for (number, game) in games.into_iter().enumerate() {
        let (mut scheduler, before) = (Scheduler::new(), BYTES.get());
        game(&mut scheduler);
        assert!(BYTES.get() - before < 100_000, "game {number}: {} bytes", BYTES.get() - before);
    }
}

/// Asserts that rounds after the first few thousand leave nothing behind.
fn assert_level(name: &str, mut round: impl FnMut()) {
    (0..5_000).for_each(|_| round());
    let warm = BYTES.get();
    (0..50_000).for_each(|_| round());
    assert!(BYTES.get() - warm < 4_096, "{name}: {} bytes", BYTES.get() - warm);
}

#[test]
fn nothing_piles_up() {
    #[co::coroutine]
    fn reader(#[context] total: &mut u32, events: Channel<u32>) {
        subscribe!(events);
        loop {
            *total += yield_from!(timeout(DT * 600, events.receive())).unwrap_or(0);
        }
    }
    let (mut scheduler, mut total) = (Scheduler::new(), 0);
    assert_level("stopped, with no tick", || {
        scheduler.restart("flash", sleeper(0, 0, 0));
        scheduler.fixed_tick(&mut total, DT);
    });

    let events = scheduler.channel();
    scheduler.start(&mut total, reader(events));
    assert_level("events that are read, and timers that lose", || {
        scheduler.send(events, 1);
        scheduler.tick(&mut total, Duration::ZERO);
    });
    assert_eq!(total, 55_000);

    let tree = TaskTree::new(Task::new("root"));
    let root = tree.root();
    root.then(Task::new("first").endless()).then(Task::new("pending"));
    scheduler.spawn(tree);
    assert_level("cancelled behind a pending task", || {
        root.then(Task::new("cancelled")).last().cancel();
        scheduler.tick(&mut total, DT);
    });
}
