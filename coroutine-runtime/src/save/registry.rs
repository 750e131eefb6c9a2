//! The functions and event types that saves may hold, and how each is written and read.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::digest::Digest;
use super::text::{digest, read, write};
use crate::collections::places::put;
use crate::scheduler::pool::Pools;
use crate::script::Script;
use crate::state::payloads::{Letter, Payloads};
use crate::state::results::Slot;
use crate::state::whole::Location;

/// The coroutines and events that a save may hold, each under a key that outlives renames.
pub struct Registry<W> {
    functions: Vec<Entry<W>>,
    events: Vec<EventEntry>,
}

/// Puts a machine in its place in a pool.
pub(super) type Placer<W> = Box<dyn FnOnce(&mut Pools<W>, Location)>;

pub(super) struct Entry<W> {
    pub key: String,
    pub type_id: TypeId,
    pub write: fn(&dyn Any) -> Result<String, String>,
    pub digest: fn(&dyn Any) -> Result<Digest, String>,
    pub read: fn(&str) -> Result<Placer<W>, String>,
    pub restart: Option<Box<dyn Fn() -> Placer<W>>>,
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

/// A function or closure that makes a machine. Only its type is used.
pub trait Maker<Arguments> {
    /// What it returns.
    type Machine;
}

macro_rules! makers {
    () => {};
    ($_count:ident $($argument:ident)*) => {
        impl<Function: FnOnce($($argument),*) -> Machine, Machine, $($argument),*> Maker<($($argument,)*)> for Function {
            type Machine = Machine;
        }
        makers!($($argument)*);
    };
}
makers!(A B C D E F G H I J K L M N O P Q);

fn placer<W: 'static, M: Script<W> + 'static>(machine: M) -> Placer<W> {
    Box::new(|pools, at| put(pools.machines(at.pool), at.index, machine))
}

impl<W: 'static> Registry<W> {
    /// An empty registry.
    #[must_use]
    pub fn new() -> Self {
        Self { functions: Vec::new(), events: Vec::new() }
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

    /// Lets saves hold coroutines that were spawned from `function`. Inline children need no entry.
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
        let type_id = TypeId::of::<M>();
        if let Some(other) = self.function_by_key(key).or(self.function_by_type(type_id)) {
            panic!(
                "cannot register `{key}`: that key or function is already registered, as `{}`",
                other.key
            );
        }
        let read = |text: &str| read::<M>(text).map(placer);
        self.functions.push(Entry {
            key: key.into(),
            type_id,
            write: write::<M>,
            digest: digest::<M>,
            read,
            restart: None,
        });
        self
    }

    /// As [`add`](Self::add), and [`open_lenient`](Self::open_lenient) replaces a refused coroutine
    /// of this kind by `restart()`, with the same id, name and owner.
    #[must_use]
    pub fn add_restartable<M>(mut self, key: &str, restart: impl Fn() -> M + 'static) -> Self
    where
        M: Script<W> + Clone + Serialize + DeserializeOwned + 'static,
    {
        self = self.add(key, &restart);
        let last = self.functions.len() - 1;
        self.functions[last].restart = Some(Box::new(move || placer(restart())));
        self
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
            Ok(payloads.insert(read::<T>(text)?, sequence))
        };
        let read_result = |text: Option<&str>| -> ReadResult {
            Ok(Box::new(text.map(self::read::<T>).transpose()?))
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

impl<W: 'static> Default for Registry<W> {
    fn default() -> Self {
        Self::new()
    }
}
