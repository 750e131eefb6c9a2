//! One tick of the scheduler, beside one of boxed futures that do the same work.

mod boxed;

use std::time::Duration;

use boxed::{Executor, Shared, Until};
use coroutine_runtime::prelude::*;
use divan::Bencher;

const DT: Duration = Duration::from_nanos(16_666_667);
const WARM_UP: u32 = 700;

struct World(Vec<u64>);

impl World {
    fn add(&mut self, cell: u32, amount: u64) {
        self.0[cell as usize] = self.0[cell as usize].wrapping_add(amount);
    }
}

/// Seeded numbers below `limit`.
fn roll(seed: &mut u32, limit: u32) -> u32 {
    *seed = seed.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    ((u64::from((*seed ^ *seed >> 15).wrapping_mul(0x2c1b_3c6d)) * u64::from(limit)) >> 32) as u32
}

/// The locals of one of 16 kinds of actor, which differ in size and in code.
struct Actor<const WORDS: usize>(u32, [u64; WORDS]);

impl<const WORDS: usize> Actor<WORDS> {
    #[inline(always)]
    fn act(&mut self, phase: usize) -> (u32, u64) {
        self.1[phase % WORDS] = self.1[WORDS - 1].rotate_left(5) ^ (WORDS * 2 + phase) as u64;
        (self.0, self.1[phase % WORDS])
    }
}

/// Evaluates `$spawn` with an actor of a random kind.
macro_rules! with_actor {
    ($cell:ident, |$actor:ident| $spawn:expr) => { with_actor!($cell, $actor, $spawn, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16) };
    ($cell:ident, $actor:ident, $spawn:expr, $($words:literal)*) => {
        match roll(&mut { $cell }, 16) + 1 {
            $($words => { let $actor = Actor($cell, [0; $words]); $spawn; })*
            _ => unreachable!(),
        }
    };
}

#[coroutines]
mod machines {
    use super::*;

    #[coroutine]
    pub fn mover(#[context] world: &mut World, cell: u32, frames: u32) {
        for _ in 0..frames {
            world.add(cell, 1);
            yield_!();
        }
    }

    #[coroutine]
    pub fn fuse(#[context] world: &mut World, cell: u32, frames: u32) {
        for _ in 0..frames {
            yield_!();
        }
        world.add(cell, 3);
    }

    #[coroutine]
    pub fn actor<const WORDS: usize>(#[context] world: &mut World, mut actor: Actor<WORDS>) {
        loop {
            let (cell, amount) = actor.act(0);
            world.add(cell, amount);
            yield_!();
            let (cell, amount) = actor.act(1);
            world.add(cell, amount);
            yield_!();
        }
    }

    #[coroutine]
    pub fn caller(#[context] world: &mut World, cell: u32, child: impl Script<World>) {
        yield_from!(child);
        world.add(cell, 2);
    }

    #[coroutine]
    pub fn nested(#[context] _: &mut World, c: u32) {
        loop {
            yield_from!(caller(
                c,
                caller(c, caller(c, caller(c, caller(c, caller(c, mover(c, 4))))))
            ));
        }
    }

    #[coroutine]
    pub fn sleeper<const KIND: u8>(#[context] world: &mut World, cell: u32, mut seed: u32) {
        loop {
            world.add(cell, 1 + u64::from(KIND));
            yield_!(Wait::duration(DT * (30 + roll(&mut seed, 570))));
        }
    }

    #[coroutine]
    pub fn listener(#[context] world: &mut World, cell: u32, signal: Signal) {
        loop {
            yield_!(Wait::signal(signal));
            world.add(cell, 1);
        }
    }
}

#[allow(clippy::manual_async_fn, reason = "an `async fn` would store its arguments twice")]
mod futures {
    use super::*;

    pub fn mover(world: &Shared, cell: u32, frames: u32) -> impl Future<Output = ()> {
        async move {
            for _ in 0..frames {
                world.add(cell, 1);
                world.wait(Until::NextFrame).await;
            }
        }
    }

