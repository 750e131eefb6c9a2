//! The functions and event types that saves may hold, and how each is written and read.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::digest::Digest;
use super::recovery::Recoverable;
use super::text::{digest, read, write};
use crate::collections::places::put;
use crate::maker::Maker;
use crate::scheduler::pool::Pools;
use crate::script::{Outliner, Script};
use crate::state::payloads::{Letter, Payloads};
use crate::state::results::Slot;
use crate::state::whole::Location;

/// The coroutines and events that a save may hold, each under a key that outlives renames.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// fn nap(#[context] _: &mut (), seconds: f32) {
///     yield_!(Wait::seconds(seconds));
/// }
///
/// let (registry, mut scheduler) = (Registry::new().add("nap", nap), Scheduler::new());
/// scheduler.spawn(nap(2.0));
/// let save = registry.save(&scheduler.snapshot()?)?; // any serde format can write this
/// assert_eq!(registry.open(&save)?.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Registry<W> {
    functions: Vec<Entry<W>>,
    events: Vec<EventEntry>,
    #[cfg(feature = "std")]
    boxed: super::boxed::Codecs,
}

/// Puts a machine in its place in a pool.
pub(super) type Placer<W> = Box<dyn FnOnce(&mut Pools<W>, Location)>;

type Recover<W> = Box<dyn Fn(&str) -> Option<Placer<W>> + Send + Sync>;

pub(super) struct Entry<W> {
    pub key: String,
    pub type_id: TypeId,
    pub write: fn(&dyn Any) -> Result<String, String>,
    pub digest: fn(&dyn Any) -> Result<Digest, String>,
    pub read: fn(&str) -> Result<Placer<W>, String>,
    /// Is given the text of a state that was refused.
    pub recover: Option<Recover<W>>,
    pub outline: fn(&mut Outliner<'_>),
}

pub(super) struct EventEntry {
    pub key: String,
    pub type_id: TypeId,
    pub write: fn(&dyn Any) -> Result<String, String>,
    pub digest: fn(&dyn Any) -> Result<Digest, String>,
    /// Takes the event's sequence number.
    pub read: fn(&str, &mut Payloads, u64) -> Result<Letter, String>,
    /// For a result, which may have yet to come.
    pub read_result: fn(Option<&str>) -> ReadResult,
}

type ReadResult = Result<Box<dyn Slot>, String>;

fn placer<W: 'static, M: Script<W> + 'static>(machine: Box<M>) -> Placer<W> {
    Box::new(|pools, at| put(pools.machines(at.pool), at.index, *machine))
}

impl<W: 'static> Registry<W> {
    /// An empty registry.
    #[must_use]
    pub fn new() -> Self {
        Self {
            functions: Vec::new(),
            events: Vec::new(),
            #[cfg(feature = "std")]
            boxed: super::boxed::Codecs::default(),
        }
    }

    pub(super) fn functions(&self) -> &[Entry<W>] {
        &self.functions
    }

    /// Lets boxed machines be written and read until the result is dropped.
    pub(super) fn enter(&self) -> impl Sized + use<W> {
        #[cfg(feature = "std")]
        super::boxed::use_codecs(&self.boxed)
    }

    fn with(mut self, entry: Entry<W>) -> Self {
        if let Some(other) =
            self.function_by_key(&entry.key).or(self.function_by_type(entry.type_id))
        {
            panic!(
                "cannot register `{}`: that key or function is already registered, as `{}`",
                entry.key, other.key
            );
        }
        self.functions.push(entry);
        self
    }

    pub(super) fn function_by_key(&self, key: &str) -> Option<&Entry<W>> {
        self.functions.iter().find(|entry| entry.key == key)
    }

    pub(super) fn function_by_type(&self, type_id: TypeId) -> Option<&Entry<W>> {
        self.functions.iter().find(|entry| entry.type_id == type_id)
    }

    pub(super) fn event_by_key(&self, key: &str) -> Option<&EventEntry> {
        self.events.iter().find(|entry| entry.key == key)
    }

    pub(super) fn event_by_type(&self, type_id: TypeId) -> Option<&EventEntry> {
        self.events.iter().find(|entry| entry.type_id == type_id)
    }

