//! What coroutines have returned, for as long as a handle can still ask for it.

use alloc::boxed::Box;
#[cfg(not(target_has_atomic = "ptr"))]
use alloc::rc::{Rc as Shared, Weak};
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::{Arc as Shared, Weak};
use core::any::Any;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::collections::map::Map;
use crate::collections::reuse::reusing_clone;
use crate::fault::Ending;
use crate::ids::CoroutineId;

/// What the copies of one handle share. The outer pointer counts them, and the pin outlives them.
#[derive(Clone)]
#[allow(clippy::redundant_allocation, reason = "the two have lives of their own")]
pub(crate) struct Claimant(Shared<Shared<AtomicBool>>);

impl Claimant {
    /// Has the result kept until it is taken, as a copy may now exist that cannot be counted.
    #[cfg(feature = "serde")]
    pub fn pin(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// An `Option` of what a coroutine returns.
pub(crate) trait Slot: Any {
    fn copy(&self) -> Box<dyn Slot>;
    /// The type of the value, its name, and the value if it is there.
    fn contents(&self) -> (core::any::TypeId, &'static str, Option<&dyn Any>);
}

impl<T: Clone + 'static> Slot for Option<T> {
    fn copy(&self) -> Box<dyn Slot> {
        Box::new(self.clone())
    }

    fn contents(&self) -> (core::any::TypeId, &'static str, Option<&dyn Any>) {
        let value = self.as_ref().map(|value| value as &dyn Any);
        (core::any::TypeId::of::<T>(), core::any::type_name::<T>(), value)
    }
}

struct Entry {
    slot: Box<dyn Slot>,
    /// `None` while the coroutine is running.
    ending: Option<Ending>,
    handles: Weak<Shared<AtomicBool>>,
    is_pinned: Shared<AtomicBool>,
}

impl Entry {
    fn is_wanted(&self) -> bool {
        self.ending.is_none()
            || self.handles.strong_count() > 0
            || self.is_pinned.load(Ordering::Relaxed)
    }

    fn value<T: 'static>(&mut self) -> Option<&mut Option<T>> {
        (&mut *self.slot as &mut dyn Any).downcast_mut()
    }
}

impl Clone for Entry {
    fn clone(&self) -> Self {
        let (handles, is_pinned) = (self.handles.clone(), self.is_pinned.clone());
        Self { slot: self.slot.copy(), ending: self.ending, handles, is_pinned }
    }
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Results {
        entries: Map<CoroutineId, Entry>,
        /// How many entries the calls since the last sweep have paid for looking at.
        credit: usize,
    }
}

impl Results {
    /// The types of those that have come, with their names.
    pub fn held_types(&self) -> impl Iterator<Item = (core::any::TypeId, &'static str)> {
        let contents = self.entries.values().map(|entry| entry.slot.contents());
        contents.filter_map(|(type_id, name, value)| value.map(|_| (type_id, name)))
    }

    /// Makes room for what a running coroutine will return.
    pub fn expect<T: Clone + 'static>(&mut self, id: CoroutineId) -> Claimant {
        self.sweep();
        let is_pinned = Shared::new(AtomicBool::new(false));
        let claimant = Claimant(Shared::new(is_pinned.clone()));
        let (slot, handles) = (Box::new(None::<T>), Shared::downgrade(&claimant.0));
        self.entries.insert(id, Entry { slot, ending: None, handles, is_pinned });
        claimant
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Gives `value` back if the coroutine was spawned with no handle. Whether one is left does not
    /// count, as that depends on which snapshots the game has kept.
    pub fn fill<T: 'static>(&mut self, id: CoroutineId, value: T) -> Option<T> {
        let entry = self.entries.get_mut(&id).filter(|e| e.ending.is_none());
        match entry.and_then(Entry::value) {
            Some(slot) => slot.replace(value),
            None => Some(value),
        }
    }

    pub fn end(&mut self, id: CoroutineId, ending: Ending) {
        self.entries.get_mut(&id).into_iter().for_each(|entry| entry.ending = Some(ending));
    }

    /// `None` while the coroutine is running.
    pub fn take<T: 'static>(&mut self, id: CoroutineId) -> Option<Result<T, Ending>> {
        let Some(entry) = self.entries.get_mut(&id) else { return Some(Err(Ending::Forgotten)) };
        let ending = match entry.ending? {
            // The part that it ran on is gone.
            Ending::Completed => Ending::Stopped,
            other => other,
        };
        let value = entry.value().and_then(Option::take);
        self.entries.swap_remove(&id);
        Some(value.ok_or(ending))
    }

    /// Now and then, drops those whose handles are all gone.
    #[inline]
    pub fn sweep(&mut self) {
        if !self.entries.is_empty() {
            self.credit += 16;
            if self.credit >= self.entries.capacity() {
                self.credit = 0;
                self.entries.retain(|_, entry| entry.is_wanted());
            }
        }
    }

    /// Those that are wanted, in the order of their ids.
    #[cfg(feature = "serde")]
    pub fn export(&self) -> alloc::vec::Vec<(CoroutineId, Option<Ending>, &dyn Slot)> {
        let wanted = self.entries.iter().filter(|(_, entry)| entry.is_wanted());
        let mut all: alloc::vec::Vec<_> = wanted.map(|(&id, e)| (id, e.ending, &*e.slot)).collect();
        all.sort_unstable_by_key(|&(id, ..)| id);
        all
    }

    /// It is kept until it is taken.
    #[cfg(feature = "serde")]
    pub fn import(&mut self, id: CoroutineId, ending: Option<Ending>, slot: Box<dyn Slot>) {
        let is_pinned = Shared::new(AtomicBool::new(true));
        self.entries.insert(id, Entry { slot, ending, handles: Weak::new(), is_pinned });
    }

    /// Runs `write`, which saves handles together with their results, and so need not pin them.
    #[cfg(feature = "serde")]
    pub fn without_pinning<R>(&self, write: impl FnOnce() -> R) -> R {
        let pins = self.entries.values().map(|entry| &entry.is_pinned);
        let loose: alloc::vec::Vec<_> = pins.filter(|pin| !pin.load(Ordering::Relaxed)).collect();
        let written = write();
        loose.into_iter().for_each(|pin| pin.store(false, Ordering::Relaxed));
        written
    }
}
