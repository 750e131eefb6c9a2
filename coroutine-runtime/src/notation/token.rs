//! The pieces that a value is made of.

use alloc::string::{String, ToString};
use core::fmt::{self, Write};

use serde::de::Visitor;

/// How many levels a value may nest.
pub(super) const MAX_DEPTH: u32 = 512;

/// Why a value cannot be written or read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Error(String);

impl Error {
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    pub(super) fn too_deep() -> Self {
        Self::new(format_args!("it nests more than {MAX_DEPTH} levels"))
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// As in Rust's source, with a suffix on each number. It shows if a type has changed.
    Exact,
    /// The same, but where no type is asked for, `(x)` is a tuple of one and not a newtype.
    ExactWithSingles,
    /// With no more kinds of value than JSON has, for types that rely on that.
    Loose,
}

/// What stands between a pair of brackets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    /// A variant's name comes before, and one of the other groups is inside.
    Variant,
    Some,
    Newtype,
    Tuple,
    Struct,
    List,
    /// A list whose order means nothing.
    Set,
    Map,
}

pub(super) enum Token<'a> {
    Bool(bool),
    Number(Number),
    Char(char),
    Text(&'a str),
    Bytes(&'a [u8]),
    Unit,
    None,
    /// Its index, its name, and whether it has no fields.
    Variant(u32, &'static str, bool),
    Open(Group),
    Close(Group),
    /// Comes before an item of the group, or before a map's key.
    Item(Group),
    /// Comes before a struct's field.
    Field(&'static str),
    /// Comes before a map's value.
    Value,
    /// The next number is the id of an entity.
    Id,
}

/// Receives the tokens of a value.
pub(super) trait Sink {
    fn put(&mut self, token: &Token<'_>);
}

macro_rules! numbers {
    ($($variant:ident($type:ident) $visit:ident)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Number {
            $($variant($type),)*
        }

        impl Number {
            pub const SUFFIXES: &[&str] = &[$(stringify!($type)),*];

            pub fn parse(digits: &str, suffix: &str) -> Option<Self> {
                match suffix {
                    $(stringify!($type) => digits.parse().ok().map(Self::$variant),)*
                    _ => None,
                }
            }

            /// Gives its suffix.
            pub fn print(self, text: &mut String) -> &'static str {
                match self {
                    $(Self::$variant(number) => {
                        _ = write!(text, "{number:?}");
                        stringify!($type)
                    })*
                }
            }

            pub fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
                match self {
                    $(Self::$variant(number) => visitor.$visit(number),)*
                }
            }
        }
    };
}
numbers! {
    U8(u8) visit_u8 U16(u16) visit_u16 U32(u32) visit_u32 U64(u64) visit_u64 U128(u128) visit_u128
    I8(i8) visit_i8 I16(i16) visit_i16 I32(i32) visit_i32 I64(i64) visit_i64 I128(i128) visit_i128
    F32(f32) visit_f32 F64(f64) visit_f64
}
