//! A hash of any serialisable value that is equal for equal values, on every platform.
//!
//! It does not depend on the order of a map or a set, or on which NaN a float is.

use core::fmt;

use serde::ser::{self, Serialize, Serializer};

use crate::collections::fnv::{FNV_START, fnv};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Digest(pub u64);

/// What a `Serialize` impl has refused with.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Error(alloc::string::String);

impl ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(alloc::format!("{message}"))
    }
}

type Done = Result<(), Error>;

impl Digest {
    pub const EMPTY: Self = Self(FNV_START);

    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        let mut digest = Self::EMPTY;
        value.serialize(&mut digest).map(|()| digest)
    }

    /// Each step is one to one, so a change to a single word always shows.
    #[inline]
    pub fn add(&mut self, word: u64) {
        let mixed = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = mixed ^ mixed >> 29;
    }

    /// `kind` tells apart values that would otherwise give the same words.
    #[inline]
    fn tagged(&mut self, kind: u8, word: u64) -> &mut Self {
        self.add(kind.into());
        self.add(word);
        self
    }
}

macro_rules! words {
    ($($method:ident($value:ident: $type:ty) = $kind:literal, $word:expr;)*) => {$(
        #[inline]
        fn $method(self, $value: $type) -> Done {
            self.tagged($kind, $word);
            Ok(())
        }
    )*};
}

impl<'a> Serializer for &'a mut Digest {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Unordered<'a>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    words! {
        serialize_bool(value: bool) = 0, value.into();
        serialize_i8(value: i8) = 1, value as u64;
        serialize_i16(value: i16) = 1, value as u64;
        serialize_i32(value: i32) = 1, value as u64;
        serialize_i64(value: i64) = 1, value as u64;
        serialize_u8(value: u8) = 1, value.into();
        serialize_u16(value: u16) = 1, value.into();
        serialize_u32(value: u32) = 1, value.into();
        serialize_u64(value: u64) = 1, value;
        serialize_i128(value: i128) = 2, fnv(FNV_START, &value.to_le_bytes());
        serialize_u128(value: u128) = 2, fnv(FNV_START, &value.to_le_bytes());
        serialize_f32(value: f32) = 3, if value.is_nan() { u64::MAX } else { value.to_bits().into() };
        serialize_f64(value: f64) = 4, if value.is_nan() { u64::MAX } else { value.to_bits() };
        serialize_char(value: char) = 5, value.into();
        serialize_str(value: &str) = 6, fnv(FNV_START, value.as_bytes());
        serialize_bytes(value: &[u8]) = 7, fnv(FNV_START, value);
        serialize_unit_struct(_name: &'static str) = 8, 0;
    }

    fn serialize_none(self) -> Done {
        self.tagged(9, 0).serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self.tagged(9, 1))
    }

    fn serialize_unit(self) -> Done {
        self.serialize_unit_struct("")
    }

    fn serialize_unit_variant(self, _: &str, index: u32, _: &str) -> Done {
        self.tagged(10, index.into()).serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        _: &str,
        value: &T,
    ) -> Done {
        value.serialize(self.tagged(10, index.into()))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self.tagged(11, 0))
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        index: u32,
        _: &str,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.tagged(10, index.into()))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Unordered<'a>, Error> {
        Ok(Unordered { whole: self, sum: 0, entry: Digest::EMPTY })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        index: u32,
        _: &str,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.tagged(10, index.into()))
    }

    /// serde has no sets, so one shows only by the name of the collection that it is given.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let name = core::any::type_name::<I>().split('<').next().unwrap_or_default();
        if name.ends_with("HashSet") || name.ends_with("BinaryHeap") {
            return self.collect_map(items.into_iter().map(|item| (item, ())));
        }
        let list = self.serialize_seq(None)?;
        items.into_iter().try_for_each(|item| item.serialize(&mut *list))?;
        ser::SerializeSeq::end(list)
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident($($name:ty)?);)*) => {$(
        impl ser::$trait for &mut Digest {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Done {
                value.serialize(&mut **self)
            }

            #[inline]
            fn end(self) -> Done {
                self.add(12);
                Ok(())
            }
        }
    )*};
}
lists! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(&'static str);
    SerializeStructVariant::serialize_field(&'static str);
}

/// Adds up the digests of a map's entries.
pub(super) struct Unordered<'a> {
    whole: &'a mut Digest,
    sum: u64,
    entry: Digest,
}

impl ser::SerializeMap for Unordered<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.entry = Digest::of(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(&mut self.entry)?;
        self.sum = self.sum.wrapping_add(self.entry.tagged(13, 0).0);
        Ok(())
    }

    fn end(self) -> Done {
        self.whole.tagged(13, self.sum);
        Ok(())
    }
}
