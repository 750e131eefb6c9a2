//! Chooses a loop's kind of position by the type of what it borrows.

use core::{array, iter};

use super::maps::{Keys, KeysMut, Map};
use super::{CharPosition, PiecePosition, Position, RunPosition, Slice, Text};
use crate::lowering::never;
use crate::lowering::probe::StandardIterator;
use crate::lowering::verdict::{No, Yes};

/// The position at which a loop over `source` starts. `question` is the probe's for its kind.
#[doc(hidden)]
#[macro_export]
macro_rules! __start {
    ($question:ident, $source:expr, $make:expr) => {
        $crate::__probe!($source).$question().start($source, $make)
    };
}

/// Declares the answers to those questions.
macro_rules! starts {
    ($($(#[$doc:meta])* $name:ident[$($generics:tt)*]($source:pat_param, $make:pat_param, $made_of:ty) -> $position:ty = $start:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl $name {
            #[inline]
            pub fn start<$($generics)*>(self, $source: S, $make: impl FnOnce($made_of) -> I) -> $position {
                $start
            }
        }
    )*};
}

starts! {
    AtIndex[S, I: StandardIterator](_, _, S) -> Position = Position::default();
    AtChar['a, S: Text<'a>, I](_, _, &'a str) -> CharPosition = CharPosition::default();
    AtPiece['a, S: Text<'a>, I](_, _, &'a str) -> PiecePosition = PiecePosition::default();
    AtRun['a, S: Slice<'a, Item: 'a>, I](_, _, &'a [S::Item]) -> RunPosition = RunPosition::default();
    AtKey[S: Map<Key: Clone>, I](map, _, S) -> Keys<S::Key> = Keys::of(map);
    AtKeyMut[S: Map<Key: Clone>, I](map, _, S) -> KeysMut<S::Key> = KeysMut::of(map);
    /// Each step walks past the items that have been taken.
    Counting[S, I: StandardIterator](_, _, S) -> Counted<false> = Counted(Position::default());
    CountingInOrder[S, I: StandardIterator](_, _, S) -> Counted<true> = Counted(Position::default());
    /// The source is a `&mut` to an iterator, which has the position itself.
    InPlace[S, I: Iterator](_, _, S) -> Advancing<I::Item> = Advancing(None);
    Holding[S, I: IntoIterator](source, make, S) -> Held<I::IntoIter, I::Item> =
        Held { iterator: make(source).into_iter(), last: None };
    /// The source is outside the machine, so the iterator and its items can simply be stored.
    Storing[S, I: IntoIterator](source, make, S) -> Stored<I::IntoIter> =
        Stored(make(source).into_iter());
}

/// It can be saved only if the map is `ORDERED`, as a hash map that is loaded has another order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Counted<const ORDERED: bool>(Position);

#[cfg(feature = "serde")]
impl serde::Serialize for Counted<true> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Counted<true> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Position::deserialize(deserializer).map(Self)
    }
}

impl Counted<true> {
    pub fn step<S, I: DoubleEndedIterator + ExactSizeIterator>(
        &mut self,
        source: S,
        make: impl FnOnce(S) -> I,
    ) -> super::Stepping<'_, Position, I> {
        self.0.step(source, make)
    }
}

/// A hash map has no other end to take from.
impl Counted<false> {
    pub fn step<S, I: ExactSizeIterator>(
        &mut self,
        source: S,
        make: impl FnOnce(S) -> I,
    ) -> super::Stepping<'_, Position, I> {
        let mut items = make(source);
        self.0.front.checked_sub(1).and_then(|taken| items.nth(taken));
        super::Stepping { position: &mut self.0, items }
    }
}

impl<const ORDERED: bool> Counted<ORDERED> {
    pub fn current<S, I: Iterator>(&self, source: S, make: impl FnOnce(S) -> I) -> I::Item {
        self.0.current(source, make)
    }
}

/// The last item of an iterator that is a local.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Advancing<T>(Option<T>);

impl<T: Copy> Advancing<T> {
    pub fn step<S, I: Iterator<Item = T>>(
        &mut self,
        source: S,
        make: impl FnOnce(S) -> I,
    ) -> impl Iterator<Item = T> {
        make(source).inspect(|&item| self.0 = Some(item))
    }

    pub fn current<S, I>(&self, _: S, _: impl FnOnce(S) -> I) -> T {
        self.0.unwrap_or_else(|| never())
    }
}

/// An iterator that is saved as it is, and whose items are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Stored<I>(I);

impl<I: Iterator> Stored<I> {
    #[inline]
    pub fn step<S, J>(&mut self, _: S, _: impl FnOnce(S) -> J) -> &mut I {
        &mut self.0
    }

    /// It is only there for its type.
    pub fn current<S, J>(&self, _: S, _: impl FnOnce(S) -> J) -> I::Item {
        never()
    }
}

/// Has rustc confirm that `into_iter` was the array's own.
#[inline(always)]
pub fn over_array<T, const N: usize>(items: array::IntoIter<T, N>) -> array::IntoIter<T, N> {
    items
}

// Whether a constant that a loop takes by value is read in place.

impl Yes {
    pub fn start_constant<I>(self, _: impl FnOnce() -> I) -> Position {
        Position::default()
    }
}

impl No {
    pub fn start_constant<I>(self, iterator: impl FnOnce() -> I) -> Stored<I> {
        Stored(iterator())
    }
}

/// The positions of a loop's head up to a `cycle`: as they were at first, and as they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cycle<P> {
    first: P,
    now: P,
}

impl<P: Clone> Cycle<P> {
    pub fn new(first: P) -> Self {
        Self { now: first.clone(), first }
    }

    pub fn now(&self) -> &P {
        &self.now
    }

    pub fn step<T>(
        &mut self,
        mut next: impl FnMut(&mut P) -> Option<T>,
    ) -> impl Iterator<Item = T> {
        iter::from_fn(move || {
            next(&mut self.now).or_else(|| {
                self.now = self.first.clone();
                next(&mut self.now)
            })
        })
    }
}

/// Any other iterator, saved as it is. That compiles only if it borrows no local.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Held<I, T> {
    iterator: I,
    last: Option<T>,
}

impl<I: Iterator<Item = T>, T: Copy> Held<I, T> {
    pub fn step<S, J>(&mut self, _: S, _: impl FnOnce(S) -> J) -> &mut Self {
        self
    }

    pub fn current<S, J>(&self, _: S, _: impl FnOnce(S) -> J) -> T {
        self.last.unwrap_or_else(|| never())
    }
}

impl<I: Iterator<Item = T>, T: Copy> Iterator for Held<I, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.last = if n == 0 { self.iterator.next() } else { self.iterator.nth(n) };
        self.last
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iterator.size_hint()
    }
}

impl<I: DoubleEndedIterator<Item = T>, T: Copy> DoubleEndedIterator for Held<I, T> {
    fn next_back(&mut self) -> Option<T> {
        self.last = self.iterator.next_back();
        self.last
    }
}

impl<I: ExactSizeIterator<Item = T>, T: Copy> ExactSizeIterator for Held<I, T> {}
