//! The same work as the rows of the same names, on the boxed futures of the scheduler's benchmark.
//! `all_run_in_each_tick` stands beside sequences, fixed updates and task trees.

mod control;
mod growth;
mod saving;
mod tasks;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use divan::Bencher;

use crate::SIZES;
use crate::boxed::{Executor, Shared, Until};

/// The cells of the shared world.
const SUM: u32 = 0;
const NOW: u32 = 1;

/// About as long as the 999 seconds of those rows.
const FOR_EVER: Until = Until::Frames(60_000);

fn ticks<F: Future<Output = ()> + 'static>(
    bencher: Bencher,
    size: u32,
    make: impl Fn(&'static Shared, u32) -> F,
) {
    let mut executor = Executor::new(2);
    let world = executor.shared;
    (0..size).for_each(|number| executor.spawn(make(world, number)));
    let mut tick = || {
        world.add(NOW, 1);
        executor.fire(0);
        executor.tick();
    };
    (0..6).for_each(|_| tick());
    bencher.bench_local(tick);
}

fn now(world: &Shared) -> u64 {
    world.cells[NOW as usize].get()
}

async fn repeat(world: &Shared, until: Until) {
    loop {
        world.wait(until).await;
        world.add(SUM, 1);
    }
}

fn poller(world: &'static Shared, goal: u64) -> impl Future<Output = ()> {
    poll_fn(
        move |_| {
            if world.cells[SUM as usize].get() == goal { Poll::Ready(()) } else { Poll::Pending }
        },
    )
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_wait_until(bencher: Bencher, size: u32) {
    ticks(bencher, size, |world, number| poller(world, u64::from(number) + 1));
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_asleep_in_a_task_tree(bencher: Bencher, size: u32) {
    ticks(bencher, size, |world, _| repeat(world, FOR_EVER));
}

/// Each is in the signal's set for as long as it waits for its timer.
#[divan::bench(args = SIZES, sample_size = 1)]
fn a_hundredth_end_a_race(bencher: Bencher, size: u32) {
    let listeners: &RefCell<HashSet<u32>> = Box::leak(Box::default());
    ticks(bencher, size, |world, number| async move {
        loop {
            listeners.borrow_mut().insert(number);
            world.wait(Until::Frames(50 + number % 100)).await;
            listeners.borrow_mut().remove(&number);
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn owners_with_no_scale(bencher: Bencher, size: u32) {
    ticks(bencher, size, async |world, _| {
        let (mut at, delta) = (0.0, divan::black_box(1.0_f32 / 60.0));
        loop {
            at += delta;
            world.add(SUM, at as u64);
            world.wait(Until::NextFrame).await;
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_run_in_each_tick(bencher: Bencher, size: u32) {
    ticks(bencher, size, |world, _| repeat(world, Until::NextFrame));
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_get_an_event(bencher: Bencher, size: u32) {
    ticks(bencher, size, |world, _| repeat(world, Until::Signal(0)));
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5000)]
fn minute_long_sleeps(bencher: Bencher, size: u32) {
    ticks(bencher, size, |world, number| repeat(world, Until::Frames(3000 + number % 1200)));
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_under_a_timeout(bencher: Bencher, size: u32) {
    ticks(bencher, size, async |world, _| {
        let (due, mut work) = (now(world) + 60_000, pin!(repeat(world, Until::NextFrame)));
        poll_fn(|cx| if now(world) >= due { Poll::Ready(()) } else { work.as_mut().poll(cx) })
            .await;
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_at_scattered_yields(bencher: Bencher, size: u32) {
    ticks(bencher, size, async |world, mut seed| {
        let after = async |change: fn(u64) -> u64| {
            world.cells[SUM as usize].update(change);
            world.wait(Until::NextFrame).await;
        };
        loop {
            seed = seed.wrapping_mul(747_796_405).wrapping_add(1);
            match seed >> 30 {
                0 => world.wait(Until::NextFrame).await,
                1 => {
                    after(|sum| sum + 1).await;
                    after(|sum| sum + 2).await;
                }
                2 => after(|sum| sum ^ 3).await,
                _ => {
                    after(|sum| sum + 4).await;
                    after(|sum| sum ^ 5).await;
                    after(|sum| sum + 6).await;
                }
            }
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn all_in_a_tween(bencher: Bencher, size: u32) {
    ticks(bencher, size, async |world, _| {
        let (start, length) = (now(world), divan::black_box(6000.0));
        while let t @ ..1.0 = (now(world) - start) as f32 / length {
            world.add(SUM, (t * 255.0) as u64);
            world.wait(Until::NextFrame).await;
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn owners_with_a_scale_each(bencher: Bencher, size: u32) {
    let scales = (0..size).map(|number| Cell::new(0.5 + number as f32 / 3e6));
    let scales: &[_] = scales.collect::<Vec<_>>().leak();
    ticks(bencher, size, |world, number| async move {
        let mut at = 0.0;
        loop {
            at += scales[number as usize].get() / 60.0;
            world.add(SUM, at as u64);
            world.wait(Until::NextFrame).await;
        }
    });
}