    pub fn fuse(world: &Shared, cell: u32, frames: u32) -> impl Future<Output = ()> {
        async move {
            for _ in 0..frames {
                world.wait(Until::NextFrame).await;
            }
            world.add(cell, 3);
        }
    }

    pub fn actor<const WORDS: usize>(
        world: &Shared,
        mut actor: Actor<WORDS>,
    ) -> impl Future<Output = ()> {
        async move {
            loop {
                let (cell, amount) = actor.act(0);
                world.add(cell, amount);
                world.wait(Until::NextFrame).await;
                let (cell, amount) = actor.act(1);
                world.add(cell, amount);
                world.wait(Until::NextFrame).await;
            }
        }
    }

    pub fn nested(world: &Shared, cell: u32) -> impl Future<Output = ()> {
        macro_rules! callers {
            () => { mover(world, cell, 4) };
            (_ $($rest:tt)*) => { async move { callers!($($rest)*).await; world.add(cell, 2); } };
        }
        async move {
            loop {
                callers!(_ _ _ _ _ _).await;
            }
        }
    }

    pub fn sleeper<const KIND: u8>(
        world: &Shared,
        cell: u32,
        mut seed: u32,
    ) -> impl Future<Output = ()> {
        async move {
            loop {
                world.add(cell, 1 + u64::from(KIND));
                world.wait(Until::Frames(30 + roll(&mut seed, 570))).await;
            }
        }
    }

