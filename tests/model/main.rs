//! Random operations on the scheduler, from inside and outside ticks, against a naive one that
//! polls everything. Now and then the real one is also rolled back, or saved and loaded.
//!
//! `MODEL_OPERATIONS=10000000 cargo test --release --test model -- --nocapture` runs more.

mod actors;
mod machines;
mod naive;
mod plan;
mod strands;
mod wrappers;

use std::borrow::BorrowMut;
use std::time::Duration;

use actors::{Over, Quiet, World, actor, control, listener, quiet, spawn_kind};
use coroutine_runtime::Cause;
use coroutine_runtime::prelude::*;
use naive::Naive;
use plan::{Control, Dice, Event, Pause};

/// Gives the number of operations, inside and outside.
fn play(seed: u64) -> usize {
    let registry = actors::registry();
    let (grouped, mut dice) = (seed.is_multiple_of(3), Dice(seed));
    let mut real = if grouped { Scheduler::grouped() } else { Scheduler::new() };
    let (mut naive, mut world, mut snapshot) =
        (Naive::new(grouped), World::default(), Snapshot::default());
    world.signals = (0..plan::SIGNALS).map(|_| real.signal()).collect();
    world.channels = (0..plan::CHANNELS).map(|_| real.channel()).collect();
    real.set_fault_handler(|world: &mut World, fault| {
        assert!(matches!(fault.cause, Cause::Panic(payload) if payload.is::<()>()));
        world.trace.push(Event::Panicked(world.number(fault.id)));
    });
    if seed % 5 == 2 {
        real.set_step_hook(|_, _| {});
    }
    let (mut operations, mut stutters) = (0, false);
    for round in 0..600 {
        match dice.below(40) {
            0..=13 => {
                let dt = dice.dt();
                (world.stutters, naive.stutters) = (Some(stutters), Some(stutters));
                real.tick(&mut world, Duration::from_nanos(dt));
                naive.tick(dt);
                (world.stutters, naive.stutters) = (None, None);
            }
            14..=16 => {
                real.fixed_tick(&mut world, Duration::from_nanos(7));
                naive.phase(Pause::Fixed, Some(7));
            }
            17..=19 => (real.end_of_frame(&mut world), naive.phase(Pause::EndOfFrame, None)).0,
            20 => stutters = !stutters,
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
                    control!(real, world, action, spawn);
                    naive.control(action);
                }
            }
            _ => {
                let action = dice.control(world.ids.len());
                control!(real, world, action, spawn);
                naive.control(action);
            }
        }
        let same = world.trace.iter().zip(&naive.trace).take_while(|(real, naive)| real == naive);
        let from = same.count().saturating_sub(8);
        let [ours, theirs] =
            [&world.trace, &naive.trace].map(|trace| &trace[from..trace.len().min(from + 16)]);
        assert_eq!(ours, theirs, "seed {seed}, round {round}");
        assert_eq!(real.len(), naive.len(), "seed {seed}, round {round}");
        operations += 1 + world.trace.len();
        world.trace.clear();
        naive.trace.clear();
    }
    operations
}

#[test]
fn a_started_script_can_resume_one_whose_turn_in_the_phase_is_yet_to_come() {
    assert!(play(7265) > 0);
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
