//! The loops into which a machine's step is inlined, and the bookkeeping after a step.

use crate::collections::bits::take_lowest;
use crate::context::fields::{Context, Habit};
use crate::fault::{Cause, Ending};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::script::Script;
use crate::state::tasks::Batch;
use crate::wait::Wait;

/// Fewer machines side by side are not worth the loop for runs.
const SHORTEST_RUN: u32 = 16;

pub(super) type Stepped<W, M> = CoroutineState<Wait, <M as Script<W>>::Output>;

/// Tells the frame whose step is unwinding.
struct Blame<'a, W>(&'a mut Frame<W>, u32);

impl<W> Drop for Blame<'_, W> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.context_mut().set_current(self.1);
    }
}

/// Steps the task at `position`. Gives what it did, unless that was only to repeat its habit.
#[inline(always)]
pub(super) fn step<W, M: Script<W>>(
    place: &mut Option<M>,
    world: &mut W,
    frame: &mut Frame<W>,
    position: u32,
    habit: impl FnOnce(&Context) -> Habit,
) -> Option<Stepped<W, M>> {
    let Some(machine) = place else { no_machine() };
    if M::frame_use().needs_task() {
        frame.context_mut().enter(position);
    }
    let blame = Blame(frame, position);
    let state = machine.step(world, blame.0);
    core::mem::forget(blame);
    if let CoroutineState::Yielded(Wait(until)) = state
        && habit(frame.context()).is_kept_by(until)
        && !(M::frame_use().needs_task() && frame.context().is_dirty())
    {
        return None;
    }
    frame.context_mut().set_current(position);
    Some(state)
}

#[cold]
#[inline(never)]
pub(super) fn no_machine() -> ! {
    unreachable!("a running coroutine has a machine")
}

/// Does the bookkeeping for a step.
#[inline(never)]
pub(super) fn settle<W: 'static, M: Script<W> + 'static>(
    place: &mut Option<M>,
    state: Stepped<W, M>,
    context: &mut Context,
) {
    let Some(machine) = place else { no_machine() };
    match state {
        CoroutineState::Yielded(Wait(until)) => context.suspend(until, || machine.name()),
        CoroutineState::Complete(output) => {
            let failure = machine.failure(&output);
            let ending = if failure.is_some() { Ending::Failed } else { Ending::Completed };
            let output = context.keep_result(output);
            if let Some(error) = failure.filter(|_| output.is_some()) {
                context.report(machine.name(), Cause::Error(error));
            }
            // If a destructor panics, that is still this coroutine's panic.
            drop((output, place.take()));
            context.finish(ending);
        }
    }
}

/// Resumes machines that lie side by side, until one does more than repeat its habit. Gives how
/// many came before that one, and what it did.
///
/// They are taken `GROUP` at a time, and the optimiser unrolls that loop if the step is tiny. This
/// is a function of its own so that the optimiser knows that nothing else can reach `machines`.
#[inline(never)]
fn resume_run<const GROUP: usize, W, M: Script<W>>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    first: u32,
    habit: impl Fn(&Context) -> Habit + Copy,
) -> Option<(u32, Stepped<W, M>)> {
    let mut position = first;
    for group in machines.as_chunks_mut::<GROUP>().0 {
        let mut offset = 0;
        while offset < GROUP {
            if let Some(state) = step(&mut group[offset], world, frame, position, habit) {
                return Some((position - first, state));
            }
            (offset, position) = (offset + 1, position + 1);
        }
    }
    frame.context_mut().set_current(position - 1);
    None
}

