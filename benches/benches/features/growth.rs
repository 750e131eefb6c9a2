//! One coroutine with much to do. Ten times the size should take about ten times as long.

use super::*;

pub const SIZES: [u32; 3] = [1_000, 10_000, 100_000];

#[co::coroutine]
fn two_channels(#[context] world: &mut World, first: Channel<u64>, second: Channel<u64>) {
    loop {
        let (Either::First(event) | Either::Second(event)) =
            yield_from!(race(first.receive(), second.receive()));
        *world += event;
    }
}

#[co::coroutine]
fn echo(#[frame] frame: &mut Frame<World>, channel: Channel<u64>) {
    loop {
        let event = yield_from!(channel.receive());
        frame.send(channel, event);
    }
}

/// Fires one signal and waits for another, for ever.
#[co::coroutine]
fn relay(#[frame] frame: &mut Frame<World>, from: Signal, to: Signal) {
    loop {
        frame.fire(to);
        yield_!(Wait::signal(from));
    }
}

fn ring(scheduler: &mut Scheduler<World>, size: u32) -> Vec<(Signal, Signal)> {
    let signals: Vec<_> = (0..size).map(|_| scheduler.signal()).collect();
    signals.iter().copied().zip(signals.iter().copied().cycle().skip(1)).collect()
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn events_to_a_race(bencher: Bencher, size: u32) {
    let channels = ["first", "second"].map(Channel::named);
    ticks(bencher, crowd(1, |_| two_channels(channels[0], channels[1])), |scheduler| {
        (0..size).for_each(|number| scheduler.send(channels[number as usize % 2], 1));
    });
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn sends_to_oneself(bencher: Bencher, size: u32) {
    let channel = Channel::named("echo");
    let mut scheduler = crowd(1, |_| echo(channel));
    (0..size).for_each(|_| scheduler.send(channel, 1));
    ticks(bencher, scheduler, |_| {});
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn a_join_that_receives(bencher: Bencher, size: u32) {
    let channel = Channel::named("hits");
    let all = |_| join_all((0..size).map(|_| receiver(channel)).collect::<Vec<_>>());
    ticks(bencher, crowd(1, all), |scheduler| scheduler.send(channel, 1));
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn a_join_that_fires(bencher: Bencher, size: u32) {
    let mut scheduler = Scheduler::new();
    let relays = ring(&mut scheduler, size).into_iter().map(|(from, to)| relay(from, to));
    scheduler.spawn(join_all(relays.collect::<Vec<_>>()));
    ticks(bencher, scheduler, |_| {});
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn a_tree_that_fires(bencher: Bencher, size: u32) {
    let (mut scheduler, tree) = (Scheduler::new(), TaskTree::new(Task::new("root")));
    for (from, to) in ring(&mut scheduler, size) {
        tree.root().also(Task::once("relay", relay(from, to)));
    }
    scheduler.spawn(tree);
    ticks(bencher, scheduler, |_| {});
}

#[divan::bench(args = SIZES, sample_size = 1, sample_count = 10)]
fn names_under_one_owner(bencher: Bencher, size: u32) {
    let names: Vec<_> = (0..size).map(|number| format!("effect {number}")).collect();
    ticks(bencher, Scheduler::new(), |scheduler| {
        for name in &names {
            scheduler.restart((Owner(1), name.as_str()), repeat(Wait::seconds(999.0)));
        }
    });
}
