//! Save files: a snapshot in any serde format, which another process can load.

mod format;
mod load;
mod store;

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::{Any, TypeId};

pub use format::Save;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::scheduler::mail::{Letter, Post};
use crate::scheduler::pool::Slot;
use crate::{CoroutineId, Owner, Script};

/// The coroutines and events that a save may hold, each under a key that outlives renames.
pub struct Registry<W> {
    functions: Vec<Entry<W>>,
    events: Vec<EventEntry>,
}

/// Puts a machine in its place in a pool.
type Placer<W> = Box<dyn FnOnce(&mut Slot<W>, u32)>;

struct Entry<W> {
    key: String,
    type_id: TypeId,
    write: fn(&dyn Any) -> Result<String, String>,
    read: fn(&str) -> Result<Placer<W>, String>,
    restart: Option<Box<dyn Fn() -> Placer<W>>>,
}

struct EventEntry {
    key: String,
    type_id: TypeId,
    write: fn(&dyn Any) -> Result<String, String>,
    read: fn(&str, &mut Post, u64) -> Result<Letter, String>,
}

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
    /// Whether [`Registry::open_lenient`] has started it afresh, rather than left it out.
    pub restarted: bool,
}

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

/// Machines and events are kept as RON text whatever the outer format is. It names its variants
/// and fields, so a changed function is noticed, and it lets one coroutine be refused alone.
fn ron() -> ron::Options {
    ron::Options::default().with_recursion_limit(512)
}

fn write<T: Serialize + 'static>(value: &dyn Any) -> Result<String, String> {
    let value: &T = value.downcast_ref().expect("an entry is found by its type");
    // With suffixes, a number cannot load as one of another type.
    let one_line = ron::ser::PrettyConfig::new().depth_limit(0).separator("").number_suffixes(true);
    ron().to_string_pretty(value, one_line).map_err(|error| error.to_string())
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    ron().from_str(text).map_err(|error| error.code.to_string())
}

fn placer<W: 'static, M: Script<W> + 'static>(machine: M) -> Placer<W> {
    Box::new(|slot, index| slot.store::<M>().put(index, machine))
}

impl<W: 'static> Registry<W> {
    /// An empty registry.
    #[must_use]
    pub fn new() -> Self {
        Self { functions: Vec::new(), events: Vec::new() }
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
        if let Some(other) =
            self.functions.iter().find(|other| other.key == key || other.type_id == type_id)
        {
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

    /// Lets saves hold undelivered events of type `T`.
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
        if let Some(other) =
            self.events.iter().find(|other| other.key == key || other.type_id == type_id)
        {
            panic!(
                "cannot register `{key}`: that key or type is already registered, as `{}`",
                other.key
            );
        }
        let read = |text: &str, post: &mut Post, channel| Ok(post.store(channel, read::<T>(text)?));
        self.events.push(EventEntry { key: key.into(), type_id, write: write::<T>, read });
        self
    }
}

impl<W: 'static> Default for Registry<W> {
    fn default() -> Self {
        Self::new()
    }
}
