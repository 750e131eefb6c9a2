//! Runs coroutines in a Bevy app.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use coroutine_bevy::prelude::*;
//!
//! #[co::coroutine]
//! fn expire(#[context] world: &mut World, entity: Entity) {
//!     yield_!(Wait::seconds(2.0));
//!     world.despawn(entity);
//! }
//!
//! fn fire(mut commands: Commands) {
//!     let bullet = commands.spawn_empty().id();
//!     commands.entity(bullet).start_coroutine(expire(bullet));
//! }
//!
//! App::new().add_plugins((bevy_time::TimePlugin, CoroutinePlugin)).add_systems(Update, fire).update();
//! ```

mod bridges;
mod changes;
mod commands;
mod orders;
mod owners;
mod parts;
mod plugin;
#[cfg(feature = "serde")]
mod saving;
mod waits;
mod world;

pub use commands::{CoroutineCommands, EntityCoroutineCommands, Which};
pub use coroutine_runtime;
pub use owners::bind_to_entity;
pub use parts::ComponentOf;
pub use plugin::{CoroutinePlugin, CoroutineSystems, TickCoroutines, with_scheduler};
#[cfg(feature = "serde")]
pub use saving::{CoroutineRegistry, SaveCoroutines, SavedCoroutines};
pub use waits::{
    Next, component_added, despawned, events, messages, next_event, next_event_of, next_message,
};
pub use world::{CoroutineSnapshot, WorldCoroutines};

/// This crate's names and those of `coroutine_runtime::prelude`.
pub mod prelude {
    pub use coroutine_runtime::prelude::*;

    pub use crate::{
        ComponentOf, CoroutineCommands, CoroutinePlugin, EntityCoroutineCommands, WorldCoroutines,
        bind_to_entity, component_added, despawned, events, messages, next_event, next_event_of,
        next_message,
    };
    #[cfg(feature = "serde")]
    pub use crate::{CoroutineRegistry, SaveCoroutines};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
mod manual {}
