//! Random operations on the scheduler, from inside and outside ticks, against a naive one that
//! polls everything. Now and then the real one is also rolled back, or saved and loaded.
//!
//! `MODEL_OPERATIONS=10000000 cargo test --release --test model -- --nocapture` runs more.

mod naive;
mod plan;

use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_runtime::{Cause, Target};
use naive::Naive;
use plan::{Control, Dice, Event, Pause, Step, Who};

#[derive(Clone, Default)]
struct World {
    trace: Vec<Event>,
    ids: Vec<CoroutineId>,
    signals: Vec<Signal>,
}

impl World {
    fn number(&self, id: CoroutineId) -> usize {
        self.ids.binary_search(&id).unwrap()
    }

    fn wait(&self, pause: Pause) -> Wait {
        match pause {
            Pause::Frames(count) => Wait::frames(count),
            Pause::Time(nanos) => Wait::duration(Duration::from_nanos(nanos)),
            Pause::AtLeast(nanos) => Wait::at_least(Duration::from_nanos(nanos)),
            Pause::Realtime(nanos) => Wait::realtime(Duration::from_nanos(nanos)),
            Pause::Fixed => Wait::fixed_update(),
            Pause::EndOfFrame => Wait::end_of_frame(),
            Pause::Signal(signal) => Wait::signal(self.signals[signal]),
            Pause::Finished(number) => Wait::finished(self.ids[number]),
        }
    }

    fn target(&self, who: Who) -> Target<'static> {
        match who {
            Who::Number(number) => self.ids[number].into(),
            Who::Tagged(name, owner) => Tags { name, owner: owner.map(Owner) }.into(),
        }
    }
}

/// The same calls on a `Scheduler` or on a `Frame`.
macro_rules! control {
    ($on:expr, $world:expr, $control:expr) => {
        match $control {
            Control::Spawn { kind, dice, name, owner } => {
                let tags = Tags { name, owner: owner.map(Owner) };
                let id = match kind {
                    0 => $on.spawn_as(tags, actor::<0>(dice)),
                    1 => $on.spawn_as(tags, actor::<1>(dice)),
                    2 => $on.spawn_as(tags, actor::<2>(dice)),
                    3 => $on.spawn_as(tags, quiet::<0>($world.ids.len(), dice)),
                    _ => $on.spawn_as(tags, quiet::<1>($world.ids.len(), dice)),
                };
                $world.ids.push(id);
            }
            Control::Stop(who) => $on.stop($world.target(who)),
            Control::Pause(who) => $on.pause($world.target(who)),
            Control::Resume(who) => $on.resume($world.target(who)),
            Control::Ask(who) => {
                $world.trace.push(Event::Running($on.is_running($world.target(who))))
            }
            Control::Fire(signal) => $on.fire($world.signals[signal]),
        }
    };
}

fn control(frame: &mut Frame<World>, world: &mut World, control: Control) {
    control!(frame, world, control);
}

#[co::coroutine]
#[derive(Clone, serde::Serialize, serde::Deserialize)]
fn actor<const KIND: u8>(
    #[context] world: &mut World,
    #[frame] frame: &mut Frame<World>,
    mut dice: Dice,
) {
    defer! {
        world.trace.push(Event::CleanedUp(world.number(frame.id())));
        if let Some(last) = dice.last_words(world.ids.len()) {
            control(frame, world, last);
        }
    }
    let mut winner = 0;
    loop {
        world.trace.push(Event::Ran(world.number(frame.id()), winner));
        winner = 0;
        match dice.step(world.ids.len()) {
            Step::Control(action) => control(frame, world, action),
            Step::Wait(pause) => yield_!(world.wait(pause)),
            Step::Race(first, second) => {
                let won = yield_from!(race(world.wait(first), world.wait(second)));
                winner = u8::from(won == Either::Second(()));
            }
            Step::Join(first, second) => {
                _ = yield_from!(join(world.wait(first), world.wait(second)))
            }
            Step::Panic => std::panic::resume_unwind(Box::new(())),
            Step::Return => return,
        }
    }
}

/// The scheduler resumes these in batches.
#[co::coroutine]
#[derive(Clone, serde::Serialize, serde::Deserialize)]
fn quiet<const KIND: u8>(#[context] world: &mut World, number: usize, mut dice: Dice) {
    loop {
        world.trace.push(Event::Ran(number, 0));
        match dice.quiet_step(world.ids.len()) {
            Step::Wait(pause) => yield_!(world.wait(pause)),
            Step::Panic => std::panic::resume_unwind(Box::new(())),
            _ => return,
        }
    }
}

/// Gives the number of operations, inside and outside.
fn play(seed: u64) -> usize {
    let registry = Registry::new().add("0", actor::<0>).add("1", actor::<1>).add("2", actor::<2>);
    let registry = registry.add("3", quiet::<0>).add("4", quiet::<1>);
    let (grouped, mut dice) = (seed.is_multiple_of(3), Dice(seed));
    let mut real = if grouped { Scheduler::grouped() } else { Scheduler::new() };
    let (mut naive, mut world, mut snapshot) =
        (Naive::new(grouped), World::default(), Snapshot::default());
    world.signals = (0..plan::SIGNALS).map(|_| real.signal()).collect();
    real.set_fault_handler(|world: &mut World, fault| {
        assert!(matches!(fault.cause, Cause::Panic(payload) if payload.is::<()>()));
        world.trace.push(Event::Panicked(world.number(fault.id)));
    });
    if seed % 5 == 2 {
        real.set_step_hook(|_, _| {});
    }
    let mut operations = 0;
    for round in 0..1500 {
        match dice.below(40) {
            0..=13 => {
                let dt = dice.dt();
                real.tick(&mut world, Duration::from_nanos(dt));
                naive.tick(dt);
            }
            14..=17 => (real.fixed_tick(&mut world, Duration::ZERO), naive.phase(Pause::Fixed)).0,
            18..=21 => (real.end_of_frame(&mut world), naive.phase(Pause::EndOfFrame)).0,
            22 => {
                naive.scale = [0.0, 0.5, 1.0, 1.0, 2.0][dice.below(5)];
                real.set_time_scale(naive.scale);
            }
            23 => {
                real.snapshot_into(&mut snapshot).unwrap();
                real.tick(&mut world.clone(), Duration::from_secs(1));
                real.restore(&snapshot);
            }
            24 if round % 4 == 0 => {
                let before = real.snapshot().unwrap();
                let after = registry.open(&registry.save(&before).unwrap()).unwrap();
                assert_eq!(registry.save(&before), registry.save(&after), "seed {seed}");
                real.restore(&after);
            }
            25 if seed % 4 == 1 && real.len() < 100 && round % 8 == 0 => {
                for action in dice.crowd() {
                    control!(real, world, action);
                    naive.control(action);
                }
            }
            _ => {
                let action = dice.control(world.ids.len());
                control!(real, world, action);
                naive.control(action);
            }
        }
        assert_eq!(world.trace, naive.trace, "seed {seed}, round {round}");
        assert_eq!(real.len(), naive.len(), "seed {seed}, round {round}");
        operations += 1 + world.trace.len();
        world.trace.clear();
        naive.trace.clear();
    }
    operations
}

#[test]
fn the_scheduler_does_what_a_naive_one_does() {
    let wanted = std::env::var("MODEL_OPERATIONS").map_or(400_000, |count| count.parse().unwrap());
    let (mut operations, mut seed) = (0, 0);
    while operations < wanted {
        operations += play(seed);
        seed += 1;
    }
    println!("{operations} operations in {seed} games");
}
