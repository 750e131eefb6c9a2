//! The machines of one function, side by side, and the loop that resumes them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

use super::lane::{Page, Status};
use crate::wait::Until;
use crate::{Call, Cause, Clocks, CoroutineState, Ending, Frame, NotClone, Script, Wait};

pub(crate) struct Store<M> {
    pub machines: Vec<Option<M>>,
    /// In a frame's store: what was spawned during a step, when the scheduler's own was in use.
    pub arrivals: Vec<(u32, M)>,
}

/// A [`Store`] of any type.
pub(crate) trait Pool<W>: Any {
    /// Resumes those that are awake in a page of this pool, until the frame is interrupted.
    fn run_page(&mut self, world: &mut W, frame: &mut Frame<W>, base: u32, page: Page);
    /// Resumes the frame's current coroutine, whose turn has begun.
    fn run_one(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32);
    /// Runs a machine's clean-up and drops it.
    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32);
    fn discard(&mut self, index: u32);
    fn move_arrivals(&mut self, pool: &mut Slot<W>);
    fn check_clone(&self) -> Result<(), NotClone>;
    fn copy_into(&self, pool: &mut Slot<W>) -> Result<(), NotClone>;
    fn name(&self, index: u32) -> Option<&'static str>;
    /// The machine and its size.
    fn describe(&self, index: u32, clocks: &Clocks) -> (Call, usize);
    #[cfg(feature = "serde")]
    fn machine(&self, index: u32) -> (&dyn Any, &'static str);
}

pub(crate) type Slot<W> = Option<Box<dyn Pool<W>>>;

#[inline]
pub(crate) fn slot<W>(pools: &mut Vec<Slot<W>>, pool: u16) -> &mut Slot<W> {
    if pools.len() <= pool.into() {
        pools.resize_with(usize::from(pool) + 1, || None);
    }
    &mut pools[usize::from(pool)]
}

/// The store in `slot`, which is replaced if it is not one for `M`.
#[inline]
pub(crate) fn store<W: 'static, M: Script<W> + 'static>(slot: &mut Slot<W>) -> &mut Store<M> {
    if !slot.as_deref().is_some_and(|pool| (pool as &dyn Any).is::<Store<M>>()) {
        *slot = Some(Box::new(Store::<M> { machines: Vec::new(), arrivals: Vec::new() }));
    }
    slot.as_deref_mut()
        .and_then(|pool| (pool as &mut dyn Any).downcast_mut())
        .expect("it was just checked")
}

impl<M> Store<M> {
    #[inline]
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

/// Whether the frame is still uninterrupted afterwards.
#[inline(always)]
fn resume<W, M: Script<W>>(place: &mut Option<M>, world: &mut W, frame: &mut Frame<W>) -> bool {
    let Some(machine) = place else { crate::lowering::never() };
    match machine.step(world, frame) {
        CoroutineState::Yielded(Wait(Until::NextFrame)) if !frame.ledger.dirty => return true,
        CoroutineState::Yielded(Wait(until)) => frame.ledger.suspend(until, || machine.name()),
        CoroutineState::Complete(output) => finish(place, output, frame),
    }
    !frame.ledger.interrupted
}

#[inline]
fn finish<W, M: Script<W>>(place: &mut Option<M>, output: M::Output, frame: &mut Frame<W>) {
    let ledger = &mut frame.ledger;
    let fault = place.as_ref().and_then(|machine| {
        Some(ledger.fault(machine.name(), Cause::Error(machine.failure(&output)?)))
    });
    let ending = if fault.is_some() { Ending::Failed } else { Ending::Completed };
    if let Some(fault) = fault {
        ledger.faults.push_back(fault);
        ledger.interrupt();
    }
    // If a destructor panics, that is still this coroutine's panic.
    drop((output, place.take()));
    let state = *ledger.books.task(ledger.current);
    if state.status != Status::Ended {
        ledger.end(ledger.current, ending);
        ledger.books.free_place(state.pool, state.index);
    }
    ledger.end_turn();
}

impl<W: 'static, M: Script<W> + 'static> Pool<W> for Store<M> {
    fn run_page(
        &mut self,
        world: &mut W,
        frame: &mut Frame<W>,
        base: u32,
        Page { mut awake, woken, first_index, .. }: Page,
    ) {
        let (skipped, count) = (awake.trailing_zeros(), awake.count_ones());
        if let Some(first) = first_index
            && woken == 0
            && (awake >> skipped).trailing_ones() == count
        {
            let machines = &mut self.machines[(first + skipped) as usize..][..count as usize];
            for (place, position) in machines.iter_mut().zip(base + skipped..) {
                frame.ledger.current.position = position;
                if !resume(place, world, frame) {
                    return;
                }
            }
            return;
        }
        while awake != 0 {
            let offset = awake.trailing_zeros();
            awake &= awake - 1;
            let ledger = &mut frame.ledger;
            ledger.current.position = base + offset;
            let index = first_index
                .map_or_else(|| ledger.books.task(ledger.current).index, |first| first + offset);
            if woken >> offset & 1 != 0 {
                ledger.begin_turn();
            }
            if !resume(&mut self.machines[index as usize], world, frame) {
                return;
            }
        }
    }

    fn run_one(&mut self, world: &mut W, frame: &mut Frame<W>, index: u32) {
        resume(&mut self.machines[index as usize], world, frame);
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
        let store = store::<W, M>(pool);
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
        let (copies, mut result) = (&mut store::<W, M>(pool).machines, Ok(()));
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
    fn machine(&self, index: u32) -> (&dyn Any, &'static str) {
        (self.get(index), self.get(index).name())
    }
}
