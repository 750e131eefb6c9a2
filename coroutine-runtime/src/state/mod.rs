//! All that a scheduler knows of its coroutines between calls, apart from their machines.
//!
//! Nothing in here runs a coroutine or knows the type of the world. A snapshot is a clone of it.

mod clock;
mod directing;
pub(crate) mod directions;
pub(crate) mod endings;
pub(crate) mod events;
#[cfg(feature = "serde")]
pub(crate) mod export;
pub(crate) mod functions;
pub(crate) mod listeners;
pub(crate) mod mail;
pub(crate) mod payloads;
pub(crate) mod record;
pub(crate) mod results;
pub(crate) mod scopes;
pub(crate) mod tags;
pub(crate) mod tasks;
pub(crate) mod timers;
pub(crate) mod whole;
