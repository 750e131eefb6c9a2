//! The scheduler as a running coroutine sees it.

use alloc::vec::Vec;
use core::any::TypeId;
use core::time::Duration;

use super::Ledger;
use super::pool::{self, Slot};
use crate::{CoroutineId, Script, Tags};

/// What `#[frame] frame: &mut Frame<W>` gives a coroutine: time, and control over the others.
pub struct Frame<W> {
    pub(crate) ledger: Ledger,
    /// Holds new machines until the step ends, as their pool may be the one that is running.
    pub(super) inboxes: Vec<Slot<W>>,
    pub(super) full_inboxes: Vec<u16>,
}

impl<W> Frame<W> {
    /// This tick's length in game time, or in `fixed_tick` its `dt`.
    #[inline]
    pub fn delta(&self) -> Duration {
        Duration::from_nanos(self.delta_nanos())
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        (self.delta_nanos() as f64 / 1e9) as f32
    }

    #[inline]
    pub(crate) fn delta_nanos(&self) -> u64 {
        self.ledger.turn.own_time.map_or(self.ledger.books.delta, |own| own.delta)
    }

    /// The coroutine that is running. An inline child has its parent's id.
    pub fn id(&self) -> CoroutineId {
        self.ledger.current_id()
    }
}

impl<W: 'static> Frame<W> {
    pub(super) fn add<M: Script<W> + 'static>(&mut self, tags: Tags, machine: M) -> CoroutineId {
        let pool = self.ledger.pool_of(TypeId::of::<M>(), machine.name());
        let (id, index) = self.ledger.spawn(pool, tags);
        let arrivals = &mut pool::store::<W, M>(pool::slot(&mut self.inboxes, pool)).arrivals;
        self.full_inboxes.extend(arrivals.is_empty().then_some(pool));
        arrivals.push((index, machine));
        self.ledger.interrupt();
        id
    }
}
