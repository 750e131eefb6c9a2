//! Values whose type does not tell how to read them, such as boxed machines. Each is written as a
//! pair: a key of the registry, and what that key's codec writes.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::fmt::{self, Display};

use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::ser::{self, SerializeTuple};
use serde::{Deserializer, Serializer};

use super::context::Context;
use super::emit::Compound;
use super::parse::Parser;
use super::token::Error;
use super::value::{Coder, boxed, typed};

/// What is written for a value.
pub(crate) enum Content<'a> {
    Borrowed(&'a dyn Any),
    Owned(Box<dyn Any>),
}

type Unpack = dyn Fn(&dyn Any) -> Option<Content<'_>> + Send + Sync;
type Pack = dyn Fn(Box<dyn Any>) -> Box<dyn Any> + Send + Sync;

struct Codec {
    key: String,
    /// The type of the values.
    target: TypeId,
    unpack: Box<Unpack>,
    /// That of the content.
    coder: Coder,
    pack: Box<Pack>,
}

#[derive(Default)]
pub(crate) struct Codecs(Vec<Codec>);

impl Codecs {
    /// `unpack` gives the content of those values that belong under `key`, and `pack` undoes that.
    pub fn add<T: 'static>(
        &mut self,
        key: &str,
        coder: Coder,
        unpack: impl Fn(&T) -> Option<Content<'_>> + Send + Sync + 'static,
        pack: impl Fn(Box<dyn Any>) -> T + Send + Sync + 'static,
    ) {
        self.0.push(Codec {
            key: key.into(),
            target: TypeId::of::<T>(),
            unpack: Box::new(move |value| unpack(typed(value))),
            coder,
            pack: Box::new(move |content| Box::new(pack(content))),
        });
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|codec| codec.key == key)
    }
}

fn codecs<'a>(context: &Context<'a>) -> &'a [Codec] {
    &typed::<Codecs>(context.codecs).0
}

/// `what` names the value in an error.
pub(crate) fn serialize<S: Serializer>(
    value: &dyn Any,
    what: &dyn Display,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut pair = serializer.serialize_tuple(2)?;
    emit(value, what, Compound::from(&mut pair)).map_err(ser::Error::custom)?;
    pair.end()
}

fn emit(value: &dyn Any, what: &dyn Display, pair: Option<Compound<'_>>) -> Result<(), Error> {
    let mut pair =
        pair.ok_or_else(|| Error::new(format_args!("only a `Registry` can save {what}")))?;
    let mut all = codecs(pair.context()).iter().filter(|codec| codec.target == value.type_id());
    let (codec, content) = all
        .find_map(|codec| Some((codec, (codec.unpack)(value)?)))
        .ok_or_else(|| Error::new(format_args!("add {what} to the registry")))?;
    pair.serialize_element(&codec.key)?;
    match content {
        Content::Borrowed(content) => codec.coder.emit(content, pair.item()),
        Content::Owned(content) => codec.coder.emit(&*content, pair.item()),
    }
}

pub(crate) fn deserialize<'de, T: 'static, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    let parser = Parser::from(&from).ok_or_else(|| Error::new("only a `Registry` can load it"));
    let value =
        parser.and_then(|parser| parser.deserialize_tuple(2, Pair(parser, TypeId::of::<T>())));
    value.map(|value| *boxed(value)).map_err(de::Error::custom)
}

/// Reads a value of this type.
struct Pair<'a>(Parser<'a>, TypeId);

impl<'de> Visitor<'de> for Pair<'_> {
    type Value = Box<dyn Any>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key of the registry, and a state")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Self::Value, A::Error> {
        let key: String =
            pair.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        let refuse = |why| de::Error::custom(format_args!("`{key:.200}` {why}"));
        let mut all = codecs(self.0.context()).iter().filter(|codec| codec.key == key).peekable();
        all.peek().ok_or_else(|| refuse("is not in the registry"))?;
        let codec = all.find(|codec| codec.target == self.1);
        let codec = codec.ok_or_else(|| refuse("has another world or return type"))?;
        let content = pair.next_element_seed(Second(self.0, &codec.coder))?;
        content.map(&codec.pack).ok_or_else(|| de::Error::invalid_length(1, &self))
    }
}

/// Reads the content. All copies of a parser are at the same place.
struct Second<'a>(Parser<'a>, &'a Coder);

impl<'de> DeserializeSeed<'de> for Second<'_> {
    type Value = Box<dyn Any>;

    fn deserialize<D: Deserializer<'de>>(self, _: D) -> Result<Self::Value, D::Error> {
        self.1.parse(self.0).map_err(de::Error::custom)
    }
}
