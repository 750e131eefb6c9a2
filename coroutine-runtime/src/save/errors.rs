//! Why a game could not be saved or loaded.

use alloc::string::String;

use crate::ids::{CoroutineId, Owner};

/// A snapshot could not be saved.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// A running coroutine's function is not in the registry.
    #[error("cannot save coroutine `{0}`, as it could not be loaded again: add it to the registry")]
    Unregistered(&'static str),
    /// The type of an undelivered event is not.
    #[error(
        "cannot save an event of type `{0}`, as it could not be loaded again: add it to the registry with `add_event`"
    )]
    UnregisteredEvent(&'static str),
    /// The type of a [result](crate::ResultHandle) is not.
    #[error(
        "cannot save a result of type `{0}`, as it could not be loaded again: add it to the registry with `add_event`"
    )]
    UnregisteredResult(&'static str),
    /// A local or an event did not survive being written and read back.
    #[error("cannot save `{0}`, as it could not be loaded again: {1}")]
    Unwritable(&'static str, String),
}

/// A save could not be loaded. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The deserializer failed, or the save is of a later format.
    #[error("cannot read the save: {0}")]
    Unreadable(String),
    /// It has been edited or damaged.
    #[error("the save is corrupt: {0}")]
    Corrupt(&'static str),
    /// A coroutine in it does not fit this program.
    #[error(transparent)]
    Refused(#[from] Refused),
}

/// A saved coroutine that does not fit this program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot load coroutine `{key}` ({id:?}): {reason}")]
#[non_exhaustive]
pub struct Refused {
    /// The id that it had.
    pub id: CoroutineId,
    /// Its key in the registry.
    pub key: String,
    /// The name that it was spawned with.
    pub name: Option<String>,
    /// Its owner.
    pub owner: Option<Owner>,
    /// Why it does not fit.
    pub reason: String,
    /// Whether [`Registry::open_lenient`](crate::Registry::open_lenient) has started it afresh or from a checkpoint, rather than left it out.
    pub restarted: bool,
    /// Whether it had a `defer!` pending, which will not run. A save of format 1 cannot tell, so
    /// this is true for all of its coroutines.
    pub had_clean_up: bool,
}
