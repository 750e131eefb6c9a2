//! Machines, events and results as text, whatever the outer format is.
//!
//! Text names its variants and fields, so a changed function is noticed, and one coroutine can be
//! refused alone. It is RON, which has all of Rust's numbers and keys. serde's `flatten`, `untagged`
//! and some renames work only in JSON, so a value that RON does not give back is written in that.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::any::Any;
use core::marker::PhantomData;

use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::digest::Digest;
use crate::lowering::reader::Whole;

/// No RON text begins with this.
const JSON: &str = "json:";

fn ron() -> ron::Options {
    ron::Options::default().with_recursion_limit(512)
}

pub(super) fn typed<T: 'static>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("an entry is found by its type")
}

pub(super) fn digest<T: Serialize + 'static>(value: &dyn Any) -> Result<Digest, String> {
    Digest::of(typed::<T>(value)).map_err(|error| error.to_string())
}

/// Fails unless [`read`] gives back an equal value.
pub(super) fn write<T: Serialize + DeserializeOwned + 'static>(
    value: &dyn Any,
) -> Result<String, String> {
    let (expected, value) = (digest::<T>(value)?, typed::<T>(value));
    let checked = |text: Result<String, String>| {
        let text = text?;
        let is_same = digest::<T>(&*read::<T>(&text)?)? == expected;
        is_same.then_some(text).ok_or_else(|| "it would come back as another value".into())
    };
    // With suffixes, a number cannot load as one of another type.
    let one_line = ron::ser::PrettyConfig::new().depth_limit(0).separator("").number_suffixes(true);
    checked(ron().to_string_pretty(value, one_line).map_err(|error| error.to_string())).or_else(
        |first| {
            let json = serde_json::to_string(value as &dyn erased_serde::Serialize)
                .map(|text| format!("{JSON}{text}"));
            checked(json.map_err(|error| error.to_string())).map_err(|_| first)
        },
    )
}

pub(super) fn read<T: DeserializeOwned>(text: &str) -> Result<Box<T>, String> {
    let Some(json) = text.strip_prefix(JSON) else {
        let read = ron().from_str_seed(text, Whole(PhantomData));
        return read.map_err(|error| error.code.to_string());
    };
    let mut json = serde_json::Deserializer::from_str(json);
    let value = read_erased(&mut <dyn erased_serde::Deserializer>::erase(&mut json))
        .map_err(|error| error.to_string())?;
    json.end().map(|()| value).map_err(|error| error.to_string())
}

/// JSON and boxed children share this, as each further format adds much code for each machine.
pub(super) fn read_erased<T: DeserializeOwned>(
    from: &mut dyn erased_serde::Deserializer<'_>,
) -> erased_serde::Result<Box<T>> {
    Whole(PhantomData).deserialize(from)
}
