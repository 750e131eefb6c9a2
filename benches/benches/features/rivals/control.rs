//! Rivals for the rows that spawn, stop and pause.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Waker};

use divan::Bencher;

use super::tasks::Tasks;
use super::{FOR_EVER, poller, repeat};
use crate::SIZES;
use crate::boxed::{Executor, Until};

pub fn ticks(bencher: Bencher, mut tasks: Tasks, mut before: impl FnMut(&mut Tasks)) {
    let mut tick = || {
        before(&mut tasks);
        tasks.tick();
    };
    (0..5).for_each(|_| tick());
    bencher.bench_local(tick);
}

fn is_ready(future: Pin<&mut (impl Future + ?Sized)>) -> bool {
    future.poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 3000)]
fn a_thousandth_are_replaced(bencher: Bencher, size: u32) {
    let (mut tasks, mut rng) = (Tasks::new(), fastrand::Rng::with_seed(1));
    let mut ids: Vec<_> = (0..size).map(|_| tasks.spawn(repeat(tasks.shared, FOR_EVER))).collect();
    ticks(bencher, tasks, |tasks| {
        for _ in 0..size.div_ceil(1000) {
            let id = &mut ids[rng.usize(..size as usize)];
            tasks.stop(*id);
            *id = tasks.spawn(repeat(tasks.shared, FOR_EVER));
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn a_hundred_are_replaced_by_name(bencher: Bencher, size: u32) {
    let (mut tasks, mut rng) = (Tasks::new(), fastrand::Rng::with_seed(1));
    let names: Vec<_> = (0..size).map(|number| format!("enemy {number}")).collect();
    let restart = |tasks: &mut Tasks, name: &str| {
        _ = tasks.restart_named(name, repeat(tasks.shared, FOR_EVER))
    };
    names.iter().for_each(|name| restart(&mut tasks, name));
    ticks(bencher, tasks, |tasks| {
        (0..100).for_each(|_| restart(tasks, &names[rng.usize(..names.len())]))
    });
}

fn owned(size: u32) -> (Tasks, impl FnMut() -> u64) {
    let (mut tasks, mut rng) = (Tasks::new(), fastrand::Rng::with_seed(1));
    (0..size).for_each(|owner| tasks.restart_owned(owner.into(), repeat(tasks.shared, FOR_EVER)));
    (tasks, move || rng.u64(..u64::from(size)))
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn a_hundred_are_replaced_by_owner(bencher: Bencher, size: u32) {
    let (tasks, mut any) = owned(size);
    ticks(bencher, tasks, |tasks| {
        (0..100).for_each(|_| tasks.restart_owned(any(), repeat(tasks.shared, FOR_EVER)))
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn a_hundred_pause_and_resume(bencher: Bencher, size: u32) {
    let (tasks, mut any) = owned(size);
    ticks(bencher, tasks, |tasks| {
        for owner in [(); 100].map(|()| any()) {
            tasks.hold(owner);
            tasks.release(owner);
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1)]
fn a_hundred_holds_and_releases(bencher: Bencher, size: u32) {
    let (mut tasks, mut any) = owned(size);
    bencher.bench_local(|| {
        let owners = [(); 100].map(|()| any());
        owners.iter().for_each(|&owner| tasks.hold(owner));
        owners.iter().for_each(|&owner| tasks.release(owner));
    });
}

/// It polls the one future for 600 frames, and looks at no other.
#[divan::bench(args = SIZES, sample_size = 1)]
fn a_skip_of_600_frames_among_them(bencher: Bencher, _: u32) {
    let world = Executor::new(2).shared;
    bencher.bench_local(|| {
        let mut future: Pin<Box<dyn Future<Output = ()>>> =
            divan::black_box(Box::pin(repeat(world, Until::NextFrame)));
        (0..600).any(|_| is_ready(future.as_mut()))
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn all_spawn_and_give_a_result(bencher: Bencher, size: u32) {
    let mut tasks = Tasks::new();
    bencher.bench_local(|| {
        let results: Vec<_> = (0..size).map(|_| Rc::new(Cell::new(None))).collect();
        for result in results.iter().map(Rc::clone) {
            let future = poller(tasks.shared, 0);
            tasks.spawn(async move {
                future.await;
                result.set(Some(()));
            });
        }
        tasks.tick();
        results.iter().filter_map(|result| result.take()).count()
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn all_are_started_by_a_script(bencher: Bencher, size: u32) {
    ticks(bencher, Tasks::new(), |tasks| {
        (0..size).for_each(|_| tasks.start(poller(tasks.shared, 0)))
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 5)]
fn all_are_children_and_stopped(bencher: Bencher, size: u32) {
    ticks(bencher, Tasks::new(), |tasks| {
        let children: Vec<_> = (0..size).map(|_| tasks.spawn(poller(tasks.shared, 0))).collect();
        children.into_iter().for_each(|child| tasks.stop(child));
    });
}
