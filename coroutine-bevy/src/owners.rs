//! Entities that own coroutines. Those stop when it is despawned, and wait while it is disabled.

use std::sync::mpsc::{Sender, channel};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_runtime::{Owner, Scheduler};

use crate::orders::Orders;

pub(crate) fn owner(entity: Entity) -> Owner {
    Owner(entity.to_bits())
}

#[derive(Component)]
#[component(on_remove = check_owner)]
struct OwnsCoroutines;

/// Tells the scheduler of a despawn while a coroutine is running, so that its other branches do not.
#[derive(Resource)]
struct Despawns(Sender<Owner>);

/// The owners that are disabled. It is read before each pass.
#[derive(Resource)]
struct DisabledOwners(QueryState<Entity, (With<OwnsCoroutines>, With<Disabled>)>);

pub(crate) fn set_up(world: &mut World, scheduler: &mut Scheduler<World>) {
    let (sender, despawns) = channel();
    scheduler.set_gone_owners(move || despawns.try_recv().ok());
    let disabled = DisabledOwners(world.query_filtered());
    world.insert_resource(disabled);
    world.insert_resource(Despawns(sender));
}

/// `clear` and `retain` take the marker off too, from an entity that lives on.
fn check_owner(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().queue(move |world: &mut World| {
        if bind_to_entity(world, entity).is_none()
            && let Some(despawns) = world.get_resource::<Despawns>()
        {
            _ = despawns.0.send(owner(entity));
            world.resource_mut::<Orders>().leave(move |frame| frame.stop(owner(entity)));
        }
    });
}

/// The owner to spawn with, as in `frame.spawn_as(owner, …)`, so that despawning `entity` stops the
/// coroutine. `None` if it is despawned already.
pub fn bind_to_entity(world: &mut World, entity: Entity) -> Option<Owner> {
    world.get_entity_mut(entity).ok()?.insert_if_new(OwnsCoroutines);
    Some(owner(entity))
}

pub(crate) fn hold_disabled(scheduler: &mut Scheduler<World>, world: &mut World) {
    world.resource_scope(|world, mut disabled: Mut<DisabledOwners>| {
        scheduler.set_disabled_owners(disabled.0.iter(world).map(owner));
    });
}

/// Those owners that are entities of `world`, in order. A game may have others of its own.
pub(crate) fn entity_owners(scheduler: &Scheduler<World>, world: &World) -> Vec<Owner> {
    let is_bound = |entity| world.get::<OwnsCoroutines>(entity).is_some();
    let mut owners: Vec<_> = scheduler
        .owners()
        .filter(|owner| Entity::try_from_bits(owner.0).is_some_and(is_bound))
        .collect();
    owners.sort_unstable();
    owners
}

/// After a restore: stops the coroutines of those of `entities` that `world` does not have.
pub(crate) fn adopt(scheduler: &mut Scheduler<World>, world: &mut World, entities: &[Owner]) {
    for &owner in entities {
        if Entity::try_from_bits(owner.0).and_then(|entity| bind_to_entity(world, entity)).is_none()
        {
            scheduler.stop(owner);
        }
    }
}
