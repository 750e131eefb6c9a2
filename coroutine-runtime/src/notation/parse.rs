//! From text to a value.
//!
//! Each method ends in a call of its visitor. Unoptimised, anything else would put a further copy
//! of a large machine on the stack.

use alloc::borrow::Cow;

use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::context::Context;
use super::intern::visit_text;
use super::scan::{Level, Scanner, Shape};
use super::token::{Dialect, Error};

const ROUND: Option<[u8; 2]> = Some(*b"()");
const SQUARE: Option<[u8; 2]> = Some(*b"[]");
const CURLY: Option<[u8; 2]> = Some(*b"{}");

type Names = &'static [&'static str];

/// `?`, for which rustc would make a function for each type of value.
macro_rules! ok {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

/// Its odd size lets generic code tell it from other deserializers while it is compiled.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(crate) struct Parser<'a>(&'a (Scanner<'a>, &'a Context<'a>), u8);

impl<'a> Parser<'a> {
    pub(super) fn new(input: &'a (Scanner<'a>, &'a Context<'a>)) -> Self {
        Self(input, 0)
    }

    /// Test this in a `const` block, and rustc makes no code for the branch that is not taken.
    pub const fn could_be<D>() -> bool {
        size_of::<D>() == size_of::<Self>() && align_of::<D>() == 1
    }

    /// The parser that `deserializer` is, if it is one.
    pub fn from<D>(deserializer: &'a D) -> Option<Self> {
        #[allow(unsafe_code)]
        // SAFETY: It is a `Parser` whose lifetime outlives this borrow, and that type is covariant.
        (typeid::of::<D>() == typeid::of::<Self>())
            .then(|| unsafe { *core::ptr::from_ref(deserializer).cast() })
    }

    fn scanner(self) -> &'a Scanner<'a> {
        &{ self.0 }.0
    }

    pub(super) fn context(self) -> &'a Context<'a> {
        self.0.1
    }

    /// Enters a newtype or a `Some`.
    fn wrapper(self) -> Result<Level<'a>, Error> {
        self.scanner().open(ROUND.filter(|_| !self.scanner().is_loose()))
    }

    /// `None` for a `None`.
    fn option(self) -> Result<Option<Level<'a>>, Error> {
        let scanner = self.scanner();
        match scanner.eat_word("None") {
            true => Ok(None),
            false if scanner.is_loose() || scanner.eat_word("Some") => self.wrapper().map(Some),
            false => Err(scanner.expected("an `Option`")),
        }
    }

    fn items(self, brackets: Option<[u8; 2]>) -> Result<Items<'a>, Error> {
        let brackets =
            if brackets == ROUND && self.scanner().is_loose() { SQUARE } else { brackets };
        Ok(Items { parser: self, level: self.scanner().open(brackets)? })
    }

    fn fields(self, names: Names) -> Result<Fields<'a>, Error> {
        let (brackets, names) = match (self.scanner().is_loose(), self.scanner().peek()) {
            (true, Some(b'[')) => (SQUARE, Source::Positions(names)),
            (true, _) => (CURLY, Source::Text),
            (false, _) => (ROUND, Source::Text),
        };
        Ok(Fields { parser: self, level: self.scanner().open(brackets)?, names })
    }

    /// A variant's fields as JSON has them, in a map with its name as the only key.
    fn as_map(self, name: Cow<'a, str>) -> Result<Fields<'a>, Error> {
        let is_newtype = self.scanner().shape()? == Shape::Single;
        let level = self.scanner().open(ROUND.filter(|_| is_newtype))?;
        Ok(Fields { parser: self, level, names: Source::Variant(Some(name)) })
    }

    fn variant(self) -> Result<Variant<'a>, Error> {
        let scanner = self.scanner();
        let is_in_map = scanner.is_loose() && scanner.peek() == Some(b'{');
        let level = is_in_map.then(|| scanner.open(CURLY)).transpose()?;
        let name = scanner.name()?;
        level.iter().try_for_each(|_| scanner.expect(b':'))?;
        Ok(Variant { parser: self, name, _level: level })
    }
}

macro_rules! numbers {
    ($($method:ident $suffix:literal)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            ok!(self.scanner().number($suffix)).visit(visitor)
        }
    )*};
}

