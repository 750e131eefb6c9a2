//! Each other feature through the calls that a game makes, with 100, 10,000 and 1,000,000
//! coroutines. A sample is one tick or one call, so the `slowest` column is the worst of those.

#[path = "../scheduler/boxed.rs"]
mod boxed;
mod growth;
mod rivals;

use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_tasks::{Sequence, Task, TaskTree};
use divan::Bencher;
use serde::{Deserialize, Serialize};

const SIZES: [u32; 3] = [100, 10_000, 1_000_000];
const DT: Duration = Duration::from_nanos(16_666_667);

type World = u64;

#[coroutines]
mod scripts {
    use super::*;

    #[coroutine]
    pub fn poller(#[context] world: &mut World, goal: u64) {
        wait_until!(*world == goal);
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    pub fn repeat(#[context] world: &mut World, wait: Wait) {
        loop {
            yield_!(wait);
            *world += 1;
        }
    }

    #[coroutine]
    #[derive(Clone)]
    pub fn particle(#[context] world: &mut World, mut at: [f32; 3], speed: [f32; 3]) {
        loop {
            at = [0, 1, 2].map(|axis| at[axis] + speed[axis]);
            *world += at[0] as u64;
            yield_!();
        }
    }

    #[coroutine]
    pub fn racer(#[context] _: &mut World, signal: Signal, frames: u32) {
        loop {
            yield_from!(race(Wait::signal(signal), Wait::duration(DT * frames)));
        }
    }

    #[coroutine]
    pub fn receiver(#[context] world: &mut World, channel: Channel<u64>) {
        loop {
            *world += yield_from!(channel.receive());
        }
    }

    #[coroutine]
    pub fn wanderer(#[context] world: &mut World, mut seed: u32) {
        loop {
            seed = seed.wrapping_mul(747_796_405).wrapping_add(1);
            match seed >> 30 {
                0 => yield_!(),
                1 => {
                    *world += 1;
                    yield_!();
                    *world += 2;
                    yield_!();
                }
                2 => {
                    *world ^= 3;
                    yield_!();
                }
                _ => {
                    *world += 4;
                    yield_!();
                    *world ^= 5;
                    yield_!();
                    *world += 6;
                    yield_!();
                }
            }
        }
    }
}
use scripts::*;

fn crowd<M: Script<World> + 'static>(
    size: u32,
    mut make: impl FnMut(u32) -> M,
) -> Scheduler<World> {
    let mut scheduler = Scheduler::new();
    (0..size).for_each(|number| _ = scheduler.spawn(make(number)));
    scheduler.tick(&mut 0, DT);
    scheduler
}

fn ticks(
    bencher: Bencher,
    mut scheduler: Scheduler<World>,
    mut before: impl FnMut(&mut Scheduler<World>),
) {
    let mut world = 0;
    let mut tick = || {
        before(&mut scheduler);
        scheduler.tick(&mut world, DT);
    };
    (0..5).for_each(|_| tick());
    bencher.bench_local(tick);
}

#[divan::bench_group(sample_size = 1, sample_count = 100)]
mod tick {
    use super::*;

