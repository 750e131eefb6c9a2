//! A stand-in for a named iterator over the chars of a string or the items of a collection, which
//! owns what is left of them.

use alloc::collections::VecDeque;

use super::verdict::{No, Yes};

/// The stand-in, if this is such an iterator of the standard library, or else the iterator.
#[doc(hidden)]
#[macro_export]
macro_rules! __queued {
    ($iterator:expr, $peeks:literal) => {
        match $iterator {
            iterator => $crate::__probe!(iterator).is_queueable().queued::<_, $peeks>(iterator),
        }
    };
}

impl Yes {
    pub fn queued<I: Iterator, const PEEKS: bool>(self, items: I) -> Queue<I::Item, PEEKS> {
        Queue(items.collect())
    }
}

impl No {
    pub fn queued<I, const PEEKS: bool>(self, items: I) -> I {
        items
    }
}

/// It has the methods of `Peekable` too, if it `PEEKS`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Queue<T, const PEEKS: bool>(VecDeque<T>);

impl<T> Queue<T, true> {
    pub fn peek(&mut self) -> Option<&T> {
        self.0.front()
    }

    pub fn peek_mut(&mut self) -> Option<&mut T> {
        self.0.front_mut()
    }

    pub fn next_if(&mut self, is_wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        self.0.front().is_some_and(is_wanted).then(|| self.0.pop_front())?
    }

    pub fn next_if_eq<U: ?Sized>(&mut self, wanted: &U) -> Option<T>
    where
        T: PartialEq<U>,
    {
        self.next_if(|item| item == wanted)
    }
}

impl<T, const PEEKS: bool> Iterator for Queue<T, PEEKS> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<T, const PEEKS: bool> DoubleEndedIterator for Queue<T, PEEKS> {
    fn next_back(&mut self) -> Option<T> {
        self.0.pop_back()
    }
}

impl<T, const PEEKS: bool> ExactSizeIterator for Queue<T, PEEKS> {}
