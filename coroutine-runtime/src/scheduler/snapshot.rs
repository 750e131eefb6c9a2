//! Copies of a whole scheduler.

use alloc::vec::Vec;
use core::fmt;

use super::ledger::Books;
use super::pool::Slot;
use crate::{NotClone, Owner, Scheduler, Tags};

/// All of a [`Scheduler`] but its fault handler, at a moment between its calls.
pub struct Snapshot<W> {
    pub(crate) books: Books,
    pub(crate) pools: Vec<Slot<W>>,
}

fn copy_pools<W: 'static>(pools: &[Slot<W>], copies: &mut Vec<Slot<W>>) -> Result<(), NotClone> {
    copies.resize_with(pools.len(), Slot::vacant);
    pools.iter().zip(copies).try_for_each(|(pool, copy)| pool.copy_into(copy))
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
        self.pools.iter().try_for_each(|pool| pool.check_clone())?;
        snapshot.books.clone_from(&self.frame.ledger.books);
        copy_pools(&self.pools, &mut snapshot.pools)
            .inspect_err(|_| *snapshot = Snapshot::default())
    }

    /// Goes back to `snapshot`. The coroutines that it replaces run their destructors, but no `defer!`.
    pub fn restore(&mut self, snapshot: &Snapshot<W>) {
        let ledger = &mut self.frame.ledger;
        // If a destructor or a `clone` panics, this leaves an empty scheduler, not a broken one.
        let mut books = core::mem::replace(&mut ledger.books, Books::new(true, [0; 3]));
        let mut pools = core::mem::take(&mut self.pools);
        copy_pools(&snapshot.pools, &mut pools).expect(CLONED_BEFORE);
        self.pools = pools;
        books.clone_from(&snapshot.books);
        ledger.books = books;
    }
}

impl<W> Snapshot<W> {
    /// How many coroutines are running in it.
    #[must_use]
    pub fn len(&self) -> usize {
        self.books.running
    }

    /// Whether none is.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Changes each coroutine's owner, for a world whose entities got new ids when it was loaded.
    pub fn map_owners(&mut self, mut map: impl FnMut(Owner) -> Owner) {
        let mut tasks: Vec<_> =
            self.books.all().filter(|&task| self.books.tags(task) != Tags::default()).collect();
        tasks.sort_unstable_by_key(|&task| self.books.id(task));
        for task in tasks {
            let tags = self.books.tags(task);
            let (name, owner) =
                (tags.name.map(alloc::string::String::from), tags.owner.map(&mut map));
            self.books.untag(task);
            self.books.tag(task, Tags { name: name.as_deref(), owner });
        }
    }
}

/// The snapshot of a new scheduler.
impl<W> Default for Snapshot<W> {
    fn default() -> Self {
        Self { books: Books::new(false, [0; 3]), pools: Vec::new() }
    }
}

impl<W: 'static> Clone for Snapshot<W> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.books.clone_from(&source.books);
        copy_pools(&source.pools, &mut self.pools).expect(CLONED_BEFORE);
    }
}

impl<W> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("len", &self.len()).finish_non_exhaustive()
    }
}
