//! Stands between a save and the machines in it, to do two things that their `Deserialize` cannot.
//!
//! serde borrows a `&'static str` from its input, so this makes any input look as if it lasted
//! forever. Text that a `&str` asks for is kept until the program ends, once for each distinct
//! string. And [ids](super::ids) are mapped on their way.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::ids::{
    AsSequence, Mapped, Mapping, OptionalId, are_ids_mapped, is_optional_id, may_be_id,
};

#[cfg(feature = "std")]
pub(crate) fn intern(text: String) -> &'static str {
    use std::sync::{Mutex, PoisonError};

    static TEXTS: Mutex<alloc::collections::BTreeSet<&str>> =
        Mutex::new(alloc::collections::BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    let text = texts.get(&*text).copied().unwrap_or_else(|| text.leak());
    texts.insert(text);
    text
}

/// Without a lock there is no table, and each load keeps its own copy.
#[cfg(not(feature = "std"))]
pub(crate) fn intern(text: String) -> &'static str {
    text.leak()
}

/// Wraps the side of serde that reads an input with the lifetime `'de`.
pub struct Reader<'de, T>(T, PhantomData<&'de ()>);

impl<T> Reader<'_, T> {
    #[inline]
    pub fn new(reader: T) -> Self {
        Self(reader, PhantomData)
    }
}

/// Wraps the side that builds a value.
struct Builder<T>(T);

macro_rules! forward {
    ($($method:ident($($name:ident: $ty:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'static>>(self, $($name: $ty,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.0.$method($($name,)* Builder(visitor))
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'static> for Reader<'de, D> {
    type Error = D::Error;

    #[inline]
    fn deserialize_str<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if typeid::of::<V::Value>() == typeid::of::<&str>() {
            visitor.visit_borrowed_str(intern(String::deserialize(self.0)?))
        } else {
            self.0.deserialize_str(Builder(visitor))
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if const { may_be_id::<V::Value>() } && is_optional_id::<V::Value>() {
            return Ok(self.0.deserialize_option(OptionalId(visitor))?.0);
        }
        self.0.deserialize_option(Builder(visitor))
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'static>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if const { may_be_id::<V::Value>() } && are_ids_mapped() {
            self.0.deserialize_newtype_struct(name, Builder(AsSequence(visitor)))
        } else {
            self.0.deserialize_newtype_struct(name, Builder(visitor))
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'static>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if const { is_large::<V::Value>() } {
            Ok(*self.0.deserialize_enum(name, variants, Boxing(Builder(visitor)))?)
        } else {
            self.0.deserialize_enum(name, variants, Builder(visitor))
        }
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }

    forward! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_ignored_any() deserialize_unit_struct(name: &'static str)
        deserialize_tuple(len: usize)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: Names)
    }
}

macro_rules! visit {
    (values $($method:ident($($value:ident: $ty:ty)?))*) => {$(
        #[inline]
        fn $method<E: Error>(self $(, $value: $ty)?) -> Result<V::Value, E> {
            self.0.$method($($value)?)
        }
    )*};
    (readers $($method:ident($reader:ident))*) => {$(
        #[inline]
        fn $method<R: $reader<'de>>(self, reader: R) -> Result<V::Value, R::Error> {
            self.0.$method(Reader::new(reader))
        }
    )*};
}

impl<'de, V: Visitor<'static>> Visitor<'de> for Builder<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    visit! {
        values visit_bool(v: bool) visit_char(v: char) visit_f32(v: f32) visit_f64(v: f64)
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64) visit_i128(v: i128)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64) visit_u128(v: u128)
        visit_str(v: &str) visit_string(v: String) visit_bytes(v: &[u8]) visit_byte_buf(v: Vec<u8>)
        visit_none() visit_unit()
    }

    visit! {
        readers visit_some(Deserializer) visit_newtype_struct(Deserializer) visit_seq(SeqAccess)
        visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, S: DeserializeSeed<'static>> DeserializeSeed<'de> for Builder<S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Reader::new(from))
    }
}

macro_rules! seeded {
    ($($method:ident($($this:tt)*) -> $value:ty, $unwrap:expr;)*) => {$(
        #[inline]
        fn $method<S: DeserializeSeed<'static>>($($this)*, seed: S) -> Result<$value, A::Error> {
            let reader = seeded!(@reader $($this)*);
            if const { is_large::<S::Value>() } {
                Ok($unwrap(reader.$method(Boxing(Builder(seed)))?, |value: Box<_>| *value))
            } else {
                Ok($unwrap(reader.$method(Mapping(Builder(seed)))?, |Mapped(value)| value))
            }
        }
    )*};
    (@reader &mut $this:ident) => { &mut $this.0 };
    (@reader $this:ident) => { $this.0 };
}

#[inline(always)]
fn apply<T, U>(value: T, change: impl FnOnce(T) -> U) -> U {
    change(value)
}

const fn is_large<T>() -> bool {
    size_of::<T>() > 2048
}

/// Passes a large value through the format's layers in a box, as each would put a copy on the stack.
struct Boxing<T>(T);

/// Reads all of an input through a [`Reader`].
pub(crate) struct Whole<T>(pub PhantomData<T>);

impl<'de, T: Deserialize<'static>> DeserializeSeed<'de> for Whole<T> {
    type Value = Box<T>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Box<T>, D::Error> {
        if const { is_large::<T>() } {
            Boxing(Builder(self.0)).deserialize(from)
        } else {
            Ok(Box::new(Mapping(Builder(self.0)).deserialize(from)?.0))
        }
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Boxing<S> {
    type Value = Box<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        self.0.deserialize(from).map(Box::new)
    }
}

macro_rules! boxing {
    ($($method:ident($reader:ident))*) => {$(
        fn $method<R: $reader<'de>>(self, reader: R) -> Result<Self::Value, R::Error> {
            self.0.$method(reader).map(Box::new)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Boxing<V> {
    type Value = Box<V::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    boxing!(visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess));
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'static> for Reader<'de, A> {
    type Error = A::Error;

    seeded! { next_element_seed(&mut self) -> Option<S::Value>, Option::map; }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'static> for Reader<'de, A> {
    type Error = A::Error;

    seeded! {
        next_key_seed(&mut self) -> Option<S::Value>, Option::map;
        next_value_seed(&mut self) -> S::Value, apply;
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'static> for Reader<'de, A> {
    type Error = A::Error;
    type Variant = Reader<'de, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'static>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(Builder(seed)).map(|(name, fields)| (name, Reader::new(fields)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'static> for Reader<'de, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    seeded! { newtype_variant_seed(self) -> S::Value, apply; }

    forward! { tuple_variant(len: usize) }

    #[inline]
    fn struct_variant<V: Visitor<'static>>(
        self,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        if const { is_large::<V::Value>() } {
            Ok(*self.0.struct_variant(fields, Boxing(Builder(visitor)))?)
        } else {
            self.0.struct_variant(fields, Builder(visitor))
        }
    }
}