    #[divan::bench(args = SIZES)]
    fn all_wait_until(bencher: Bencher, size: u32) {
        ticks(bencher, crowd(size, |number| poller(u64::from(number) + 1)), |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn all_at_scattered_yields(bencher: Bencher, size: u32) {
        ticks(bencher, crowd(size, wanderer), |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn all_in_sequences(bencher: Bencher, size: u32) {
        ticks(
            bencher,
            crowd(size, |_| Sequence::new().then(|world| *world += 1).yield_frame().forever()),
            |_| {},
        );
    }

    #[divan::bench(args = SIZES)]
    fn all_in_fixed_update(bencher: Bencher, size: u32) {
        ticks(bencher, crowd(size, |_| repeat(Wait::fixed_update())), |scheduler| {
            scheduler.fixed_tick(&mut 0, DT)
        });
    }

    #[divan::bench(args = SIZES)]
    fn all_get_an_event(bencher: Bencher, size: u32) {
        let channel = Channel::named("hits");
        ticks(bencher, crowd(size, |_| receiver(channel)), |scheduler| scheduler.send(channel, 1));
    }

    #[divan::bench(args = SIZES)]
    fn all_under_a_timeout(bencher: Bencher, size: u32) {
        let limited = |_| timeout(Duration::from_secs(999), repeat(Wait::next_frame()));
        ticks(bencher, crowd(size, limited), |_| {});
    }

    fn tree(size: u32, task: Task<World>) -> Scheduler<World> {
        let tree = TaskTree::new(Task::new("root"));
        (0..size).for_each(|_| _ = tree.root().also(task.clone()));
        let mut scheduler = Scheduler::new();
        scheduler.spawn(tree);
        scheduler
    }

    #[divan::bench(args = SIZES, sample_count = 20)]
    fn all_in_a_task_tree(bencher: Bencher, size: u32) {
        ticks(bencher, tree(size, Task::run("task", |_| repeat(Wait::next_frame()))), |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn all_asleep_in_a_task_tree(bencher: Bencher, size: u32) {
        ticks(bencher, tree(size, Task::seconds(999.0)), |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn a_hundredth_end_a_race(bencher: Bencher, size: u32) {
        let signal = Scheduler::<World>::new().signal();
        ticks(bencher, crowd(size, |number| racer(signal, 50 + number % 100)), |_| {});
    }

    /// Long enough for all the timers to move down the wheel and come due.
    #[divan::bench(args = SIZES, sample_count = 5000)]
    fn minute_long_sleeps(bencher: Bencher, size: u32) {
        ticks(
            bencher,
            crowd(size, |number| repeat(Wait::duration(DT * (3000 + number % 1200)))),
            |_| {},
        );
    }

    /// Long enough for several compactions.
    #[divan::bench(args = SIZES, sample_count = 3000)]
    fn a_thousandth_are_replaced(bencher: Bencher, size: u32) {
        let (mut scheduler, mut rng) = (Scheduler::new(), fastrand::Rng::with_seed(1));
        let mut ids: Vec<_> =
            (0..size).map(|_| scheduler.spawn(repeat(Wait::seconds(999.0)))).collect();
        ticks(bencher, scheduler, |scheduler| {
            for _ in 0..size.div_ceil(1000) {
                let id = &mut ids[rng.usize(..size as usize)];
                scheduler.stop(*id);
                *id = scheduler.spawn(repeat(Wait::seconds(999.0)));
            }
        });
    }

    /// Each has a name of its own if it `is_named`, and otherwise an owner.
    fn tagged(
        bencher: Bencher,
        size: u32,
        is_named: bool,
        act: fn(&mut Scheduler<World>, Owner, &str),
    ) {
        let (mut scheduler, mut rng) = (Scheduler::new(), fastrand::Rng::with_seed(1));
        let tags: Vec<_> =
            (0..size).map(|number| (Owner(number.into()), format!("enemy {number}"))).collect();
        for (owner, name) in &tags {
            let sleeper = repeat(Wait::seconds(999.0));
            _ = if is_named {
                scheduler.spawn_as(name.as_str(), sleeper)
            } else {
                scheduler.spawn_as(*owner, sleeper)
            };
        }
        ticks(bencher, scheduler, |scheduler| {
            (0..100)
                .map(|_| &tags[rng.usize(..tags.len())])
                .for_each(|(owner, name)| act(scheduler, *owner, name));
        });
    }

    #[divan::bench(args = SIZES)]
    fn a_hundred_are_replaced_by_name(bencher: Bencher, size: u32) {
        tagged(bencher, size, true, |scheduler, _, name| {
            _ = scheduler.restart(name, repeat(Wait::seconds(999.0)))
        });
    }

    #[divan::bench(args = SIZES)]
    fn a_hundred_are_replaced_by_owner(bencher: Bencher, size: u32) {
        tagged(bencher, size, false, |scheduler, owner, _| {
            _ = scheduler.restart(owner, repeat(Wait::seconds(999.0)))
        });
    }

    #[divan::bench(args = SIZES)]
    fn a_hundred_pause_and_resume(bencher: Bencher, size: u32) {
        tagged(bencher, size, false, |scheduler, owner, _| {
            scheduler.pause(owner);
            scheduler.resume(owner);
        });
    }
}

#[divan::bench_group(sample_size = 1, sample_count = 50)]
mod directing {
    use super::*;

    #[co::coroutine]
    fn mover(#[context] world: &mut World, #[frame] frame: &mut Frame<World>, mut at: f32) {
        loop {
            at += frame.delta_secs();
            *world += at as u64;
            yield_!();
        }
    }

    fn owners(size: u32) -> Scheduler<World> {
        let mut scheduler = Scheduler::new();
        (0..size).for_each(|number| _ = scheduler.spawn_as(Owner(number.into()), mover(0.0)));
        scheduler
    }

    #[divan::bench(args = SIZES)]
    fn owners_with_no_scale(bencher: Bencher, size: u32) {
        ticks(bencher, owners(size), |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn owners_with_a_scale_each(bencher: Bencher, size: u32) {
        let mut scheduler = owners(size);
        for number in 0..size {
            scheduler.set_time_scale_of(Owner(number.into()), 0.5 + number as f32 / 3e6);
        }
        ticks(bencher, scheduler, |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn a_hundred_holds_and_releases(bencher: Bencher, size: u32) {
        let (mut scheduler, mut rng) = (owners(size), fastrand::Rng::with_seed(1));
        bencher.bench_local(|| {
            let holds = [(); 100].map(|()| scheduler.hold(Owner(rng.u64(..u64::from(size)))));
            holds.into_iter().for_each(|hold| scheduler.release(hold));
        });
    }

    #[divan::bench(args = SIZES)]
    fn all_in_a_tween(bencher: Bencher, size: u32) {
        #[co::coroutine]
        fn fade(#[context] world: &mut World) {
            tween!(Wait::seconds(99.0), |t| *world += (t * 255.0) as u64);
        }
        ticks(bencher, crowd(size, |_| fade()), |_| {});
    }

    #[divan::bench(args = SIZES)]
    fn a_skip_of_600_frames_among_them(bencher: Bencher, size: u32) {
        let mut scheduler = owners(size);
        scheduler.tick(&mut 0, DT);
        bencher.bench_local(|| {
            let id = scheduler.spawn(timeout(DT * 600, repeat(Wait::next_frame())));
            scheduler.skip(&mut 0, id)
        });
    }

    #[divan::bench(args = SIZES, sample_count = 5)]
    fn all_spawn_and_give_a_result(bencher: Bencher, size: u32) {
        let mut scheduler = Scheduler::new();
        bencher.bench_local(|| {
            let handles: Vec<_> =
                (0..size).map(|_| scheduler.spawn_for_result(poller(0))).collect();
            scheduler.tick(&mut 0, DT);
            handles.iter().filter_map(|handle| scheduler.take_result(handle)).count()
        });
    }

    #[co::coroutine]
    fn parent(
        #[context] world: &mut World,
        #[frame] frame: &mut Frame<World>,
        size: u32,
        starts: bool,
    ) {
        for _ in 0..size {
            _ = if starts { frame.start(world, poller(0)) } else { frame.spawn_child(poller(0)) };
        }
    }

    #[divan::bench(args = SIZES, sample_count = 5)]
    fn all_are_started_by_a_script(bencher: Bencher, size: u32) {
        ticks(bencher, Scheduler::new(), |scheduler| _ = scheduler.spawn(parent(size, true)));
    }

    #[divan::bench(args = SIZES, sample_count = 5)]
    fn all_are_children_and_stopped(bencher: Bencher, size: u32) {
        ticks(bencher, Scheduler::new(), |scheduler| _ = scheduler.spawn(parent(size, false)));
    }
}

#[divan::bench_group(sample_size = 1, sample_count = 100)]
mod parts {
    use super::*;

    type Actors = Vec<Option<u64>>;

    #[derive(Clone)]
    struct Id(usize);

    impl Part<Actors> for Id {
        type Target = u64;

        fn find<'w>(&self, actors: &'w mut Actors) -> Option<&'w mut u64> {
            actors.get_mut(self.0)?.as_mut()
        }
    }

    #[co::coroutine]
    fn walk(#[context] x: &mut u64) {
        loop {
            *x += 1;
            yield_!();
        }
    }

    #[co::coroutine]
    fn look_up_and_walk(#[context] actors: &mut Actors, id: Id) {
        while let Some(x) = id.find(actors) {
            *x += 1;
            yield_!();
        }
    }

    fn run<M: Script<Actors> + 'static>(bencher: Bencher, size: u32, make: impl Fn(Id) -> M) {
        let (mut scheduler, mut actors) = (Scheduler::new(), vec![Some(0); size as usize]);
        (0..size as usize).for_each(|index| _ = scheduler.spawn(make(Id(index))));
        bencher.bench_local(|| scheduler.tick(&mut actors, DT));
    }

    #[divan::bench(args = SIZES)]
    fn on_a_key(bencher: Bencher, size: u32) {
        run(bencher, size, |id| walk().on(id));
    }

    #[divan::bench(args = SIZES)]
    fn looked_up_by_hand(bencher: Bencher, size: u32) {
        run(bencher, size, look_up_and_walk);
    }
}

#[divan::bench_group(sample_size = 1, sample_count = 200)]
mod snapshot_and_restore {
    use super::*;

    #[divan::bench(args = SIZES)]
    fn ours(bencher: Bencher, size: u32) {
        let (mut scheduler, mut snapshot) =
            (crowd(size, |_| particle([0.0; 3], [1.0; 3])), Snapshot::default());
        bencher.bench_local(|| {
            scheduler.snapshot_into(&mut snapshot).unwrap();
            scheduler.restore(&snapshot);
        });
    }

    /// `RECORD` is added to each machine: nothing, or the 24 bytes that the scheduler keeps for it.
    #[divan::bench(args = SIZES, consts = [0, 24])]
    fn vec<const RECORD: usize>(bencher: Bencher, size: u32) {
        let each = size_of_val(&particle([0.0; 3], [1.0; 3])) + RECORD;
        let (mut live, mut copy) = (vec![1u8; size as usize * each], Vec::new());
        bencher.bench_local(|| {
            copy.clone_from(divan::black_box(&live));
            live.clone_from(divan::black_box(&copy));
        });
    }
}

#[divan::bench_group(sample_size = 1, sample_count = 5)]
mod call {
    use super::*;

    fn sleepers(size: u32) -> (Scheduler<World>, Registry<World>) {
        (crowd(size, |number| repeat(Wait::frames(number))), Registry::new().add("repeat", repeat))
    }

    #[divan::bench(args = SIZES)]
    fn save(bencher: Bencher, size: u32) {
        let (scheduler, registry) = sleepers(size);
        bencher.bench_local(|| {
            postcard::to_allocvec(&registry.save(&scheduler.snapshot().unwrap()).unwrap()).unwrap()
        });
    }

    #[divan::bench(args = SIZES)]
    fn load(bencher: Bencher, size: u32) {
        let (mut scheduler, registry) = sleepers(size);
        let file =
            postcard::to_allocvec(&registry.save(&scheduler.snapshot().unwrap()).unwrap()).unwrap();
        bencher.bench_local(|| {
            scheduler
                .restore(&registry.load(&mut postcard::Deserializer::from_bytes(&file)).unwrap())
        });
    }

    #[divan::bench(args = SIZES)]
    fn checksum(bencher: Bencher, size: u32) {
        let (scheduler, registry) = sleepers(size);
        let snapshot = scheduler.snapshot().unwrap();
        bencher.bench_local(|| registry.checksum(&snapshot).unwrap());
    }

    #[divan::bench(args = SIZES)]
    fn inspect(bencher: Bencher, size: u32) {
        let (scheduler, _) = sleepers(size);
        bencher.bench_local(|| scheduler.inspect());
    }
}

fn main() {
    divan::main();
}
