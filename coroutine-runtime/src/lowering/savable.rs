//! Stand-ins for the owning iterators that serde lacks or gets wrong. They also compare and hash.

use alloc::collections::{VecDeque, btree_map, btree_set, vec_deque};
use alloc::vec;
use core::array;
use core::ops::{Range, RangeInclusive};

use super::verdict::{No, Yes};

/// An iterator's stand-in, or else the iterator.
#[doc(hidden)]
#[macro_export]
macro_rules! __savable {
    ($iterator:expr) => {
        match $iterator {
            iterator => $crate::__private::probe(::core::option::Option::Some(&iterator))
                .is_savable()
                .stand_in(iterator),
        }
    };
}

/// The items of a standard `drain`, taken out at once, or else the iterator. Nothing can look at the
/// collection before the loop is over, and the items that are left then drop in the same order.
#[doc(hidden)]
#[macro_export]
macro_rules! __emptied {
    ($iterator:expr) => {
        match $iterator {
            iterator => $crate::__probe!(iterator).is_drain().emptied(iterator),
        }
    };
}

pub trait Draining: Iterator {}

impl<T> Draining for vec::Drain<'_, T> {}
impl<T> Draining for vec_deque::Drain<'_, T> {}
impl Draining for alloc::string::Drain<'_> {}
#[cfg(feature = "std")]
impl<K, V> Draining for std::collections::hash_map::Drain<'_, K, V> {}
#[cfg(feature = "std")]
impl<K> Draining for std::collections::hash_set::Drain<'_, K> {}

pub trait Savable {
    type StandIn;

    fn stand_in(self) -> Self::StandIn;
}

impl Yes {
    pub fn emptied<I: Draining>(self, drain: I) -> vec::IntoIter<I::Item> {
        drain.collect::<vec::Vec<_>>().into_iter()
    }

    #[inline]
    pub fn stand_in<I: Savable>(self, iterator: I) -> I::StandIn {
        iterator.stand_in()
    }
}

impl No {
    #[inline]
    pub fn emptied<I>(self, iterator: I) -> I {
        iterator
    }

    #[inline]
    pub fn stand_in<I>(self, iterator: I) -> I {
        iterator
    }
}

/// `None` once it is exhausted, which serde would forget of the range itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Inclusive<T>(Option<RangeInclusive<T>>);

impl<T> Savable for RangeInclusive<T>
where
    Self: Iterator,
{
    type StandIn = Inclusive<T>;

    fn stand_in(self) -> Inclusive<T> {
        Inclusive(Some(self).filter(|range| range.size_hint().0 > 0))
    }
}

impl<T> Inclusive<T>
where
    RangeInclusive<T>: Iterator<Item = T>,
{
    #[inline]
    fn take(&mut self, take: impl FnOnce(&mut RangeInclusive<T>) -> Option<T>) -> Option<T> {
        let item = take(self.0.as_mut()?);
        self.0.take_if(|range| range.size_hint().0 == 0);
        item
    }
}

impl<T> Iterator for Inclusive<T>
where
    RangeInclusive<T>: Iterator<Item = T>,
{
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.take(Iterator::next)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.take(|range| range.nth(n))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.as_ref().map_or((0, Some(0)), Iterator::size_hint)
    }
}

impl<T> DoubleEndedIterator for Inclusive<T>
where
    RangeInclusive<T>: DoubleEndedIterator<Item = T>,
{
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.take(DoubleEndedIterator::next_back)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.take(|range| range.nth_back(n))
    }
}

impl<T> ExactSizeIterator for Inclusive<T> where RangeInclusive<T>: ExactSizeIterator<Item = T> {}

/// The rest of a `Vec`, in the `Vec`'s own buffer, or of another collection. If it `SKIPS`, as a
/// sequence's iterator does, the items that `nth_back` passes drop from the first to the last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Queue<T, const SKIPS: bool>(VecDeque<T>);

macro_rules! queues {
    ($($(#[$cfg:meta])* [$($generic:ident),*] $iterator:ty, $skips:literal;)*) => {$(
        $(#[$cfg])*
        impl<$($generic),*> Savable for $iterator {
            type StandIn = Queue<<Self as Iterator>::Item, $skips>;

            fn stand_in(self) -> Self::StandIn {
                Queue(self.collect())
            }
        }
    )*};
}

queues! {
    [T] vec::IntoIter<T>, true;
    [T] vec_deque::IntoIter<T>, true;
    [K] btree_set::IntoIter<K>, false;
    [K, V] btree_map::IntoIter<K, V>, false;
    #[cfg(feature = "std")]
    [K] std::collections::hash_set::IntoIter<K>, false;
    #[cfg(feature = "std")]
    [K, V] std::collections::hash_map::IntoIter<K, V>, false;
}

impl<T, const SKIPS: bool> Iterator for Queue<T, SKIPS> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<T, const SKIPS: bool> DoubleEndedIterator for Queue<T, SKIPS> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.0.pop_back()
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        let kept = self.0.len().saturating_sub(n);
        while self.0.len() > kept {
            self.0.truncate(if SKIPS { kept } else { self.0.len() - 1 });
        }
        self.0.pop_back()
    }
}

impl<T, const SKIPS: bool> ExactSizeIterator for Queue<T, SKIPS> {}

/// The rest of an array, with no allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slots<T, const N: usize> {
    items: [Option<T>; N],
    rest: Range<usize>,
}

impl<T, const N: usize> Slots<T, N> {
    fn new(first: usize, mut items: impl ExactSizeIterator<Item = T>) -> Self {
        Self {
            rest: first..first + items.len(),
            items: array::from_fn(|index| if index < first { None } else { items.next() }),
        }
    }
}

impl<T, const N: usize> Savable for array::IntoIter<T, N> {
    type StandIn = Slots<T, N>;

    fn stand_in(self) -> Slots<T, N> {
        Slots::new(0, self)
    }
}

impl<T, const N: usize> Iterator for Slots<T, N> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.items[self.rest.next()?].take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl<T, const N: usize> DoubleEndedIterator for Slots<T, N> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.items[self.rest.next_back()?].take()
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        let passed = self.rest.end - n.min(self.rest.len())..self.rest.end;
        self.rest.end = passed.start;
        self.items[passed].fill_with(|| None);
        self.next_back()
    }
}

impl<T, const N: usize> ExactSizeIterator for Slots<T, N> {}

#[cfg(feature = "serde")]
impl<T: serde::Serialize, const N: usize> serde::Serialize for Slots<T, N> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.rest.start, self.items.iter().flatten().collect::<vec::Vec<_>>())
            .serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: serde::Deserialize<'de>, const N: usize> serde::Deserialize<'de> for Slots<T, N> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (first, items) = <(usize, vec::Vec<T>)>::deserialize(deserializer)?;
        if first.saturating_add(items.len()) > N {
            return Err(serde::de::Error::custom("the array of a `for` loop has become shorter"));
        }
        Ok(Self::new(first, items.into_iter()))
    }
}
