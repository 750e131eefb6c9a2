//! What an exclusive system can ask of the coroutines at once: results and snapshots.

use bevy_ecs::prelude::*;
use coroutine_runtime::{Ending, Owner, ResultHandle, Script, SyncSnapshot, ThreadSafe};

use crate::bridges::Bridges;
use crate::commands::CoroutineCommands;
use crate::owners::{adopt, bind_to_entity, entity_owners};
use crate::plugin::{settled, with_scheduler};

/// The coroutines of a world at one moment. It is `Send + Sync`, so a resource can hold it.
#[derive(Clone, Debug)]
pub struct CoroutineSnapshot {
    scheduler: SyncSnapshot<World>,
    /// The owners that are entities.
    entities: Vec<Owner>,
}

impl CoroutineSnapshot {
    /// For the runtime's `Registry`, which can take a checksum of it.
    #[must_use]
    pub fn scheduler(&self) -> &SyncSnapshot<World> {
        &self.scheduler
    }
}

/// These panic in a coroutine, which has its `#[frame]` and
/// [`after_coroutines`](crate::CoroutineCommands::after_coroutines) instead.
pub trait WorldCoroutines {
    /// Starts a coroutine that belongs to `owner`, if any, and gives a handle for what it returns.
    /// `None` if that entity is despawned already.
    fn start_coroutine_for_result<M>(
        &mut self,
        owner: Option<Entity>,
        machine: M,
    ) -> Option<ResultHandle<M::Output>>
    where
        M: Script<World, Output: Clone> + 'static;

    /// What it has returned, or else how it ended. `None` while it is running.
    fn take_coroutine_result<T: 'static>(
        &mut self,
        handle: &ResultHandle<T>,
    ) -> Option<Result<T, Ending>>;

    /// Copies the coroutines, with all that commands have asked for and the messages that are unread.
    ///
    /// # Errors
    ///
    /// If a coroutine is not `Clone`, or it or an unread message is not among `types`.
    fn snapshot_coroutines(&mut self, types: &ThreadSafe) -> Result<CoroutineSnapshot>;

    /// Goes back to `snapshot`, after the entities have. What commands have asked for is forgotten,
    /// and a coroutine whose entity is gone is stopped.
    fn restore_coroutines(&mut self, snapshot: &CoroutineSnapshot);
}

impl WorldCoroutines for World {
    fn start_coroutine_for_result<M>(
        &mut self,
        owner: Option<Entity>,
        machine: M,
    ) -> Option<ResultHandle<M::Output>>
    where
        M: Script<World, Output: Clone> + 'static,
    {
        let listen = Bridges::listen_early::<M>(self);
        let handle = settled(self, |scheduler, world| match owner {
            Some(entity) => {
                Some(scheduler.spawn_for_result_as(bind_to_entity(world, entity)?, machine))
            }
            None => Some(scheduler.spawn_for_result(machine)),
        })?;
        let id = handle.id();
        self.with_frame(move |frame| listen(frame, id));
        Some(handle)
    }

    fn take_coroutine_result<T: 'static>(
        &mut self,
        handle: &ResultHandle<T>,
    ) -> Option<Result<T, Ending>> {
        settled(self, |scheduler, _| scheduler.take_result(handle))
    }

    fn snapshot_coroutines(&mut self, types: &ThreadSafe) -> Result<CoroutineSnapshot> {
        settled(self, |scheduler, world| {
            let entities = entity_owners(scheduler, world);
            Ok(CoroutineSnapshot { scheduler: types.check(scheduler.snapshot()?)?, entities })
        })
    }

    fn restore_coroutines(&mut self, snapshot: &CoroutineSnapshot) {
        with_scheduler(self, |scheduler, world| {
            scheduler.restore(&snapshot.scheduler);
            adopt(scheduler, world, &snapshot.entities);
        });
    }
}
