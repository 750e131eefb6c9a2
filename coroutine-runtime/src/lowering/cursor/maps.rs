//! Positions in a map or a set, whose iterators cannot skip ahead.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque, btree_map, btree_set};
use alloc::rc::Rc;
#[cfg(feature = "std")]
use core::hash::{BuildHasher, Hash};
use core::option;
#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet, hash_map, hash_set};

use super::Stepping;
use crate::lowering::never;

/// A standard map or set, or a pointer to one.
pub trait Map {
    type Key;

    fn keys(&self) -> impl Iterator<Item = &Self::Key>;
}

/// Finds the item that the iterator `I` gives for a key.
pub trait Lookup<'a, I: Iterator>: Map {
    fn item(&'a self, key: &Self::Key) -> Option<I::Item>;
}

macro_rules! maps {
    ($($(#[$cfg:meta])* impl $generics:tt $map:ty, $keys:ident {
        $($iterator:ty => $find:ident,)*
    })*) => {$(
        $(#[$cfg])*
        const _: () = {
            maps!(@keys $generics $map, $keys);
            $(maps!(@item $generics $map, $iterator, $find);)*
        };
    )*};
    (@keys [$($generics:tt)*] $map:ty, $keys:ident) => {
        impl<$($generics)*> Map for $map {
            type Key = K;

            fn keys(&self) -> impl Iterator<Item = &K> {
                <$map>::$keys(self)
            }
        }
    };
    (@item [$($generics:tt)*] $map:ty, $iterator:ty, $find:ident) => {
        impl<'a, $($generics)*> Lookup<'a, $iterator> for $map {
            #[inline]
            fn item(&'a self, key: &K) -> Option<<$iterator as Iterator>::Item> {
                maps!(@$find self, key)
            }
        }
    };
    (@entry $map:ident, $key:ident) => { $map.get_key_value($key) };
    (@key $map:ident, $key:ident) => { $map.get_key_value($key).map(|(key, _)| key) };
    (@get $map:ident, $key:ident) => { $map.get($key) };
}

maps! {
    impl[K: Ord, V] BTreeMap<K, V>, keys {
        btree_map::Iter<'a, K, V> => entry,
        btree_map::Keys<'a, K, V> => key,
        btree_map::Values<'a, K, V> => get,
    }
    impl[K: Ord] BTreeSet<K>, iter { btree_set::Iter<'a, K> => get, }
    #[cfg(feature = "std")]
    impl[K: Eq + Hash, V, S: BuildHasher] HashMap<K, V, S>, keys {
        hash_map::Iter<'a, K, V> => entry,
        hash_map::Keys<'a, K, V> => key,
        hash_map::Values<'a, K, V> => get,
    }
    #[cfg(feature = "std")]
    impl[K: Eq + Hash, S: BuildHasher] HashSet<K, S>, iter { hash_set::Iter<'a, K> => get, }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<M: Map> Map for $pointer {
            type Key = M::Key;

            fn keys(&self) -> impl Iterator<Item = &M::Key> {
                (**self).keys()
            }
        }

        impl<'a, I: Iterator, M: Lookup<'a, I>> Lookup<'a, I> for $pointer {
            #[inline]
            fn item(&'a self, key: &M::Key) -> Option<I::Item> {
                (**self).item(key)
            }
        }
    )*};
}
pointers!(&M, &mut M, Box<M>, Rc<M>);

/// A reference to a map that `I` iterates over.
pub trait Source<I: Iterator, K>: Copy {
    fn find(self, key: &K) -> I::Item;
}

impl<'a, I: Iterator, M: Lookup<'a, I>> Source<I, M::Key> for &'a M {
    #[inline]
    fn find(self, key: &M::Key) -> I::Item {
        self.item(key).unwrap_or_else(|| never())
    }
}

/// Copies of the keys that are still to come. A hash map that is loaded has another order, and the
/// loop keeps to the old one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Keys<K> {
    rest: VecDeque<K>,
    last: Option<K>,
}

impl<K: Clone> Keys<K> {
    pub(super) fn of(map: impl Map<Key = K>) -> Self {
        Self { rest: map.keys().cloned().collect(), last: None }
    }

