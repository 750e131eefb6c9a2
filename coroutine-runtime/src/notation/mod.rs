//! The text in which a save holds a machine, an event or a result, whatever its outer format is.
//!
//! Text names its variants and fields, so a changed function is noticed, and one coroutine can be
//! refused alone. docs/save-format.md has the grammar.
//!
//! There is one serializer and one deserializer, and both do their work in functions that are not
//! generic. A library for each dialect would multiply the code that rustc makes for a machine.

mod context;
mod digest;
mod emit;
mod intern;
pub(crate) mod keyed;
mod parse;
mod print;
mod scan;
#[cfg(all(test, feature = "std"))]
mod tests;
mod token;
mod value;

pub(crate) use context::{Context, Ids};
pub(crate) use digest::Digest;
pub(crate) use intern::{intern, visit_text};
pub(crate) use parse::Parser;
pub(crate) use value::{Coder, boxed, typed};
