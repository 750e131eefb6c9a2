//! Reads a machine from any format, although it may hold a `&'static str`.
//!
//! serde borrows that from its input, so this makes any input look as if it lasted forever.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use crate::notation::{Parser, visit_text};

/// A registry's own parser needs no wrapper. That matters, as each level of calls would add one, and
/// rustc would make a child's code anew for each depth at which it is called.
pub(super) fn read<'de, T: Deserialize<'static>, D: Deserializer<'de>>(
    from: D,
) -> Result<T, D::Error> {
    if const { !Parser::could_be::<D>() } {
        return T::deserialize(Reader::new(from));
    }
    let Some(parser) = Parser::from(&from) else {
        return Err(Error::custom(
            "a deserializer of this size and alignment cannot read a machine",
        ));
    };
    T::deserialize(parser).map_err(Error::custom)
}

/// Wraps the side of serde that reads an input with the lifetime `'de`.
struct Reader<'de, T>(T, PhantomData<&'de ()>);

impl<T> Reader<'_, T> {
    #[inline]
    fn new(reader: T) -> Self {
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
            visit_text(&String::deserialize(self.0)?, visitor)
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
        deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_ignored_any() deserialize_unit_struct(name: &'static str)
        deserialize_option() deserialize_newtype_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: Names)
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
    ($($method:ident($this:ident: $receiver:ty) -> $value:ty;)*) => {$(
        #[inline]
        fn $method<S: DeserializeSeed<'static>>($this: $receiver, seed: S) -> Result<$value, A::Error> {
            $this.0.$method(Builder(seed))
        }
    )*};
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'static> for Reader<'de, A> {
    type Error = A::Error;

    seeded! { next_element_seed(self: &mut Self) -> Option<S::Value>; }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'static> for Reader<'de, A> {
    type Error = A::Error;

    seeded! {
        next_key_seed(self: &mut Self) -> Option<S::Value>;
        next_value_seed(self: &mut Self) -> S::Value;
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

    seeded! { newtype_variant_seed(self: Self) -> S::Value; }

    forward! { tuple_variant(len: usize) struct_variant(fields: Names) }
}