    /// Lets saves hold coroutines that were spawned or boxed from `function`. Inline children need no entry.
    /// For a spawned combinator, pass a closure: `|| race(a(), b())`.
    ///
    /// # Panics
    ///
    /// If `key` or `function` has been added before.
    #[must_use]
    #[allow(clippy::should_implement_trait, reason = "it takes a key too")]
    pub fn add<A, M>(mut self, key: &str, _function: impl Maker<A, Machine = M>) -> Self
    where
        M: Script<W> + Clone + Serialize + DeserializeOwned + 'static,
    {
        #[cfg(feature = "std")]
        alloc::sync::Arc::make_mut(&mut self.boxed).push(super::boxed::Codec::new::<W, M>(key));
        self = self.with(Entry {
            key: key.into(),
            type_id: TypeId::of::<M>(),
            write: write::<M>,
            digest: digest::<M>,
            read: |text| read::<M>(text).map(placer),
            recover: None,
            outline: M::outline,
        });
        self
    }

    /// As [`add`](Self::add), and [`open_lenient`](Self::open_lenient) replaces a refused coroutine
    /// of this kind by `restart()`, with the same id, name and owner.
    #[must_use]
    pub fn add_restartable<M>(
        mut self,
        key: &str,
        restart: impl Fn() -> M + Send + Sync + 'static,
    ) -> Self
    where
        M: Script<W> + Clone + Serialize + DeserializeOwned + 'static,
    {
        self = self.add(key, &restart);
        let last = self.functions.len() - 1;
        self.functions[last].recover = Some(Box::new(move |_| Some(placer(Box::new(restart())))));
        self
    }

    /// As [`add`](Self::add), for coroutines that are spawned as `recoverable(function(…))`.
    /// See [`recoverable`](crate::recoverable).
    #[must_use]
    pub fn add_recoverable<A, M>(self, key: &str, _function: impl Maker<A, Machine = M>) -> Self
    where
        M: Script<W> + Clone + Serialize + DeserializeOwned + 'static,
    {
        let read = |text: &str, line| Recoverable::<M>::read(text, line).map(Box::new).map(placer);
        self.with(Entry {
            key: key.into(),
            type_id: TypeId::of::<Recoverable<M>>(),
            write: Recoverable::<M>::write,
            digest: Recoverable::<M>::digest,
            read: |text| Recoverable::<M>::read(text, 0).map(Box::new).map(placer),
            recover: Some(Box::new(move |text| read(text, 1).or_else(|_| read(text, 2)).ok())),
            outline: M::outline,
        })
    }

    /// Lets saves hold undelivered events of type `T`, and [results](crate::ResultHandle) of it.
    ///
    /// # Panics
    ///
    /// If `key` or `T` has been added before.
    #[must_use]
    pub fn add_event<T: Clone + Serialize + DeserializeOwned + 'static>(
        mut self,
        key: &str,
    ) -> Self {
        let type_id = TypeId::of::<T>();
        if let Some(other) = self.event_by_key(key).or(self.event_by_type(type_id)) {
            panic!(
                "cannot register `{key}`: that key or type is already registered, as `{}`",
                other.key
            );
        }
        let read = |text: &str, payloads: &mut Payloads, sequence| {
            Ok(payloads.insert(*read::<T>(text)?, sequence))
        };
        let read_result = |text: Option<&str>| -> ReadResult {
            Ok(Box::new(text.map(self::read::<T>).transpose()?.map(|result| *result)))
        };
        self.events.push(EventEntry {
            key: key.into(),
            type_id,
            write: write::<T>,
            digest: digest::<T>,
            read,
            read_result,
        });
        self
    }
}

impl<W> core::fmt::Debug for Registry<W> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let keys = self
            .functions
            .iter()
            .map(|entry| &entry.key)
            .chain(self.events.iter().map(|entry| &entry.key));
        f.write_str("Registry ").and_then(|()| f.debug_set().entries(keys).finish())
    }
}

impl<W: 'static> Default for Registry<W> {
    fn default() -> Self {
        Self::new()
    }
}