macro_rules! same_as {
    ($($method:ident($($type:ty),*) $other:ident($($argument:expr),*);)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* visitor: V) -> Result<V::Value, Error> {
            self.$other($($argument,)* visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Parser<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let scanner = self.scanner();
        match ok!(scanner.shape()) {
            Shape::Bool => self.deserialize_bool(visitor),
            Shape::Number => ok!(scanner.number("")).visit(visitor),
            Shape::Char => self.deserialize_char(visitor),
            Shape::Bytes => self.deserialize_bytes(visitor),
            Shape::Option if scanner.is_loose() && scanner.eat_word("None") => visitor.visit_unit(),
            Shape::Option => self.deserialize_option(visitor),
            Shape::Unit => self.deserialize_unit(visitor),
            Shape::Name => match (ok!(scanner.name()), scanner.peek()) {
                (name, Some(b'(')) => visitor.visit_map(ok!(self.as_map(name))),
                (text, _) => visit_text(&text, visitor),
            },
            Shape::Single if scanner.dialect() == Dialect::Exact => {
                let _level = ok!(self.wrapper());
                self.deserialize_any(visitor)
            }
            Shape::Single | Shape::Tuple => self.deserialize_tuple(0, visitor),
            Shape::Struct => self.deserialize_struct("", &[], visitor),
            Shape::List => self.deserialize_seq(visitor),
            Shape::Map => self.deserialize_map(visitor),
        }
    }

    numbers! {
        deserialize_u8 "u8" deserialize_u16 "u16" deserialize_u32 "u32" deserialize_u64 "u64"
        deserialize_i8 "i8" deserialize_i16 "i16" deserialize_i32 "i32" deserialize_i64 "i64"
        deserialize_u128 "u128" deserialize_i128 "i128" deserialize_f32 "f32" deserialize_f64 "f64"
    }

    same_as! {
        deserialize_string() deserialize_str();
        deserialize_byte_buf() deserialize_bytes();
        deserialize_unit_struct(&'static str) deserialize_unit();
        deserialize_tuple_struct(&'static str, usize) deserialize_tuple(0);
        deserialize_ignored_any() deserialize_any();
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(ok!(self.scanner().bool()))
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.scanner().is_loose() {
            true => self.deserialize_str(visitor),
            false => visitor.visit_char(ok!(self.scanner().char())),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visit_text(&ok!(self.scanner().text()), visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(&ok!(self.scanner().name()))
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.scanner().is_loose(), self.scanner().peek()) {
            (true, Some(b'"')) => visitor.visit_bytes(ok!(self.scanner().text()).as_bytes()),
            (true, _) => self.deserialize_seq(visitor),
            (false, _) => visitor.visit_byte_buf(ok!(self.scanner().bytes())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match ok!(self.option()) {
            Some(_level) => visitor.visit_some(self),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        ok!(self.scanner().open(ROUND));
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let _level = ok!(self.wrapper());
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(ok!(self.items(SQUARE)))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(ok!(self.items(ROUND)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(ok!(self.items(CURLY)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(ok!(self.fields(names)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(ok!(self.variant()))
    }
}

/// Those of a tuple, a list or a map.
struct Items<'a> {
    parser: Parser<'a>,
    level: Level<'a>,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if ok!(self.level.advance()) {
            Ok(Some(ok!(seed.deserialize(self.parser))))
        } else {
            Ok(None)
        }
    }
}

impl<'de> MapAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        ok!(self.parser.scanner().expect(b':'));
        seed.deserialize(self.parser)
    }
}

struct Fields<'a> {
    parser: Parser<'a>,
    level: Level<'a>,
    names: Source<'a>,
}

/// Where the names of fields come from.
enum Source<'a> {
    Text,
    /// The struct was written as a tuple.
    Positions(Names),
    Variant(Option<Cow<'a, str>>),
}

impl<'a> Fields<'a> {
    fn next_name(&mut self) -> Result<Option<Cow<'a, str>>, Error> {
        let scanner = self.parser.scanner();
        match &mut self.names {
            Source::Variant(name) => Ok(name.take()),
            _ if !self.level.advance()? => Ok(None),
            Source::Positions(names) => Ok(names.split_off_first().map(|&name| name.into())),
            Source::Text => {
                scanner.name().and_then(|name| scanner.expect(b':').map(|()| Some(name)))
            }
        }
    }
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(name) = ok!(self.next_name()) else { return Ok(None) };
        Ok(Some(ok!(seed.deserialize(StrDeserializer::<Error>::new(&name)))))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.parser)
    }
}

struct Variant<'a> {
    parser: Parser<'a>,
    name: Cow<'a, str>,
    _level: Option<Level<'a>>,
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((ok!(seed.deserialize(StrDeserializer::<Error>::new(&self.name))), self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        let _level = ok!(self.parser.wrapper());
        seed.deserialize(self.parser)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(ok!(self.parser.items(ROUND)))
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(ok!(self.parser.fields(names)))
    }
}
