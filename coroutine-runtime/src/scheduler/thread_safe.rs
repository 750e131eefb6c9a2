//! Snapshots that other threads may hold.

use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;
use core::ops::Deref;

use super::snapshot::Snapshot;
use crate::maker::Maker;

/// The coroutines, events and results that rustc has found to be `Send + Sync`.
///
/// A scheduler takes any others too. It is only asked of a snapshot that it holds none.
///
/// ```
/// # use coroutine_runtime::{ThreadSafe, prelude::*};
/// #[co::coroutine]
/// #[derive(Clone)]
/// fn idle(#[context] _: &mut ()) {
///     yield_!();
/// }
///
/// let mut scheduler = Scheduler::new();
/// scheduler.spawn(idle());
/// let snapshot = ThreadSafe::new().add(idle).check(scheduler.snapshot()?)?;
/// assert_eq!(std::thread::spawn(move || snapshot.len()).join().unwrap(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ThreadSafe(Vec<TypeId>);

/// A snapshot holds something that has not been added to the [`ThreadSafe`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot share a snapshot between threads: add `{0}` to the `ThreadSafe`")]
pub struct NotThreadSafe(
    /// The name of the coroutine, or the type of the key, the event or the result.
    pub &'static str,
);

impl ThreadSafe {
    /// One that knows no type.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the coroutines that are spawned from `function`. Inline children need no entry.
    #[must_use]
    #[allow(clippy::should_implement_trait, reason = "it is named as in `Registry`")]
    pub fn add<A, M: Send + Sync + 'static>(self, _function: impl Maker<A, Machine = M>) -> Self {
        self.add_event::<M>()
    }

    /// Adds undelivered events of type `T`, and results of it.
    #[must_use]
    pub fn add_event<T: Send + Sync + 'static>(mut self) -> Self {
        self.0.push(TypeId::of::<T>());
        self
    }

    /// Adds the key of a [`Part`](crate::Part). What the script of a part spawns needs that, and
    /// an entry for its function with no `on`.
    #[must_use]
    pub fn add_key<K: Send + Sync + 'static>(self) -> Self {
        self.add_event::<K>()
    }

    /// Makes `snapshot` `Send + Sync`.
    ///
    /// # Errors
    ///
    /// If it holds a value of a type that has not been added.
    pub fn check<W: 'static>(
        &self,
        snapshot: Snapshot<W>,
    ) -> Result<SyncSnapshot<W>, NotThreadSafe> {
        let unknown = snapshot.held_types().find(|(type_id, _)| !self.0.contains(type_id));
        unknown.map_or(Ok(SyncSnapshot(snapshot)), |(_, name)| Err(NotThreadSafe(name)))
    }
}

/// A [`Snapshot`] that is `Send + Sync`. See [`ThreadSafe`].
pub struct SyncSnapshot<W>(Snapshot<W>);

// SAFETY: Beside plain data and `Arc`s of atomics, a snapshot holds only machines, events and
// results. The types of all of these have been checked, and it cannot be changed since.
#[allow(unsafe_code)]
unsafe impl<W> Send for SyncSnapshot<W> {}
// SAFETY: As above.
#[allow(unsafe_code)]
unsafe impl<W> Sync for SyncSnapshot<W> {}

impl<W> Deref for SyncSnapshot<W> {
    type Target = Snapshot<W>;

    fn deref(&self) -> &Snapshot<W> {
        &self.0
    }
}

impl<W: 'static> Clone for SyncSnapshot<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W> fmt::Debug for SyncSnapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
