//! Where in a sequence a borrowed item is, so that the index can be stored for the borrow.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// What a search gives.
#[diagnostic::on_unimplemented(
    message = "what this search finds is used after a suspension, and could not be found again",
    note = "keep a clone, an index or a key instead"
)]
pub trait Found {
    fn address(self) -> Option<usize>;
}

impl<T> Found for &T {
    fn address(self) -> Option<usize> {
        Some(core::ptr::from_ref(self).addr())
    }
}

impl<T> Found for &mut T {
    fn address(self) -> Option<usize> {
        (&*self).address()
    }
}

impl<T: Found> Found for Option<T> {
    fn address(self) -> Option<usize> {
        self?.address()
    }
}

#[diagnostic::on_unimplemented(
    message = "an item of this is used after a suspension, and could not be found again",
    note = "keep a clone, an index or a key instead"
)]
pub trait Searched {
    fn index_at(&self, address: usize) -> Option<usize>;
    fn end(&self) -> usize;
}

impl<T> Searched for [T] {
    fn index_at(&self, address: usize) -> Option<usize> {
        let index = address.checked_sub(self.as_ptr().addr())?.checked_div(size_of::<T>());
        // Items of no size are all alike.
        Some(index.unwrap_or(0)).filter(|&index| index < self.len())
    }

    fn end(&self) -> usize {
        self.len()
    }
}

impl<T> Searched for VecDeque<T> {
    fn index_at(&self, address: usize) -> Option<usize> {
        let (front, back) = self.as_slices();
        front.index_at(address).or_else(|| Some(front.len() + back.index_at(address)?))
    }

    fn end(&self) -> usize {
        self.len()
    }
}

impl<T, const N: usize> Searched for [T; N] {
    fn index_at(&self, address: usize) -> Option<usize> {
        self[..].index_at(address)
    }

    fn end(&self) -> usize {
        N
    }
}

macro_rules! pointers {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Searched for $ty {
            fn index_at(&self, address: usize) -> Option<usize> {
                (**self).index_at(address)
            }

            fn end(&self) -> usize {
                (**self).end()
            }
        }
    )*};
}
pointers!([T] Vec<T>, [S: Searched + ?Sized] &S, [S: Searched + ?Sized] &mut S, [S: Searched + ?Sized] Box<S>);

#[inline]
pub fn address(found: impl Found) -> Option<usize> {
    found.address()
}

/// The index of the item at `address`, or with `None` the first that has no item.
#[inline]
pub fn position(address: Option<usize>, sequence: &(impl Searched + ?Sized)) -> usize {
    match address {
        Some(address) => sequence.index_at(address).unwrap_or_else(|| super::never()),
        None => sequence.end(),
    }
}

/// `index`, after the test that indexing would make.
#[inline]
#[track_caller]
pub fn in_bounds(index: usize, sequence: &(impl Searched + ?Sized)) -> usize {
    let len = sequence.end();
    assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
    index
}
