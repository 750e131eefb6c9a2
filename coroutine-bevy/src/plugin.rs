//! Maps Bevy's schedules and clocks to the scheduler's.

use bevy_app::{
    App, AppExit, FixedUpdate, Last, MainScheduleOrder, OnAppExitSystems, Plugin, Update,
};
use bevy_ecs::error::ErrorContext;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Fixed, Real, Time, Virtual};
use coroutine_runtime::{Fault, Owner, Scheduler};

use crate::orders::{Orders, bind_to_entity};
use crate::waits::Bridges;

/// The whole set-up. It needs Bevy's `TimePlugin`, which `DefaultPlugins` and `MinimalPlugins` have.
///
/// | Bevy | Coroutines |
/// | --- | --- |
/// | [`TickCoroutines`], just after `Update` | The tick. Game time is `Time<Virtual>`, with its speed and pause, times the scheduler's own scale. Real time is `Time<Real>` |
/// | `FixedUpdate` | `Wait::fixed_update()` |
/// | `Last` | `Wait::end_of_frame()`, and on `AppExit` all pending `defer!`s |
pub struct CoroutinePlugin;

/// The schedule in which coroutines are ticked.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct TickCoroutines;

/// The systems that resume coroutines, for ordering others around them.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct CoroutineSystems;

/// Empty while the scheduler is lent out.
struct Parked(Option<Scheduler<World>>);

/// They go to Bevy's error handler only after the pass, as that may panic.
#[derive(Resource, Default)]
struct Faults(Vec<String>);

impl Plugin for CoroutinePlugin {
    fn build(&self, app: &mut App) {
        let mut scheduler = Scheduler::new();
        scheduler.set_step_hook(Orders::carry_out);
        scheduler.set_fault_handler(|world: &mut World, fault: Fault| {
            world.resource_mut::<Faults>().0.push(fault.to_string());
        });
        app.insert_non_send(Parked(Some(scheduler)))
            .init_resource::<Orders>()
            .init_resource::<Bridges>()
            .init_resource::<Faults>()
            .add_systems(TickCoroutines, tick.in_set(CoroutineSystems))
            .add_systems(FixedUpdate, fixed_tick.in_set(CoroutineSystems))
            .add_systems(Last, end_of_frame.in_set(CoroutineSystems))
            .add_systems(Last, shut_down.in_set(OnAppExitSystems).after(CoroutineSystems));
        app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Update, TickCoroutines);
    }
}

/// Lends out the scheduler, to inspect it, take a snapshot, or set a fault handler.
/// Commands that have been queued since the last tick have not reached it yet.
///
/// # Panics
///
/// Without [`CoroutinePlugin`], and inside a coroutine, which has its `#[frame]` instead.
pub fn with_scheduler<T>(
    world: &mut World,
    act: impl FnOnce(&mut Scheduler<World>, &mut World) -> T,
) -> T {
    lend(world, |scheduler, world| {
        let result = act(scheduler, world);
        // It may have restored coroutines that this world has never seen.
        Bridges::build_all_known(world);
        let entities = scheduler.owners().filter_map(|Owner(bits)| Entity::try_from_bits(bits));
        entities.for_each(|entity| _ = bind_to_entity(world, entity));
        result
    })
}

fn lend<T>(world: &mut World, act: impl FnOnce(&mut Scheduler<World>, &mut World) -> T) -> T {
    /// Puts it back even after a panic, which costs only the coroutine that panicked.
    struct Loan<'a>(Option<Scheduler<World>>, &'a mut World);
    impl Drop for Loan<'_> {
        fn drop(&mut self) {
            self.1.insert_non_send(Parked(self.0.take()));
        }
    }
    let mut parked = world.get_non_send_mut::<Parked>().expect("add `CoroutinePlugin` to the app");
    let scheduler =
        parked.0.take().expect("the scheduler is in use: in a coroutine, use its `#[frame]`");
    let mut loan = Loan(None, world);
    let result = act(loan.0.insert(scheduler), loan.1);
    drop(loan);
    for fault in std::mem::take(&mut world.resource_mut::<Faults>().0) {
        let context =
            ErrorContext::System { name: "coroutines".into(), last_run: world.change_tick() };
        world.fallback_error_handler()(fault.into(), context);
    }
    result
}

fn tick(world: &mut World) {
    let clocks = world.get_resource::<Time<Virtual>>().zip(world.get_resource::<Time<Real>>());
    let (game, real) = clocks
        .map(|(game, real)| (game.delta(), real.delta()))
        .expect("`CoroutinePlugin` needs Bevy's `TimePlugin`");
    Bridges::forward(world);
    lend(world, |scheduler, world| {
        scheduler.tick_with(world, game.mul_f64(scheduler.time_scale().into()), real);
    });
}

fn fixed_tick(world: &mut World) {
    let dt = world.resource::<Time<Fixed>>().delta();
    lend(world, |scheduler, world| scheduler.fixed_tick(world, dt));
}

fn end_of_frame(world: &mut World) {
    lend(world, |scheduler, world| scheduler.end_of_frame(world));
}

fn shut_down(world: &mut World) {
    if world.get_resource::<Messages<AppExit>>().is_some_and(|exits| !exits.is_empty()) {
        lend(world, |scheduler, world| scheduler.shutdown(world));
    }
}
