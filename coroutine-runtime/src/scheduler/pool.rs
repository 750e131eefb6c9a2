//! The machines of one function, side by side, and the loop that resumes them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::ops::{Deref, DerefMut};

use super::lane::{Due, Run, Status, Task};
use super::ledger::Ledger;
use crate::wait::Until;
use crate::{Call, Cause, Clocks, CoroutineState, Ending, Frame, NotClone, Script, Wait};

pub(crate) struct Store<M> {
    pub machines: Vec<Option<M>>,
    /// In a frame's store: what was spawned during a step, when the scheduler's own was in use.
    pub arrivals: Vec<(u32, M)>,
}

/// A [`Store`] of any type.
pub(crate) trait Pool<W>: Any {
    /// Resumes a run until one of it does more than wait for the next frame.
    fn resume_run(&mut self, world: &mut W, frame: &mut Frame<W>, run: Run);
    /// Resumes these until the frame is interrupted.
    fn resume_each(&mut self, world: &mut W, frame: &mut Frame<W>, batch: &[Due]);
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

pub(crate) type Slot<W> = Option<Erased<W>>;

pub(crate) struct Erased<W> {
    pub pool: Box<dyn Pool<W>>,
    /// Resumes the current coroutine, whose turn has begun. It is not in the vtable, so that a
    /// loop over mixed functions can load it a call ahead.
    pub resume_one: ResumeOne<W>,
}

pub(crate) type ResumeOne<W> = fn(&mut Slot<W>, &mut W, &mut Frame<W>, u32);

impl<W> Deref for Erased<W> {
    type Target = dyn Pool<W>;

    fn deref(&self) -> &Self::Target {
        &*self.pool
    }
}

impl<W> DerefMut for Erased<W> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.pool
    }
}

#[inline]
pub(crate) fn slot<W>(pools: &mut Vec<Slot<W>>, pool: u16) -> &mut Slot<W> {
    if pools.len() <= pool.into() {
        pools.resize_with(usize::from(pool) + 1, || None);
    }
    &mut pools[usize::from(pool)]
}

#[inline]
pub(crate) fn downcast<W: 'static, M: 'static>(slot: &mut Slot<W>) -> Option<&mut Store<M>> {
    (slot.as_deref_mut()? as &mut dyn Any).downcast_mut()
}

/// The store in `slot`, which is replaced if it is not one for `M`.
pub(crate) fn store<W: 'static, M: Script<W> + 'static>(slot: &mut Slot<W>) -> &mut Store<M> {
    if downcast::<W, M>(slot).is_none() {
        *slot = Some(Erased {
            pool: Box::new(Store::<M> { machines: Vec::new(), arrivals: Vec::new() }),
            resume_one: resume_one::<W, M>,
        });
    }
    downcast(slot).expect("it was just checked")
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

/// `None` if it only waits for the next frame, which needs no bookkeeping.
#[inline(always)]
fn step<W, M: Script<W>>(
    place: &mut Option<M>,
    world: &mut W,
    frame: &mut Frame<W>,
) -> Option<CoroutineState<Wait, M::Output>> {
    let Some(machine) = place else { crate::lowering::never() };
    match machine.step(world, frame) {
        CoroutineState::Yielded(Wait(Until::NextFrame)) if !frame.ledger.dirty => None,
        other => Some(other),
    }
}

#[inline(always)]
fn settle<W, M: Script<W>>(
    place: &mut Option<M>,
    state: CoroutineState<Wait, M::Output>,
    ledger: &mut Ledger,
) {
    let output = match state {
        CoroutineState::Yielded(Wait(until)) => {
            return ledger.suspend(until, || place.as_ref().map_or("", M::name));
        }
        CoroutineState::Complete(output) => output,
    };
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
    let &Task { status, pool, index, .. } = ledger.books.task(ledger.current);
    if status != Status::Ended {
        ledger.end(ledger.current, ending);
        ledger.books.free_place(pool, index);
    }
    if ledger.dirty {
        ledger.end_turn();
    }
}

fn resume_one<W: 'static, M: Script<W> + 'static>(
    slot: &mut Slot<W>,
    world: &mut W,
    frame: &mut Frame<W>,
    index: u32,
) {
    #[inline(never)]
    fn settle_apart<W, M: Script<W>>(
        place: &mut Option<M>,
        state: CoroutineState<Wait, M::Output>,
        ledger: &mut Ledger,
    ) {
        settle(place, state, ledger);
    }
    let Some(store) = downcast::<W, M>(slot) else { crate::lowering::never() };
    let place = &mut store.machines[index as usize];
    if let Some(state) = step(place, world, frame) {
        settle_apart(place, state, &mut frame.ledger);
    }
}

impl<W: 'static, M: Script<W> + 'static> Pool<W> for Store<M> {
    fn resume_run(&mut self, world: &mut W, frame: &mut Frame<W>, run: Run) {
        let machines = &mut self.machines[run.index as usize..][..run.len as usize];
        // Says what is known, so that the loop need not look at it unless the machine uses the frame.
        frame.ledger.dirty = false;
        for (place, position) in machines.iter_mut().zip(run.position..) {
            frame.ledger.current.position = position;
            if let Some(state) = step(place, world, frame) {
                return settle(place, state, &mut frame.ledger);
            }
        }
    }

    fn resume_each(&mut self, world: &mut W, frame: &mut Frame<W>, batch: &[Due]) {
        let is_quiet = !M::uses_frame();
        'batch: for due in batch {
            for (position, woken) in due.tasks() {
                let ledger = &mut frame.ledger;
                ledger.current.position = position;
                let index = due.page.first_index.map_or_else(
                    || ledger.books.task(ledger.current).index,
                    |first| first + position % 64,
                );
                if woken && !is_quiet {
                    ledger.begin_turn();
                }
                let place = &mut self.machines[index as usize];
                let state = step(place, world, frame);
                if is_quiet && woken {
                    match state.as_ref().unwrap_or(&CoroutineState::Yielded(Wait::next_frame())) {
                        CoroutineState::Yielded(Wait(Until::NotANumber | Until::Finished(_)))
                        | CoroutineState::Complete(_) => frame.ledger.begin_turn(),
                        &CoroutineState::Yielded(Wait(until)) => {
                            frame.ledger.postponed.push((position, until));
                            continue;
                        }
                    }
                }
                if let Some(state) = state {
                    settle(place, state, &mut frame.ledger);
                    if frame.ledger.interrupted {
                        break 'batch;
                    }
                }
            }
        }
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
