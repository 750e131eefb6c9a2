//! Changes the ids of entities while a save is read.

use core::any::TypeId;
use core::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::U64Deserializer;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};

/// An id type that is saved as a `u64` or a newtype of one, an `Option` of it, and what each saved id becomes.
#[cfg(feature = "std")]
pub(crate) struct IdMap {
    pub types: [TypeId; 2],
    /// Ids that are not in it are added as they are, so a first reading finds them all.
    pub new_ids: alloc::collections::BTreeMap<u64, u64>,
}

#[cfg(feature = "std")]
std::thread_local!(pub(crate) static ID_MAP: core::cell::RefCell<Option<IdMap>> = const { core::cell::RefCell::new(None) });

#[cfg(feature = "std")]
fn types() -> Option<[TypeId; 2]> {
    ID_MAP.with_borrow(|map| Some(map.as_ref()?.types))
}

#[cfg(not(feature = "std"))]
fn types() -> Option<[TypeId; 2]> {
    None
}

fn mapped<E>(saved: u64) -> U64Deserializer<E> {
    #[cfg(feature = "std")]
    let saved = ID_MAP.with_borrow_mut(|map| {
        map.as_mut().map_or(saved, |map| *map.new_ids.entry(saved).or_insert(saved))
    });
    U64Deserializer::new(saved)
}

/// Whether `T` could be an id, or an `Option` or a newtype of one. It is tested in a `const` block,
/// so that no code for mapping is made for other types.
pub(super) const fn may_be_id<T>() -> bool {
    matches!(size_of::<T>(), 8 | 16) && !core::mem::needs_drop::<T>()
}

pub(super) fn are_ids_mapped() -> bool {
    types().is_some()
}

fn is_id(type_id: TypeId) -> bool {
    types().is_some_and(|[id, _]| id == type_id)
}

pub(super) fn is_optional_id<T>() -> bool {
    types().is_some_and(|[_, optional]| optional == typeid::of::<T>())
}

/// Reads a value, and maps it if it is an id. Its result has a type of its own, so that a reader
/// around this one does not map it again.
pub(crate) struct Mapping<S>(pub S);
pub(crate) struct Mapped<T>(pub T);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Mapping<S> {
    type Value = Mapped<S::Value>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        if const { may_be_id::<S::Value>() && size_of::<S::Value>() == 8 }
            && is_id(typeid::of::<S::Value>())
        {
            return self.0.deserialize(IdReader(from, PhantomData)).map(Mapped);
        }
        self.0.deserialize(from).map(Mapped)
    }
}

/// Reads an id from an input with the lifetime `'de`, and gives the new one.
struct IdReader<'de, D>(D, PhantomData<&'de ()>);

#[derive(Deserialize)]
struct Newtype(u64);

impl<'any, 'de, D: Deserializer<'de>> Deserializer<'any> for IdReader<'de, D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'any>>(self, visitor: V) -> Result<V::Value, D::Error> {
        mapped(u64::deserialize(self.0)?).deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'any>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        visitor.visit_newtype_struct(mapped(Newtype::deserialize(self.0)?.0))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'any>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Stands in for the visitor of an `Option` of an id.
pub(super) struct OptionalId<V>(pub V);

impl<'de, V: Visitor<'static>> Visitor<'de> for OptionalId<V> {
    type Value = Mapped<V::Value>;

    fn expecting(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.expecting(f)
    }

    fn visit_none<E: serde::de::Error>(self) -> Result<Self::Value, E> {
        self.0.visit_none().map(Mapped)
    }

    fn visit_some<D: Deserializer<'de>>(self, id: D) -> Result<Self::Value, D::Error> {
        self.0.visit_some(IdReader(id, PhantomData)).map(Mapped)
    }
}

/// Gives a newtype's visitor its field as a sequence of one, which shows the field's type.
pub(super) struct AsSequence<V>(pub V);

impl<V: Visitor<'static>> Visitor<'static> for AsSequence<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.expecting(f)
    }

    fn visit_newtype_struct<D: Deserializer<'static>>(
        self,
        field: D,
    ) -> Result<V::Value, D::Error> {
        self.0.visit_seq(Single(Some(field)))
    }

    fn visit_seq<A: SeqAccess<'static>>(self, fields: A) -> Result<V::Value, A::Error> {
        self.0.visit_seq(fields)
    }
}

struct Single<D>(Option<D>);

impl<'de, D: Deserializer<'de>> SeqAccess<'de> for Single<D> {
    type Error = D::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, D::Error> {
        self.0.take().map(|field| Ok(Mapping(seed).deserialize(field)?.0)).transpose()
    }
}
