//! Positions in a collection or a string, from which a `for` loop builds its iterator again at each step.
//!
//! Each kind has `step`, which gives an iterator over the rest that moves the position along. Those
//! whose items borrow also have `current`, which gives the last item again. Both take the source,
//! and a function that makes the user's iterator from it.

mod adaptors;
mod maps;
mod runs;
mod start;

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;

pub use adaptors::{Stride, chain, enumerate, skip, skip_while, step_by, successors, take};
pub(super) use maps::{Keys, Map};
pub use runs::{RunPosition, Slice};
pub use start::*;

/// An iterator that records in `position` what it gives.
pub struct Stepping<'a, P, I> {
    position: &'a mut P,
    items: I,
}

/// How many items have been taken from each end of a sequence, and the index of the last one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Position {
    front: usize,
    back: usize,
    last: usize,
}

impl Position {
    #[inline]
    pub fn step<S, I>(&mut self, source: S, make: impl FnOnce(S) -> I) -> Stepping<'_, Self, I>
    where
        I: DoubleEndedIterator + ExactSizeIterator,
    {
        let mut items = make(source);
        self.front.checked_sub(1).and_then(|taken| items.nth(taken));
        self.back.checked_sub(1).and_then(|taken| items.nth_back(taken));
        Stepping { position: self, items }
    }

    #[inline]
    pub fn current<S, I: Iterator>(&self, source: S, make: impl FnOnce(S) -> I) -> I::Item {
        make(source).nth(self.last).unwrap_or_else(|| super::never())
    }
}

impl<I: ExactSizeIterator> Iterator for Stepping<'_, Position, I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.position.last = self.position.front.saturating_add(n);
        self.position.front += self.items.len().min(n.saturating_add(1));
        self.items.nth(n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Stepping<'_, Position, I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.nth_back(0)
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.position.back += self.items.len().min(n.saturating_add(1));
        let item = self.items.nth_back(n);
        self.position.last = self.position.front + self.items.len();
        item
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Stepping<'_, Position, I> {}

/// A reference to a string. Through a `&'a str` it keeps the lifetime `'a`.
pub trait Text<'a> {
    fn text(self) -> &'a str;
}

macro_rules! texts {
    ($($ty:ty),*) => {$(
        impl<'a> Text<'a> for &'a $ty {
            fn text(self) -> &'a str {
                self
            }
        }
    )*};
}
texts!(str, String, Box<str>, Rc<str>, Cow<'_, str>, &mut String);
#[cfg(target_has_atomic = "ptr")]
texts!(alloc::sync::Arc<str>);

impl<'a, T: ?Sized> Text<'a> for &&'a T
where
    &'a T: Text<'a>,
{
    fn text(self) -> &'a str {
        (*self).text()
    }
}

/// How many chars' bytes have been taken from each end of a string.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CharPosition {
    front: usize,
    back: usize,
}

/// An item of `chars` or `char_indices`.
pub trait CharItem {
    fn char(&self) -> char;
    fn shifted(self, offset: usize) -> Self;
}

impl CharItem for char {
    fn char(&self) -> char {
        *self
    }

    fn shifted(self, _: usize) -> Self {
        self
    }
}

impl CharItem for (usize, char) {
    fn char(&self) -> char {
        self.1
    }

    fn shifted(self, offset: usize) -> Self {
        (self.0 + offset, self.1)
    }
}

impl CharPosition {
    /// A patch may have changed a literal under a saved position, so this moves to whole chars.
    #[inline]
    pub fn step<'a, I>(
        &mut self,
        source: impl Text<'a>,
        make: impl FnOnce(&'a str) -> I,
    ) -> Stepping<'_, Self, (usize, I)> {
        let text = source.text();
        let boundary = |from: usize| {
            (from..text.len()).find(|&index| text.is_char_boundary(index)).unwrap_or(text.len())
        };
        self.front = boundary(self.front);
        let end = boundary(text.len().saturating_sub(self.back)).max(self.front);
        Stepping { items: (self.front, make(&text[self.front..end])), position: self }
    }
}

impl<I: Iterator<Item: CharItem>> Iterator for Stepping<'_, CharPosition, (usize, I)> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        let item = self.items.1.next()?;
        self.position.front += item.char().len_utf8();
        Some(item.shifted(self.items.0))
    }
}

impl<I: DoubleEndedIterator<Item: CharItem>> DoubleEndedIterator
    for Stepping<'_, CharPosition, (usize, I)>
{
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        let item = self.items.1.next_back()?;
        self.position.back += item.char().len_utf8();
        Some(item.shifted(self.items.0))
    }
}

/// Where in a string the last line, word or piece lies. Splitting from there gives it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PiecePosition {
    start: usize,
    end: usize,
    /// How many pieces in a row lay just there, as empty ones can.
    repeats: usize,
}

fn extent(text: &str, piece: &str) -> (usize, usize) {
    let start = piece.as_ptr().addr() - text.as_ptr().addr();
    (start, start + piece.len())
}

impl PiecePosition {
    pub fn step<'a, I>(
        &mut self,
        source: impl Text<'a>,
        make: impl FnOnce(&'a str) -> I,
    ) -> Stepping<'_, Self, (&'a str, I)>
    where
        I: Iterator<Item = &'a str>,
    {
        let text = source.text();
        let mut pieces = make(text.get(self.start..).unwrap_or(&text[text.len()..]));
        // Only in an empty string can anything follow an empty piece at the end.
        let is_over = self.start > 0 && self.start == text.len();
        for _ in 0..self.repeats + usize::from(is_over) {
            pieces.find(|piece| extent(text, piece).1 >= self.end);
        }
        Stepping { position: self, items: (text, pieces) }
    }

    pub fn current<'a, I>(&self, source: impl Text<'a>, _: impl FnOnce(&'a str) -> I) -> &'a str {
        source.text().get(self.start..self.end).unwrap_or_default()
    }
}

impl<'a, I: Iterator<Item = &'a str>> Iterator for Stepping<'_, PiecePosition, (&'a str, I)> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let piece = self.items.1.next()?;
        let ((start, end), last) = (extent(self.items.0, piece), &*self.position);
        let repeats = if (start, end) == (last.start, last.end) { last.repeats + 1 } else { 1 };
        *self.position = PiecePosition { start, end, repeats };
        Some(piece)
    }
}
