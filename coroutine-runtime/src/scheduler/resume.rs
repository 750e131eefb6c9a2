//! The loops over the machines of one function, into which its step is inlined.
//!
//! A machine for which `uses_frame` is false is *quiet*: see [`postponed`](super::postponed).

use super::batch::{Due, Ticket};
use super::bits::take_lowest;
use super::lane::{Queue, Row, Run};
use super::ledger::Ledger;
use super::pool::Slot;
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

/// Resumes one, and gives whether those that were to follow it still are.
#[inline(always)]
fn resume<W, M: Script<W>>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    ticket: Ticket,
    index: u32,
) -> bool {
    let place = &mut machines[index as usize];
    frame.ledger.current.position = ticket.position();
    if M::uses_frame() && ticket.is_involved() {
        frame.ledger.begin_turn();
    }
    let state = step(place, world, frame);
    after_step(place, state, &mut frame.ledger, ticket)
}

/// Gives whether those that were to follow still are.
#[inline(always)]
fn after_step<W, M: Script<W>>(
    place: &mut Option<M>,
    state: State<W, M>,
    ledger: &mut Ledger,
    ticket: Ticket,
) -> bool {
    let may_stay = if M::uses_frame() { !ledger.dirty } else { !ticket.is_involved() };
    match state {
        CoroutineState::Yielded(Wait(Until::NextFrame)) if may_stay & !ticket.is_in_phase() => {}
        CoroutineState::Yielded(Wait(until)) if may_stay && ledger.is_phase_of(until) => {}
        CoroutineState::Yielded(Wait(until)) if !M::uses_frame() && until.can_be_postponed() => {
            ledger.postponed.waits.push((ticket.position(), until));
        }
        CoroutineState::Complete(output)
            if !M::uses_frame()
                && !ledger.books.task(ledger.current).has(Task::WATCHED)
                && has_succeeded(place, &output) =>
        {
            drop((output, place.take()));
            ledger.postponed.finished.push(ticket.position());
        }
        state => {
            if !M::uses_frame() {
                ledger.begin_late_turn();
            }
            settle(place, state, ledger);
            return !ledger.interrupted;
        }
    }
    true
}

pub(super) fn resume_one<W: 'static, M: Script<W> + 'static>(
    pool: &mut Slot<W>,
    world: &mut W,
    frame: &mut Frame<W>,
    ticket: Ticket,
    index: u32,
) -> bool {
    let Some(store) = pool.downcast::<M>() else { never() };
    if M::uses_frame() {
        frame.ledger.settle_postponed();
    }
    resume(&mut store.machines, world, frame, ticket, index)
}

/// Resumes a run until one of it does more than wait for the next frame.
#[inline(always)]
pub(super) fn resume_run<W, M: Script<W>>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    run: Run,
) {
    let machines = &mut machines[run.index as usize..][..run.len as usize];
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

/// Resumes `due` until one is of another pool or the frame is interrupted, and gives how many.
#[inline(always)]
pub(super) fn resume_each<W, M: Script<W>>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    due: &[Due],
) -> usize {
    if M::uses_frame() {
        frame.ledger.settle_postponed();
    }
    let (pool, mut rest) = (due[0].pool, due);
    while let [next, after @ ..] = rest
        && next.pool == pool
    {
        rest = after;
        if !resume(machines, world, frame, next.ticket, next.index) {
            break;
        }
    }
    due.len() - rest.len()
}

/// Resumes rows of a quiet function, from this one on.
#[inline(always)]
pub(super) fn resume_rows<W, M: Script<W>>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    mut row: Row,
) {
    loop {
        let Row { position: base, index, mut due, flagged } = row;
        let machines = &mut machines[index as usize..];
        let other = {
            let mut visit = Visit { frame, base, offset: 0, finished: 0 };
            loop {
                if due == 0 {
                    break None;
                }
                visit.offset = take_lowest(&mut due);
                let place = &mut machines[visit.offset as usize];
                match step(place, world, visit.frame) {
                    CoroutineState::Yielded(Wait(Until::NextFrame)) => {}
                    CoroutineState::Complete(output)
                        if flagged >> visit.offset & 1 == 0 && has_succeeded(place, &output) =>
                    {
                        drop((output, place.take()));
                        visit.finished |= 1 << visit.offset;
                    }
                    state => break Some((place, state)),
                }
            }
        };
        let ledger = &mut frame.ledger;
        if let Some((place, state)) = other {
            // It may begin to watch one of the others.
            let is_stale = matches!(state, CoroutineState::Yielded(Wait(Until::Finished(_))));
            let ticket = Ticket::new(ledger.current.position, Queue::Tick, false);
            if !after_step(place, state, ledger, ticket) || is_stale {
                return;
            }
        }
        row = if due != 0 {
            Row { due, ..row }
        } else if let Some(next) = ledger.next_row() {
            next
        } else {
            return;
        };
    }
}

/// Keeps the loop's notes in registers, and enters them in the ledger however it is left.
struct Visit<'a, W> {
    frame: &'a mut Frame<W>,
    base: u32,
    offset: u32,
    finished: u64,
}

impl<W> Drop for Visit<'_, W> {
    #[inline(always)]
    fn drop(&mut self) {
        self.frame.ledger.current.position = self.base + self.offset;
        self.frame.ledger.postponed.finished_in_row |= self.finished;
    }
}

#[inline(always)]
fn has_succeeded<W, M: Script<W>>(place: &Option<M>, output: &M::Output) -> bool {
    place.as_ref().is_some_and(|machine| machine.failure(output).is_none())
}
