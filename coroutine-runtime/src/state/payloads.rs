//! The payloads of events. Each is stored once, and dropped with the last letter that refers to it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use crate::collections::erased::Erased;
use crate::collections::places::{Places, put};
use crate::collections::reuse::reusing_clone;

/// A counted reference to an event.
#[derive(Clone, Copy)]
pub(crate) struct Letter {
    sequence: u64,
    store: u32,
    index: u32,
}

impl Letter {
    /// Its place in the order in which events are sent and branches begin.
    #[inline(always)]
    pub fn sequence(self) -> u64 {
        self.sequence
    }
}

reusing_clone! {
    /// The payloads of one type, each with the number of its letters.
    struct Store<T> {
        payloads: Vec<Option<(T, u32)>>,
        places: Places,
    }
}

trait AnyStore: Any {
    fn retain(&mut self, index: u32);
    fn release(&mut self, index: u32);
    #[cfg(feature = "serde")]
    fn payload(&self, index: u32) -> (&dyn Any, &'static str);
    fn held_type(&self) -> Option<(TypeId, &'static str)>;
    fn copy(&self) -> Erased<dyn AnyStore>;
    fn copy_into(&self, other: &mut Erased<dyn AnyStore>);
}

const COUNTED: &str = "a payload outlives its letters";

impl<T: Clone + 'static> AnyStore for Store<T> {
    fn retain(&mut self, index: u32) {
        self.payloads[index as usize].as_mut().expect(COUNTED).1 += 1;
    }

    fn release(&mut self, index: u32) {
        let place = &mut self.payloads[index as usize];
        let letters = &mut place.as_mut().expect(COUNTED).1;
        *letters -= 1;
        if *letters == 0 {
            self.places.give_back(index);
            drop(place.take());
        }
    }

    #[cfg(feature = "serde")]
    fn payload(&self, index: u32) -> (&dyn Any, &'static str) {
        (&self.payloads[index as usize].as_ref().expect(COUNTED).0, core::any::type_name::<T>())
    }

    fn held_type(&self) -> Option<(TypeId, &'static str)> {
        self.payloads
            .iter()
            .any(Option::is_some)
            .then(|| (TypeId::of::<T>(), core::any::type_name::<T>()))
    }

    fn copy(&self) -> Erased<dyn AnyStore> {
        Erased::new(Box::new(self.clone()))
    }

    fn copy_into(&self, other: &mut Erased<dyn AnyStore>) {
        match other.downcast::<Self>() {
            Some(other) => other.clone_from(self),
            None => *other = self.copy(),
        }
    }
}

impl Clone for Erased<dyn AnyStore> {
    fn clone(&self) -> Self {
        self.copy()
    }

    fn clone_from(&mut self, source: &Self) {
        source.copy_into(self);
    }
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Payloads {
        stores: Vec<Erased<dyn AnyStore>>,
    }
}

impl Payloads {
    /// The types of which it has any, with their names.
    pub fn held_types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.stores.iter().filter_map(|store| store.held_type())
    }

    /// Gives the first letter, which the caller has to [release](Self::release).
    pub fn insert<T: Clone + 'static>(&mut self, payload: T, sequence: u64) -> Letter {
        let known = self.stores.iter_mut().position(|store| store.downcast::<Store<T>>().is_some());
        let number = known.unwrap_or_else(|| {
            let store = Store::<T> { payloads: Vec::new(), places: Places::default() };
            self.stores.push(Erased::new(Box::new(store)));
            self.stores.len() - 1
        });
        let store = self.stores[number].downcast::<Store<T>>().expect("it was found by its type");
        let index = store.places.take();
        put(&mut store.payloads, index, (payload, 1));
        Letter { sequence, store: number as u32, index }
    }

    /// Counts one more copy of `letter`.
    #[inline]
    pub fn retain(&mut self, letter: Letter) {
        self.stores[letter.store as usize].retain(letter.index);
    }

    #[inline]
    pub fn release(&mut self, letter: Letter) {
        self.stores[letter.store as usize].release(letter.index);
    }

    /// # Panics
    ///
    /// If the payload is of another type.
    #[inline(always)]
    pub fn read<T: Clone + 'static>(&mut self, letter: Letter) -> T {
        let store =
            self.stores.get_mut(letter.store as usize).and_then(Erased::downcast::<Store<T>>);
        match store.and_then(|store| store.payloads.get(letter.index as usize)) {
            Some(Some((payload, _))) => payload.clone(),
            _ => wrong_type(core::any::type_name::<T>()),
        }
    }

    /// The payload, and the name of its type.
    #[cfg(feature = "serde")]
    pub fn get(&self, letter: Letter) -> (&dyn Any, &'static str) {
        self.stores[letter.store as usize].payload(letter.index)
    }
}

#[cold]
#[inline(never)]
fn wrong_type(expected: &str) -> ! {
    panic!(
        "a channel of `{expected}` got an event of another type: give each payload type its own \
         names in `Channel::named`"
    )
}
