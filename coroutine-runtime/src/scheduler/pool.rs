//! The machines of one function, side by side, behind a pointer that forgets their type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ops::{Deref, DerefMut};

use super::batch::{Due, Ticket, warm};
use super::bits::take_lowest;
use super::lane::{Row, Run};
use super::places::Moves;
use super::resume::{resume_each, resume_one, resume_rows, resume_run};
use crate::{Call, Clocks, CoroutineState, Frame, NotClone, Script, Wait};

pub(crate) struct Store<M> {
    pub machines: Vec<Option<M>>,
    /// In a frame's store: what was spawned during a step, when the scheduler's own was in use.
    pub arrivals: Vec<(u32, M)>,
}

/// A [`Store`] of any type.
pub(crate) trait Pool<W> {
    fn resume_run(&mut self, world: &mut W, frame: &mut Frame<W>, run: Run);
    fn resume_rows(&mut self, world: &mut W, frame: &mut Frame<W>, row: Row);
    fn resume_each(&mut self, world: &mut W, frame: &mut Frame<W>, due: &[Due]) -> usize;
    /// Loads the machines of `due` into the cache: all, or those in a chain of links from a start.
    fn warm(&self, due: &[Due], chain: Option<(&[u16], u16)>);
    /// Runs a machine's clean-up and drops it.
    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32);
    fn discard(&mut self, index: u32);
    fn shift(&mut self, moves: Moves);
    fn move_arrivals(&mut self, pool: &mut Slot<W>);
    fn check_clone(&self) -> Result<(), NotClone>;
    fn copy_into(&self, pool: &mut Slot<W>) -> Result<(), NotClone>;
    fn name(&self, index: u32) -> Option<&'static str>;
    /// The machine and its size.
    fn describe(&self, index: u32, clocks: &Clocks) -> (Call, usize);
    #[cfg(feature = "serde")]
    fn machine(&self, index: u32) -> (&dyn core::any::Any, &'static str);
}

/// Its size is a power of two, as the loop over mixed functions indexes these twice for each step.
#[repr(align(64))]
pub(crate) struct Slot<W> {
    /// A `Store` of the type that `machine` names. Both are only set by [`Slot::new`].
    pool: Box<dyn Pool<W>>,
    machine: TypeId,
    /// It is not in the vtable, so that a loop over mixed functions can load it a call ahead.
    pub resume_one: ResumeOne<W>,
    /// `u16::MAX`, except while a batch is sorted by pool.
    pub last_due: u16,
    pub is_quiet: bool,
}

pub(crate) type ResumeOne<W> = fn(&mut Slot<W>, &mut W, &mut Frame<W>, Ticket, u32) -> bool;

impl<W> Slot<W> {
    /// `Any` would do this with a virtual call, which costs as much as the rest of a spawn.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn downcast<M: 'static>(&mut self) -> Option<&mut Store<M>> {
        if self.machine != TypeId::of::<M>() {
            return None;
        }
        // SAFETY: `pool` is a `Store<M>`, as `machine` says, and it is borrowed through `self`.
        Some(unsafe { &mut *(&raw mut *self.pool).cast() })
    }
}

impl<W> Deref for Slot<W> {
    type Target = dyn Pool<W>;

    fn deref(&self) -> &Self::Target {
        &*self.pool
    }
}

impl<W> DerefMut for Slot<W> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.pool
    }
}

/// The type of a slot that no machine has been put in.
enum Vacant {}

impl<W> Script<W> for Vacant {
    type Output = ();

    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        match *self {}
    }
}

impl<W: 'static> Slot<W> {
    fn new<M: Script<W> + 'static>() -> Self {
        Self {
            pool: Box::new(Store::<M> { machines: Vec::new(), arrivals: Vec::new() }),
            machine: TypeId::of::<M>(),
            resume_one: resume_one::<W, M>,
            last_due: u16::MAX,
            is_quiet: !M::uses_frame(),
        }
    }

    pub fn vacant() -> Self {
        Self::new::<Vacant>()
    }

    /// Its store, which is replaced if it is not one for `M`.
    pub fn store<M: Script<W> + 'static>(&mut self) -> &mut Store<M> {
        if self.machine != TypeId::of::<M>() {
            *self = Self::new::<M>();
        }
        self.downcast().expect("it was just checked")
    }
}

