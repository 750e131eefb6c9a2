//! Stand-ins for the owning iterators that serde lacks or gets wrong. They also compare and hash.

use alloc::collections::{VecDeque, vec_deque};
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

pub trait Savable {
    type StandIn;

    fn stand_in(self) -> Self::StandIn;
}

impl Yes {
    #[inline]
    pub fn stand_in<I: Savable>(self, iterator: I) -> I::StandIn {
        iterator.stand_in()
    }
}

impl No {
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

/// The rest of a `Vec`, in the `Vec`'s own buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Queue<T>(VecDeque<T>);

impl<T> Savable for vec::IntoIter<T> {
    type StandIn = Queue<T>;

    fn stand_in(self) -> Queue<T> {
        Queue(self.collect())
    }
}

impl<T> Savable for vec_deque::IntoIter<T> {
    type StandIn = Queue<T>;

    fn stand_in(self) -> Queue<T> {
        Queue(self.collect())
    }
}

impl<T> Iterator for Queue<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<T> DoubleEndedIterator for Queue<T> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.0.pop_back()
    }
}

impl<T> ExactSizeIterator for Queue<T> {}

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
