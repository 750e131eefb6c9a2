//! Copies of a whole scheduler.

use core::any::TypeId;
use core::fmt;

use super::pool::Pools;
use super::public::Scheduler;
use crate::ids::Owner;
use crate::script::NotClone;
use crate::state::whole::{Settings, State};

/// All of a [`Scheduler`] but its fault handler, at a moment between its calls.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// let mut scheduler = Scheduler::<()>::new();
/// let wait = scheduler.spawn(Wait::seconds(1.0));
/// let snapshot = scheduler.snapshot()?;
/// scheduler.stop(wait);
/// scheduler.restore(&snapshot);
/// assert!(scheduler.is_running(wait));
/// # Ok::<(), coroutine_runtime::NotClone>(())
/// ```
pub struct Snapshot<W> {
    state: State,
    pools: Pools<W>,
}

const CLONED_BEFORE: &str = "the machines in a snapshot have been cloned before";

impl<W: 'static> Scheduler<W> {
    /// Copies the machines, clocks, waits, events, names, pauses, pending clean-ups and next ids.
    ///
    /// # Errors
    ///
    /// If a machine is not `Clone`.
    pub fn snapshot(&self) -> Result<Snapshot<W>, NotClone> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot).map(|()| snapshot)
    }

    /// Takes a snapshot in the memory of an old one.
    ///
    /// # Errors
    ///
    /// If a machine is not `Clone`. The old snapshot is then as it was; but if that machine is
    /// boxed, which only shows while copying, it may be left empty.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<W>) -> Result<(), NotClone> {
        let pools = self.driver().pools();
        pools.check_clone()?;
        snapshot.state.clone_from(self.state());
        pools.copy_into(&mut snapshot.pools).inspect_err(|_| *snapshot = Snapshot::default())
    }

    /// Goes back to `snapshot`. The coroutines that it replaces run their destructors, but no `defer!`.
    pub fn restore(&mut self, snapshot: &Snapshot<W>) {
        let (state, pools) = self.driver_mut().contents_mut();
        // If a destructor or a `clone` panics, this leaves an empty scheduler, not a broken one.
        let mut new_state = core::mem::replace(state, State::new(Settings::new(true), [0; 3]));
        let mut new_pools = core::mem::take(pools);
        snapshot.pools.copy_into(&mut new_pools).expect(CLONED_BEFORE);
        new_state.clone_from(&snapshot.state);
        (*state, *pools) = (new_state, new_pools);
    }
}

impl<W> Snapshot<W> {
    #[cfg(feature = "serde")]
    pub(crate) fn new(state: State, pools: Pools<W>) -> Self {
        Self { state, pools }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn contents(&self) -> (&State, &Pools<W>) {
        (&self.state, &self.pools)
    }

    /// How many coroutines are running in it.
    #[must_use]
    pub fn len(&self) -> usize {
        self.state.tasks.len()
    }

    /// Whether none is.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Changes each coroutine's owner, for a world whose entities got new ids when it was loaded.
    pub fn map_owners(&mut self, map: impl FnMut(Owner) -> Owner) {
        self.state.map_owners(map);
    }
}

/// The snapshot of a new scheduler.
impl<W> Default for Snapshot<W> {
    fn default() -> Self {
        Self { state: State::new(Settings::new(false), [0; 3]), pools: Pools::default() }
    }
}

impl<W: 'static> Snapshot<W> {
    /// The type of each machine, event and result in it, with a name for that.
    pub(super) fn held_types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        let events = self.state.events.mail.payloads().held_types();
        self.pools.held_types().chain(events).chain(self.state.results.held_types())
    }
}

impl<W: 'static> Clone for Snapshot<W> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.state.clone_from(&source.state);
        source.pools.copy_into(&mut self.pools).expect(CLONED_BEFORE);
    }
}

impl<W> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("len", &self.len()).finish_non_exhaustive()
    }
}
