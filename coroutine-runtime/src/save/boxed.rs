//! Boxed machines, which are saved by the key that their function has in the registry.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::cell::RefCell;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, DeserializeOwned, DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::text::read_erased;
use crate::script::{BoxedScript, Script};

type Loaded = erased_serde::Result<Box<dyn Any>>;

/// How one function's machine is written and read in a box.
#[derive(Clone)]
pub(super) struct Codec {
    key: String,
    type_id: TypeId,
    writable: fn(&dyn Any) -> Option<&dyn erased_serde::Serialize>,
    /// Gives a `BoxedScript`.
    read: fn(&mut dyn erased_serde::Deserializer<'_>) -> Loaded,
}

impl Codec {
    pub fn new<W: 'static, M: Script<W> + Serialize + DeserializeOwned + 'static>(
        key: &str,
    ) -> Self {
        Self {
            key: key.into(),
            type_id: TypeId::of::<M>(),
            writable: |machine| Some(machine.downcast_ref::<M>()?),
            read: |from| Ok(Box::new((*read_erased::<M>(from)?).boxed())),
        }
    }
}

pub(super) type Codecs = Arc<Vec<Codec>>;

std::thread_local!(static CURRENT: RefCell<Option<Codecs>> = const { RefCell::new(None) });

/// Makes `codecs` those of this thread until the result is dropped. serde passes no context.
pub(super) fn use_codecs(codecs: &Codecs) -> impl Drop + use<> {
    struct Restore(Option<Codecs>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    Restore(CURRENT.replace(Some(codecs.clone())))
}

fn find(fits: impl FnMut(&&Codec) -> bool) -> Option<Codec> {
    CURRENT.with_borrow(|codecs| codecs.as_ref()?.iter().find(fits).cloned())
}

/// Only inside [`Registry::save`](crate::Registry::save), which has to know its function.
impl<W: 'static, R: 'static> Serialize for BoxedScript<'static, W, R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let machine = self.machine();
        let codec = find(|codec| codec.type_id == machine.type_id());
        let Some((writable, key)) =
            codec.and_then(|codec| Some(((codec.writable)(machine)?, codec.key)))
        else {
            return Err(ser::Error::custom(format_args!(
                "add the boxed coroutine `{}` to the registry",
                self.name()
            )));
        };
        (key, writable).serialize(serializer)
    }
}

impl<'de, W: 'static, R: 'static> Deserialize<'de> for BoxedScript<'static, W, R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, Keyed(PhantomData))
    }
}

struct Keyed<T>(PhantomData<T>);

impl<'de, T: 'static> Visitor<'de> for Keyed<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the key of a boxed coroutine, and its state")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<T, A::Error> {
        let key: String =
            pair.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        let refuse =
            |why| de::Error::custom(format_args!("the boxed coroutine `{key:.200}` {why}"));
        let codec =
            find(|codec| codec.key == key).ok_or_else(|| refuse("is not in the registry"))?;
        let machine =
            pair.next_element_seed(codec)?.ok_or_else(|| de::Error::invalid_length(1, &self))?;
        machine
            .downcast()
            .map(|machine| *machine)
            .map_err(|_| refuse("has another world or return type"))
    }
}

impl<'de> DeserializeSeed<'de> for Codec {
    type Value = Box<dyn Any>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        (self.read)(&mut <dyn erased_serde::Deserializer>::erase(from)).map_err(de::Error::custom)
    }
}
