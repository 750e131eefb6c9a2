//! Control through `Commands`. The scheduler is out of the world while it runs, so each command
//! leaves an order, which the scheduler carries out before it next resumes anything.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_runtime::{CoroutineId, Frame, Owner, Script, Signal, Tags, Target};

type Order = Box<dyn FnOnce(&mut Frame<World>) + Send>;

/// The mutex is never locked. It only makes the resource `Sync`.
#[derive(Resource, Default)]
pub(crate) struct Orders(Mutex<Vec<Order>>);

impl Orders {
    pub fn leave(&mut self, order: impl FnOnce(&mut Frame<World>) + Send + 'static) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).push(Box::new(order));
    }

    pub fn carry_out(world: &mut World, frame: &mut Frame<World>) {
        // The commands that a coroutine has queued with `world.commands()`.
        world.flush();
        let Some(mut orders) = world.get_resource_mut::<Self>() else { return };
        let orders =
            orders.bypass_change_detection().0.get_mut().unwrap_or_else(PoisonError::into_inner);
        orders.drain(..).for_each(|order| order(frame));
    }
}

fn orders(world: &mut World) -> Mut<'_, Orders> {
    world.get_resource_mut().expect("add `CoroutinePlugin` to the app")
}

/// The coroutines that a command applies to: an id, a name, an entity, or an entity and a name.
#[derive(Clone, Debug, Default)]
pub struct Which {
    id: Option<CoroutineId>,
    name: Option<String>,
    entity: Option<Entity>,
}

impl Which {
    fn target(&self) -> Target<'_> {
        let tags = Tags { name: self.name.as_deref(), owner: self.entity.map(owner) };
        self.id.map_or(Target::Tagged(tags), Target::Id)
    }
}

impl From<CoroutineId> for Which {
    fn from(id: CoroutineId) -> Self {
        Self { id: Some(id), ..Self::default() }
    }
}

impl From<&str> for Which {
    fn from(name: &str) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }
}

impl From<Entity> for Which {
    fn from(entity: Entity) -> Self {
        Self { entity: Some(entity), ..Self::default() }
    }
}

impl From<(Entity, &str)> for Which {
    fn from((entity, name): (Entity, &str)) -> Self {
        Self { entity: Some(entity), ..name.into() }
    }
}

fn owner(entity: Entity) -> Owner {
    Owner(entity.to_bits())
}

#[derive(Component)]
#[component(on_remove = check_owner)]
struct OwnsCoroutines;

/// `clear` and `retain` take the marker off too, from an entity that lives on.
fn check_owner(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().queue(move |world: &mut World| {
        if bind_to_entity(world, entity).is_none()
            && let Some(mut orders) = world.get_resource_mut::<Orders>()
        {
            orders.leave(move |frame| frame.stop(owner(entity)));
        }
    });
}

/// The owner to spawn with, as in `frame.spawn_as(owner, …)`, so that despawning `entity` stops the
/// coroutine. `None` if it is despawned already.
pub fn bind_to_entity(world: &mut World, entity: Entity) -> Option<Owner> {
    world.get_entity_mut(entity).ok()?.insert_if_new(OwnsCoroutines);
    Some(owner(entity))
}

/// Starts and stops coroutines from a system. One that is started in `Update` or before first runs
/// in the same frame.
pub trait CoroutineCommands {
    /// Does anything that a coroutine's frame can.
    fn with_frame(&mut self, order: impl FnOnce(&mut Frame<World>) + Send + 'static);

    /// Starts a coroutine.
    fn start_coroutine(&mut self, machine: impl Script<World> + Send + 'static) {
        self.with_frame(|frame| _ = frame.spawn(machine));
    }

    /// Starts one with a name, in place of any that has it.
    fn restart_coroutine(
        &mut self,
        name: impl Into<String>,
        machine: impl Script<World> + Send + 'static,
    ) {
        let name = name.into();
        self.with_frame(move |frame| _ = frame.restart(&name, machine));
    }

    /// Stops coroutines, and so runs their `defer!`s.
    fn stop_coroutines(&mut self, which: impl Into<Which>) {
        let which = which.into();
        self.with_frame(move |frame| frame.stop(which.target()));
    }

    /// Pauses coroutines.
    fn pause_coroutines(&mut self, which: impl Into<Which>) {
        let which = which.into();
        self.with_frame(move |frame| frame.pause(which.target()));
    }

    /// Ends their pause.
    fn resume_coroutines(&mut self, which: impl Into<Which>) {
        let which = which.into();
        self.with_frame(move |frame| frame.resume(which.target()));
    }

    /// Wakes all that wait on `signal`.
    fn fire_signal(&mut self, signal: Signal) {
        self.with_frame(move |frame| frame.fire(signal));
    }
}

impl CoroutineCommands for Commands<'_, '_> {
    fn with_frame(&mut self, order: impl FnOnce(&mut Frame<World>) + Send + 'static) {
        self.queue(|world: &mut World| orders(world).leave(order));
    }
}

/// Starts coroutines that belong to an entity. Its despawn stops them before they can run again.
/// Their `defer!`s run after it, so they find the entity gone. On a despawned one, nothing starts.
pub trait EntityCoroutineCommands {
    /// Starts a coroutine.
    fn start_coroutine(&mut self, machine: impl Script<World> + Send + 'static) -> &mut Self;

    /// Starts one with a name, in place of any of this entity's that has it.
    fn restart_coroutine(
        &mut self,
        name: impl Into<String>,
        machine: impl Script<World> + Send + 'static,
    ) -> &mut Self;
}

fn order_for(
    entity: &mut EntityCommands,
    order: impl FnOnce(&mut Frame<World>, Owner) + Send + 'static,
) {
    let id = entity.id();
    entity.commands().queue(move |world: &mut World| {
        if let Some(owner) = bind_to_entity(world, id) {
            orders(world).leave(move |frame| order(frame, owner));
        }
    });
}

impl EntityCoroutineCommands for EntityCommands<'_> {
    fn start_coroutine(&mut self, machine: impl Script<World> + Send + 'static) -> &mut Self {
        order_for(self, |frame, owner| _ = frame.spawn_as(owner, machine));
        self
    }

    fn restart_coroutine(
        &mut self,
        name: impl Into<String>,
        machine: impl Script<World> + Send + 'static,
    ) -> &mut Self {
        let name = name.into();
        order_for(self, move |frame, owner| _ = frame.restart((owner, name.as_str()), machine));
        self
    }
}
