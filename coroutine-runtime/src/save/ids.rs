//! Loading into a world whose entities have got other ids.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::any::TypeId;

use super::errors::{LoadError, Refused};
use super::format::Save;
use super::registry::Registry;
use crate::ids::Owner;
use crate::lowering::ids::{ID_MAP, IdMap};
use crate::scheduler::Snapshot;

/// Puts back what the thread had before, also after a panic.
struct Outer(Option<IdMap>);

impl Drop for Outer {
    fn drop(&mut self) {
        ID_MAP.set(self.0.take());
    }
}

impl<W: 'static> Registry<W> {
    /// As [`open_lenient`](Self::open_lenient), but each `Id` in a machine, an event or a result is
    /// changed by `map`. That is given each saved id once, and should turn an unknown one into a
    /// dead one. Owners are ids too if `is_id` says so.
    ///
    /// An `Id` has to be saved as a `u64`, or be a newtype of one. One that is directly inside a `Box` or a
    /// `#[serde(transparent)]`, `untagged` or `flatten` value cannot be seen, and stays as it is.
    ///
    /// # Errors
    ///
    /// If the save is damaged.
    pub fn open_with_ids<Id: 'static>(
        &self,
        save: &Save,
        is_id: impl Fn(Owner) -> bool,
        mut map: impl FnMut(u64) -> u64,
    ) -> Result<(Snapshot<W>, Vec<Refused>), LoadError> {
        let types = [TypeId::of::<Id>(), TypeId::of::<Option<Id>>()];
        let open = |new_ids| {
            let _outer = Outer(ID_MAP.replace(Some(IdMap { types, new_ids })));
            let opened = self.open_lenient(save);
            opened.map(|opened| (opened, ID_MAP.take().map(|map| map.new_ids).unwrap_or_default()))
        };
        // `map` borrows from its caller, so it cannot be put where serde's calls could reach it.
        let (_, mut new_ids) = open(BTreeMap::new())?;
        new_ids.values_mut().for_each(|id| *id = map(*id));
        let ((mut snapshot, mut refused), mut new_ids) = open(new_ids)?;
        let mut map_owner = |owner: Owner| match is_id(owner) {
            true => Owner(*new_ids.entry(owner.0).or_insert_with(|| map(owner.0))),
            false => owner,
        };
        snapshot.map_owners(&mut map_owner);
        refused.iter_mut().for_each(|refused| refused.owner = refused.owner.map(&mut map_owner));
        Ok((snapshot, refused))
    }
}
