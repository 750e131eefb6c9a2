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

mod orders;
mod parts;
mod plugin;
mod waits;

pub use coroutine_runtime;
pub use orders::{CoroutineCommands, EntityCoroutineCommands, Which, bind_to_entity};
pub use parts::ComponentOf;
pub use plugin::{CoroutinePlugin, CoroutineSystems, TickCoroutines, with_scheduler};
pub use waits::{Next, next_event, next_message};

/// This crate's names and those of `coroutine_runtime::prelude`.
pub mod prelude {
    pub use coroutine_runtime::prelude::*;

    pub use crate::{
        ComponentOf, CoroutineCommands, CoroutinePlugin, EntityCoroutineCommands, bind_to_entity,
        next_event, next_message,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
mod manual {}
