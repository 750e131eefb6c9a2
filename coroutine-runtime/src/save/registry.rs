//! The functions and event types that saves may hold, and how each is written and read.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::boxed::add_codecs;
use super::recovery::{Copies, Recoverable};
use crate::collections::places::put;
use crate::combinators::stray::{AnyStray, Stray};
use crate::maker::Maker;
use crate::notation::keyed::{Codecs, Content};
use crate::notation::{Coder, Context, Digest, boxed};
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
    codecs: Codecs,
}

/// The key of all coroutines that scripts of parts have spawned. Each has its own key in its state.
const STRAYS: &str = "(spawned by a part)";

type Loaded = Box<dyn Any>;
type Recover = Box<dyn Fn(&str, &Context) -> Option<Loaded> + Send + Sync>;

pub(super) struct Entry<W> {
    pub key: String,
    pub type_id: TypeId,
    pub coder: Coder,
    pub copies: Option<Copies>,
    /// Puts a machine that has been read in its place in a pool.
    pub place: fn(Box<dyn Any>, &mut Pools<W>, Location),
    /// Is given the text of a state that was refused.
    pub recover: Option<Recover>,
    pub outline: fn(&mut Outliner),
}

impl<W: 'static> Entry<W> {
    /// For a pool of `P`, whose machines are written as an `M`.
    fn new<P: Script<W> + 'static, M: Serialize + DeserializeOwned + 'static>(key: &str) -> Self {
        Self {
            key: key.into(),
            type_id: TypeId::of::<P>(),
            coder: Coder::of::<M>(),
            copies: None,
            place: |machine, pools, at| {
                put(pools.machines(at.pool), at.index, *boxed::<P>(machine))
            },
            recover: None,
            outline: P::outline,
        }
    }
}

impl<W> Entry<W> {
    pub fn write(&self, machine: &dyn Any, context: &Context) -> Result<String, String> {
        match &self.copies {
            Some(copies) => copies.write(machine, &self.coder, context),
            None => self.coder.write(machine, context),
        }
    }

    pub fn digest(
        &self,
        machine: &dyn Any,
        all: Digest,
        context: &Context,
    ) -> Result<Digest, String> {
        match &self.copies {
            Some(copies) => copies.digest(machine, all, &self.coder, context),
            None => self.coder.digest(machine, all, context),
        }
    }

    pub fn read(&self, text: &str, context: &Context) -> Result<Box<dyn Any>, String> {
        match &self.copies {
            Some(copies) => copies.read(text, 0, &self.coder, context),
            None => self.coder.read(text, context),
        }
    }
}

pub(super) struct EventEntry {
    pub key: String,
    pub type_id: TypeId,
    pub coder: Coder,
    /// Takes the event's sequence number.
    pub post: fn(Box<dyn Any>, &mut Payloads, u64) -> Letter,
    /// For a result, which may have yet to come.
    pub slot: fn(Option<Loaded>) -> Box<dyn Slot>,
}

impl<W: 'static> Registry<W> {
    /// An empty registry.
    #[must_use]
    pub fn new() -> Self {
        let strays =
            Entry { type_id: TypeId::of::<AnyStray>(), ..Entry::new::<Stray<W>, Stray<W>>(STRAYS) };
        Self { functions: [strays].into(), events: Vec::new(), codecs: Codecs::default() }
    }

    pub(super) fn functions(&self) -> &[Entry<W>] {
        &self.functions[1..]
    }

    pub(super) fn context(&self) -> Context<'_> {
        Context { codecs: &self.codecs, ids: None, is_ambiguous: false }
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
    /// For a spawned combinator, pass a closure: `|| race(a(), b())`. For what the script of a part
    /// spawns, pass `|key| f().on(key)`.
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
        add_codecs::<W, M>(&mut self.codecs, key);
        self.with(Entry::new::<M, M>(key))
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
        self.functions[last].recover = Some(Box::new(move |_, _| Some(Box::new(restart()))));
        self
    }

    /// As [`add`](Self::add), for coroutines that are spawned as `recoverable(function(…))`.
    /// See [`recoverable`](crate::recoverable).
    #[must_use]
    pub fn add_recoverable<A, M>(self, key: &str, _function: impl Maker<A, Machine = M>) -> Self
    where
        M: Script<W> + Clone + Serialize + DeserializeOwned + 'static,
    {
        let (copies, coder) = (Copies::of::<M>(), Coder::of::<M>());
        let recover = move |text: &str, context: &Context| {
            [1, 2].into_iter().find_map(|line| copies.read(text, line, &coder, context).ok())
        };
        let entry = Entry::new::<Recoverable<M>, M>(key);
        self.with(Entry { copies: Some(copies), recover: Some(Box::new(recover)), ..entry })
    }

    /// Lets saves hold a value that serde cannot write, in a field with
    /// [`#[serde(with = "coroutine_runtime::by_key")]`](crate::by_key). Any value for which `is_it`
    /// holds is written as `key`, and loaded as `make()`.
    ///
    /// ```
    /// # use coroutine_runtime::prelude::*;
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Spell(#[serde(with = "coroutine_runtime::by_key")] &'static [u8]);
    ///
    /// static FIRE: [u8; 3] = [1, 2, 3];
    /// let registry = Registry::<()>::new().add_constant("fire", || &FIRE[..], |it| *it == FIRE);
    /// ```
    ///
    /// # Panics
    ///
    /// If `key` has been added before.
    #[must_use]
    pub fn add_constant<T: 'static>(
        mut self,
        key: &str,
        make: impl Fn() -> T + Send + Sync + 'static,
        is_it: impl Fn(&T) -> bool + Send + Sync + 'static,
    ) -> Self {
        assert!(!self.codecs.has(key), "cannot register `{key}`: that key is already registered");
        let (coder, nothing) = (Coder::of::<()>(), || Content::Borrowed(&()));
        self.codecs.add(key, coder, move |value| is_it(value).then(nothing), move |_| make());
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
        self.events.push(EventEntry {
            key: key.into(),
            type_id,
            coder: Coder::of::<T>(),
            post: |event, payloads, sequence| payloads.insert(*boxed::<T>(event), sequence),
            slot: |result| Box::new(result.map(|result| *boxed::<T>(result))),
        });
        self
    }
}

impl<W> core::fmt::Debug for Registry<W> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let keys = self.functions[1..]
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