    pub fn listener(world: &Shared, cell: u32) -> impl Future<Output = ()> {
        async move {
            loop {
                world.wait(Until::Signal(cell)).await;
                world.add(cell, 1);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Workload {
    Frame,
    FrameAmongWaiters,
    Mixed,
    MixedGrouped,
    Nested,
    Sleepers,
    MixedSleepers,
    Churn,
    MixedChurn,
    Signals,
}

/// Gives a function that runs a tick, and whether to return the world's sum.
fn ours(workload: Workload, size: u32) -> impl FnMut(bool) -> u64 {
    let mut scheduler =
        if workload == Workload::MixedGrouped { Scheduler::grouped() } else { Scheduler::new() };
    let (mut world, mut seed) = (World(vec![0; size as usize]), 1);
    let signals: Vec<_> = (0..size).map(|_| scheduler.signal()).collect();
    for cell in 0..size {
        match workload {
            Workload::Frame => _ = scheduler.spawn(machines::mover(cell, u32::MAX)),
            Workload::Mixed | Workload::MixedGrouped => {
                with_actor!(cell, |actor| scheduler.spawn(machines::actor(actor)))
            }
            Workload::Nested => _ = scheduler.spawn(machines::nested(cell)),
            Workload::FrameAmongWaiters if cell % 20 == 0 => {
                _ = scheduler.spawn(machines::listener(cell, signals[cell as usize]))
            }
            Workload::FrameAmongWaiters => _ = scheduler.spawn(machines::mover(cell, u32::MAX)),
            Workload::MixedSleepers if roll(&mut seed, 2) == 0 => {
                _ = scheduler.spawn(machines::sleeper::<1>(cell, cell))
            }
            Workload::Sleepers | Workload::MixedSleepers => {
                _ = scheduler.spawn(machines::sleeper::<0>(cell, cell))
            }
            Workload::Signals => {
                _ = scheduler.spawn(machines::listener(cell, signals[cell as usize]))
            }
            Workload::Churn | Workload::MixedChurn => {}
        }
    }
    move |sums| {
        match workload {
            Workload::Churn => (0..size).for_each(|cell| {
                _ = scheduler.spawn(machines::mover(cell, 1 + roll(&mut seed, 8)))
            }),
            Workload::MixedChurn => (0..size).for_each(|cell| {
                let mover = machines::mover(cell, 1 + roll(&mut seed, 8));
                _ = if roll(&mut seed, 2) == 0 {
                    scheduler.spawn(mover)
                } else {
                    scheduler.spawn(machines::fuse(cell, 1 + roll(&mut seed, 8)))
                };
            }),
            Workload::Signals => {
                (0..100).for_each(|_| scheduler.fire(signals[roll(&mut seed, size) as usize]))
            }
            _ => {}
        }
        scheduler.tick(&mut world, DT);
        if sums { world.0.iter().copied().fold(0, u64::wrapping_add) } else { 0 }
    }
}

fn boxed_futures(workload: Workload, size: u32) -> impl FnMut(bool) -> u64 {
    let (mut executor, mut seed) = (Executor::new(size), 1);
    let world = executor.shared;
    for cell in 0..size {
        match workload {
            Workload::Frame => executor.spawn(futures::mover(world, cell, u32::MAX)),
            Workload::Mixed | Workload::MixedGrouped => {
                with_actor!(cell, |actor| executor.spawn(futures::actor(world, actor)))
            }
            Workload::Nested => executor.spawn(futures::nested(world, cell)),
            Workload::FrameAmongWaiters if cell % 20 == 0 => {
                executor.spawn(futures::listener(world, cell))
            }
            Workload::FrameAmongWaiters => executor.spawn(futures::mover(world, cell, u32::MAX)),
            Workload::MixedSleepers if roll(&mut seed, 2) == 0 => {
                executor.spawn(futures::sleeper::<1>(world, cell, cell))
            }
            Workload::Sleepers | Workload::MixedSleepers => {
                executor.spawn(futures::sleeper::<0>(world, cell, cell))
            }
            Workload::Signals => executor.spawn(futures::listener(world, cell)),
            Workload::Churn | Workload::MixedChurn => {}
        }
    }
    move |sums| {
        match workload {
            Workload::Churn => (0..size).for_each(|cell| {
                executor.spawn(futures::mover(world, cell, 1 + roll(&mut seed, 8)))
            }),
            Workload::MixedChurn => (0..size).for_each(|cell| {
                let mover = futures::mover(world, cell, 1 + roll(&mut seed, 8));
                if roll(&mut seed, 2) == 0 {
                    executor.spawn(mover)
                } else {
                    executor.spawn(futures::fuse(world, cell, 1 + roll(&mut seed, 8)))
                }
            }),
            Workload::Signals => (0..100).for_each(|_| executor.fire(roll(&mut seed, size))),
            _ => {}
        }
        executor.tick();
        if sums {
            world.cells.iter().map(std::cell::Cell::get).fold(0, u64::wrapping_add)
        } else {
            0
        }
    }
}

/// Warms up `tick`, checks its result against that of `other`, and times single ticks.
fn time(bencher: Bencher, mut tick: impl FnMut(bool) -> u64, mut other: impl FnMut(bool) -> u64) {
    let expected = (1..=WARM_UP).fold(0, |_, number| other(number == WARM_UP));
    drop(other);
    assert_eq!((1..=WARM_UP).fold(0, |_, number| tick(number == WARM_UP)), expected);
    bencher.bench_local(|| tick(false));
}

macro_rules! contests {
    ($($name:ident: $workload:ident $size:literal)*) => {$(
        #[divan::bench_group(sample_count = 1000, sample_size = 1)]
        mod $name {
            use crate::Workload::$workload;

            #[divan::bench]
            fn ours(bencher: divan::Bencher) {
                crate::time(bencher, crate::ours($workload, $size), crate::boxed_futures($workload, $size));
            }

            #[divan::bench]
            fn boxed_futures(bencher: divan::Bencher) {
                crate::time(bencher, crate::boxed_futures($workload, $size), crate::ours($workload, $size));
            }
        }
    )*};
}

contests! {
    every_frame: Frame 10_000
    among_waiters: FrameAmongWaiters 10_000
    mixed: Mixed 10_000
    mixed_grouped: MixedGrouped 10_000
    nested: Nested 10_000
    sleepers: Sleepers 100_000
    mixed_sleepers: MixedSleepers 100_000
    many_sleepers: Sleepers 1_000_000
    churn: Churn 1_000
    mixed_churn: MixedChurn 1_000
    signals: Signals 100_000
}

fn main() {
    divan::main();
}
