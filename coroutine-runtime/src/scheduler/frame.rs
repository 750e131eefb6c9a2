//! The scheduler as a running coroutine sees it.

use alloc::vec::Vec;
use core::any::TypeId;
use core::time::Duration;

use super::lane::Queue;
use super::ledger::{Books, Ledger};
use super::pool::{self, Slot};
use crate::{Cause, CoroutineId, Script, Tags};

/// What `#[frame] frame: &mut Frame<W>` gives a coroutine: time, and control over the others.
pub struct Frame<W> {
    pub(crate) ledger: Ledger,
    /// Holds new machines until the step ends, as their pool may be the one that is running.
    pub(super) inboxes: Vec<Slot<W>>,
    pub(super) full_inboxes: Vec<u16>,
}

impl<W> Frame<W> {
    pub(super) fn new(books: Books) -> Self {
        Self { ledger: Ledger::new(books), inboxes: Vec::new(), full_inboxes: Vec::new() }
    }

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
    ///
    /// # Panics
    ///
    /// In a [step hook](crate::Scheduler::set_step_hook).
    pub fn id(&self) -> CoroutineId {
        self.ledger.current_id()
    }

    /// Whether the running coroutine has been stopped, and is only going on to its next yield.
    pub fn is_stopped(&self) -> bool {
        !self.ledger.stepping || !self.ledger.books.is_live(self.ledger.current)
    }

    /// Whether this step only lets [`Strand`](crate::Strand)s take note of what has fired, as one
    /// that they are inside is paused. A machine that holds strands should do nothing else then.
    pub fn is_held(&self) -> bool {
        self.ledger.turn.own_time.is_some_and(|own| own.holding)
    }

    /// Gives the [fault handler](crate::Scheduler::set_fault_handler) something that went wrong
    /// inside the running coroutine, which goes on.
    ///
    /// # Panics
    ///
    /// As [`id`](Self::id).
    pub fn report(&mut self, function: &'static str, cause: Cause) {
        self.ledger.report(function, cause);
    }
}

impl<W: 'static> Frame<W> {
    pub(super) fn add<M: Script<W> + 'static>(&mut self, tags: Tags, machine: M) -> CoroutineId {
        let pool = self.ledger.books.pool_of(TypeId::of::<M>(), machine.name());
        let (id, task, index) = self.ledger.books.spawn(pool, tags);
        if self.ledger.pass == Some(Queue::Tick) {
            self.ledger.admit_to_tick(task);
        }
        let arrivals = &mut pool::slot(&mut self.inboxes, pool).store::<M>().arrivals;
        self.full_inboxes.extend(arrivals.is_empty().then_some(pool));
        arrivals.push((index, machine));
        self.ledger.interrupt();
        id
    }
}