    #[inline]
    pub fn step<S: Source<I, K>, I: Iterator>(
        &mut self,
        source: S,
        _: impl FnOnce(S) -> I,
    ) -> impl DoubleEndedIterator<Item = I::Item> + ExactSizeIterator {
        Stepping { position: self, items: move |key: &K| source.find(key) }
    }

    #[inline]
    pub fn current<S: Source<I, K>, I: Iterator>(
        &self,
        source: S,
        _: impl FnOnce(S) -> I,
    ) -> I::Item {
        source.find(self.last.as_ref().unwrap_or_else(|| never()))
    }
}

impl<K, T, F: Fn(&K) -> T> Iterator for Stepping<'_, Keys<K>, F> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        Some((self.items)(self.position.last.insert(self.position.rest.pop_front()?)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.position.rest.len(), Some(self.position.rest.len()))
    }
}

impl<K, T, F: Fn(&K) -> T> DoubleEndedIterator for Stepping<'_, Keys<K>, F> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        Some((self.items)(self.position.last.insert(self.position.rest.pop_back()?)))
    }
}

impl<K, T, F: Fn(&K) -> T> ExactSizeIterator for Stepping<'_, Keys<K>, F> {}

/// Finds the item that the iterator `I`, which may change the values, gives for a key.
pub trait LookupMut<'a, I: Iterator>: Map {
    fn item_mut(&'a mut self, key: &'a Self::Key) -> Option<I::Item>;
}

macro_rules! lookups_mut {
    ($(#[$cfg:meta])* [$($generics:tt)*] $map:ty, $module:ident) => {
        $(#[$cfg])*
        impl<'a, $($generics)*> LookupMut<'a, $module::IterMut<'a, K, V>> for $map {
            #[inline]
            fn item_mut(&'a mut self, key: &'a K) -> Option<(&'a K, &'a mut V)> {
                Some((key, self.get_mut(key)?))
            }
        }

        $(#[$cfg])*
        impl<'a, $($generics)*> LookupMut<'a, $module::ValuesMut<'a, K, V>> for $map {
            #[inline]
            fn item_mut(&'a mut self, key: &'a K) -> Option<&'a mut V> {
                self.get_mut(key)
            }
        }
    };
}
lookups_mut!([K: Ord, V] BTreeMap<K, V>, btree_map);
lookups_mut!(#[cfg(feature = "std")] [K: Eq + Hash, V, S: BuildHasher] HashMap<K, V, S>, hash_map);

impl<'a, I: Iterator, M: LookupMut<'a, I>> LookupMut<'a, I> for &mut M {
    #[inline]
    fn item_mut(&'a mut self, key: &'a M::Key) -> Option<I::Item> {
        (**self).item_mut(key)
    }
}

impl<'a, I: Iterator, M: LookupMut<'a, I>> LookupMut<'a, I> for Box<M> {
    #[inline]
    fn item_mut(&'a mut self, key: &'a M::Key) -> Option<I::Item> {
        (**self).item_mut(key)
    }
}

/// The same for a loop that changes the values. A `&mut` to the map gives only one of them, so each
/// step has to take just one item.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct KeysMut<K>(Keys<K>);

impl<K: Clone> KeysMut<K> {
    pub(super) fn of(map: impl Map<Key = K>) -> Self {
        Self(Keys::of(map))
    }

    #[inline]
    pub fn step<'a, M: LookupMut<'a, I, Key = K>, I: Iterator>(
        &'a mut self,
        map: &'a mut M,
        make: impl FnOnce(&'a mut M) -> I,
    ) -> option::IntoIter<I::Item> {
        self.0.last = self.0.rest.pop_front();
        self.0.last.is_some().then(|| Self::current(self, map, make)).into_iter()
    }

    #[inline]
    pub fn current<'a, M: LookupMut<'a, I, Key = K>, I: Iterator>(
        &'a self,
        map: &'a mut M,
        _: impl FnOnce(&'a mut M) -> I,
    ) -> I::Item {
        self.0.last.as_ref().and_then(|key| map.item_mut(key)).unwrap_or_else(|| never())
    }
}
