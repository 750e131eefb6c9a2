//! The locals that a variant stores only because they are lent.

use core::marker::PhantomData;

use super::cast::Owned;
use crate::combinators::driver::Own;
use crate::lowering::never;
use crate::lowering::probe::Probe;
use crate::lowering::verdict::{No, Yes};

/// The field of a local that would only be stored if it were lent, and is not. Older saves lack it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unlent;

impl Owned for Unlent {}

#[cfg(feature = "serde")]
impl serde::Serialize for Unlent {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { to.serialize_none() } else { to.serialize_unit() }
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Unlent {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            Option::<()>::deserialize(from).map(|_| Self)
        } else {
            <()>::deserialize(from).map(|()| Self)
        }
    }
}

impl Yes {
    #[inline(always)]
    pub fn index<T: Copy>(self, index: &T) -> Index<T> {
        Index(*index)
    }

    #[inline(always)]
    pub fn lodge<T>(self, local: T) -> T {
        local
    }

    /// What stands for a field or a driver where nothing is lent.
    pub fn unlent<T>(self) -> T {
        never()
    }

    pub fn own<T>(self) -> T {
        never()
    }

    /// The local in a field that [`lodge`](Self::lodge) has made. The probe gives it its type.
    #[inline(always)]
    pub fn recall<T, P>(self, field: T, _: P) -> T {
        field
    }

    #[inline(always)]
    pub fn or_own<D>(self, driver: D) -> D {
        driver
    }
}

impl No {
    pub fn index<T>(self, _: &T) -> NoIndex<T> {
        NoIndex(PhantomData)
    }

    pub fn lodge<T>(self, _: T) -> Unlent {
        Unlent
    }

    #[inline(always)]
    pub fn unlent(self) -> Unlent {
        Unlent
    }

    #[inline(always)]
    pub fn own(self) -> Own {
        Own
    }

    pub fn recall<F, T>(self, _: F, _: Probe<T, 0>) -> T {
        never()
    }

    #[inline(always)]
    pub fn or_own<D>(self, _: D) -> Own {
        Own
    }
}

/// A copy of an index in an argument. If that is not `Copy`, the argument is not lent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Index<T>(T);

impl<T: Owned> Owned for Index<T> {}

impl<T: Copy> Index<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0
    }
}

pub struct NoIndex<T>(PhantomData<T>);

impl<T> NoIndex<T> {
    pub fn get(&self) -> T {
        never()
    }
}
