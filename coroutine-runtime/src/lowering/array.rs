//! serde has no arrays of more than 32 items. These are written as it writes the shorter ones.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_big_array::BigArray;

/// `BigArray` names the type of the items, which the enum of a machine does not have.
pub trait SaveArray {
    fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
}

impl<T: Serialize, const N: usize> SaveArray for [T; N] {
    fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        BigArray::serialize(self, serializer)
    }
}

pub trait LoadArray<'de>: Sized {
    fn load<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

impl<'de, T: Deserialize<'de>, const N: usize> LoadArray<'de> for [T; N] {
    fn load<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BigArray::deserialize(deserializer)
    }
}

/// Has rustc check the bounds of `check` on the type of the items.
#[inline(always)]
pub fn check_items<T, const N: usize>(_: &[T; N], _check: fn(&T)) {}
