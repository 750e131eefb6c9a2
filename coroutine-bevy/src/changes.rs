//! Gives each coroutine a change tick of its own, as each system has, so that `is_changed()` tells
//! it of all that has happened since its last step.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use coroutine_runtime::StepWrapper;

use crate::orders::Orders;

pub(crate) struct LikeASystem;

impl StepWrapper<World> for LikeASystem {
    #[inline(always)]
    fn wrap(world: &mut World, last_run: &mut Option<u32>, step: impl FnOnce(&mut World)) -> bool {
        world.last_change_tick_scope(last_run.map_or(world.last_change_tick(), Tick::new), step);
        *last_run = Some(world.increment_change_tick().get());
        // The commands that it has queued with `world.commands()`.
        world.flush();
        Orders::may_be_pending()
    }
}

/// The change tick just before the scheduler's last tick.
#[derive(Resource, Default)]
pub(crate) struct LastTick(Option<Tick>);

/// Runs a tick. A coroutine that has no change tick yet may have been started inside the last one.
pub(crate) fn since_last_tick(world: &mut World, tick: impl FnOnce(&mut World)) {
    let now = world.increment_change_tick();
    let before = world.resource_mut::<LastTick>().0.replace(now);
    world.last_change_tick_scope(before.unwrap_or(world.last_change_tick()), tick);
}
