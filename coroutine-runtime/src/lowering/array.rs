//! serde has no arrays of more than 32 items. These are written as it writes the shorter ones.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub trait SaveArray {
    fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
}

impl<T: Serialize, const N: usize> SaveArray for [T; N] {
    fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items = serializer.serialize_tuple(N)?;
        self.iter().try_for_each(|item| items.serialize_element(item))?;
        items.end()
    }
}

pub trait LoadArray<'de>: Sized {
    fn load<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

impl<'de, T: Deserialize<'de>, const N: usize> LoadArray<'de> for [T; N] {
    #[inline]
    fn load<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(*deserializer.deserialize_tuple(N, Items(PhantomData))?)
    }
}

/// Reads onto the heap, as each of serde's layers would put a copy on the stack.
struct Items<T, const N: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const N: usize> Visitor<'de> for Items<T, N> {
    type Value = Box<[T; N]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array of {N} items")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        let items = core::iter::from_fn(|| sequence.next_element().transpose()).take(N);
        let items: Vec<T> = items.collect::<Result<_, _>>()?;
        items.try_into().map_err(|few: Vec<T>| A::Error::invalid_length(few.len(), &self))
    }
}

/// Has rustc check the bounds of `check` on the type of the items.
#[inline(always)]
pub fn check_items<T, const N: usize>(_: &[T; N], _check: fn(&T)) {}
