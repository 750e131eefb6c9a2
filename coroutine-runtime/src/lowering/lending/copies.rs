//! A shared borrow that a call has returned cannot be taken again. If nothing can tell a copy from
//! what it points to, the child keeps that copy, and is lent it instead.

use alloc::borrow::ToOwned;
use core::borrow::Borrow;

use super::cast::Owned;
use crate::lowering::verdict::{No, Yes};

/// Copying it runs no code of the user's.
pub trait Duplicable: ToOwned {}

impl Duplicable for str {}
impl<T: Copy> Duplicable for [T] {}
impl<T: Copy> Duplicable for T {}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Duplicate<T>(T);

impl<T: Owned> Owned for Duplicate<T> {}

/// What a child keeps of a shared loan that is not taken again.
pub trait Shared<'a, T: ?Sized> {
    fn get(&'a self) -> Option<&'a T>;
}

impl<'a, 'k: 'a, T: ?Sized> Shared<'a, T> for Option<&'k T> {
    #[inline(always)]
    fn get(&'a self) -> Option<&'a T> {
        *self
    }
}

impl<'a, T: ?Sized, K: Borrow<T>> Shared<'a, T> for Duplicate<K> {
    #[inline(always)]
    fn get(&'a self) -> Option<&'a T> {
        Some(self.0.borrow())
    }
}

impl Yes {
    #[inline(always)]
    pub fn duplicate<T: Duplicable + ?Sized>(self, loan: Option<&T>) -> Duplicate<T::Owned> {
        Duplicate(loan.expect("a call has all its loans").to_owned())
    }
}

impl No {
    #[inline(always)]
    pub fn duplicate<T>(self, loan: T) -> T {
        loan
    }
}