/// Resumes the runs at the start of a claim whose page has its machines side by side. Gives the
/// rest of the claim, and the place for the first task of the page that the claim is then on.
#[inline(always)]
pub(super) fn resume_runs<W: 'static, M: Script<W> + 'static>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    mut rest: Batch,
    mut base: u32,
) -> (u64, u32) {
    loop {
        let offset = rest.mask.trailing_zeros() % 64;
        let len = (rest.mask >> offset).trailing_ones() / 4 * 4;
        if len < SHORTEST_RUN {
            return (rest.mask, base);
        }
        let (len, first) = (len + frame.context().extend_run(), rest.task(offset).position);
        let run = &mut machines[(base + offset) as usize..][..len as usize];
        let other = match frame.context().habit() {
            Habit::NextTick if size_of::<M>() <= 48 && !M::frame_use().needs_task() => {
                resume_run::<4, _, _>(run, world, frame, first, |_| Habit::NextTick)
            }
            Habit::NextTick => resume_run::<1, _, _>(run, world, frame, first, |_| Habit::NextTick),
            habit => resume_run::<1, _, _>(run, world, frame, first, move |_| habit),
        };
        let Some((count, state)) = other else {
            return (rest.mask & (u64::MAX << 1 << ((first + len - 1) % 64)), base);
        };
        let has_ended = matches!(state, CoroutineState::Complete(_));
        settle(&mut run[count as usize], state, frame.context_mut());
        let claimed = frame.context().claimed();
        base += (claimed.page - rest.page) * 64;
        rest = claimed.with(claimed.mask & (u64::MAX << 1 << ((first + count) % 64)));
        // Where one has ended, others are likely to.
        if has_ended {
            return (rest.mask, base);
        }
    }
}

/// Enters the tasks that have completed in the claim, however a loop is left.
struct Finished<'a, W>(&'a mut Frame<W>, u64);

impl<W> Drop for Finished<'_, W> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.context_mut().finish_later(self.1);
    }
}

/// Resumes the tasks in `rest` of the claim. `index` gives the place for an offset in the page.
/// `manner` gives their habit, and whether those that complete can be removed together.
#[inline(never)]
pub(super) fn resume_each<W: 'static, M: Script<W> + 'static>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    mut rest: u64,
    index: impl Fn(&Context, u32) -> u32,
    manner: impl Fn() -> (Habit, bool),
) {
    let (habit, churns) = manner();
    let (batch, mut finished) = (frame.context().claimed(), Finished(frame, 0));
    while rest != 0 {
        let offset = take_lowest(&mut rest) % 64;
        let place = &mut machines[index(finished.0.context(), offset) as usize];
        match step(place, world, finished.0, batch.task(offset).position, |_| habit) {
            None => {}
            // The usual case in a crowd that churns.
            Some(CoroutineState::Complete(output))
                if !M::frame_use().needs_task()
                    && churns
                    && place.as_ref().is_some_and(|machine| machine.failure(&output).is_none()) =>
            {
                drop((output, place.take()));
                finished.1 |= 1 << offset;
            }
            Some(state) => {
                let context = finished.0.context_mut();
                context.finish_later(core::mem::take(&mut finished.1));
                settle(place, state, context);
                rest &= context.claimed().mask;
            }
        }
    }
}

/// Has the next upcoming task claimed if its step unwinds.
struct BlameUpcoming<'a, W>(&'a mut Frame<W>);

impl<W> Drop for BlameUpcoming<'_, W> {
    fn drop(&mut self) {
        self.0.context_mut().claim_upcoming();
    }
}

/// Steps upcoming tasks of `pool` and puts off their waits. Gives one whose wait cannot be.
#[inline(never)]
pub(super) fn step_upcoming<W, M: Script<W>>(
    machines: &mut [Option<M>],
    world: &mut W,
    frame: &mut Frame<W>,
    pool: u16,
) -> Option<(u32, Stepped<W, M>)> {
    loop {
        let index = frame.context().next_upcoming().filter(|task| task.pool == pool)?.index;
        let Some(machine) = &mut machines[index as usize] else { no_machine() };
        let blame = BlameUpcoming(frame);
        let state = machine.step(world, blame.0);
        core::mem::forget(blame);
        if !matches!(state, CoroutineState::Yielded(Wait(until)) if frame.context_mut().postpone(until))
        {
            return Some((index, state));
        }
    }
}
