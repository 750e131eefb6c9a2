//! How coroutines end, and what is reported when they end badly.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;
use core::fmt;

use crate::ids::{CoroutineId, Owner};

/// How a coroutine ended. See [`ended`](crate::ended).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Ending {
    /// It returned.
    Completed,
    /// It returned an `Err`.
    Failed,
    /// It was stopped.
    Stopped,
    /// It panicked.
    Panicked,
    /// It ended before the wait began, and at least 256 others have ended badly since.
    Forgotten,
}

/// A panic, or an `Err` that a spawned coroutine returned.
/// See [`Scheduler::set_fault_handler`](crate::Scheduler::set_fault_handler).
#[derive(Debug, thiserror::Error)]
#[error("coroutine `{function}` ({id:?}{}) {cause}", name.as_ref().map(|name| alloc::format!(", {name:?}")).unwrap_or_default())]
#[non_exhaustive]
pub struct Fault {
    /// The coroutine.
    pub id: CoroutineId,
    /// The function that was spawned, or the one that [`Frame::report`](crate::Frame::report) names.
    pub function: &'static str,
    /// The name that it was spawned with, unless it had already been stopped.
    pub name: Option<String>,
    /// Its owner, likewise.
    pub owner: Option<Owner>,
    /// What happened.
    pub cause: Cause,
}

/// What went wrong in a [`Fault`].
#[derive(Debug)]
pub enum Cause {
    /// It panicked with this payload, in its body, a `defer!` or a destructor.
    Panic(Box<dyn Any + Send>),
    /// It returned an `Err`, shown here as by `Debug`.
    Error(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => write!(f, "failed: {error}"),
            Self::Panic(payload) => {
                let owned = || payload.downcast_ref::<String>().map(String::as_str);
                write!(
                    f,
                    "panicked: {}",
                    payload.downcast_ref().copied().or_else(owned).unwrap_or("no message")
                )
            }
        }
    }
}
