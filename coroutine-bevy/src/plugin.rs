//! Maps Bevy's schedules and clocks to the scheduler's.

use std::time::Duration;

use bevy_app::{
    App, AppExit, FixedUpdate, Last, MainScheduleOrder, OnAppExitSystems, Plugin, Update,
};
use bevy_ecs::error::ErrorContext;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Fixed, Real, Time, Virtual};
use coroutine_runtime::{Fault, Owner, Scheduler};

use crate::bridges::Bridges;
use crate::changes::{LastTick, LikeASystem, since_last_tick};
use crate::orders::Orders;
use crate::owners::{self, bind_to_entity, hold_disabled};

/// The whole set-up. It needs Bevy's `TimePlugin`, which `DefaultPlugins` and `MinimalPlugins` have.
///
/// | Bevy | Coroutines |
/// | --- | --- |
/// | [`TickCoroutines`], just after `Update` | The tick. Game time is `Time<Virtual>`, with its speed and pause, times the scheduler's own scale. Real time is `Time<Real>` |
/// | `FixedUpdate` | `Wait::fixed_update()` |
/// | `Last` | `Wait::end_of_frame()`, and on `AppExit` all pending `defer!`s |
#[derive(Clone, Copy, Debug, Default)]
pub struct CoroutinePlugin;

impl CoroutinePlugin {
    /// The plugin for a schedule of your own, such as one that is rolled back. Each run of it is a
    /// tick on the generic `Time`, and is followed by `Wait::fixed_update()` and
    /// `Wait::end_of_frame()`.
    pub fn in_schedule(schedule: impl ScheduleLabel) -> impl Plugin {
        InSchedule(schedule.intern())
    }
}

struct InSchedule(InternedScheduleLabel);

/// The schedule in which coroutines are ticked.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct TickCoroutines;

/// The systems that resume coroutines, for ordering others around them.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct CoroutineSystems;

/// Empty while the scheduler is lent out.
struct Parked(Option<Scheduler<World>>);

/// What waits for the scheduler to come back.
#[derive(Default)]
struct Postponed(Vec<Box<Act>>);

type Act = dyn FnOnce(&mut World);

/// They go to Bevy's error handler only after the pass, as that may panic.
#[derive(Resource, Default)]
struct Faults(Vec<String>);

fn set_up(app: &mut App) -> &mut App {
    let mut scheduler = Scheduler::new();
    scheduler.set_step_hook(Orders::carry_out);
    scheduler.set_step_wrapper::<LikeASystem>();
    scheduler.set_fault_handler(|world: &mut World, fault: Fault| {
        world.resource_mut::<Faults>().0.push(fault.to_string());
    });
    owners::set_up(app.world_mut(), &mut scheduler);
    app.insert_non_send(Parked(Some(scheduler)))
        .insert_non_send(Postponed::default())
        .init_resource::<Orders>()
        .init_resource::<Bridges>()
        .init_resource::<Faults>()
        .init_resource::<LastTick>()
        .add_systems(Last, shut_down.in_set(OnAppExitSystems).after(CoroutineSystems))
}

impl Plugin for CoroutinePlugin {
    fn build(&self, app: &mut App) {
        set_up(app)
            .add_systems(TickCoroutines, tick.in_set(CoroutineSystems))
            .add_systems(FixedUpdate, fixed_tick.in_set(CoroutineSystems))
            .add_systems(Last, end_of_frame.in_set(CoroutineSystems));
        app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Update, TickCoroutines);
    }
}

impl Plugin for InSchedule {
    fn build(&self, app: &mut App) {
        set_up(app).add_systems(self.0, whole_frame.in_set(CoroutineSystems));
    }
}

pub(crate) fn when_parked(world: &mut World, act: impl FnOnce(&mut World) + 'static) {
    if world.get_non_send::<Parked>().is_some_and(|parked| parked.0.is_none()) {
        world.non_send_mut::<Postponed>().0.push(Box::new(act));
    } else {
        act(world);
    }
}

/// Lends out a scheduler that has been given all orders and messages, so that none is outside it.
pub(crate) fn settled<T>(
    world: &mut World,
    act: impl FnOnce(&mut Scheduler<World>, &mut World) -> T,
) -> T {
    lend(world, |scheduler, world| {
        Bridges::forward(world);
        scheduler.run_step_hook(world);
        act(scheduler, world)
    })
}

/// Lends out the scheduler, to inspect it, take a snapshot, or set a fault handler.
/// It has been given all commands and messages so far.
///
/// # Panics
///
/// Without [`CoroutinePlugin`], and inside a coroutine, which has its `#[frame]` instead.
pub fn with_scheduler<T>(
    world: &mut World,
    act: impl FnOnce(&mut Scheduler<World>, &mut World) -> T,
) -> T {
    settled(world, |scheduler, world| {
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
    std::mem::take(&mut world.non_send_mut::<Postponed>().0).into_iter().for_each(|act| act(world));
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
    tick_by(world, game, real);
}

fn tick_by(world: &mut World, game: Duration, real: Duration) {
    Bridges::forward(world);
    pass(world, |scheduler, world| {
        let game = game.mul_f64(scheduler.time_scale().into());
        since_last_tick(world, |world| scheduler.tick_with(world, game, real));
    });
}

fn pass(world: &mut World, resume: impl FnOnce(&mut Scheduler<World>, &mut World)) {
    lend(world, |scheduler, world| {
        hold_disabled(scheduler, world);
        resume(scheduler, world);
    });
}

fn whole_frame(world: &mut World) {
    let dt = world.get_resource::<Time>().expect("`CoroutinePlugin` needs a `Time`").delta();
    tick_by(world, dt, dt);
    pass(world, |scheduler, world| scheduler.fixed_tick(world, dt));
    end_of_frame(world);
}

fn fixed_tick(world: &mut World) {
    let dt = world.resource::<Time<Fixed>>().delta();
    pass(world, |scheduler, world| scheduler.fixed_tick(world, dt));
}

fn end_of_frame(world: &mut World) {
    pass(world, |scheduler, world| scheduler.end_of_frame(world));
}

fn shut_down(world: &mut World) {
    if world.get_resource::<Messages<AppExit>>().is_some_and(|exits| !exits.is_empty()) {
        lend(world, |scheduler, world| scheduler.shutdown(world));
    }
}
