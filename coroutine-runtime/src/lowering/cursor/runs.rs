//! The position of a loop over `chunk_by`.

use alloc::vec::Vec;
use core::slice::ChunkBy;

use super::Stepping;

/// A reference to items that lie side by side.
pub trait Slice<'a> {
    type Item;

    fn slice(self) -> &'a [Self::Item];
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<'a, $($generics)*> Slice<'a> for &'a $ty {
            type Item = T;

            fn slice(self) -> &'a [T] {
                self
            }
        }
    )*};
}
slices!([T] [T], [T] Vec<T>, [T, const N: usize] [T; N]);

/// Where in a slice the last run lies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RunPosition {
    start: usize,
    end: usize,
}

impl RunPosition {
    pub fn step<'a, T, P>(
        &mut self,
        source: impl Slice<'a, Item = T>,
        make: impl FnOnce(&'a [T]) -> ChunkBy<'a, T, P>,
    ) -> Stepping<'_, Self, ChunkBy<'a, T, P>> {
        Stepping { items: make(source.slice().get(self.end..).unwrap_or_default()), position: self }
    }

    pub fn current<'a, T, I>(
        &self,
        source: impl Slice<'a, Item = T>,
        _: impl FnOnce(&'a [T]) -> I,
    ) -> &'a [T] {
        source.slice().get(self.start..self.end).unwrap_or_default()
    }
}

impl<'a, T: 'a, I: Iterator<Item = &'a [T]>> Iterator for Stepping<'_, RunPosition, I> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let (run, start) = (self.items.next()?, self.position.end);
        *self.position = RunPosition { start, end: start + run.len() };
        Some(run)
    }
}
