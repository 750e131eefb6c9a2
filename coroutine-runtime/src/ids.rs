//! How coroutines and signals are named.

use alloc::string::String;
use core::fmt;

/// Identifies one coroutine of one scheduler. It is never issued for another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct CoroutineId(#[cfg_attr(feature = "serde", serde(with = "crate::big"))] pub(crate) u64);

impl CoroutineId {
    pub(crate) const MAX_SERIAL: u64 = (1 << 48) - 1;

    pub(crate) fn new(serial: u64, lane: u16) -> Self {
        Self(serial << 16 | u64::from(lane))
    }

    /// Its place in spawn order.
    pub(crate) fn serial(self) -> u64 {
        self.0 >> 16
    }

    pub(crate) fn lane(self) -> u16 {
        self.0 as u16
    }
}

impl fmt::Debug for CoroutineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.serial())
    }
}

/// Something to wait for, with [`Wait::signal`](crate::Wait::signal).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Signal(pub(crate) u64);

/// One of the pauses that stack. See [`Scheduler::hold`](crate::Scheduler::hold).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[must_use = "they stay paused until this is given to `release`"]
pub struct Hold(pub(crate) u64);

/// What a coroutine belongs to, such as an entity's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Owner(#[cfg_attr(feature = "serde", serde(with = "crate::big"))] pub u64);

/// The name and the owner to give a new coroutine. A `&str`, an [`Owner`] or a pair converts to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tags<'a> {
    /// Any number of coroutines can share a name.
    pub name: Option<&'a str>,
    /// Any number can share an owner too.
    pub owner: Option<Owner>,
}

impl<'a> From<&'a str> for Tags<'a> {
    fn from(name: &'a str) -> Self {
        Self { name: Some(name), owner: None }
    }
}

impl<'a> From<&'a String> for Tags<'a> {
    fn from(name: &'a String) -> Self {
        name.as_str().into()
    }
}

impl From<Owner> for Tags<'_> {
    fn from(owner: Owner) -> Self {
        Self { name: None, owner: Some(owner) }
    }
}

impl<'a> From<(Owner, &'a str)> for Tags<'a> {
    fn from((owner, name): (Owner, &'a str)) -> Self {
        Self { name: Some(name), owner: Some(owner) }
    }
}

/// The coroutines that a call applies to. A [`CoroutineId`] or anything that makes [`Tags`] converts to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// This one.
    Id(CoroutineId),
    /// All that have each of the tags that is set. If neither is, none.
    Tagged(Tags<'a>),
}

impl From<CoroutineId> for Target<'_> {
    fn from(id: CoroutineId) -> Self {
        Self::Id(id)
    }
}

impl<'a, T: Into<Tags<'a>>> From<T> for Target<'a> {
    fn from(tags: T) -> Self {
        Self::Tagged(tags.into())
    }
}
