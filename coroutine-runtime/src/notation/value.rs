//! Writes, reads and hashes whole values.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::any::{Any, TypeId};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::digest::{Digest, Digester};
use super::emit::Emitter;
use super::parse::Parser;
use super::print::Printer;
use super::scan::Scanner;
use super::token::{Dialect, Error, Sink};

/// What text in the loose dialect begins with.
const LOOSE: &str = "~";

/// All the code that is made for one type.
#[derive(Clone, Copy)]
pub(crate) struct Coder {
    type_id: TypeId,
    emit: fn(&dyn Any, Emitter<'_>) -> Result<(), Error>,
    parse: fn(Parser<'_>) -> Result<Box<dyn Any>, Error>,
}

pub(crate) fn typed<T: 'static>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("a coder is found by its type")
}

pub(crate) fn boxed<T: 'static>(value: Box<dyn Any>) -> Box<T> {
    value.downcast().expect("a coder reads its own type")
}

impl Coder {
    pub fn of<T: Serialize + DeserializeOwned + 'static>() -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            emit: |value, emitter| typed::<T>(value).serialize(emitter),
            parse: |parser| match T::deserialize(parser) {
                Ok(value) => Ok(Box::new(value)),
                Err(error) => Err(error),
            },
        }
    }

    pub(super) fn emit(&self, value: &dyn Any, mut emitter: Emitter<'_>) -> Result<(), Error> {
        (self.emit)(value, emitter.of_type(self.type_id))
    }

    pub(super) fn parse(&self, parser: Parser<'_>) -> Result<Box<dyn Any>, Error> {
        (self.parse)(parser)
    }

    fn send(&self, value: &dyn Any, sink: &mut dyn Sink, context: &Context) -> Result<(), String> {
        self.emit(value, Emitter::new(sink, context)).map_err(|error| error.to_string())
    }

    /// Adds `value` to `digest`.
    pub fn digest(
        &self,
        value: &dyn Any,
        digest: Digest,
        context: &Context,
    ) -> Result<Digest, String> {
        let mut digester = Digester::new(digest);
        self.send(value, &mut digester, context).map(|()| digester.digest())
    }

    fn print(&self, value: &dyn Any, is_loose: bool, context: &Context) -> Result<String, String> {
        let mut text = String::with_capacity(256);
        text.push_str(if is_loose { LOOSE } else { "" });
        let new_id = context.ids.map_or::<&dyn Fn(_) -> _, _>(&|id| id, |ids| ids.new_id);
        self.send(value, &mut Printer::new(&mut text, is_loose, new_id), context)?;
        Ok(text)
    }

    fn scan(&self, text: &str, context: &Context) -> Result<Box<dyn Any>, String> {
        let read_as = |text, dialect| {
            let input = (Scanner::new(text, dialect), context);
            let value = self.parse(Parser::new(&input))?;
            input.0.finish().map(|()| value)
        };
        let value = match text.strip_prefix(LOOSE) {
            Some(text) => read_as(text, Dialect::Loose),
            None if context.is_ambiguous => read_as(text, Dialect::Exact)
                .or_else(|error| read_as(text, Dialect::ExactWithSingles).map_err(|_| error)),
            None => read_as(text, Dialect::Exact),
        };
        value.map_err(|error| error.to_string())
    }

    /// Fails unless [`read`](Self::read) gives back an equal value.
    pub fn write(&self, value: &dyn Any, context: &Context) -> Result<String, String> {
        let expected = self.digest(value, Digest::EMPTY, context)?;
        let checked = |is_loose| {
            let text = self.print(value, is_loose, context)?;
            let found = self.digest(&*self.scan(&text, context)?, Digest::EMPTY, context)?;
            (found == expected).then_some(text).ok_or("it would come back as another value".into())
        };
        checked(false).or_else(|first: String| checked(true).map_err(|_| first))
    }

    /// serde shows more types while it writes than while it reads, so ids are changed by writing
    /// the value once more.
    pub fn read(&self, text: &str, context: &Context) -> Result<Box<dyn Any>, String> {
        let value = self.scan(text, context)?;
        if context.ids.is_none() {
            return Ok(value);
        }
        let changed = self.print(&*value, text.starts_with(LOOSE), context)?;
        if changed == text { Ok(value) } else { self.scan(&changed, context) }
    }
}
