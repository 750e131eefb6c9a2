//! The loops over the machines of one function, into which its step is inlined.

use super::batch::{Batch, warm};
use super::lane::{Queue, Run};
use super::ledger::Ledger;
use super::pool::{Erased, Store};
use super::task::Task;
use crate::lowering::never;
use crate::wait::Until;
use crate::{Cause, CoroutineState, Ending, Frame, Script, Wait};

type State<W, M> = CoroutineState<Wait, <M as Script<W>>::Output>;

#[inline(always)]
fn step<W, M: Script<W>>(
    place: &mut Option<M>,
    world: &mut W,
    frame: &mut Frame<W>,
) -> State<W, M> {
    match place {
        Some(machine) => machine.step(world, frame),
        None => never(),
    }
}

/// Does the bookkeeping for any step.
#[inline(never)]
fn settle<W, M: Script<W>>(place: &mut Option<M>, state: State<W, M>, ledger: &mut Ledger) {
    let name = place.as_ref().map_or("", M::name);
    match state {
        CoroutineState::Yielded(Wait(until)) => ledger.suspend(until, name),
        CoroutineState::Complete(output) => {
            let failure = place.as_ref().and_then(|machine| machine.failure(&output));
            let ending = if failure.is_some() { Ending::Failed } else { Ending::Completed };
            if let Some(error) = failure {
                ledger.report(name, Cause::Error(error));
            }
            // If a destructor panics, that is still this coroutine's panic.
            drop((output, place.take()));
            ledger.finish(ending);
        }
    }
}

/// Resumes the current coroutine, whose turn has begun. If all that it does is to wait for the
/// next frame, that is left to the caller, and this gives `true`.
pub(super) fn resume_one<W: 'static, M: Script<W> + 'static>(
    pool: &mut Erased<W>,
    world: &mut W,
    frame: &mut Frame<W>,
    index: u32,
) -> bool {
    let Some(place) = pool.downcast::<M>().and_then(|store| store.machines.get_mut(index as usize))
    else {
        never()
    };
    match step(place, world, frame) {
        CoroutineState::Yielded(Wait(Until::NextFrame))
            if !(M::uses_frame() && frame.ledger.dirty) =>
        {
            return true;
        }
        CoroutineState::Yielded(Wait(until)) if frame.ledger.can_stay(until) => {}
        state => settle(place, state, &mut frame.ledger),
    }
    false
}

impl<M> Store<M> {
    /// Resumes a run until one of it does more than wait for the next frame.
    #[inline(always)]
    pub(super) fn run<W>(&mut self, world: &mut W, frame: &mut Frame<W>, run: Run)
    where
        M: Script<W>,
    {
        let machines = &mut self.machines[run.index as usize..][..run.len as usize];
        // Says what is known, so that the loop need not look at it unless the machine uses the frame.
        frame.ledger.dirty = false;
        // LLVM unrolls the inner loop if the step is tiny. Left rolled, such a loop runs at half
        // speed on AMD's processors when the linker happens to put it at the start of a cache line.
        // Iterators would be slow in debug builds.
        let (mut rest, mut position) = (machines, run.position);
        while let Some((group, after)) = rest.split_first_chunk_mut::<4>() {
            let mut offset = 0;
            while offset < 4 {
                let place = &mut group[offset];
                frame.ledger.current.position = position;
                match step(place, world, frame) {
                    CoroutineState::Yielded(Wait(Until::NextFrame)) if !frame.ledger.dirty => {}
                    state => return settle(place, state, &mut frame.ledger),
                }
                (offset, position) = (offset + 1, position + 1);
            }
            rest = after;
        }
    }

    /// Resumes a batch of machines that cannot see the scheduler, and so cannot tell that its
    /// bookkeeping is left for later. It stops at the first for which that would show.
    #[inline(always)]
    pub(super) fn run_quietly<W>(
        &mut self,
        world: &mut W,
        stand_in: &mut Frame<W>,
        ledger: &mut Ledger,
        queue: Queue,
    ) where
        M: Script<W>,
    {
        let Ledger { books, current, batch: Batch { due, is_sparse, waits, finished }, .. } =
            ledger;
        let (machines, tasks) =
            (&mut self.machines[..], &books.lanes[usize::from(current.lane)].tasks[..]);
        if *is_sparse {
            warm(due.items().iter().map(|due| machines[due.index as usize].is_some()));
        }
        let mut batch = due.items().iter();
        let (place, state) = loop {
            let Some(&due) = batch.next() else { return };
            let place = &mut machines[due.index as usize];
            current.position = due.position();
            match step(place, world, stand_in) {
                CoroutineState::Yielded(Wait(until))
                    if queue.is_awaited_by(until) && !due.is_involved() => {}
                CoroutineState::Yielded(Wait(until)) if until.can_be_postponed() => {
                    waits.push((due.position(), until))
                }
                CoroutineState::Complete(output)
                    if !tasks[due.position() as usize].has(Task::WATCHED)
                        && place
                            .as_ref()
                            .is_some_and(|machine| machine.failure(&output).is_none()) =>
                {
                    drop((output, place.take()));
                    finished.push(due);
                }
                state => break (place, state),
            }
        };
        ledger.settle_batch();
        ledger.begin_turn();
        ledger.interrupt();
        settle(place, state, ledger);
    }
}
