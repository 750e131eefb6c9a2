//! Control through `Commands` and the `World`.

use bevy_ecs::prelude::*;
use coroutine_runtime::{CoroutineId, Frame, Owner, Script, Signal, Tags, Target};

use crate::bridges::Bridges;
use crate::orders::Orders;
use crate::owners::{bind_to_entity, owner};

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

/// Starts and stops coroutines from a system. One that is started in `Update` or before first runs
/// in the same frame, and hears the messages and events that have come since its command was applied.
pub trait CoroutineCommands {
    /// Runs `command` when this applies commands.
    #[doc(hidden)]
    fn on_world(&mut self, command: impl FnOnce(&mut World) + Send + 'static);

    /// Does anything that a coroutine's frame can.
    fn with_frame(&mut self, order: impl FnOnce(&mut Frame<World>) + Send + 'static) {
        self.on_world(|world| {
            world
                .get_resource_mut::<Orders>()
                .expect("add `CoroutinePlugin` to the app")
                .leave(order)
        });
    }

    /// Runs `act` as soon as no coroutine is running: at once, or else when the tick is over.
    /// That is how a coroutine, or an observer that it triggers, saves the game.
    fn after_coroutines(&mut self, act: impl FnOnce(&mut World) + Send + 'static) {
        self.on_world(|world| crate::plugin::when_parked(world, act));
    }

    /// Starts a coroutine.
    fn start_coroutine(&mut self, machine: impl Script<World> + Send + 'static) {
        self.on_world(|world| start(world, None, None, machine));
    }

    /// Starts one with a name, in place of any that has it.
    fn restart_coroutine(
        &mut self,
        name: impl Into<String>,
        machine: impl Script<World> + Send + 'static,
    ) {
        let name = name.into();
        self.on_world(|world| start(world, None, Some(name), machine));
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
    fn on_world(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.queue(command);
    }
}

impl CoroutineCommands for World {
    fn on_world(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        command(self);
    }
}

/// With a name, it takes the place of any that has the same name and owner.
fn start<M: Script<World> + Send + 'static>(
    world: &mut World,
    entity: Option<Entity>,
    name: Option<String>,
    machine: M,
) {
    let owner = entity.and_then(|entity| bind_to_entity(world, entity));
    if owner.is_some() != entity.is_some() {
        return;
    }
    let listen = Bridges::listen_early::<M>(world);
    world.with_frame(move |frame| {
        let tags = Tags { name: name.as_deref(), owner };
        let id = if name.is_some() {
            frame.restart(tags, machine)
        } else {
            frame.spawn_as(tags, machine)
        };
        listen(frame, id);
    });
}

/// Starts coroutines that belong to an entity. Its despawn stops them before they can run again.
/// Their `defer!`s run after it, so they find the entity gone. On a despawned one, nothing starts.
pub trait EntityCoroutineCommands {
    /// Runs `command` when this applies commands.
    #[doc(hidden)]
    fn on_entity(&mut self, command: impl FnOnce(&mut World, Entity) + Send + 'static);

    /// Does anything that a coroutine's frame can, with the entity as an owner.
    fn with_owner(&mut self, order: impl FnOnce(&mut Frame<World>, Owner) + Send + 'static) {
        self.on_entity(|world, entity| {
            if let Some(owner) = bind_to_entity(world, entity) {
                world.with_frame(move |frame| order(frame, owner));
            }
        });
    }

    /// Starts a coroutine.
    fn start_coroutine(&mut self, machine: impl Script<World> + Send + 'static) -> &mut Self {
        self.on_entity(|world, entity| start(world, Some(entity), None, machine));
        self
    }

    /// Starts one with a name, in place of any of this entity's that has it.
    fn restart_coroutine(
        &mut self,
        name: impl Into<String>,
        machine: impl Script<World> + Send + 'static,
    ) -> &mut Self {
        let name = name.into();
        self.on_entity(|world, entity| start(world, Some(entity), Some(name), machine));
        self
    }
}

impl EntityCoroutineCommands for EntityCommands<'_> {
    fn on_entity(&mut self, command: impl FnOnce(&mut World, Entity) + Send + 'static) {
        let entity = self.id();
        self.commands().queue(move |world: &mut World| command(world, entity));
    }
}

impl EntityCoroutineCommands for EntityWorldMut<'_> {
    fn on_entity(&mut self, command: impl FnOnce(&mut World, Entity) + Send + 'static) {
        let entity = self.id();
        self.world_scope(|world| command(world, entity));
    }
}
