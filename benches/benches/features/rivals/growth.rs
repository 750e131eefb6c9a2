//! Rivals for one coroutine with much to do. A join or a tree is as many futures side by side.

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};

use divan::Bencher;

use super::tasks::Tasks;
use super::{FOR_EVER, SUM, control, repeat, ticks};
use crate::boxed::{Executor, Until};
use crate::growth::SIZES;

type Queue = &'static RefCell<VecDeque<u64>>;

fn queue() -> Queue {
    Box::leak(Box::default())
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn events_to_a_race(bencher: Bencher, size: u32) {
    let (mut tasks, queues) = (Tasks::new(), [queue(), queue()]);
    let world = tasks.shared;
    tasks.spawn(async move {
        loop {
            match queues.iter().find_map(|queue| queue.borrow_mut().pop_front()) {
                Some(event) => world.add(SUM, event),
                None => world.wait(Until::NextFrame).await,
            }
        }
    });
    control::ticks(bencher, tasks, |_| {
        (0..size as usize).for_each(|number| queues[number % 2].borrow_mut().push_back(1))
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn sends_to_oneself(bencher: Bencher, size: u32) {
    let (now, next) = (queue(), queue());
    now.borrow_mut().resize(size as usize, 1);
    ticks(bencher, 1, |world, _| async move {
        loop {
            while let Some(event) = now.borrow_mut().pop_front() {
                next.borrow_mut().push_back(event);
            }
            now.swap(next);
            world.wait(Until::NextFrame).await;
        }
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn a_join_that_receives(bencher: Bencher, size: u32) {
    ticks(bencher, size, |world, _| repeat(world, Until::Signal(0)));
}

/// It stands beside the tree that fires too.
#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn a_join_that_fires(bencher: Bencher, size: u32) {
    let (mut executor, fired) = (Executor::new(size), queue());
    let world = executor.shared;
    for signal in 0..size {
        executor.spawn(async move {
            loop {
                fired.borrow_mut().push_back(u64::from((signal + 1) % size));
                world.wait(Until::Signal(signal)).await;
            }
        });
    }
    bencher.bench_local(|| {
        executor.tick();
        fired.borrow_mut().drain(..).for_each(|signal| executor.fire(signal as u32));
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn names_under_one_owner(bencher: Bencher, size: u32) {
    let names: Vec<_> = (0..size).map(|number| format!("effect {number}")).collect();
    let mut owned = HashSet::new();
    control::ticks(bencher, Tasks::new(), |tasks| {
        owned.clear();
        owned.extend(
            names.iter().map(|name| tasks.restart_named(name, repeat(tasks.shared, FOR_EVER))),
        );
    });
}
