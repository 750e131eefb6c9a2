//! A `String` or a `Vec` of plain values that is in scope at a suspension, but is not named again.
//!
//! A raw pointer may still lead into it, so it is not freed early. It is no part of the machine's
//! value, though: a clone or a save leaves it out.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::verdict::{Discard, Keep, No, Nothing, SURE, Yes};

impl Yes {
    #[inline(always)]
    pub fn retain<T>(self, _: Discard<T, SURE>) -> Keep<T, true> {
        Keep(PhantomData)
    }
}

impl No {
    #[inline(always)]
    pub fn retain<V>(self, verdict: V) -> V {
        verdict
    }
}

impl<T> Keep<T, true> {
    #[inline(always)]
    pub fn keep<U>(&self, local: U) -> Retained<U> {
        Retained(Some(local))
    }

    pub fn nothing<U>(&self) -> Retained<U> {
        Retained(None)
    }
}

/// Its slot, which to all but the allocator is [`Nothing`].
pub struct Retained<T>(#[allow(dead_code, reason = "it is only dropped")] Option<T>);

impl<T> Default for Retained<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Retained<T> {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl<T> fmt::Debug for Retained<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Nothing.fmt(f)
    }
}

impl<T> PartialEq for Retained<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Retained<T> {}

impl<T> Hash for Retained<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(feature = "serde")]
impl<T> serde::Serialize for Retained<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Nothing.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T> serde::Deserialize<'de> for Retained<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Nothing::deserialize(deserializer).map(|Nothing| Self(None))
    }
}
