//! Save files, in which each `Entity` is mapped to the world that loads them.

use bevy_ecs::entity::{EntityHashMap, SceneEntityMapper};
use bevy_ecs::prelude::*;
use coroutine_runtime::{LoadError, Refused, Registry, Save};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::bridges::{AsEvent, AsMessage, make_known};
use crate::owners::{adopt, entity_owners};
use crate::plugin::{settled, with_scheduler};

/// What saves may hold. Insert it as a resource.
#[derive(Resource, Debug, Default)]
pub struct CoroutineRegistry(pub Registry<World>);

impl CoroutineRegistry {
    /// Lets saves hold messages of this type that a script has yet to read, and subscriptions to it.
    #[must_use]
    pub fn add_message<M: Message + Clone + Serialize + DeserializeOwned>(self, key: &str) -> Self {
        make_known::<AsMessage, M>();
        Self(self.0.add_event::<M>(key))
    }

    /// The same for an event.
    #[must_use]
    pub fn add_event<E: Event + Clone + Serialize + DeserializeOwned>(self, key: &str) -> Self {
        make_known::<AsEvent, E>();
        Self(self.0.add_event::<E>(key))
    }
}

/// The coroutines of a world, ready for any serde format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedCoroutines {
    scheduler: Save,
    /// The owners that are entities.
    entities: Vec<coroutine_runtime::Owner>,
}

/// Saves and loads the coroutines of a `World` that has a [`CoroutineRegistry`].
///
/// In a coroutine, or an observer that it triggers, call these through
/// [`after_coroutines`](crate::CoroutineCommands::after_coroutines).
pub trait SaveCoroutines {
    /// Saves them, with all that commands have asked for so far.
    ///
    /// # Errors
    ///
    /// If a coroutine or an unread message is not in the registry, or could not be loaded again.
    fn save_coroutines(&mut self) -> Result<SavedCoroutines>;

    /// Replaces them, after the entities have been loaded. Gives those that no longer fit their code.
    ///
    /// `entities` maps saved entities to this world's, as it does for a scene. Any other becomes
    /// one that is dead, and the coroutines that it owned are stopped.
    ///
    /// # Errors
    ///
    /// If the save is damaged. Nothing has changed then.
    fn load_coroutines(
        &mut self,
        saved: &SavedCoroutines,
        entities: &mut EntityHashMap<Entity>,
    ) -> Result<Vec<Refused>, LoadError>;
}

fn registry(world: &World) -> &Registry<World> {
    &world.get_resource::<CoroutineRegistry>().expect("insert a `CoroutineRegistry`").0
}

impl SaveCoroutines for World {
    fn save_coroutines(&mut self) -> Result<SavedCoroutines> {
        settled(self, |scheduler, world| {
            let entities = entity_owners(scheduler, world);
            Ok(SavedCoroutines {
                scheduler: registry(world).save(&scheduler.snapshot()?)?,
                entities,
            })
        })
    }

    fn load_coroutines(
        &mut self,
        saved: &SavedCoroutines,
        entities: &mut EntityHashMap<Entity>,
    ) -> Result<Vec<Refused>, LoadError> {
        let (snapshot, refused, owners) =
            SceneEntityMapper::world_scope(entities, self, |world, mapper| {
                let mut map = |bits| {
                    Entity::try_from_bits(bits)
                        .map_or(bits, |saved| mapper.get_mapped(saved).to_bits())
                };
                let is_entity = |owner| saved.entities.binary_search(&owner).is_ok();
                let (snapshot, refused) = registry(world).open_with_ids::<Entity>(
                    &saved.scheduler,
                    is_entity,
                    &mut map,
                )?;
                let owners =
                    saved.entities.iter().map(|owner| coroutine_runtime::Owner(map(owner.0)));
                Ok::<_, LoadError>((snapshot, refused, owners.collect::<Vec<_>>()))
            })?;
        with_scheduler(self, |scheduler, world| {
            scheduler.restore(&snapshot);
            adopt(scheduler, world, &owners);
        });
        Ok(refused)
    }
}
