//! Lets a `&'static str` be loaded, wherever in a machine it is.
//!
//! serde borrows such a string from its input, so this makes any input look as if it lasted
//! forever. Text that a `&str` asks for is kept until the program ends, once for each distinct string.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

#[cfg(feature = "std")]
fn intern(text: String) -> &'static str {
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
fn intern(text: String) -> &'static str {
    text.leak()
}

/// Wraps the side of serde that reads an input with the lifetime `'de`.
pub struct Interning<'de, T>(T, PhantomData<&'de ()>);

impl<T> Interning<'_, T> {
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

impl<'de, D: Deserializer<'de>> Deserializer<'static> for Interning<'de, D> {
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
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }

    forward! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_string() deserialize_bytes() deserialize_byte_buf() deserialize_option()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_ignored_any() deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str) deserialize_tuple(len: usize)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: Names)
        deserialize_enum(name: &'static str, variants: Names)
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
            self.0.$method(Interning::new(reader))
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
        self.0.deserialize(Interning::new(from))
    }
}

macro_rules! seeded {
    ($($method:ident($($this:tt)*) -> $value:ty;)*) => {$(
        #[inline]
        fn $method<S: DeserializeSeed<'static>>($($this)*, seed: S) -> Result<$value, A::Error> {
            seeded!(@reader $($this)*).$method(Builder(seed))
        }
    )*};
    (@reader $(&mut)? $this:ident) => { $this.0 };
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'static> for Interning<'de, A> {
    type Error = A::Error;

    seeded! { next_element_seed(&mut self) -> Option<S::Value>; }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'static> for Interning<'de, A> {
    type Error = A::Error;

    seeded! {
        next_key_seed(&mut self) -> Option<S::Value>;
        next_value_seed(&mut self) -> S::Value;
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'static> for Interning<'de, A> {
    type Error = A::Error;
    type Variant = Interning<'de, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'static>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(Builder(seed)).map(|(name, fields)| (name, Interning::new(fields)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'static> for Interning<'de, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    seeded! { newtype_variant_seed(self) -> S::Value; }

    forward! { tuple_variant(len: usize) struct_variant(fields: Names) }
}