/// Adds vacant slots if need be.
#[inline]
pub(crate) fn slot<W: 'static>(pools: &mut Vec<Slot<W>>, pool: u16) -> &mut Slot<W> {
    if pools.len() <= pool.into() {
        pools.resize_with(usize::from(pool) + 1, Slot::vacant);
    }
    &mut pools[usize::from(pool)]
}

impl<M> Store<M> {
    #[inline(always)]
    pub fn put(&mut self, index: u32, machine: M) {
        match self.machines.get_mut(index as usize) {
            Some(place) => *place = Some(machine),
            None => self.machines.push(Some(machine)),
        }
    }

    fn get(&self, index: u32) -> &M {
        self.machines[index as usize].as_ref().expect("a coroutine has a machine")
    }
}

impl<W: 'static, M: Script<W> + 'static> Pool<W> for Store<M> {
    fn resume_run(&mut self, world: &mut W, frame: &mut Frame<W>, run: Run) {
        resume_run(&mut self.machines, world, frame, run);
    }

    fn resume_each(&mut self, world: &mut W, frame: &mut Frame<W>, due: &[Due]) -> usize {
        resume_each(&mut self.machines, world, frame, due)
    }

    fn resume_rows(&mut self, world: &mut W, frame: &mut Frame<W>, row: Row) {
        assert!(!M::uses_frame(), "rows are for quiet machines");
        resume_rows(&mut self.machines, world, frame, row);
    }

    fn shift(&mut self, Moves { first, mut kept, mut to }: Moves) {
        let machines = &mut self.machines[..];
        while kept != 0 {
            machines[to as usize] = machines[(first + take_lowest(&mut kept)) as usize].take();
            to += 1;
        }
    }

    fn warm(&self, due: &[Due], chain: Option<(&[u16], u16)>) {
        let load = |due: &Due| self.machines[due.index as usize].is_some();
        let Some((links, mut at)) = chain else { return warm(due.iter().map(load)) };
        warm(core::iter::from_fn(|| {
            let next = *links.get(usize::from(at))?;
            Some(load(&due[usize::from(core::mem::replace(&mut at, next))]))
        }));
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32) {
        let place = &mut self.machines[index as usize];
        place.iter_mut().for_each(|machine| machine.stop(world, frame));
        drop(place.take());
    }

    fn discard(&mut self, index: u32) {
        drop(self.machines[index as usize].take());
    }

    fn move_arrivals(&mut self, pool: &mut Slot<W>) {
        let store = pool.store::<M>();
        self.arrivals.drain(..).for_each(|(index, machine)| store.put(index, machine));
    }

    fn check_clone(&self) -> Result<(), NotClone> {
        self.machines
            .iter()
            .flatten()
            .next()
            .map_or(Ok(()), |machine| machine.try_clone().map(drop))
    }

    fn copy_into(&self, pool: &mut Slot<W>) -> Result<(), NotClone> {
        let (copies, mut result) = (&mut pool.store::<M>().machines, Ok(()));
        copies.clear();
        copies.extend(
            self.machines
                .iter()
                .map(|place| place.as_ref()?.try_clone().map_err(|error| result = Err(error)).ok()),
        );
        result
    }

    fn name(&self, index: u32) -> Option<&'static str> {
        self.machines.get(index as usize)?.as_ref().map(Script::name)
    }

    fn describe(&self, index: u32, clocks: &Clocks) -> (Call, usize) {
        (self.get(index).describe(clocks), size_of::<M>())
    }

    #[cfg(feature = "serde")]
    fn machine(&self, index: u32) -> (&dyn core::any::Any, &'static str) {
        (self.get(index), self.get(index).name())
    }
}
