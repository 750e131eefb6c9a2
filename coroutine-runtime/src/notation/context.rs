//! What reading and writing need beside the value. serde itself passes nothing along.

use core::any::{Any, TypeId};

/// The types that stand for an entity, and what each of their numbers becomes.
pub(crate) struct Ids<'a> {
    pub types: &'a [TypeId],
    pub new_id: &'a dyn Fn(u64) -> u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// The [`Codecs`](super::keyed::Codecs) of the registry.
    pub codecs: &'a dyn Any,
    pub ids: Option<&'a Ids<'a>>,
    /// The text is from a save of format 1, which did not check that it has only one reading.
    pub is_ambiguous: bool,
}

impl Context<'_> {
    #[inline]
    pub(super) fn is_id(&self, type_id: TypeId) -> bool {
        self.ids.is_some_and(|ids| ids.types.contains(&type_id))
    }
}
