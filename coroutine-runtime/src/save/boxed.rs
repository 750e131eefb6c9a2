//! Boxed machines and other values that are saved by their key in the registry.

use alloc::boxed::Box;
use alloc::format;
use core::any::Any;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::any_script::AnyScript;
use crate::combinators::stray::{self, Stray};
use crate::notation::keyed::{self, Codecs, Content};
use crate::notation::{Coder, boxed};
use crate::script::{BoxedScript, Script, Strays};

/// Adds a codec for each kind of box that an `M` can be in.
pub(super) fn add_codecs<W: 'static, M>(codecs: &mut Codecs, key: &str)
where
    M: Script<W> + Serialize + DeserializeOwned + 'static,
{
    fn content<M: 'static>(machine: Option<&dyn Any>) -> Option<Content<'_>> {
        machine.filter(|machine| machine.is::<M>()).map(Content::Borrowed)
    }
    let (coder, pack) = (Coder::of::<M>(), |machine| BoxedScript::from_box(boxed::<M>(machine)));
    codecs.add(key, coder, |script: &BoxedScript<W, _>| content::<M>(script.wrapped()), pack);
    codecs.add(
        key,
        coder,
        |script: &AnyScript<W>| content::<M>(script.wrapped()),
        move |machine| AnyScript::new(pack(machine)),
    );
    let Some(Strays { levels, catch, release }) = M::strays() else { return };
    for levels in 1..=levels {
        codecs.add(
            &format!("{key}{}", "/".repeat(levels - 1)),
            coder,
            move |stray: &Stray<W>| Some(Content::Owned(Box::new(catch(stray, levels)?))),
            move |machine| stray::unpack(release(*boxed(machine), levels)),
        );
    }
}

macro_rules! saved_by_key {
    ($([$($generic:ident),*] $type:ty, $what:literal;)*) => {$(
        /// Only inside [`Registry::save`](crate::Registry::save), which has to know its function.
        impl<$($generic: 'static),*> Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                keyed::serialize(self, &format_args!($what, self.name()), serializer)
            }
        }

        impl<'de, $($generic: 'static),*> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                keyed::deserialize(deserializer)
            }
        }
    )*};
}
saved_by_key! {
    [W, R] BoxedScript<'static, W, R>, "the boxed coroutine `{}`";
    [W] AnyScript<W>, "the coroutine `{}`";
    [W] Stray<W>, "`|key| {}(…).on(key)`";
}

/// For `#[serde(with = "coroutine_runtime::by_key")]` on a field that serde cannot write, such as a
/// function. See [`Registry::add_constant`](crate::Registry::add_constant).
pub mod by_key {
    use super::{Deserializer, Serializer, keyed};

    /// Writes the key of the constant that `value` is.
    ///
    /// # Errors
    ///
    /// If it is none, or this is not called by [`Registry::save`](crate::Registry::save).
    pub fn serialize<T: 'static, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        let name = core::any::type_name::<T>();
        keyed::serialize(value, &format_args!("a constant of type `{name}`"), to)
    }

    /// Makes the constant that a key names.
    ///
    /// # Errors
    ///
    /// If it names none of this type, or this is not called by a [`Registry`](crate::Registry).
    pub fn deserialize<'de, T: 'static, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        keyed::deserialize(from)
    }
}
