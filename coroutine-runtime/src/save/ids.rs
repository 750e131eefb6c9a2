//! Loading into a world whose entities have got other ids.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::{Cell, RefCell};
use core::cmp::Reverse;

use super::errors::{LoadError, Refused};
use super::format::Save;
use super::registry::Registry;
use crate::ids::Owner;
use crate::notation::Ids;
use crate::scheduler::Snapshot;

/// `T`, and the references to it that serde writes in its place.
fn with_references<T: 'static>() -> [TypeId; 3] {
    [TypeId::of::<T>(), TypeId::of::<&T>(), TypeId::of::<&&T>()]
}

impl<W: 'static> Registry<W> {
    /// As [`open_lenient`](Self::open_lenient), but each `Id` in a machine, an event or a result is
    /// changed by `map`. That is given each saved id once, and should turn an unknown one into a
    /// dead one. Owners are ids too if `is_id` says so.
    ///
    /// An `Id` has to be saved as a `u64`, or be a newtype of one. One stays as it is if serde writes
    /// it in the place of a wrapper, as for `transparent`, `into` or an `untagged` newtype variant.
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
        // serde writes each of these as what it holds, and does not show that type.
        let types = [
            with_references::<Id>(),
            with_references::<Box<Id>>(),
            with_references::<Rc<Id>>(),
            #[cfg(target_has_atomic = "ptr")]
            with_references::<alloc::sync::Arc<Id>>(),
            with_references::<Cell<Id>>(),
            with_references::<RefCell<Id>>(),
            with_references::<Reverse<Id>>(),
        ];
        let (mut known, map) = (BTreeMap::new(), &mut map);
        let new_id = RefCell::new(|saved| *known.entry(saved).or_insert_with(|| map(saved)));
        let ids = Ids { types: types.as_flattened(), new_id: &|saved| new_id.borrow_mut()(saved) };
        let (mut snapshot, mut refused) = self.open_mapping(save, Some(&ids))?;
        let mut map_owner =
            |owner: Owner| if is_id(owner) { Owner((ids.new_id)(owner.0)) } else { owner };
        snapshot.map_owners(&mut map_owner);
        refused.iter_mut().for_each(|refused| refused.owner = refused.owner.map(&mut map_owner));
        Ok((snapshot, refused))
    }
}
