//! The two kinds of list that `race_all` and `join_all` take.

use alloc::vec::Vec;

/// An array, which is stored inline, or a `Vec`.
pub trait List: AsRef<[Self::Item]> + AsMut<[Self::Item]> + Sized {
    /// What it holds.
    type Item;
    /// The same kind of list, of `T`s.
    type Of<T>: List<Item = T>;

    /// Changes each item.
    fn map<T>(self, map: impl FnMut(Self::Item) -> T) -> Self::Of<T>;

    /// A list of `item(0)`, `item(1)` and so on. An array ignores `len`.
    ///
    /// # Errors
    ///
    /// The first that `item` gives.
    fn try_from_fn<E>(
        len: usize,
        item: impl FnMut(usize) -> Result<Self::Item, E>,
    ) -> Result<Self, E>;
}

/// What a [`List`] is made from: itself, or an iterator. `Kind` only tells the two apart.
pub trait IntoList<Kind> {
    /// The list.
    type List: List;

    /// Makes it.
    fn into_list(self) -> Self::List;
}

impl<L: List> IntoList<()> for L {
    type List = L;

    fn into_list(self) -> L {
        self
    }
}

impl<I: Iterator> IntoList<Vec<()>> for I {
    type List = Vec<I::Item>;

    fn into_list(self) -> Self::List {
        self.collect()
    }
}

impl<I> List for Vec<I> {
    type Item = I;
    type Of<T> = Vec<T>;

    fn map<T>(self, map: impl FnMut(I) -> T) -> Vec<T> {
        self.into_iter().map(map).collect()
    }

    fn try_from_fn<E>(len: usize, item: impl FnMut(usize) -> Result<I, E>) -> Result<Self, E> {
        (0..len).map(item).collect()
    }
}

impl<I, const N: usize> List for [I; N] {
    type Item = I;
    type Of<T> = [T; N];

    fn map<T>(self, map: impl FnMut(I) -> T) -> [T; N] {
        self.map(map)
    }

    fn try_from_fn<E>(_: usize, mut item: impl FnMut(usize) -> Result<I, E>) -> Result<Self, E> {
        let mut error = None;
        let items: [_; N] = core::array::from_fn(|index| {
            item(index).map_err(|new| _ = error.get_or_insert(new)).ok()
        });
        error.map_or_else(|| Ok(items.map(|item| item.expect("there was no error"))), Err)
    }
}
